"""What each column tells about the target by itself."""

from typing import Any

import numpy as np

from nearkin.arrays import Array, FloatArray, IntArray
from nearkin.auto.examples import Examples, arrange, z_scores
from nearkin.auto.screening import by_rank
from nearkin.auto.target import as_target, read_target
from nearkin.kernels.auto.gradient import Answers
from nearkin.tables.encoding import (
    as_frame,
    describe_columns,
    read_values,
    type_text,
)

_MOST_ROWS = 10_000
_ROWS_TO_SUSPECT = 30
# A suspect leaves at most this share of the baseline's error, and far less than the next column,
_SUSPECT_ERROR, _SUSPECT_LEAD = 0.15, 3
# or else next to none.
_GIVEAWAY_ERROR = 0.005


def rank_columns(X: Any, y: Any, task: str | None = None) -> dict[str, float]:
    """Each column's mutual information with the target, in nats, from most to least.

    The result is the same on every call and for any order of the rows. Constant, identifier and
    free-text columns are left out. `task` is "classification" or "regression", by default whichever
    the target suggests.

    >>> from nearkin import read_table
    >>> iris = read_table("example:iris")
    >>> sorted(list(rank_columns(iris[:, :4], iris[:, 4]))[:2]) == iris.columns[2:4]
    True
    """
    frame = type_text(as_frame(X))
    target = read_target(as_target(y, frame.height).alias("y"), task)
    frame = frame[target.rows]
    columns, _ = describe_columns(frame)
    examples, _ = arrange(columns, read_values(columns, frame), target, 0)
    information = mutual_information(examples)
    order = np.argsort(-information, kind="stable")
    return {examples.columns[at].name: float(information[at]) for at in order}


def mutual_information(examples: Examples) -> FloatArray:
    """scikit-learn's estimate for each column, with a gap as one more value."""
    from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

    examples = examples.head(_MOST_ROWS)
    slots, amounts, _ = examples.neutral_answers
    estimate = mutual_info_classif if examples.n_classes else mutual_info_regression
    target = slots if examples.n_classes else amounts
    information = np.zeros(len(examples.columns))
    if len(examples) < 4 or np.bincount(slots).max() < 2:  # too few rows to have neighbours
        return information
    numbers, categories = {}, {}
    for at, (column, values) in enumerate(zip(examples.columns, examples.values.T, strict=True)):
        if column.kind != "category":
            numbers[at] = _with_gaps_apart(values)
        elif len(np.unique(values)) < len(values):
            categories[at] = np.nan_to_num(values, nan=-1).astype(np.int64)

    def of(columns: dict[int, Array], target: Array) -> FloatArray:
        table, are_levels = np.column_stack([*columns.values()]), columns is categories
        return np.asarray(estimate(table, target, discrete_features=are_levels, random_state=0))

    if numbers:
        information[[*numbers]] = of(numbers, target)
    if categories:  # Counting overrates many levels by what it finds in a shuffled target.
        shuffled = np.random.default_rng(0).permutation(target)
        information[[*categories]] = of(categories, target) - of(categories, shuffled)
    return information.clip(min=0)


def _with_gaps_apart(values: FloatArray) -> FloatArray:
    """The numbers as z-scores, with gaps well below them all."""
    is_known, result = ~np.isnan(values), np.zeros(len(values))
    if is_known.any():
        scores = z_scores(values[is_known])
        result[:] = scores.min() - (np.ptp(scores) or 1)
        result[is_known] = scores
    return result


def find_suspects(examples: Examples) -> dict[str, float]:
    """Columns that may give the target away, each with the accuracy or R² that it has alone."""
    examples = examples.head(_MOST_ROWS)
    answers = examples.neutral_answers
    if not examples.n_classes:
        answers = answers._replace(amounts=z_scores(examples.answers))
    baseline = _error_by_bin(np.zeros(len(examples), np.int64), answers, examples.n_classes)
    if len(examples) < _ROWS_TO_SUSPECT or len(examples.columns) < 2 or baseline < 1e-12:
        return {}
    errors = np.empty(len(examples.columns))
    for at, column in enumerate(examples.columns):
        n_bins = len(examples) if column.kind == "category" else min(128, len(examples) // 5)
        errors[at] = _error_by_bin(
            by_rank(examples.values[:, at], n_bins)[0], answers, examples.n_classes
        )
    runner_up = np.partition(errors, 1)[1]
    limit = max(
        _GIVEAWAY_ERROR * baseline, min(_SUSPECT_ERROR * baseline, runner_up / _SUSPECT_LEAD)
    )
    return {
        examples.columns[at].name: float(1 - errors[at]) for at in np.flatnonzero(errors <= limit)
    }


def _error_by_bin(bins: IntArray, answers: Answers, n_classes: int) -> float:
    """The error rate, or squared error, of predicting each row from the others in its bin."""
    slots, amounts, _ = answers
    if not n_classes:
        others = np.bincount(bins)[bins] - 1
        means = (np.bincount(bins, amounts)[bins] - amounts) / np.maximum(others, 1)
        return float(np.mean((means - amounts) ** 2))
    # A row counts as right if its class leads its bin, and has another row there.
    cells, counts = np.unique(bins * n_classes + slots, return_counts=True)
    order = np.lexsort((-counts, cells // n_classes))
    owners, counts = cells[order] // n_classes, counts[order]
    leads = np.diff(owners, prepend=-1) > 0
    rivals = np.append(np.where(np.diff(owners) == 0, counts[1:], 0), 0)
    return float(1 - counts[leads & (counts > rivals) & (counts > 1)].sum() / len(bins))
