import pytest

from nearkin.auto.dataset import read_labelled
from nearkin.tables.options import ReadOptions, Roles


@pytest.mark.parametrize(
    ("typed", "labels"),
    [(["$10", "$20"], ["$10", "$20"]), (["01", "02"], ["01", "02"]), (["1.0", "-2"], [1, -2])],
)
def test_labels_keep_their_spelling_unless_they_are_plain_numbers(tmp_path, typed, labels):
    path = tmp_path / "table.csv"
    path.write_text("size,kind\n" + "".join(f"{row}.5,{typed[row % 2]}\n" for row in range(8)))
    data = read_labelled(str(path), ReadOptions(), Roles(), lambda _: None)
    assert data.target.to_list() == labels * 4
