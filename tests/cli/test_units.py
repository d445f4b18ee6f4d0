"""A query in another unit than the training rows' is refused, not compared."""

import pytest

from nearkin import InputError, load
from nearkin.tables import decoding

SPELLINGS = {
    "kg": lambda n: f"{n} kg",
    "euros": lambda n: f"€{n}",
    "percentages": lambda n: f"{n}%",
    "small percentages": lambda n: f"{n / 100}%",
    "shares": lambda n: f"{n / 100}",
    "plain": str,
    "times": lambda n: f"{n // 6}:{n % 6}0",
}


@pytest.fixture(scope="module")
def models(nearkin, tmp_path_factory):
    """Each predicts 2 x, from x = 0 to 98 in one spelling."""
    folder = tmp_path_factory.mktemp("units")
    for name, spell in SPELLINGS.items():
        table = folder / f"{name}.csv"
        table.write_text("x,y\n" + "".join(f"{spell(n)},£{2 * n}\n" for n in range(99)), "utf-8")
        run = nearkin("fit", table, "--k", 1, "-o", folder / f"{name}.nearkin")
        assert run.status == 0, run.err
    return lambda name, ending="nearkin": folder / f"{name}.{ending}"


@pytest.mark.parametrize(
    ("trained", "cell"),
    [
        ("kg", "15kg"),
        ("kg", "15"),
        ("euros", "15 EUR"),
        ("percentages", "15 %"),
        ("percentages", "0.15"),
        ("shares", "15%"),
        ("times", "02:30:00"),
        ("times", "2:31 AM"),
    ],
)
def test_the_same_unit_in_any_spelling_is_read(nearkin, models, file, trained, cell):
    rows = nearkin("predict", models(trained), file(f"x,note\n{cell},a\n,b\n")).rows
    assert float(rows[0]["prediction"]) == pytest.approx(30)
    assert load(models(trained)).predict({"x": [cell]}) == pytest.approx([30])


@pytest.mark.parametrize(
    ("trained", "cell", "remedy"),
    [
        ("kg", "15 lbs", "Convert the column to kg"),
        ("kg", "15%", "Convert the column to kg"),
        ("euros", "$15", "Convert the column to €"),
        ("percentages", "15", "15% or 1500%"),
        ("percentages", "1", "1% or 100%"),
        ("small percentages", "0.15", "0.15% or 15%"),
        ("plain", "15%", "15 or 0.15"),
        ("shares", "0.5%", "0.5 or 0.005"),
        ("times", "15", "Convert the column to h:mm"),
        ("plain", "2:30", "Convert the column to plain numbers"),
    ],
)
def test_another_unit_is_refused(nearkin, models, file, trained, cell, remedy):
    queries = file(f"X,y\n,1\n{cell},1\n")
    runs = [
        nearkin("predict", models(trained), queries),
        nearkin("evaluate", models(trained), queries),
        nearkin("neighbors", models(trained, "csv"), queries),
    ]
    for run in runs:
        assert (run.status, run.out) == (1, "")
        assert f'{queries}, row 2 (line 3), column "X": found "{cell}"' in run.err
        assert remedy in run.err
    with pytest.raises(InputError, match=remedy):
        load(models(trained)).predict({"X": [int(cell) if cell.isdigit() else cell]})


def test_a_target_in_another_currency_is_not_scored(nearkin, models, file):
    assert nearkin("evaluate", models("kg"), file("x,y\n1,£2\n3,£6\n")).status == 0
    run = nearkin("evaluate", models("kg"), file("x,y\n1,2\n3,$6\n"))
    assert 'row 2 (line 3), column "y": found "$6", but the model expects £' in run.err


def test_a_unit_that_training_did_not_name_is_told_and_must_not_change(
    nearkin, models, file, monkeypatch
):
    run = nearkin("predict", models("plain"), file("x\n15 kg\n"))
    assert float(run.rows[0]["prediction"]) == pytest.approx(30)
    assert "taken to be in kg too" in run.err
    monkeypatch.setattr(decoding, "BLOCK", 2000)
    run = nearkin("predict", models("plain"), file("x\n" + "1 kg\n" * 9 + "1\n" * 3000 + "1 lb\n"))
    assert "row 3010" in run.err
    assert "Convert the column to kg" in run.err


def test_times_are_explained_as_times_and_a_slip_among_them_is_named(nearkin, models, file):
    explanation = nearkin("explain", models("times"), file("x\n2:31\n"), "--row", 1, "--json").json
    assert explanation["query"] == {"x": "02:31:00"}
    assert "02:30:00" in nearkin("explain", models("times"), file("x\n2:31\n"), "--row", 1).out
    run = nearkin("predict", models("times"), file("x\n2:31\n2:61\n3:00\n"))
    assert 'row 2 (line 3), column "x": expected a time of day, found "2:61"' in run.err


def test_times_can_be_the_target_in_seconds(nearkin, models, tmp_path):
    table, model = models("times", "csv"), tmp_path / "m.nearkin"
    nearkin("fit", table, "--target", "x", "--task", "regression", "--k", 1, "-o", model)
    assert float(nearkin("predict", model, table).rows[1]["prediction"]) == pytest.approx(600)
    assert nearkin("evaluate", model, table, "--json").json["scores"]["mae"] < 1e-6
