"""From users' tables to the rows of a picture, and which of their columns it shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self, TypeAlias

import numpy as np
import polars as pl

from nearkin.arrays import Array, BoolArray, FloatArray, IntArray
from nearkin.auto import infer_task, rank_columns
from nearkin.auto.target import number_classes
from nearkin.errors import InputError
from nearkin.selection.folds import stratified_folds
from nearkin.tables.encoding import (
    UNSEEN,
    Column,
    as_frame,
    as_series,
    describe_columns,
    find_column,
    has_names,
    read_values,
    type_text,
)
from nearkin.tables.wording import counted, listed, quoted

Features: TypeAlias = Sequence[str | int] | str | int | None


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows in their own units, NaN for a gap. Each has a target: a class's number, or a number."""

    columns: tuple[Column, ...]
    values: FloatArray
    target: str
    labels: Array | None
    """The classes as the user gave them."""
    truth: Array
    is_test: BoolArray
    notes: tuple[str, ...] = ()
    """What a picture must say about how these rows and columns were chosen."""

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def classes(self) -> list[str]:
        return [] if self.labels is None else class_names(self.labels)

    @property
    def train(self) -> Self:
        return self.take(~self.is_test)

    @property
    def test(self) -> Self:
        return self.take(self.is_test)

    @property
    def positions(self) -> FloatArray:
        """Where each row is drawn. One column is drawn against the target."""
        return self.values if len(self.columns) == 2 else np.column_stack([self.values, self.truth])

    def take(self, rows: IntArray | BoolArray) -> Self:
        return replace(
            self, values=self.values[rows], truth=self.truth[rows], is_test=self.is_test[rows]
        )

    def noting(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note))

    def holding_out_a_third(self, seed: int | None) -> Self:
        """With a third of each class, or of all rows in a regression, as test rows."""
        if len(self) < 3:
            raise InputError("Holding out a third takes at least 3 rows. Give test rows instead.")
        groups = self.truth if self.classes else np.zeros(len(self), np.int64)
        return replace(self, is_test=stratified_folds(groups, 3, np.random.default_rng(seed)) == 0)

    def ranking(self) -> list[int]:
        """The columns' positions, by their mutual information with the training rows' target."""
        train, names = self.train, [column.name for column in self.columns]
        if len(train) < 3 or train.truth.min() == train.truth.max():
            return list(range(len(names)))
        table = pl.DataFrame(map(Column.original, self.columns, train.values.T))
        task = "classification" if self.classes else "regression"
        ranked = rank_columns(table, train.truth, task)
        return [*map(names.index, dict.fromkeys([*ranked, *names]))]

    def best_two(self) -> Self:
        """The rows in the two columns with most mutual information, or in as many as there are."""
        count = len(self.columns)
        if count <= 2:
            return self.showing(range(count))
        if self.truth.min() == self.truth.max():
            return self.noting("The first two columns").showing([0, 1])
        note = "The two columns with most mutual information"
        return self.noting(note).showing(sorted(self.ranking()[:2]))

    def showing(self, places: Sequence[int]) -> Self:
        """The rows that have a value in each of the given columns, in those columns."""
        columns = tuple(self.columns[place] for place in places)
        rows = replace(self, columns=columns, values=self.values[:, list(places)])
        complete = np.asarray(~np.isnan(rows.values).any(axis=1))
        if not complete[~self.is_test].any():
            raise InputError(
                f"No training row has a value in each of {listed(c.name for c in columns)}. "
                "Choose other columns."
            )
        if gaps := len(self) - int(complete.sum()):
            return rows.take(complete).noting(f"{counted(gaps, 'row')} with a gap left out")
        return rows

    def sample(self, most: int) -> IntArray:
        """The numbers of at most that many rows, the same ones every time."""
        if len(self) <= most:
            return np.arange(len(self))
        return np.sort(np.random.default_rng(0).choice(len(self), most, replace=False))

    def read_query(self, query: Any) -> FloatArray:
        """A row by column name, or a value for each column in order."""
        names = [column.name for column in self.columns]
        if hasattr(query, "to_dict") and np.ndim(query) == 1:
            query = query.to_dict()
        if not isinstance(query, Mapping) and not hasattr(query, "columns"):
            cells = np.ravel(np.array(query, object)).tolist()
            query = dict(zip(names, cells, strict=True)) if len(cells) == len(names) else {}
        frame = as_frame(query)
        if frame.height == 1 and all(find_column(name, frame.columns) for name in names):
            values = _values(self.columns, frame)
            if not np.isnan(values).any():
                return np.asarray(values[0])
        raise InputError(f"The query must be one row with a value for each of {listed(names)}.")


def read_rows(
    X: Any,
    y: Any,
    X_test: Any = None,
    y_test: Any = None,
    *,
    features: Features = None,
    task: str | None = None,
) -> Rows:
    """The rows that have a target, in the given columns or else in all that can be an axis."""
    if (X_test is None) != (y_test is None):
        raise InputError("Give both X_test and y_test, or neither.")
    frame = _as_table(X)
    columns = _axes(frame, features)
    values = _values(columns, frame)
    cells = as_target(np.zeros(frame.height, np.int64) if y is None else y, frame.height)
    if X_test is not None:
        test = _as_table(X_test)
        if not (has_names(X) and has_names(X_test)) and test.width == frame.width:
            test = test.rename(dict(zip(test.columns, frame.columns, strict=True)))
        values = np.vstack([values, _values(columns, test)])
        cells = joined(cells, as_target(y_test, test.height))

    labels = None
    truth: Array
    if (task or infer_task(cells)) == "regression":
        truth = Column(cells.name, "number").read(cells)
        known = ~np.isnan(truth)
        truth = truth[known]
    else:
        known = cells.is_not_null().to_numpy()
        labels, truth = number_classes(cells.drop_nulls())
    is_test = np.arange(len(values)) >= frame.height
    rows = Rows(columns, values[known], cells.name, labels, truth, is_test[known])
    if gaps := len(values) - len(rows):
        return rows.noting(f"{counted(gaps, 'row')} without a target left out")
    return rows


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


def joined(first: pl.Series, second: pl.Series) -> pl.Series:
    """Two targets end to end, in a type that holds both."""
    parts = [first.to_frame("y"), second.to_frame("y")]
    if not (first.dtype == second.dtype or all(part["y"].dtype.is_numeric() for part in parts)):
        parts = [part.cast(pl.String) for part in parts]
    return pl.concat(parts, how="vertical_relaxed").to_series().alias(first.name)


def class_names(labels: Array) -> list[str]:
    return [
        str(int(label) if isinstance(label, float) and label.is_integer() else label)
        for label in labels.tolist()
    ]


def _as_table(X: Any) -> pl.DataFrame:
    if hasattr(type(X), "fit"):
        raise InputError("This plot takes the rows X and their target y, not an estimator.")
    if not has_names(X) and np.ndim(X) == 1:
        return as_series(X, str(getattr(X, "name", None) or "x")).to_frame()
    return type_text(as_frame(X))


def _values(columns: Sequence[Column], frame: pl.DataFrame) -> FloatArray:
    values = read_values(columns, frame)
    is_category = np.array([column.kind == "category" for column in columns])
    values[(values == UNSEEN) & is_category] = np.nan
    return values


def _axes(frame: pl.DataFrame, features: Features) -> tuple[Column, ...]:
    """The columns whose values lie along a line."""
    if features is not None:
        keys = [features] if isinstance(features, str | int) else features
        frame = frame[list(dict.fromkeys(_name(frame.columns, key) for key in keys))]
    # Of a few columns none can be spared, even if it is constant or counts the rows.
    are_wanted = features is not None or frame.width <= 2
    described = describe_columns(frame, frame.columns if are_wanted else ())[0]
    usable = {
        column.name: column
        for column in described
        if column.kind != "category" or column.ordered or len(column.levels) == 2
    }
    if are_wanted:
        usable = {
            cells.name: usable.get(cells.name, Column(cells.name, "number"))
            for cells in frame
            if cells.name in usable or cells.dtype.is_numeric()
        }
    refused = [name for name in frame.columns if name not in usable]
    if not usable or (refused and features is not None):
        raise InputError(
            f"Cannot draw {listed(refused) or 'an empty table'} on an axis. Choose columns of "
            "numbers, dates, or categories that are ordered or have two levels."
        )
    return tuple(usable.values())


def _name(names: list[str], key: str | int) -> str:
    if isinstance(key, Integral) and -len(names) <= int(key) < len(names):
        return names[int(key)]
    if name := find_column(str(key), names):
        return name
    raise InputError(f"There is no column {quoted(key)}. Choose from {listed(names)}.")
