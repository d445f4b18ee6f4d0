"""Why a model answered as it did, as data and as a page to read."""

import datetime
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from nearkin.arrays import Array, FloatArray, IntArray
from nearkin.model.display import Block, Grid, Readable
from nearkin.tables.wording import counted, figure

_SHOWN_NEIGHBORS = 10
_SHOWN_COLUMNS = 6
_SHOWN_CLASSES = 4
_SHOWN_EXPLANATIONS = 5


@dataclass(frozen=True, eq=False)
class Neighbors:
    """Some training rows, and how each stands to a query."""

    rows: IntArray
    """Positions in the table that was fitted, counting from 0."""
    ids: list[Any] | None
    labels: Array
    """Each row's class, or its target."""
    distances: FloatArray
    weights: FloatArray
    """Each row's part in the prediction. A local linear fit can make it negative."""
    values: pl.DataFrame
    """The rows' cells in their original units."""
    column_shares: FloatArray
    """Rows x the columns of `values`: each column's share of that row's distance."""

    def __len__(self) -> int:
        return len(self.rows)

    def to_dicts(self, first_row: int = 0) -> list[dict[str, Any]]:
        """An object for each row, ready for JSON. Rows are numbered from `first_row`."""
        fields = {
            "row": (self.rows + first_row).tolist(),
            **({} if self.ids is None else {"id": self.ids}),
            "label": labels_of(self.labels),
            "distance": self.distances.tolist(),
            "weight": self.weights.tolist(),
            "values": self.values.to_dicts(),
        }
        lines = zip(*fields.values(), strict=True)
        return [for_json(dict(zip(fields, line, strict=True))) for line in lines]


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Readable):
    """One prediction, and the training rows that it is a weighted sum of."""

    target: str
    prediction: Any
    probabilities: dict[Any, float] | None
    """By label; None in a regression."""
    interval: tuple[float, float] | None
    """With a coverage of 90 %; None for classes."""
    unfamiliar: bool
    query: pl.DataFrame
    """The row that was asked about, as the model read it."""
    neighbors: Neighbors
    """Every row with a say, heaviest first. The weights sum to 1."""
    column_shares: dict[str, float]
    """Each column's share of the neighbours' distances, largest first."""
    rival: Neighbors | None
    """The nearest row of any class but the predicted one."""

    def to_dict(self, first_row: int = 0) -> dict[str, Any]:
        """The explanation, ready for JSON. Rows are numbered from `first_row`."""
        summary = {
            "target": self.target,
            "prediction": self.prediction,
            "probabilities": self.probabilities,
            "interval": self.interval,
            "unfamiliar": self.unfamiliar,
            "query": self.query.row(0, named=True),
            "column_shares": self.column_shares,
        }
        return {
            **for_json(summary),
            "neighbors": self.neighbors.to_dicts(first_row),
            "rival": self.rival and self.rival.to_dicts(first_row)[0],
        }

    def _blocks(self) -> list[Block]:
        blocks: list[Block] = [self._verdict()]
        if self.unfamiliar:
            blocks.append("This row is unlike any in training, so the prediction is a guess.")
        blocks.append(self._grid())
        if len(rest := self.neighbors.weights[_SHOWN_NEIGHBORS:]):
            more = counted(len(rest), "more neighbour")
            blocks.append(f"Not shown: {more}, with {rest.sum():.1%} of the weight.")
        if (hidden := self.query.width - _SHOWN_COLUMNS) > 0:
            blocks.append(f"Not shown: {counted(hidden, 'more column')}.")
        return blocks

    def _verdict(self) -> str:
        if self.interval:
            low, high = map(figure, self.interval)
            return f"{self.target}: {figure(self.prediction)} (90% interval: {low} to {high})"
        ranked = sorted((self.probabilities or {}).items(), key=lambda pair: -pair[1])
        votes = ", ".join(f"{label} {p:.1%}" for label, p in ranked[:_SHOWN_CLASSES] if p)
        return f"{self.target}: {self.prediction} (votes: {votes})"

    def _grid(self) -> Grid:
        names = list(self.column_shares)[:_SHOWN_COLUMNS]

        def lines(title: str, some: Neighbors) -> list[list[Any]]:
            return [
                [
                    title if place == 0 else "",
                    some.rows[place] if some.ids is None else some.ids[place],
                    some.labels[place],
                    figure(some.distances[place]),
                    f"{some.weights[place]:.1%}",
                    *some.values[names].row(place),
                ]
                for place in range(min(len(some), _SHOWN_NEIGHBORS))
            ]

        key, blanks = "row" if self.neighbors.ids is None else "id", [""] * 4
        return Grid(
            ["", key, self.target, "distance", "weight", *names],
            [
                ["query", *blanks, *self.query[names].row(0)],
                *lines("neighbours", self.neighbors),
                *(lines("nearest of another class", self.rival) if self.rival else []),
                ["share of distance", *blanks, *(f"{self.column_shares[n]:.0%}" for n in names)],
            ],
        )


class Explanations(Readable, list[Explanation]):
    """A list with an `Explanation` for each row, which prints the first few."""

    def _blocks(self) -> list[Block]:
        blocks = [block for each in self[:_SHOWN_EXPLANATIONS] for block in [*each._blocks(), ""]]
        if (rest := len(self) - _SHOWN_EXPLANATIONS) > 0:
            return [*blocks, f"Not shown: {counted(rest, 'more explanation')}."]
        return blocks[:-1] or ["No rows to explain."]


def labels_of(classes: Array) -> list[Any]:
    """Labels as Python's own types, except NumPy's times, which would turn into numbers."""
    return list(classes if classes.dtype.kind in "mM" else classes.tolist())


def for_json(value: Any) -> Any:
    """The value with dates and keys as text, and None for what is not a finite number."""
    if isinstance(value, dict):
        return {str(key): for_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [for_json(item) for item in value]
    if isinstance(value, datetime.date | datetime.time | np.datetime64 | np.timedelta64):
        return str(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value
