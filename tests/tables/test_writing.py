import datetime
import zipfile

import polars as pl
import pytest
from python_calamine import CalamineWorkbook

from nearkin import InputError, read_table
from nearkin.tables.writing import write_table

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "-cmd|x"]
HARMLESS = ["-1", "+2.5", "-1e-3", "-1,5", "-1,234.5", "-5%", "-", "+", "a=b", "007"]


def test_csv_keeps_formulas_as_text_and_numbers_as_they_are(tmp_path):
    write_table([pl.DataFrame({"=name": FORMULAS + HARMLESS})], tmp_path / "out.csv")
    written = pl.read_csv(tmp_path / "out.csv", infer_schema=False)
    assert written["'=name"].to_list() == [f"'{cell}" for cell in FORMULAS] + HARMLESS


def test_xlsx_has_string_cells_for_text(tmp_path):
    texts = ["=1+1", "007", "https://example.org", "12345678901234567890", "<r><t>x</t></r>"]
    path = tmp_path / "out.xlsx"
    write_table([pl.DataFrame({"=a": texts}), pl.DataFrame({"=a": ["-1.5", "2024-01-31"]})], path)
    with CalamineWorkbook.from_path(path) as workbook:
        rows = workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert [row[0] for row in rows] == ["=a", *texts, -1.5, datetime.date(2024, 1, 31)]
    with zipfile.ZipFile(path) as archive:
        assert b"<f>" not in archive.read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize("name", ["t.csv", "t.TSV", "t.csv.gz", "t.xlsx", "t.parquet"])
def test_batches_come_back_as_one_table(tmp_path, name):
    batches = [
        pl.DataFrame({"code": ["12"], "size": ["1"], "note": ["a, b"], "p": [0.5]}),
        pl.DataFrame({"code": ["007"], "size": ["2.5"], "note": [""], "p": [0.25]}),
    ]
    write_table(batches, tmp_path / name)
    assert read_table(tmp_path / name).rows() == [("12", 1, "a, b", 0.5), ("007", 2.5, None, 0.25)]


@pytest.mark.parametrize(
    ("name", "frame", "message"),
    [
        ("t.xlsx", pl.DataFrame({"a": ["x" * 40_000]}), "32,767"),
        ("t.xlsx", pl.select(pl.int_range(1_048_576)), "1,048,576"),
        ("t.xls", pl.DataFrame({"a": [1]}), "Use .csv"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(tmp_path, name, frame, message):
    with pytest.raises(InputError, match=message):
        write_table([frame], tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_table_of_many_columns_is_written_whole(tmp_path):
    wide = pl.DataFrame({f"c{n}": [n, -n] for n in range(1500)})
    write_table([wide], tmp_path / "wide.csv")
    assert pl.read_csv(tmp_path / "wide.csv").equals(wide)
