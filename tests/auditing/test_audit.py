import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import nearkin
from nearkin import InputError


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 2)) + np.repeat([[0, 0], [9, 9]], 100, axis=0)
    labels = np.repeat(["<b>low</b>", "high\x1b[2J"], 100).astype(object)
    labels[7], labels[3] = labels[150], None
    x[20], x[30], x[121] = (60, -50), x[7], x[120]
    names = [f"sample {number}" for number in range(200)]
    return pd.DataFrame({"name": names, "a": x[:, 0], "b": x[:, 1], "kind": labels})


@pytest.fixture(scope="module")
def found(table):
    return nearkin.audit(table, ids="name")


def test_the_planted_faults_are_found_under_their_own_row_numbers(found, table):
    assert found.ranking.height == 199
    suspect = found.mislabelled.row(0, named=True)
    assert (suspect["row"], suspect["id"], suspect["suggested"]) == (7, "sample 7", table.kind[0])
    assert suspect["value"] < 0 < found.ranking["value"].median()
    assert set(found.mislabelled["row"]) <= {7, 20}
    assert found.isolated["row"].to_list() == [20]
    assert found.duplicates.select("group", "row", "conflicting").rows() == [
        (1, 7, True),
        (1, 30, True),
        (2, 120, False),
        (2, 121, False),
    ]


def test_shuffling_the_rows_changes_no_figure(found, table):
    shuffled = table.sample(frac=1, random_state=0)
    again = nearkin.audit(shuffled, shuffled["kind"], ids="name")
    assert again.ranking.drop("row").sort("id").equals(found.ranking.drop("row").sort("id"))


def test_reports_keep_text_as_text(found):
    assert "high\\x1b[2J" in repr(found)
    assert "<b>" not in found._repr_html_()
    report = json.loads(json.dumps(found.to_dict(first_row=1), allow_nan=False))
    assert report["mislabelled"][0]["row"] == 8


def test_a_slipped_number_is_found():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(300, 2))
    y = 10 * X[:, 0] + rng.normal(0, 0.3, 300)
    y[42] += 8
    found = nearkin.audit(X, y)
    assert (found.task, found.mislabelled["row"].to_list()) == ("regression", [42])
    assert found.isolated.is_empty()
    assert found.duplicates.is_empty()


@pytest.mark.parametrize("y", [["a", "b", "a"], [0.5, 1.5, 2.5]])
def test_three_rows_are_enough(y):
    assert nearkin.audit([[1.5], [2.5], [4.0]], y).ranking.height == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"target": "knid"}, '"knid" is no column'),
        ({"target": [1, 2]}, "200 values"),
        ({"k": 0}, "k must be"),
    ],
)
def test_bad_arguments_are_named(table, arguments, message):
    with pytest.raises(InputError, match=message):
        nearkin.audit(table, **arguments)


def test_flipped_digits_rank_first(data):
    digits = nearkin.read_table(data / "published/optdigits.tes")
    rng, labels = np.random.default_rng(0), digits[:, -1].to_numpy().copy()
    flipped = rng.choice(len(labels), len(labels) // 20, replace=False)
    labels[flipped] = (labels[flipped] + rng.integers(1, 10, len(flipped))) % 10
    ranking = nearkin.audit(digits[:, :-1], pl.Series(labels)).ranking
    for order in ranking, ranking.sort("value"):
        assert np.isin(order["row"][: len(flipped)], flipped).mean() >= 0.9
