"""The main chart: regions, cells, dots and the query."""

from typing import Any

import numpy as np
from bokeh import models
from bokeh.transform import transform

from nearkin.arrays import FloatArray
from nearkin.explorer.charts import blank_plot, hexes
from nearkin.explorer.session import Query
from nearkin.explorer.steps import SHARP, Regions
from nearkin.plots import palette
from nearkin.plots.geometry import Cells, Window
from nearkin.plots.palette import GOLD, INK, MUTED, ORANGE
from nearkin.plots.rows import Rows
from nearkin.plots.text import short
from nearkin.tables.encoding import Column

_MOST_RIMMED = 500
_DATE = (
    "return new Date(tick * 1000).toISOString().slice(0, ticks.at(-1) - ticks[0] > 4e5 ? 10 : 19)"
)


class MapChart:
    """Each layer has a source of its own, so that only what has changed is sent."""

    def __init__(self, table: Rows) -> None:
        self.plot = plot = blank_plot("map", SHARP, SHARP)
        zoom = models.WheelZoomTool(zoom_on_axis=False)
        plot.add_tools(zoom)
        plot.toolbar.active_scroll = zoom
        plot.min_border_left = 60

        if count := len(table.classes):
            strong = _mapper(palette.class_colours(count), -0.5, count - 0.5)
            pale = _mapper(palette.region_colours(count), -0.5, 2 * count - 0.5)
        else:
            strong = pale = _mapper(palette.number_colours(), *table.span)
            bar = models.ColorBar(color_mapper=strong, width=10, major_label_text_color=MUTED)
            plot.add_layout(bar, "right")

        self._image = _source("regions", "image x y dw dh")
        self._line, self._cells = _source("line", "x y"), _source("cell_edges", "x y")
        self._ball, self._dots = _source("ball", "x y"), _source("dots", "x y truth")
        self._spokes, self.star = _source("neighbours", "x0 y0 x y alpha"), _source("star", "x y")
        plot.image(source=self._image, color_mapper=pale)
        plot.line(source=self._cells, color=INK, alpha=0.3, line_width=0.7)
        ball = {"fill_color": INK, "fill_alpha": 0.06, "line_color": INK, "line_dash": [5, 4]}
        plot.patch(source=self._ball, **ball)
        plot.segment("x0", "y0", "x", "y", source=self._spokes, color=INK, alpha="alpha")
        size = float(np.clip(40 / len(table) ** 0.28, 5, 11))
        colours = transform("truth", strong)
        # Rims take the browser longer than the dots do, but on a surface only they show.
        rim = INK if not count else "white" if len(table) <= _MOST_RIMMED else None
        plot.scatter(
            source=self._dots, size=size, fill_color=colours, line_color=rim, line_width=0.7
        )
        ring = {"fill_color": None, "line_color": INK, "line_alpha": "alpha", "line_width": 1.3}
        plot.scatter(source=self._spokes, size=size + 3, **ring)
        plot.line(source=self._line, color=ORANGE, line_width=2.5)
        # The overlay is a canvas of its own, so the star moves without painting the map again.
        star = {"marker": "star", "size": 24, "fill_color": GOLD, "line_color": INK}
        plot.scatter(source=self.star, level="overlay", **star)

    def draw(self, rows: Rows, parts: dict[str, Any]) -> None:
        """Show whichever parts are given."""
        if "window" in parts:
            self._frame(rows, parts["window"])
        if "dots" in parts:
            self._dots.data = {**_xy(parts["dots"].positions), "truth": parts["dots"].truth * 1.0}
        if "cells" in parts:
            self._cells.data = _xy(_edges(parts["cells"]))
        if "regions" in parts:
            self._regions(rows, parts["regions"])
        if "query" in parts:
            self._query(rows, parts["query"])

    def _frame(self, rows: Rows, window: Window) -> None:
        self._window = window
        self.plot.x_range.update(start=window.left, end=window.right)
        self.plot.y_range.update(start=window.bottom, end=window.top)
        for axis, column in zip([*self.plot.xaxis, *self.plot.yaxis], rows.axes, strict=True):
            axis.axis_label = models.PlainText(text=short(column.name, 60))
            axis.ticker, axis.formatter = _ticks(column)
        for source in self._image, self._line:
            source.data = {name: [] for name in source.data}
        # Over one column the star lies on the curve, so the page must not move it by itself.
        self.star.tags = [len(rows.columns) == 2]

    def _regions(self, rows: Rows, regions: Regions) -> None:
        window, answers = regions
        if answers.ndim == 1:
            self._line.data = {"x": window.pixels(len(answers), 1)[0], "y": answers}
            return
        count = len(rows.classes)
        image = palette.rimmed(answers, count) if count else answers.astype(np.float32)
        left, right, bottom, top = window
        place = {"x": [left], "y": [bottom], "dw": [right - left], "dh": [top - bottom]}
        self._image.data = {"image": [image], **place}

    def _query(self, rows: Rows, query: Query) -> None:
        at, verdict, is_drawn = query
        ball = verdict.ball
        if ball.shape == (2, 1):
            ball = self._window._replace(left=ball[0, 0], right=ball[1, 0]).corners
        self._ball.data = _xy(ball.reshape(-1, 2))
        joined, alphas = verdict.spokes()
        ends = rows.take(joined).positions
        self._spokes.data = {
            **_xy(ends),
            "x0": np.full(len(ends), at[0]),
            "y0": np.full(len(ends), at[1]),
            "alpha": alphas,
        }
        if not is_drawn:
            self.star.data = _xy(at[None])


def _source(name: str, columns: str) -> models.ColumnDataSource:
    return models.ColumnDataSource({column: [] for column in columns.split()}, name=name)


def _mapper(colours: FloatArray, low: float, high: float) -> models.LinearColorMapper:
    return models.LinearColorMapper(palette=hexes(colours), low=float(low), high=float(high))


def _xy(points: FloatArray) -> dict[str, Any]:
    return {"x": points[:, 0].copy(), "y": points[:, 1].copy()}


def _edges(cells: Cells | None) -> FloatArray:
    """The cells' sides as one line, broken by NaN."""
    if cells is None:
        return np.empty((0, 2))
    breaks = np.full_like(cells.corners, np.nan)
    return np.hstack([cells.corners, cells.corners[cells.following], breaks]).reshape(-1, 2)


def _ticks(column: Column) -> tuple[models.Ticker, models.TickFormatter]:
    if column.kind == "number":
        return models.BasicTicker(), models.BasicTickFormatter(power_limit_high=7)
    if column.kind == "date":
        return models.BasicTicker(desired_num_ticks=4), models.CustomJSTickFormatter(code=_DATE)
    levels = [short(level, 20) for level in column.levels]
    words = models.CustomJSTickFormatter(args={"levels": levels}, code="return levels[tick]")
    return models.FixedTicker(ticks=list(range(len(levels)))), words
