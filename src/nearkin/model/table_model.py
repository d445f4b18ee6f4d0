"""A fitted table model and its predictions."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from nearkin.arrays import Array, FloatArray, IntArray
from nearkin.errors import InputError
from nearkin.model.panel import Panel
from nearkin.model.records import HeldOut, Score, Voter
from nearkin.search import TIE_TOLERANCE
from nearkin.search.neighbourhoods import offsets_of
from nearkin.tables.encoding import Column, as_frame, find_column, has_names, read_values
from nearkin.tables.table import Table
from nearkin.tables.units import TrainedUnits, unit_of, units_in

# Queries are placed in a space this many coordinates at a time.
_BATCH_CELLS = 1 << 22


class Prediction(NamedTuple):
    """All that one search finds out about some queries."""

    values: FloatArray
    """Queries x classes of probabilities, or queries x 1 of predicted targets."""
    distances: FloatArray
    """From each query to the nearest training row, in the space of the first voter."""
    surroundings: FloatArray
    """What a `Survey` found around each query there; without columns unless it was asked for."""


class Extent(NamedTuple):
    """What the training rows cover."""

    ranges: FloatArray
    """Columns x (least, greatest)."""
    gaps: IntArray
    """How many rows have no gap, one gap, two gaps and so on."""


class Contributions(NamedTuple):
    """Entries `offsets[i]:offsets[i + 1]` are the training rows behind query i, heaviest first.

    A query's weights sum to 1, and their sum product with the rows' answers is its prediction.
    A local linear fit can give a row a negative weight.
    """

    offsets: IntArray
    rows: IntArray
    weights: FloatArray


@dataclass(frozen=True, eq=False)
class TableModel:
    """Training rows, and the settings with which they predict a target."""

    columns: tuple[Column, ...]
    values: FloatArray
    """The training rows x `columns`, as `Column.read` gives them."""
    target: str
    classes: Array | None
    """The sorted labels, or None in a regression."""
    answers: Array
    """Each training row's position in `classes`, or its target."""
    weights: FloatArray
    """Each training row's sample weight times its class weight; all are positive."""
    row_numbers: IntArray
    """Where each training row stood in the table that was fitted, counting from 0."""
    voters: tuple[Voter, ...]
    """The one with the largest share comes first."""
    held_out: HeldOut
    score: Score
    features: tuple[str, ...]
    """All the columns offered for fitting, in order, for matching a table without names."""
    ignored: Mapping[str, str] = field(default_factory=dict)
    """The reason for leaving out each of `features` that is not among `columns`."""
    suspects: Mapping[str, float] = field(default_factory=dict)
    """Columns that predict the target suspiciously well alone, with their accuracy or R²."""
    ids: tuple[int | str, ...] | None = None
    """A name for each training row."""
    layout: tuple[str, ...] = ()
    """All the columns of the training file, if there was one."""
    units: Mapping[str, str] = field(default_factory=dict)
    """The unit, such as kg or %, of each column of numbers that was written with one."""
    missing: tuple[str, ...] = ()
    """The user's own words for a gap in the training file, which hold in later files too."""

    @property
    def task(self) -> str:
        return "regression" if self.classes is None else "classification"

    @property
    def settings(self) -> dict[str, Any]:
        """What was chosen, ready for JSON: the first voter's settings, and all under "spaces"."""
        spaces = [
            {
                "n_neighbors": voter.method.rule.k or "all",
                "p": voter.space.p if voter.space.p < np.inf else "inf",
                "weights": getattr(voter.method.rule.weights, "__name__", None)
                or voter.method.rule.weights,
                "scale": voter.scale,
                "mixed": voter.space.mixing is not None,
                "local_linear": voter.method.ridge > 0,
                "share": voter.share,
            }
            for voter in self.voters
        ]
        return {name: spaces[0][name] for name in ("n_neighbors", "p", "weights", "scale")} | {
            "spaces": spaces
        }

    @property
    def importances(self) -> dict[str, float]:
        """Each column's share of the distance between unrelated rows, largest first."""
        values = self.values[self.held_out.rows]
        shares = np.sum([voter.share * voter.importances(values) for voter in self.voters], axis=0)
        return {self.columns[at].name: float(shares[at]) for at in np.argsort(-shares)}

    @cached_property
    def panels(self) -> tuple[Panel, ...]:
        """The training rows in each voter's space. They are indexed on first use."""
        n_classes = 0 if self.classes is None else len(self.classes)
        return tuple(
            Panel(space.place(self.values), space.p, self.answers, n_classes, self.weights)
            for space in (voter.space for voter in self.voters)
        )

    @cached_property
    def extent(self) -> Extent:
        ranges = np.column_stack([np.fmin.reduce(self.values), np.fmax.reduce(self.values)])
        return Extent(ranges, np.bincount(np.isnan(self.values).sum(axis=1)))

    def with_units(self, cells: pl.DataFrame) -> "TableModel":
        """The model, knowing the units in which the cells of its training table were written."""
        names = {column.name for column in self.columns if column.kind == "number"}
        names |= {self.target} if self.classes is None else set()
        return replace(self, units=units_in(pl.DataFrame([c for c in cells if c.name in names])))

    def check_units(self, frame: pl.DataFrame) -> None:
        """Refuse a frame whose numbers are in other units than the training rows'."""
        names = frame.columns
        worded = {n for n, dtype in zip(names, frame.dtypes, strict=True) if not dtype.is_numeric()}
        if not worded and not self.units:
            return
        for column, (low, high) in zip(self.columns, self.extent.ranges, strict=True):
            name = find_column(column.name, names) if column.kind == "number" else None
            if name is not None and (name in worded or column.name in self.units):
                units = {name: self.units[column.name]} if column.name in self.units else {}
                trained = TrainedUnits(units, {name: (low, high)}, warnings.warn)
                cells = frame[name]
                cells = cells.cast(pl.String) if cells.dtype in (pl.Categorical, pl.Enum) else cells
                values = pl.Series(name, column.read(cells), nan_to_null=True)
                trained.check(Table("X", cells.to_frame()), values, unit_of(cells))

    def named(self, X: Any, asker: str = "the model") -> pl.DataFrame:
        """A table as a frame. If its columns have no names, they get those of `features`."""
        frame = as_frame(X)
        if not has_names(X):
            if frame.width != len(self.features):
                raise InputError(
                    f"X has {frame.width} features, but {asker} is expecting "
                    f"{len(self.features)} features as input. Give them all, or name the columns."
                )
            frame.columns = list(self.features)
        return frame

    def read(self, X: Any) -> FloatArray:
        """A table's values in the model's columns: by name, or by position if it has no names."""
        return read_values(self.columns, self.named(X))

    def predict(self, X: Any) -> Array:
        """The predicted label or number for each row of a table."""
        return self.decide(self.consult(self.read(X)).values)

    def predict_proba(self, X: Any) -> FloatArray:
        """The probability of each of `classes`, for each row of a table."""
        if self.classes is None:
            raise InputError("A regression has no probabilities. Use predict.")
        return self.consult(self.read(X)).values

    def decide(self, values: FloatArray) -> Array:
        """The labels or numbers that a `Prediction`'s values stand for."""
        return values[:, 0] if self.classes is None else self.classes[values.argmax(axis=1)]

    def consult(self, queries: FloatArray, surveys: bool = False) -> Prediction:
        """Predict rows of values, as `read` gives them."""
        width = 1 if self.classes is None else len(self.classes)
        result = Prediction(
            *(np.empty((len(queries), *n)) for n in ([width], [], [width * surveys]))
        )
        step = max(1, _BATCH_CELLS // max(panel.index.n_columns for panel in self.panels))
        for start in range(0, len(queries), step):
            batch = slice(start, start + step)
            opinions = [
                panel.predict(
                    voter.space.place(queries[batch]),
                    [voter.method],
                    surveys and voter is self.voters[0],
                )
                for voter, panel in zip(self.voters, self.panels, strict=True)
            ]
            result.values[batch] = blend(self.voters, [values[0] for values, *_ in opinions])
            _, result.distances[batch], result.surroundings[batch] = opinions[0]
        return result

    def contributions(self, queries: FloatArray) -> Contributions:
        """The weight of each training row in the predictions for some rows of values."""
        pairs, parts = [], []
        for voter, panel in zip(self.voters, self.panels, strict=True):
            ballots = panel.weigh(voter.space.place(queries), voter.method)
            pairs.append(ballots.owners * len(self.values) + ballots.rows)
            parts.append(ballots.weights * voter.share)
        distinct, places = np.unique(np.concatenate(pairs), return_inverse=True)
        weights = np.bincount(places, np.concatenate(parts)).astype(np.float64)
        owners, rows = np.divmod(distinct, len(self.values))
        order = np.lexsort((-weights, owners))
        offsets = offsets_of(np.bincount(owners, minlength=len(queries)))
        return Contributions(offsets, rows[order], weights[order])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "panels"}


def blend(voters: Sequence[Voter], opinions: Sequence[FloatArray]) -> FloatArray:
    """The voters' probabilities or means, averaged. The first voter settles tied classes."""
    if len(voters) == 1:
        return opinions[0]
    values: FloatArray = np.sum([v.share * o for v, o in zip(voters, opinions, strict=True)], 0)
    if values.shape[1] > 1:
        top = values.max(axis=1)
        tied = values >= top[:, None] * (1 - TIE_TOLERANCE)
        rows = np.flatnonzero(tied.sum(axis=1) > 1)
        winners = np.where(tied[rows], opinions[0][rows], -1).argmax(axis=1)
        values[rows, winners] = np.nextafter(top[rows], 1)
    return values
