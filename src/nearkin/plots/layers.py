"""What a map of rows is drawn from: regions, cells, dots and a query, back to front."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, YAxis
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colorizer import Colorizer, ColorizingArtist
from matplotlib.colors import ListedColormap, NoNorm, Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from nearkin.arrays import Array, FloatArray
from nearkin.plots import palette
from nearkin.plots.axes import ROOM, mark_units, name_axis
from nearkin.plots.canvas import LEGEND_LETTERS, LEGEND_LINES, Entries, add_legend, figure_of, panel
from nearkin.plots.geometry import Cells, Window
from nearkin.plots.palette import GOLD, INK, MUTED
from nearkin.plots.plane import Verdict
from nearkin.plots.rows import Rows
from nearkin.plots.text import literal, number, short

_MOST_DOTS = 20_000
_MOST_AS_VECTORS = 5_000
_CURVE: dict[str, Any] = {"color": palette.ORANGE, "linewidth": 2}
_MOST_NAMED = 2 * LEGEND_LINES - 4


class Map:
    """Draws one set of rows on any number of panels, in one window and one set of colours."""

    def __init__(self, rows: Rows, window: Window, room: int = ROOM) -> None:
        """`room` is the number of letters that fit along a panel."""
        self.rows, self.window, self.notes, self._room = rows, window, list(rows.notes), room
        self.classes = rows.classes
        self._dots = rows.take(rows.sample(_MOST_DOTS))
        if len(self._dots) < len(rows):
            self.notes.append(f"Dots show {len(self._dots):,} of the {len(rows):,} rows")
        places = len(np.unique(self._dots.positions @ [1, 1j]))
        if 2 * places < len(self._dots):
            self.notes.append("Most dots lie on top of each other")
        self._shades = Colorizer(ListedColormap(palette.number_colours()), Normalize(*rows.span))
        self._legend = [short(name, LEGEND_LETTERS) for name in self.classes[:_MOST_NAMED]]
        self._names_classes = palette.MOST_TOLD_BY_COLOUR < len(self.classes) <= _MOST_NAMED

    @property
    def key_width(self) -> float:
        """About how many inches the legend takes."""
        if len(self._legend) > LEGEND_LINES - 2:
            return 2 * (0.5 + 0.07 * max(12, *map(len, self._legend)))
        return 0.5 + 0.07 * max(12, *map(len, [*self._legend, self.rows.target[:LEGEND_LETTERS]]))

    def panel(self, ax: Axes | None) -> Axes:
        return panel(ax, 6.1 + self.key_width)

    def colours(self, truth: Array) -> FloatArray:
        if self.classes:
            return np.asarray(palette.class_colours(len(self.classes))[truth])
        if len(self.rows.columns) == 1:
            return palette.class_colours(1).repeat(len(truth), axis=0)
        return np.asarray(self._shades.to_rgba(truth)[:, :3])

    def frame(self, ax: Axes, true_shapes: bool = False) -> None:
        """Set the limits and mark the axes. `true_shapes` keeps circles round where that fits."""
        left, right, bottom, top = self.window
        ax.set(xlim=(left, right), ylim=(bottom, top))
        self.mark_axis(ax.xaxis)
        self.mark_axis(ax.yaxis)
        if (
            true_shapes
            and len(self.rows.columns) == 2
            and 0.6 <= (right - left) / (top - bottom) <= 3
        ):
            ax.set_aspect("equal")

    def mark_axis(self, axis: Axis) -> None:
        column = self.rows.axes[isinstance(axis, YAxis)]
        name_axis(axis, column.name, self._room)
        mark_units(axis, column, self._room)

    def regions(self, ax: Axes, answers: Array) -> None:
        """An image of the prediction at each pixel, or a curve of it over one column."""
        if answers.ndim == 1:
            ax.plot(self.window.pixels(len(answers), 1)[0], answers, zorder=2.5, **_CURVE)
            return
        style: dict[str, Any]
        if count := len(self.classes):
            if self._names_classes:
                self._name_classes(ax, self._middles(answers))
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
        # On a surface, a dot that is predicted well has the colour of its background.
        on_surface = not self.classes and len(self.rows.columns) == 2
        rim = (INK, 0.7) if on_surface else "white"
        for rows, marker, edge in (self._dots.train, "o", rim), (self._dots.test, "^", INK):
            if len(rows):
                ax.scatter(
                    rows.positions[:, 0],
                    rows.positions[:, 1],
                    s=area * (1.25 if marker == "^" else 1),
                    c=self.colours(rows.truth),
                    marker=marker,
                    edgecolors=edge,
                    linewidths=np.clip(area / 40, 0.1 * on_surface, 0.6),
                    rasterized=len(rows) > _MOST_AS_VECTORS,
                    zorder=2,
                )
        if self._names_classes and not ax.images:
            places, truth = self._dots.values, self._dots.truth
            self._name_classes(
                ax, {code: np.median(places[truth == code], axis=0) for code in np.unique(truth)}
            )

    def query(self, ax: Axes, at: FloatArray, verdict: Verdict | None) -> None:
        """A star, joined to its neighbours and within its ball if they are known."""
        ax.plot(*at, marker="*", ms=17, mfc=GOLD, mec=INK, mew=0.9, zorder=5)
        if verdict is None:
            return
        if len(verdict.ball) and len(self.rows.columns) == 1:
            ax.axvspan(*verdict.ball[:, 0], color=INK, alpha=0.06, linewidth=0)
        elif len(verdict.ball):
            ax.fill(*verdict.ball.T, fc=(INK, 0.05), ec=INK, ls=(0, (4, 3)), lw=0.9, zorder=1)
        rows, alphas = verdict.spokes()
        ends, inks = self.rows.train.positions[rows], [to_rgba(INK, a) for a in alphas.tolist()]
        spokes = LineCollection([(at, end) for end in ends], colors=inks, lw=0.9, zorder=1.5)
        ax.add_collection(spokes, autolim=False)
        ax.scatter(ends[:, 0], ends[:, 1], s=75, c="none", edgecolors=inks, lw=1.1, zorder=3)

    def answer(self, value: float) -> str:
        return short(self.classes[int(value)]) if self.classes else number(value)

    def key(self, home: Axes | Figure, more: Entries | None = None) -> None:
        """A legend of the classes and markers, and a colour bar for numbers."""
        entries: Entries = []
        if len(self.classes) > 1 or self.rows.target:
            marks = [mark("s", colour) for colour in palette.class_colours(len(self._legend))]
            entries += zip(marks, self._legend, strict=True)
        if len(self.classes) > _MOST_NAMED:
            entries.append((mark("", INK), f"and {len(self.classes) - _MOST_NAMED:,} more"))
        if self.rows.is_test.any():
            entries += [(mark("o", MUTED), "training row"), (mark("^", MUTED, INK), "test row")]
        if len(self.rows.columns) == 1:
            entries.append((Line2D([], [], **_CURVE), "prediction"))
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

    def _middles(self, winners: Array) -> dict[int, FloatArray]:
        """For each class that wins anywhere, the place deepest inside its regions."""
        from scipy.ndimage import distance_transform_edt

        step = 1 + len(winners) // 150
        xs, ys = (centres[::step] for centres in self.window.pixels(*winners.shape[::-1]))
        winners, middles = winners[::step, ::step], {}
        for code in np.unique(winners):
            depths = distance_transform_edt(np.pad(winners == code, 1))[1:-1, 1:-1]
            line, place = np.unravel_index(depths.argmax(), depths.shape)
            middles[code] = np.array([xs[place], ys[line]])
        return middles

    def _name_classes(self, ax: Axes, places: dict[int, FloatArray]) -> None:
        """Many colours cannot be told apart, so classes are also named, where there is room."""
        size = np.ptp(self.window.corners, axis=0)
        halo, taken = [withStroke(linewidth=2.5, foreground="white")], np.empty((0, 3))
        for code, (x, y) in places.items():
            name = short(self.classes[code], 16)
            reach = (len(name) + 1) / 2.4 / self._room
            across, up = (abs(taken[:, :2] - (x, y)) / size).T
            if ((across > taken[:, 2] + reach) | (up > 2 / self._room)).all():
                taken = np.vstack([taken, (x, y, reach)])
                style = {"size": 9, "path_effects": halo, "in_layout": False, **literal(name)}
                ax.text(x, y, name, ha="center", va="center", **style)


def mark(marker: str, colour: Any, edge: str = "white", size: float = 8) -> Line2D:
    """A marker for a legend."""
    return Line2D([], [], ls="", marker=marker, mfc=colour, mec=edge, mew=0.6, ms=size)
