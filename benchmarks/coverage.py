"""Whether 90 % means 90 % on real tables, and whether the audit finds flipped labels."""

import math
import warnings

import numpy as np
import polars as pl

import nearkin
from benchmarks.harness import Table, data_folder

COVERAGE = 0.9
FOLDS = 3
MOST_ROWS = 12_000
# Each table's target, by position.
NUMBERS = {
    "tables/abalone.csv": -1,
    "tables/auto-mpg.csv": 0,
    "tables/california_housing.csv": -1,
    "tables/winequality-red.csv": -1,
    "wild/Concrete_Data.xls": -1,
}
CLASSES = {
    "tables/adult-train.csv": -1,
    "tables/german.csv": -1,
    "tables/glass.csv": -1,
    "tables/pima-indians-diabetes.csv": -1,
    "tables/titanic_train.csv": 1,
    "tables/winequality-red.csv": -1,
    "published/sat.trn": -1,
}


def read(name, target):
    with warnings.catch_warnings(action="ignore"):
        table = nearkin.read_table(data_folder() / name)
    table = table.sample(min(table.height, MOST_ROWS), shuffle=True, seed=0)
    return table.drop(table.columns[target]), table[:, target].to_numpy()


def folds(estimator, X, y):
    """Each fold's rows and targets, with a model that was fitted without them."""
    for fold in range(FOLDS):
        tested = np.arange(len(y)) % FOLDS == fold
        yield estimator.fit(X.filter(~tested), y[~tested]), X.filter(tested), y[tested]


def covered(hits, n_calibrating):
    """The share of hits, and two standard errors from drawing the test and calibration rows."""
    variance = COVERAGE * (1 - COVERAGE) * (1 / len(hits) + 1 / n_calibrating)
    return [f"{len(hits):,}", f"{np.mean(hits):.1%}", f"±{2 * math.sqrt(variance):.1%}"]


def interval_line(name, target):
    X, y = read(name, target)
    hits, widths, n_calibrating = [], [], 0
    for model, rows, truth in folds(nearkin.AutoKNNRegressor(), X, y):
        low, high = model.predict_interval(rows, COVERAGE).T
        hits += list((low <= truth) & (truth <= high))
        widths += list(high - low)
        n_calibrating += model.model_.score.rows
    thirds = np.array_split(np.argsort(widths), 3)[::2]
    ends = [f"{np.mean(np.take(widths, t)):.3g} ({np.mean(np.take(hits, t)):.0%})" for t in thirds]
    return [name.split("/")[1], *covered(hits, min(n_calibrating, len(y))), *ends]


def set_lines(name, target):
    X, y = read(name, target)
    hits, sizes, right, flags, n_calibrating = [], [], [], [], 0
    for model, rows, truth in folds(nearkin.AutoKNNClassifier(), X, y):
        sets = model.predict_set(rows, COVERAGE)
        hits += [label in labels for label, labels in zip(truth, sets, strict=True)]
        sizes += map(len, sets)
        right += list(model.predict(rows) == truth)
        n_calibrating += model.model_.score.rows
        scaled = rows.with_columns(pl.selectors.numeric() * 1000)
        flags.append([model.unfamiliar(some).mean() for some in (rows, scaled, rows.clear(1))])
    figures = covered(hits, min(n_calibrating, len(y)))
    short = name.split("/")[1]
    return (
        [short, *figures, f"{np.mean(right):.1%}", f"{np.mean(sizes):.2f}"],
        [short, *(f"{share:.1%}" for share in np.mean(flags, axis=0))],
    )


def audit_line(name):
    X, y = read(name, -1)
    rng, (classes, codes) = np.random.default_rng(0), np.unique(y, return_inverse=True)
    flipped = rng.choice(len(y), len(y) // 20, replace=False)
    codes[flipped] = (codes[flipped] + rng.integers(1, len(classes), len(flipped))) % len(classes)
    found = nearkin.audit(X, classes[codes])
    orders = found.ranking, found.ranking.sort("value")
    shares = (f"{np.isin(order['row'][: len(flipped)], flipped).mean():.1%}" for order in orders)
    listed = found.mislabelled["row"]
    caught = f"{len(listed)} ({np.isin(listed, flipped).sum()})"
    return [name.split("/")[1], f"{len(flipped)} of {len(y):,}", *shares, caught]


def run():
    sets, flags = zip(*(set_lines(*table) for table in CLASSES.items()), strict=True)
    common = ["table", "rows", "covered", "sampling error"]
    audited = ["published/optdigits.tra", "published/optdigits.tes", "published/sat.trn"]
    return [
        Table(
            "intervals",
            [*common, "narrowest third: width (covered)", "widest third"],
            [interval_line(*table) for table in NUMBERS.items()],
        ),
        Table("sets", [*common, "accuracy", "labels a set"], list(sets)),
        Table("unfamiliar", ["table", "new rows", "numbers x 1,000", "empty row"], list(flags)),
        Table(
            "audit",
            [
                "table",
                "flipped",
                "top 5 % of `ranking`",
                "by `value` alone",
                "`mislabelled` (flipped)",
            ],
            [audit_line(name) for name in audited],
        ),
    ]
