"""The rows of a picture, and which of their columns it shows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from nearkin.arrays import Array, BoolArray, FloatArray, IntArray
from nearkin.auto import rank_columns
from nearkin.errors import InputError
from nearkin.plots.geometry import Window
from nearkin.selection.folds import stratified_folds
from nearkin.tables.encoding import Column
from nearkin.tables.wording import counted, listed, quoted


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows in their own units, NaN for a gap. Each has a target: a class's number, or a number."""

    columns: tuple[Column, ...]
    values: FloatArray
    """A category's are strewn about their level's position, so that dots do not hide each other."""
    target: str
    labels: Array | None
    """The classes as the user gave them."""
    truth: Array
    is_test: BoolArray
    notes: tuple[str, ...] = ()
    """What a picture must say about how these rows and columns were chosen."""
    names: tuple[str, ...] = ()
    """Every column of the table that the rows came from."""

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def classes(self) -> list[str]:
        return [] if self.labels is None else class_names(self.labels)

    @property
    def has_categories(self) -> bool:
        return any(column.kind == "category" for column in self.columns)

    @property
    def has_cells(self) -> bool:
        """Whether distances run along both axes, as Voronoi cells need."""
        return len(self.columns) == 2 and not self.has_categories

    @property
    def span(self) -> tuple[float, float]:
        """The ends of a colour scale for a numeric target. They differ, even if it is constant."""
        low, high = float(self.truth.min()), float(self.truth.max())
        room = max(1, abs(low)) * (low == high)
        return low - room, high + room

    @property
    def train(self) -> Self:
        return self.take(~self.is_test)

    @property
    def test(self) -> Self:
        return self.take(self.is_test)

    @property
    def axes(self) -> tuple[Column, ...]:
        """What is drawn across, and up. One column is drawn against the target."""
        return (*self.columns, Column(self.target or "target", "number"))[:2]

    @property
    def positions(self) -> FloatArray:
        """Where each row is drawn."""
        return self.values if len(self.columns) == 2 else np.column_stack([self.values, self.truth])

    def take(self, rows: IntArray | BoolArray) -> Self:
        return replace(
            self, values=self.values[rows], truth=self.truth[rows], is_test=self.is_test[rows]
        )

    def noting(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note))

    def folds(self, n_folds: int, seed: int | None) -> IntArray:
        """The fold of each row. Each has its share of every class."""
        groups = self.truth if self.classes else np.zeros(len(self), np.int64)
        return stratified_folds(groups, n_folds, np.random.default_rng(seed))

    def holding_out_a_third(self, seed: int | None) -> Self:
        """With a third of each class, or of all rows in a regression, as test rows."""
        if len(self) < 3:
            raise InputError("Holding out a third takes at least 3 rows. Add rows.")
        return replace(self, is_test=self.folds(3, seed) == 0)

    def ranking(self) -> list[int]:
        """The columns' positions, by their mutual information with the training rows' target."""
        train, names = self.train, [column.name for column in self.columns]
        if len(train) < 3 or train.truth.min() == train.truth.max():
            return list(range(len(names)))
        values = map(levelled, self.columns, train.values.T)
        table = pl.DataFrame([*map(Column.original, self.columns, values)])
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

    def in_two_columns(self) -> Self:
        """As `best_two`, for a picture that cannot do with fewer."""
        if len(self.columns) < 2:
            raise InputError(
                "This picture takes two columns, but there is only "
                f"{quoted(self.columns[0].name)}. Add another."
            )
        return self.best_two()

    def for_predictions(self) -> Self:
        """The rows in their best two columns. One is enough for a regression."""
        return self.in_two_columns() if self.classes else self.best_two()

    def without_categories(self) -> Self:
        kept = [at for at, column in enumerate(self.columns) if column.kind != "category"]
        columns = tuple(self.columns[at] for at in kept)
        return replace(self, columns=columns, values=self.values[:, kept])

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

    def window(self, *others: FloatArray) -> Window:
        """A frame around the rows and any other places, with a whole band for each level."""
        edges = list(Window.around(np.vstack([self.positions, *others])))
        for place, column in enumerate(self.columns):
            if column.kind == "category":
                edges[2 * place : 2 * place + 2] = -0.5, len(column.levels) - 0.5
        return Window(*edges)


def levelled(column: Column, values: FloatArray) -> FloatArray:
    """The values that places along the column's axis stand for: in a band, its level."""
    if column.kind != "category":
        return values
    return np.rint(values).clip(0, len(column.levels) - 1)


def class_names(labels: Array) -> list[str]:
    return [
        str(int(label) if isinstance(label, float) and label.is_integer() else label)
        for label in labels.tolist()
    ]
