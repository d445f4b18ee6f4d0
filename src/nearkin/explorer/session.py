"""One user's edits and settings, and what must be drawn again when they change."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from nearkin.arrays import FloatArray
from nearkin.errors import InputError
from nearkin.explorer.steps import paint, validate
from nearkin.plots.geometry import Cells, Window
from nearkin.plots.plane import Plane, Verdict
from nearkin.plots.rows import Rows
from nearkin.voting import Rule, make_rule

MOST_DOTS = 2_000
ORDERS = (0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 8, np.inf)


class Settings(NamedTuple):
    """The state of the controls. `x` and `y` count the columns, and then the target."""

    x: int
    y: int
    k: int = 5
    p: float = 2
    weights: str = "uniform"
    scale: str | None = "standard"
    ties: str = "share"
    tie_break: str = "nearest"
    cells: bool = False
    query: Sequence[float] | None = None
    zoom: Sequence[float] | None = None
    restores: int = 0
    """How often the user has asked for the table's own rows back."""


class Click(NamedTuple):
    """Removes a dot within reach, or else adds a row with the target `value`."""

    at: Sequence[float]
    reach: Sequence[float]
    value: float


class Query(NamedTuple):
    at: FloatArray
    verdict: Verdict
    is_drawn: bool
    """Whether the page has put the star there itself, and may since have moved it on."""


class Session:
    """Turns settings into the parts of the picture, each made again only if its inputs changed.

    The parts are "window", "dots", "cells", "query", "regions" and "curve".
    """

    def __init__(self, table: Rows) -> None:
        self.table = table
        self._inputs: dict[str, object] = {}
        self._unfinished: dict[str, Iterator[Any]] = {}

    @property
    def is_finished(self) -> bool:
        return not self._unfinished

    def change(self, settings: Settings, clicks: Sequence[Click] = ()) -> dict[str, Any]:
        """The parts that differ under the new settings, some perhaps in draft."""
        parts: dict[str, Any] = {}
        if self._differs("rows", settings.x, settings.y, settings.restores):
            self._show(settings.x, settings.y)
            parts["window"] = self._home
        for click in clicks:
            self._edit(click)
        rows, p = self.rows, settings.p
        if self._differs("plane", rows, settings.scale):
            self._plane = Plane(rows, settings.scale)
        plane, window = self._plane, Window(*settings.zoom) if settings.zoom else self._home
        rule = make_rule(min(settings.k, len(rows)), settings.weights)
        rule = rule._replace(ties=settings.ties, tie_break=settings.tie_break)
        base = rule._replace(k=1, weights=settings.weights)

        at_once: list[tuple[str, tuple[object, ...], Callable[[], object]]] = [
            ("dots", (rows,), lambda: rows.take(self._dots)),
            ("cells", settings.cells * (plane, window), lambda: self._cells(settings, window)),
            ("query", (plane, p, rule, settings.query), lambda: self._query(settings, rule)),
        ]
        parts |= {name: make() for name, inputs, make in at_once if self._differs(name, *inputs)}
        if self._differs("regions", plane, window, p, rule):
            self._unfinished["regions"] = paint(plane, window, p, rule)
            parts |= self._step("regions")
        if self._differs("curve", plane, p, base, rule.k is None):
            self._unfinished["curve"] = validate(plane, settings.scale, p, base, rule.k is None)
            parts |= self._step("curve")
        return parts

    def refine(self) -> dict[str, Any]:
        """Work a little on what is still in draft. The parts take turns."""
        return self._step(next(iter(self._unfinished))) if self._unfinished else {}

    def _step(self, name: str) -> dict[str, Any]:
        steps = self._unfinished.pop(name)
        part, is_last = next(steps)
        if not is_last:
            self._unfinished[name] = steps
        return {} if part is None else {name: part}

    def _differs(self, name: str, *inputs: object) -> bool:
        differs = self._inputs.get(name) != inputs
        self._inputs[name] = inputs
        return differs

    def _show(self, x: int, y: int) -> None:
        try:
            self.rows = self.table.showing([x] if y == len(self.table.columns) else [x, y])
        except InputError:
            del self._inputs["rows"]
            raise
        self._home = self.rows.window()
        self._dots = self.rows.sample(MOST_DOTS)

    def _edit(self, click: Click) -> None:
        rows = self.rows
        gaps = np.hypot(*((rows.positions[self._dots] - click.at) / click.reach).T)
        if not len(gaps) or gaps.min() > 1:
            place, value = click.at, click.value
            if len(rows.columns) == 1:
                place, value = click.at[:1], click.at[1]
            self._dots = np.append(self._dots, len(rows))
            self.rows = replace(
                rows,
                values=np.vstack([rows.values, place]),
                truth=np.append(rows.truth, rows.truth.dtype.type(value)),
                is_test=np.append(rows.is_test, False),
            )
        elif len(rows) > 2:
            gone = self._dots[np.flatnonzero(gaps == gaps.min())[-1]]  # the dot on top
            self._dots = self._dots[self._dots != gone]
            self._dots -= self._dots > gone
            self.rows = rows.take(np.arange(len(rows)) != gone)

    def _cells(self, settings: Settings, window: Window) -> Cells | None:
        if not settings.cells or not self.rows.has_cells:
            return None
        inside = np.flatnonzero(window.holds(self.rows.values))
        if len(self.rows) <= MOST_DOTS:
            return self._plane.cells(window)
        return self._plane.cells(window, inside if len(inside) <= MOST_DOTS else self._dots)

    def _query(self, settings: Settings, rule: Rule) -> Query:
        at = np.array(settings.query or self._home.corners.mean(axis=0), np.float64)
        verdict = self._plane.verdict(at[: len(self.rows.columns)], settings.p, rule)
        if len(self.rows.columns) == 1:
            at[1] = verdict.answer
        return Query(at, verdict, settings.query is not None and len(self.rows.columns) == 2)


def warm_up(rows: Rows) -> None:
    """Load the kernels, or compile them, now rather than at the first move of a slider."""
    plane = Plane(rows.take(rows.sample(MOST_DOTS)))
    for p in 0.5, 1, 2, np.inf:
        plane.scores(p, [Rule(1), make_rule(0)], plane.rows.take(plane.rows.sample(16)))
