import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

from nearkin import InputError
from nearkin.tables.encoding import (
    UNSEEN,
    Column,
    Embedding,
    Space,
    as_frame,
    describe_columns,
    read_values,
    type_text,
)

NAN = np.nan
DAY = 86_400.0


def encoded(table):
    frame = type_text(as_frame(table))
    columns, ignored = describe_columns(frame)
    return columns, ignored, read_values(columns, frame)


CELLS = {
    "size": [1.5, None, 3.0],
    "colour": ["red", "blue", None],
    "sold": [True, None, False],
    "day": [datetime.date(1970, 1, 2), None, datetime.date(1970, 1, 4)],
}
VALUES = [[1.5, 1, 1, DAY], [NAN, 0, NAN, NAN], [3, NAN, 0, 3 * DAY]]
ROWS = [list(row) for row in zip(*CELLS.values(), strict=True)]


@pytest.mark.parametrize(
    "table",
    [
        CELLS,
        ROWS,
        np.array(ROWS, dtype=object),
        [dict(zip(CELLS, row, strict=True)) for row in ROWS],
        pl.DataFrame(CELLS),
        pl.DataFrame(CELLS).lazy(),
        pd.DataFrame(CELLS),
        pd.DataFrame(CELLS).convert_dtypes(),
        pd.DataFrame(CELLS).astype({"colour": "category", "day": "datetime64[ns]"}),
        {
            "size": ["1.5", "?", "3"],
            "colour": ["red ", "blue", ""],
            "sold": ["TRUE", None, "false"],
            "day": ["1970-01-02", "", "4 Jan 1970"],
        },
    ],
)
def test_every_kind_of_table_gives_the_same_values(table):
    columns, ignored, values = encoded(table)
    assert [column.kind for column in columns] == ["number", "category", "category", "date"]
    assert not ignored
    np.testing.assert_array_equal(values, VALUES)


def test_original_undoes_read():
    columns, _, values = encoded(CELLS)
    for at in 0, 1, 3:
        assert columns[at].original(values[:, at]).to_list() == CELLS[columns[at].name]


def test_time_zones_name_the_same_moment():
    moments = pd.to_datetime(["1970-01-02 01:00", "1970-01-03 01:00"]).tz_localize("Etc/GMT-1")
    for table in pd.DataFrame({"at": moments}), pl.DataFrame({"at": list(moments.to_pydatetime())}):
        assert encoded(table)[2].ravel().tolist() == [DAY, 2 * DAY]


def test_ordered_categories_keep_their_order():
    sizes = ["small", "medium", "large"]
    cells = ["large", None, "small"]
    for table in (
        pd.DataFrame({"size": pd.Categorical(cells, sizes, ordered=True)}),
        pl.DataFrame({"size": pl.Series(cells, dtype=pl.Enum(sizes))}),
    ):
        (column,), _, values = encoded(table)
        assert column == Column("size", "category", tuple(sizes), ordered=True)
        np.testing.assert_array_equal(values.ravel(), [2, NAN, 0])


def test_levels_and_names_match_whatever_their_case_padding_or_type():
    columns = [Column("Town", "category", ("Ayr", "Bath")), Column("zip", "category", ("10", "20"))]
    frame = pl.DataFrame({" ZIP": [20.0, 10, 30, NAN], "town": [" BATH", "ayr", "Cork", " "]})
    expected = [[1, 1], [0, 0], [UNSEEN, UNSEEN], [NAN, NAN]]
    np.testing.assert_array_equal(read_values(columns, frame), expected)


def test_short_codes_that_differ_in_case_stay_apart():
    (column,), _, values = encoded({"gene": ["AA", "Aa", "aa"] * 3})
    assert column.levels == ("AA", "Aa", "aa")
    assert values[:3].ravel().tolist() == [0, 1, 2]


def test_digits_made_text_beside_numbers_are_codes():
    columns, _, _ = encoded({"zip": ["10", "20", "10"], "size": [1, 2, 4]})
    assert [column.kind for column in columns] == ["category", "number"]


def test_useless_columns_are_left_out_with_a_reason():
    rng, n = np.random.default_rng(0), 40
    table = {
        "number": rng.permutation(n) + 1,
        "CustomerId": rng.integers(10**8, size=n),
        "code": [f"x{row}" for row in range(n)],
        "remark": [f"the {row}th of many remarks" for row in range(n)],
        "same": ["a"] * n,
        "none": [None] * n,
        "year": np.arange(1980, 1980 + n),
        "paid": rng.integers(10**8, size=n),
        "ticked": [1, None] * (n // 2),
    }
    columns, ignored, _ = encoded(table)
    assert [column.name for column in columns] == ["year", "paid", "ticked"]
    assert ignored == {
        **dict.fromkeys(["number", "CustomerId", "code"], "identifier"),
        "remark": "free text",
        "same": "constant",
        "none": "empty",
    }
    assert describe_columns(as_frame(table), keep=["number"])[0][0].name == "number"
    assert len(encoded({"x": np.arange(n)})[0]) == 1


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"age": ["40", "fourty"]}, r'row 2, column "age": expected a number, found "fourty"'),
        ({"age": [1, np.inf]}, r'Row 2, column "age": expected a finite number'),
        ({"height": [1]}, r'needs a column "age"'),
        ({"AGE": [1], "Age": [2]}, r"Rename all but one"),
        ({"age": [1, 2], "other": [1]}, r"differ in length"),
        ([1, 2], r"Reshape your data"),
    ],
)
def test_bad_tables_name_the_place(cells, message):
    with pytest.raises(InputError, match=message):
        read_values([Column("age", "number")], as_frame(cells))


def test_an_embedding_interpolates_extrapolates_and_places_gaps():
    path = Embedding(0, np.array([0.0, 1, 3]), np.array([[0.0], [10], [12]]), np.array([7.0]))
    placed = path.place(np.array([-1, 0.5, 2, 5, NAN, 1e308]))[:, 0]
    assert placed[:5].tolist() == [-10, 5, 11, 14, 7]
    assert np.isfinite(placed[5] ** 2)


def test_equal_rows_are_mixed_to_equal_points():
    rng = np.random.default_rng(0)
    lines = tuple(Embedding(at, np.arange(2.0), np.eye(2)[:, 1:], np.zeros(1)) for at in range(13))
    space = Space(lines, 2, rng.normal(size=(13, 15)))
    values = np.repeat(rng.normal(size=(1, 13)), 37, axis=0)
    points = space.place(values)
    np.testing.assert_allclose(points, values @ space.mixing)
    assert (points == space.place(values[:1])).all()


@pytest.mark.parametrize(
    ("p", "shares"), [(1, [3, 4]), (2, [9, 16]), (0, [1, 1]), (np.inf, [0, 1])]
)
def test_column_shares_split_the_distance(p, shares):
    lines = tuple(Embedding(at, np.arange(2.0), np.eye(2)[:, 1:], np.zeros(1)) for at in range(2))
    found = Space(lines, p).column_shares(np.zeros(2), np.array([[3.0, -4], [0, 0]]))
    np.testing.assert_allclose(found, [np.divide(shares, sum(shares)), [0, 0]])
