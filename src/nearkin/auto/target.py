"""What is to be predicted, and how much each row counts."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from nearkin.arrays import Array, FloatArray, IntArray
from nearkin.errors import InputError
from nearkin.tables.encoding import Column, as_frame, as_series, has_names
from nearkin.tables.wording import counted, listed, quoted

_MOST_NUMBERED_CLASSES = 20
_MOST_CLASSES = 2_000


class Target(NamedTuple):
    """The target of the rows that have one, and a weight above 0."""

    rows: IntArray
    classes: Array | None
    answers: Array
    sample_weights: FloatArray
    weights: FloatArray  # times the class weights


def infer_task(target: pl.Series) -> str:
    """Text, booleans, and whole numbers with at most 20 values mean "classification"."""
    if not target.dtype.is_numeric():
        return "regression" if target.dtype == pl.Duration else "classification"
    numbers = target.cast(pl.Float64).fill_nan(None).drop_nulls()
    are_labels = (numbers == numbers.round()).all() and numbers.n_unique() <= _MOST_NUMBERED_CLASSES
    return "classification" if are_labels else "regression"


def read_target(
    cells: pl.Series,
    task: str | None,
    sample_weight: FloatArray | None = None,
    class_weight: Any = None,
) -> Target:
    task = task or infer_task(cells)
    if task not in ("classification", "regression"):
        raise InputError(f'task must be "classification" or "regression", not {task!r}.')
    if task == "regression":
        if class_weight is not None:
            raise InputError("A regression has no classes to weigh. Leave class_weight out.")
        cells = pl.Series(cells.name, Column(cells.name, "number").read(cells))
    if cells.dtype.is_float():
        cells = cells.fill_nan(None)
    sample = np.ones(len(cells)) if sample_weight is None else sample_weight
    rows = np.flatnonzero(cells.is_not_null().to_numpy() & (sample > 0))
    classes, answers = None, cells.gather(rows).to_numpy()
    factors: FloatArray = np.ones(len(rows))
    if task == "classification":
        classes, answers = number_classes(cells.gather(rows))
        factors = _class_weights(classes, answers, sample[rows], class_weight)[answers]
        kept = factors > 0
        rows, answers, factors = rows[kept], answers[kept], factors[kept]
    if len(rows) < 3:
        raise InputError(
            f"Found {len(rows)} sample(s) with a target and a weight above zero. Choosing settings "
            "and scoring them takes at least 3 rows, of more than one class if they are labelled."
        )
    if classes is not None and answers.min() == answers.max():
        raise InputError(
            f"The target {quoted(cells.name)} has only one class, {quoted(classes[answers[0]])}. "
            "Give rows of at least two classes, or choose another target."
        )
    return Target(rows, classes, answers, sample[rows], sample[rows] * factors)


def number_classes(cells: pl.Series) -> tuple[Array, IntArray]:
    if not (cells.dtype.is_numeric() or cells.dtype == pl.Boolean):
        cells = cells.cast(pl.String)
    classes = cells.unique().sort()
    if len(classes) > _MOST_CLASSES:
        raise InputError(
            f"The target {quoted(cells.name)} has {len(classes):,} classes; the limit is "
            f"{_MOST_CLASSES:,}. Choose another target or, if it is a quantity, a regression."
        )
    return classes.to_numpy(), cells.rank("dense").to_numpy().astype(np.int64) - 1


def _class_weights(classes: Array, answers: IntArray, sample: FloatArray, given: Any) -> FloatArray:
    if given is None:
        return np.ones(len(classes))
    if not isinstance(given, Mapping):
        return np.asarray(sample.sum() / len(classes) / np.bincount(answers, sample))
    labels = classes.tolist()
    if (unknown := given.keys() - set(labels)) and not given.keys() >= set(labels):
        raise InputError(
            f"class_weight names {listed(unknown)}, which no row has. Use {listed(labels)}."
        )
    return np.array([given.get(label, 1.0) for label in labels], np.float64)


def as_target(y: Any, n_rows: int | None = None) -> pl.Series:
    """`y` as a series with null for a gap, under its own name if it has one."""
    if np.ndim(y) == 2 and np.shape(y)[1] == 1:
        y = as_frame(y).to_series() if has_names(y) else np.ravel(y)
    if np.ndim(y) != 1 or not len(y) or n_rows not in (None, len(y)):
        expected = "each row" if n_rows is None else f"each of the {counted(n_rows, 'row')} of X"
        raise InputError(f"y has shape {np.shape(y)}. Give one target for {expected}.")
    name = getattr(y, "name", None)
    cells = as_series(y, "" if name is None else str(name))
    return cells.fill_nan(None) if cells.dtype.is_float() else cells
