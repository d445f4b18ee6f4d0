"""The engine's answers over one or two columns, in those columns' own units."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Array, FloatArray, IntArray
from nearkin.auto.drafting import number_line, plain_unit
from nearkin.auto.options import check_scale
from nearkin.auto.plain import place_plainly
from nearkin.plots.geometry import Cells, Window, unit_ball, voronoi_cells
from nearkin.plots.rows import Rows, levelled
from nearkin.search import Index, resolve_metric
from nearkin.selection.curves import score_rules
from nearkin.selection.scores import unit_of
from nearkin.tables.encoding import UNSEEN, Column, Embedding
from nearkin.voting import Electorate, Rule, vote, vote_shares

_MOST_SPOKES = 100


class Verdict(NamedTuple):
    """How one query was answered."""

    answer: float
    """A class's number, or the mean."""
    rows: IntArray
    """The rows that had a say, nearest first."""
    weights: FloatArray
    ball: FloatArray
    """The outline through the last of them. Empty for all rows, for p = 0 and for categories."""

    def spokes(self) -> tuple[IntArray, FloatArray]:
        """The rows that are joined to the query in a picture, and the opacity of each line."""
        return self.rows[:_MOST_SPOKES], 0.8 * self.weights[:_MOST_SPOKES] / self.weights.max()


class Plane:
    """Training rows, scaled and indexed for each order p that is asked for."""

    def __init__(self, rows: Rows, scale: str | None = None) -> None:
        self.rows = rows
        check_scale(scale)
        self._scalings = [
            _scaling(column, levelled(column, values), scale)
            for column, values in zip(rows.columns, rows.values.T, strict=True)
        ]
        self._points = self._place(rows.values)
        self._voters: dict[float, tuple[Index, Electorate]] = {}

    def predict(self, values: FloatArray, p: float, rule: Rule) -> Array:
        """The class's number, or the mean, for each row of values."""
        return np.asarray(self._answers(self._place(values), p, [rule])[0])

    def regions(self, xs: FloatArray, ys: FloatArray, p: float, rules: Sequence[Rule]) -> Array:
        """The prediction at each x and y under each rule: rules x ys x xs, from one search.

        Over one column `ys` are ignored, and the result is rules x xs.
        """
        if len(self.rows.columns) == 1:
            return self._answers(self._place(xs[:, None]), p, rules)
        (across, columns), (up, lines) = self._distinct(0, xs, p), self._distinct(1, ys, p)
        mesh = np.hstack([np.tile(across, (len(up), 1)), up.repeat(len(across), axis=0)])
        answers = self._answers(mesh, p, rules).reshape(-1, len(up), len(across))
        return answers.take(lines, axis=1).take(columns, axis=2)

    def scores(self, p: float, rules: Sequence[Rule], test: Rows | None = None) -> FloatArray:
        """Each rule's accuracy or R² on the test rows, or else by leave-one-out."""
        held_out = None if test is None else (self._place(test.values), test.truth)
        return score_rules(*self._voters_for(p), rules, held_out)

    def verdict(self, query: FloatArray, p: float, rule: Rule) -> Verdict:
        point = self._place(query[None])
        ballots = vote_shares(*self._voters_for(p), point, rule)
        ball = np.empty((0, len(query)))
        if rule.k is not None and p > 0 and not self.rows.has_categories:
            shape = unit_ball(p) if len(query) == 2 else np.array([[-1.0], [1.0]])
            with np.errstate(over="ignore", invalid="ignore"):  # A tiny p makes a vast radius.
                ball = self._unplace(point + ballots.distances[-1].clip(max=1e300) * shape)
        return Verdict(self._answers(point, p, [rule])[0, 0], ballots.rows, ballots.weights, ball)

    def cells(self, window: Window, rows: IntArray | None = None) -> Cells:
        """The Euclidean Voronoi cells of the scaled points, which must not be of categories."""
        scaled = Window(*self._place(window.corners[::2]).T.ravel())
        cells = voronoi_cells(self._points, scaled, rows)
        if any(len(scaling.knots) > 2 for scaling in self._scalings):
            cells = cells.subdivided(8)
        return cells._replace(corners=self._unplace(cells.corners))

    def _answers(self, points: FloatArray, p: float, rules: Sequence[Rule]) -> Array:
        outcome = vote(*self._voters_for(p), points, rules)
        return outcome.winners if self.rows.classes else outcome.values[..., 0]

    def _voters_for(self, p: float) -> tuple[Index, Electorate]:
        if p not in self._voters:
            index, rows = Index(self._points, resolve_metric(p=p)), self.rows
            electorate = Electorate.of(rows.truth, len(rows.classes), leaders=index.leaders)
            self._voters[p] = index, electorate
        return self._voters[p]

    def _place(self, values: FloatArray) -> FloatArray:
        lines = map(levelled, self.rows.columns, values.T)
        return np.hstack([s.place(line) for s, line in zip(self._scalings, lines, strict=True)])

    def _distinct(self, axis: int, pixels: FloatArray, p: float) -> tuple[FloatArray, IntArray]:
        """The places along an axis that can differ in their neighbours, and each pixel's one."""
        values = levelled(self.rows.columns[axis], pixels)
        if p == 0 and self.rows.columns[axis].kind != "category":
            # A value that no row has differs from every row, whichever value it is.
            is_new = ~np.isin(values, self.rows.values[:, axis])
            values = np.where(is_new, values[is_new.argmax()], values)
        distinct, owners = np.unique(values, return_inverse=True)
        return self._scalings[axis].place(distinct), owners

    def _unplace(self, points: FloatArray) -> FloatArray:
        pairs = zip(self._scalings, points.T, strict=True)
        return np.hstack([_inverse(scaling).place(line) for scaling, line in pairs])


def _scaling(column: Column, values: FloatArray, scale: str | None) -> Embedding:
    """The column's scale, as a table model has it."""
    if column.kind == "category":
        levels = np.arange(UNSEEN, len(column.levels))
        _, points = place_plainly([column], values[:, None], levels[:, None], scale)
        return Embedding(0, levels, points, points[0])
    unit = plain_unit(column)
    if values.min() < values.max() and (scale is not None or unit != 1):
        return number_line(0, values, scale, unit)
    # Dividing and multiplying by a power of two changes no value.
    knots = np.array([0, unit_of(values)])
    return Embedding(0, knots, knots[:, None], np.zeros(1))


def _inverse(scaling: Embedding) -> Embedding:
    return Embedding(0, scaling.points[:, 0], scaling.knots[:, None], np.zeros(1))
