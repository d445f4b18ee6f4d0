"""What a map of rows is drawn from: regions, cells, dots and a query, back to front."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colorizer import Colorizer, ColorizingArtist
from matplotlib.colors import ListedColormap, NoNorm, Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from nearkin.arrays import Array, FloatArray
from nearkin.plots import palette
from nearkin.plots.canvas import Entries, add_legend, figure_of, mark_units, name_axis
from nearkin.plots.geometry import Cells, Window
from nearkin.plots.palette import GOLD, INK, MUTED
from nearkin.plots.plane import Verdict
from nearkin.plots.rows import Rows
from nearkin.plots.text import literal, number, short

_MOST_DOTS = 20_000
_MOST_AS_VECTORS = 5_000
_MOST_SPOKES = 100
_MOST_IN_LEGEND = 20


class Map:
    """Draws one set of rows on any number of panels, in one window and one set of colours."""

    def __init__(self, rows: Rows, window: Window) -> None:
        self.rows, self.window, self.notes = rows, window, list(rows.notes)
        self.classes = rows.classes
        self._dots = rows.take(rows.sample(_MOST_DOTS))
        if len(self._dots) < len(rows):
            self.notes.append(f"Dots show {len(self._dots):,} of the {len(rows):,} rows")
        self._shades = Colorizer(
            ListedColormap(palette.number_colours()), Normalize(rows.truth.min(), rows.truth.max())
        )

    def colours(self, truth: Array) -> FloatArray:
        if self.classes:
            return np.asarray(palette.class_colours(len(self.classes))[truth])
        if len(self.rows.columns) == 1:
            return palette.class_colours(1).repeat(len(truth), axis=0)
        return np.asarray(self._shades.to_rgba(truth)[:, :3])

    def frame(self, ax: Axes, true_shapes: bool = False) -> None:
        """Set the limits and name the axes. `true_shapes` keeps circles round where that fits."""
        left, right, bottom, top = self.window
        for axis, column in zip((ax.xaxis, ax.yaxis), self.rows.columns, strict=False):
            name_axis(axis, column.name)
        ax.set(xlim=(left, right), ylim=(bottom, top))
        for axis, column in zip((ax.xaxis, ax.yaxis), self.rows.columns, strict=False):
            mark_units(axis, column)
        if len(self.rows.columns) == 1:
            name_axis(ax.yaxis, self.rows.target or "target")
        elif true_shapes and 0.6 <= (right - left) / (top - bottom) <= 3:
            ax.set_aspect("equal")

    def regions(self, ax: Axes, answers: Array) -> None:
        """An image of the prediction at each pixel."""
        style: dict[str, Any]
        if count := len(self.classes):
            answers = palette.rimmed(answers, count)
            style = {"cmap": ListedColormap(palette.region_colours(count)), "norm": NoNorm()}
        else:
            style = {"colorizer": self._shades}
        ax.imshow(
            answers,
            extent=self.window,
            origin="lower",
            aspect="auto",
            interpolation="hanning",
            interpolation_stage="rgba",
            **style,
        )

    def cells(self, ax: Axes, cells: Cells) -> None:
        colours = self.colours(self.rows.truth[cells.rows])
        polygons = PolyCollection(
            cells.polygons(),
            facecolors=palette.tinted(colours, palette.PALE) if self.classes else colours,
            edgecolors=palette.tinted(colours, palette.RIM) if self.classes else "white",
            linewidths=min(0.7, 20 / len(colours) ** 0.5),
            rasterized=len(colours) > _MOST_AS_VECTORS,
            zorder=0,
        )
        ax.add_collection(polygons, autolim=False)

    def dots(self, ax: Axes, scale: float = 1.0) -> None:
        """Circles for training rows and triangles for test rows, in their true colours."""
        area = scale * np.clip(700 / len(self._dots) ** 0.55, 3, 60)
        for rows, marker, edge in (self._dots.train, "o", "white"), (self._dots.test, "^", INK):
            if len(rows):
                ax.scatter(
                    rows.positions[:, 0],
                    rows.positions[:, 1],
                    s=area * (1.25 if marker == "^" else 1),
                    c=self.colours(rows.truth),
                    marker=marker,
                    edgecolors=edge,
                    linewidths=min(0.6, area / 40),
                    rasterized=len(rows) > _MOST_AS_VECTORS,
                    zorder=2,
                )
        if palette.MOST_TOLD_BY_COLOUR < len(self.classes) <= 2 * _MOST_IN_LEGEND:
            self._name_classes(ax)

    def query(self, ax: Axes, at: FloatArray, verdict: Verdict | None) -> None:
        """A star, joined to its neighbours and within its ball if they are known."""
        ax.plot(*at, marker="*", ms=17, mfc=GOLD, mec=INK, mew=0.9, zorder=5)
        if verdict is None:
            return
        if len(verdict.ball) and len(self.rows.columns) == 1:
            ax.axvspan(*verdict.ball[:, 0], color=INK, alpha=0.06, linewidth=0)
        elif len(verdict.ball):
            ax.fill(*verdict.ball.T, fc=(INK, 0.05), ec=INK, ls=(0, (4, 3)), lw=0.9, zorder=1)
        ends = self.rows.train.positions[verdict.rows[:_MOST_SPOKES]]
        strengths = verdict.weights[:_MOST_SPOKES] / verdict.weights.max()
        inks = [to_rgba(INK, 0.8 * float(strength)) for strength in strengths]
        spokes = LineCollection([(at, end) for end in ends], colors=inks, lw=0.9, zorder=1.5)
        ax.add_collection(spokes, autolim=False)
        ax.scatter(ends[:, 0], ends[:, 1], s=75, c="none", edgecolors=inks, lw=1.1, zorder=3)

    def answer(self, value: float) -> str:
        return short(self.classes[int(value)]) if self.classes else number(value)

    def key(self, home: Axes | Figure, more: Entries | None = None) -> None:
        """A legend of the classes and markers, and a colour bar for numbers."""
        entries: Entries = []
        if len(self.classes) > 1 or self.rows.target:
            names = self.classes[:_MOST_IN_LEGEND]
            colours = palette.class_colours(len(names))
            entries += [(mark("s", c), short(n, 28)) for c, n in zip(colours, names, strict=True)]
        if len(self.classes) > _MOST_IN_LEGEND:
            entries.append((mark("", INK), f"and {len(self.classes) - _MOST_IN_LEGEND:,} more"))
        if self.rows.is_test.any():
            entries += [(mark("o", MUTED), "training row"), (mark("^", MUTED, INK), "test row")]
        add_legend(home, entries + (more or []), self.rows.target if self.classes else "")
        if not self.classes and len(self.rows.columns) == 2:
            beside = home.axes if isinstance(home, Figure) else home
            bar = figure_of(home).colorbar(
                ColorizingArtist(self._shades),
                ax=beside,
                location="bottom",
                shrink=0.6,
                aspect=35,
            )
            bar.outline.set_visible(False)
            bar.ax.tick_params(color=palette.FAINT, labelcolor=MUTED, labelsize=9)
            name_axis(bar.ax.xaxis, self.rows.target or "target")

    def _name_classes(self, ax: Axes) -> None:
        """Too many colours cannot be told apart, so each class is also named where it lies."""
        for code in np.unique(self._dots.truth):
            name = short(self.classes[code], 16)
            x, y = np.median(self._dots.values[self._dots.truth == code], axis=0)
            halo = [withStroke(linewidth=2.5, foreground="white")]
            ax.text(x, y, name, ha="center", va="center", path_effects=halo, **literal(name))


def mark(marker: str, colour: Any, edge: str = "white", size: float = 8) -> Line2D:
    """A marker for a legend."""
    return Line2D([], [], ls="", marker=marker, mfc=colour, mec=edge, mew=0.6, ms=size)
