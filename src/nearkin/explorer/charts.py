"""The two side charts: the vote, and the score against k.

Users' text is drawn by text glyphs, which Bokeh never reads as HTML or TeX.
"""

import numpy as np
from bokeh import models
from bokeh.plotting import figure
from matplotlib.colors import to_hex

from nearkin.arrays import FloatArray
from nearkin.explorer.steps import MOST_K, SHARP, Curve
from nearkin.plots import palette
from nearkin.plots.palette import BLUE, FAINT, GOLD, INK, MUTED
from nearkin.plots.plane import Verdict
from nearkin.plots.rows import Rows
from nearkin.plots.text import k_name, number, score_name, short

_WIDTH = 340
_LINES = 10


def blank_plot(name: str, width: int, height: int) -> figure:
    """A plot in the look of `nearkin.plots`."""
    ranges = {"x_range": models.Range1d(0, 1), "y_range": models.Range1d(0, 1)}
    plot = figure(name=name, frame_width=width, frame_height=height, tools="", **ranges)
    plot.update(toolbar_location=None, frame_align=False, context_menu=None)
    plot.outline_line_color, plot.grid.visible = None, False
    for axis in plot.axis:
        axis.update(
            axis_line_color=FAINT,
            major_tick_line_color=FAINT,
            minor_tick_line_color=None,
            major_label_text_color=MUTED,
            axis_label_text_color=INK,
            axis_label_text_font_style="normal",
        )
    return plot


def hexes(colours: FloatArray) -> list[str]:
    return [to_hex(colour) for colour in colours]


def _vote_lines(table: Rows) -> int:
    return min(len(table.classes) or _LINES, _LINES)


def _vote_height(table: Rows) -> int:
    return 25 * _vote_lines(table) + 35


class VoteChart:
    """A bar for each class, which is also the legend, or for each of the nearest rows' values."""

    def __init__(self, table: Rows) -> None:
        self.plot = plot = blank_plot("vote", _WIDTH, _vote_height(table))
        plot.axis.visible = False
        plot.x_range.update(start=-0.9, end=1.35)
        plot.y_range.update(start=_vote_lines(table) - 0.5, end=-1.8)
        self._span = table.span
        count = len(table.classes)
        self._colours = hexes(palette.class_colours(count) if count else palette.number_colours())
        self._answer = models.ColumnDataSource({"text": [""]}, name="answer")
        columns = "y", "name", "share", "figure", "colour"
        self._bars = bars = models.ColumnDataSource({name: [] for name in columns}, name="shares")
        small = {"text_baseline": "middle", "text_font_size": "12px", "source": bars}
        plot.text(-0.88, -1, source=self._answer, color=INK, text_font_size="16px")
        plot.scatter(-0.84, "y", source=bars, color="colour", size=10)
        plot.text(-0.77, "y", "name", color=INK, **small)
        plot.hbar("y", 0.62, "share", source=bars, fill_color="colour", line_color=None)
        plot.text("share", "y", "figure", x_offset=5, color=MUTED, **small)

    def draw(self, rows: Rows, verdict: Verdict) -> None:
        votes = rows.truth[verdict.rows]
        if classes := rows.classes:
            shares = np.bincount(votes, verdict.weights, len(classes)).astype(np.float64)
            shades = np.sort(np.argsort(-shares, kind="stable")[:_LINES])
            names, shares = [short(classes[code], 16) for code in shades], shares[shades]
            answer = f"Vote: {short(classes[int(verdict.answer)], 28)}"
        else:
            names, shares = list(map(number, votes[:_LINES])), verdict.weights[:_LINES]
            shades = np.interp(votes[:_LINES], self._span, [0, 255]).astype(np.int64)
            answer = f"Mean of {len(votes):,} nearest: {number(verdict.answer)}"
        self._answer.data = {"text": [answer]}
        self._bars.data = {
            "y": list(range(len(names))),
            "name": names,
            "share": shares.tolist(),
            "figure": [f"{share:.0%}" for share in shares],
            "colour": [self._colours[shade] for shade in shades],
        }


class CurveChart:
    """The cross-validated score of each k, with the current one starred."""

    def __init__(self, table: Rows) -> None:
        self.plot = plot = blank_plot("curve", _WIDTH - 55, SHARP - _vote_height(table) - 77)
        self._has_classes = bool(table.classes)
        plot.x_range.update(start=-2, end=min(MOST_K, len(table)) + 2)
        plot.xaxis.axis_label, plot.min_border_left, plot.min_border_top = "k", 55, 65
        plot.ygrid[0].update(visible=True, grid_line_color=FAINT)
        plot.yaxis.formatter = models.NumeralTickFormatter(
            format="0.[0]%" if self._has_classes else "0.00[0]"
        )
        self._scores = models.ColumnDataSource({"x": [], "y": []}, name="scores")
        self._current = models.ColumnDataSource({"x": [], "y": []}, name="current")
        self._caption = models.Title(name="caption", text_font_style="normal", text_color=INK)
        plot.title = self._caption
        plot.line(source=self._scores, color=BLUE, line_width=2)
        plot.scatter(source=self._current, marker="star", size=16, fill_color=GOLD, line_color=INK)

    def draw(self, curve: Curve | None, k: int) -> None:
        if curve is not None:
            self._curve = curve
            self._scores.data = {"x": np.arange(1.0, len(curve.scores)), "y": curve.scores[1:]}
            self._frame(curve.scores[np.isfinite(curve.scores)])
        scores, method = self._curve
        score = scores[k] if k < len(scores) else np.nan
        self._current.data = {"x": [k], "y": [score]} if np.isfinite(score) else {"x": [], "y": []}
        figure = score_name(score, self._has_classes) if np.isfinite(score) else "not scored"
        self._caption.text = f"{k_name(k)}: {figure}\nCross-validated by {method}"

    def _frame(self, scores: FloatArray) -> None:
        """Show at least a tenth of the scale, or one row's luck would look like a cliff."""
        if len(scores):
            room = max(0.1 * np.ptp(scores), (0.1 - np.ptp(scores)) / 2)
            self.plot.y_range.update(start=scores.min() - room, end=min(scores.max() + room, 1.01))
