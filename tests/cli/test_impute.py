import csv
import datetime
import io

import numpy as np
import polars as pl
import pytest

PETS = """\
name;kind;weight;legs;born;price;tame
Ada;bird;0,30;2;13.01.2020;5,00 €;TRUE
Bo;bird;0,50;2;15.01.2020;7,00 €;TRUE
Cy;Bird;0,40;2;17.01.2020;9,00 €;TRUE
Di;?;0,40;;;;
Ed;zebra;300,00;4;01.06.2010;900,00 €;FALSE
Flo;zebra;310,00;4;03.06.2010;950,00 €;FALSE
Gus;zebra;321,50;4;05.06.2010;1.000,00 €;FALSE
Hal;zebra;n/a;4;03.06.2010;950,00 €;FALSE
Ivy;cat;4,00;4;20.03.2015;50,00 €;TRUE
"""


def test_gaps_are_filled_as_their_columns_are_written(nearkin, file):
    wanted = list(csv.DictReader(io.StringIO(PETS), delimiter=";"))
    wanted[3] |= {"kind": "bird", "legs": "2", "born": "15.01.2020", "price": "7,00 €"}
    wanted[3]["tame"], wanted[7]["weight"] = "TRUE", "310,50"
    run = nearkin("impute", file(PETS), "--k", 3, "--id", "name")
    assert run.rows == wanted
    assert "Filled 6 gaps in 6 columns." in run.err


@pytest.mark.parametrize(
    ("low", "high", "wanted"),
    [
        ("$900.52", "$1,200.00", "$1050.26"),
        ("1.900,5 kg", "20,25 kg", "960,38 kg"),
        ("12%", "19.5%", "15.8%"),
        ("($30)", "$10", "-$10"),
        ("1.5e-20", "2.5e-20", "2e-20"),
    ],
)
def test_a_number_is_its_neighbours_mean_however_they_are_typed(nearkin, file, low, high, wanted):
    table = file(f"x\tamount\n1.5\t{low}\n2.5\t\n3.5\t{high}\n")
    assert nearkin("impute", table, "--k", 2).rows[1]["amount"].lstrip("'") == wanted


@pytest.mark.parametrize("codes", [["a", "m", "z"], [10, 20, 30]])
def test_a_category_is_never_an_average_of_codes(nearkin, file, codes):
    low, middle, high = codes
    lines = zip(
        [1.1, 1.2, 1.3, 1.4, 9, 9.5, 9.7], [low, "", high, high, *[middle] * 3], strict=True
    )
    table = file("x,code\n" + "".join(f"{x},{code}\n" for x, code in lines))
    assert nearkin("impute", table, "--k", 3).rows[1]["code"] == str(high)


def test_it_beats_the_mean_whatever_the_units(nearkin, tmp_path):
    rng = np.random.default_rng(0)
    truth = (rng.normal(size=(400, 1)) + 0.1 * rng.normal(size=(400, 4))) * [1e-6, 1, 1e9, 1]
    truth[:, 2] = rng.normal(size=400) * 1e9
    gaps = rng.random(truth.shape) < 0.1
    pl.DataFrame(np.where(gaps, np.nan, truth)).write_parquet(tmp_path / "in.parquet")
    report = nearkin(
        "impute", tmp_path / "in.parquet", "-o", tmp_path / "out.parquet", "--json"
    ).json
    filled = pl.read_parquet(tmp_path / "out.parquet").to_numpy()
    assert list(report["filled"].values()) == gaps.sum(axis=0).tolist()
    assert (filled[~gaps] == truth[~gaps]).all()
    assert np.std((filled - truth)[gaps[:, 1], 1]) < 0.3


def test_parquet_columns_keep_their_types(nearkin, tmp_path):
    day = datetime.date(2024, 5, 1)
    table = pl.DataFrame(
        {
            "x": pl.Series([1.5, 2.5, 3.5], dtype=pl.Float32),
            "n": pl.Series([10, None, 16], dtype=pl.UInt8),
            "day": [day, None, day],
            "size": pl.Series(["L", None, "L"], dtype=pl.Enum(["S", "L"])),
            "ok": [True, None, True],
        }
    )
    table.write_parquet(tmp_path / "in.parquet")
    assert nearkin("impute", tmp_path / "in.parquet", "-o", tmp_path / "out.parquet").status == 0
    filled = pl.read_parquet(tmp_path / "out.parquet")
    assert filled.schema == table.schema
    assert filled.row(1) == (2.5, 13, day, "L", True)


def test_identifiers_targets_and_empty_columns_are_left_alone(nearkin, file):
    lines = [
        f"{'' if n == 3 else f'u{n}'},{n / 4 if n != 5 else ''},{n}.5,,{n % 2 or ''}"
        for n in range(30)
    ]
    run = nearkin(
        "impute", file("\n".join(["user,x,y,notes,won", *lines])), "--target", "won", "-k", 2
    )
    assert (run.rows[3]["user"], run.rows[4]["won"], run.rows[5]["x"]) == ("", "", "1.25")
    assert 'Left 1 gap in "user": identifier.' in run.err
    assert 'Left 30 gaps in "notes": empty.' in run.err


def test_bad_requests_lose_nothing(nearkin, file):
    table = file(PETS)
    too_many, over_input = (
        nearkin("impute", table, "--k", 10),
        nearkin("impute", table, "-o", table),
    )
    assert (too_many.status, over_input.status) == (1, 1)
    assert "has 9 rows. Lower --k from 10." in too_many.err
    assert table.read_text(encoding="utf-8") == PETS
