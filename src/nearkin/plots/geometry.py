"""Shapes in the plane: the window, a metric's ball and Voronoi cells."""

from typing import NamedTuple, Self

import numpy as np

from nearkin.arrays import BoolArray, FloatArray, IntArray
from nearkin.search import Index, resolve_metric

# A cell has six sides on average, so this many neighbours do most of the cutting.
_FIRST_CUTS = 7
# A corner that is past a bisector by this part of the window's size is on it.
_ROUNDING = 1e-13
_MARGIN = 0.06  # of the points' extent, on each side of a window


class Window(NamedTuple):
    """The rectangle that a picture shows."""

    left: float
    right: float
    bottom: float
    top: float

    @classmethod
    def around(cls, points: FloatArray) -> Self:
        """A window with room around the points, even if they lie on one line."""
        low, high = points.min(axis=0), points.max(axis=0)
        room = np.where(high > low, _MARGIN * (high - low), np.maximum(1, _MARGIN * abs(high)))
        return cls(*np.column_stack([low - room, high + room]).ravel().tolist())

    @property
    def corners(self) -> FloatArray:
        """Anticlockwise from the bottom left."""
        left, right, bottom, top = self
        return np.array([[left, bottom], [right, bottom], [right, top], [left, top]], np.float64)

    def pixels(self, width: int, height: int) -> tuple[FloatArray, FloatArray]:
        """The centres of an image's columns, from the left, and of its lines, from the bottom."""
        return (
            self.left + (self.right - self.left) * (np.arange(width) + 0.5) / width,
            self.bottom + (self.top - self.bottom) * (np.arange(height) + 0.5) / height,
        )

    def holds(self, points: FloatArray) -> BoolArray:
        low, _, high, _ = self.corners
        return np.asarray(((points >= low) & (points <= high)).all(axis=1))


def unit_ball(p: float) -> FloatArray:
    """The outline of all points within 1 of the origin, under the Minkowski order p > 0."""
    cosines = np.sin(np.linspace(np.pi / 2, 0, 65))
    quarter = np.column_stack([cosines, cosines[::-1]]) ** (2 / p)
    half = np.vstack([quarter, quarter[::-1] * [-1, 1]])
    return np.vstack([half, -half])


class Cells(NamedTuple):
    """Polygons in one array: the anticlockwise corners of each, beside the row that owns it."""

    corners: FloatArray
    owners: IntArray

    @property
    def starts(self) -> IntArray:
        return np.flatnonzero(np.diff(self.owners, prepend=-1))

    @property
    def rows(self) -> IntArray:
        """The owner of each polygon."""
        return self.owners[self.starts]

    @property
    def following(self) -> IntArray:
        """The position of the next corner around the same polygon."""
        following, starts = np.arange(1, len(self.owners) + 1), self.starts
        following[np.roll(starts, -1) - 1] = starts
        return following

    def polygons(self) -> list[FloatArray]:
        return np.split(self.corners, self.starts)[1:]

    def where(self, wanted: BoolArray) -> "Cells":
        return Cells(self.corners[wanted], self.owners[wanted])

    def subdivided(self, pieces: int) -> "Cells":
        """The same polygons with each side in pieces, so that it can bend."""
        sides = self.corners[self.following] - self.corners
        corners = self.corners[:, None] + sides[:, None] * (np.arange(pieces) / pieces)[:, None]
        return Cells(corners.reshape(-1, 2), self.owners.repeat(pieces))

    def cut(self, rivals: FloatArray) -> "Cells":
        """The part of each polygon that is no nearer to its rival than to the origin.

        There is a rival for each corner, the same throughout a polygon.
        """
        past, following = _past_bisector(self.corners, rivals), self.following
        crosses = np.sign(past) * np.sign(past[following]) < 0
        along = np.divide(past, past - past[following], out=np.zeros_like(past), where=crosses)
        crossings = self.corners + along[:, None] * (self.corners[following] - self.corners)
        kept = np.flatnonzero(np.column_stack([past <= 0, crosses]))
        corners = np.hstack([self.corners, crossings]).reshape(-1, 2)
        return Cells(corners.take(kept, axis=0), self.owners[kept // 2])


def voronoi_cells(points: FloatArray, window: Window, rows: IntArray | None = None) -> Cells:
    """The part of the window that is nearest to each point, or to each of the given rows.

    Identical points share a cell, which the first of them owns.

    Each cell starts as the whole window, and is cut along the bisector with any point that the
    engine finds nearer to one of its corners. Cells are convex, so they are right once their
    corners are. Unlike a triangulation, this has no degenerate cases.
    """
    # From the centre and in units of the window, no offset or scale costs any precision.
    centre = window.corners.mean(axis=0)
    unit = np.ldexp(1.0, np.frexp(np.ptp(window.corners, axis=0).max())[1])
    sites, frame = (points - centre) / unit, (window.corners - centre) / unit
    index = Index(sites, resolve_metric("euclidean"))
    own = np.unique(index.nearest(sites if rows is None else sites[rows], 1)[1])

    # Corners are measured from their cell's own site.
    cells = Cells((frame - sites[own, None]).reshape(-1, 2), own.repeat(4))
    rivals = np.zeros_like(sites)
    for nearby in index.nearest(sites[own], min(1 + _FIRST_CUTS, len(sites)))[1].T[1:]:
        rivals[own] = sites[nearby] - sites[own]
        cells = cells.cut(rivals.take(cells.owners, axis=0))

    finished = [cells.where(cells.owners < 0)]
    while len(cells.owners):
        homes = sites.take(cells.owners, axis=0)
        nearest = sites[index.nearest(homes + cells.corners, 1)[1][:, 0]] - homes
        slack = _ROUNDING * (abs(nearest) * (abs(homes) + frame[2])).sum(axis=1)
        wrong = _past_bisector(cells.corners, nearest) > slack
        unfinished = np.isin(cells.owners, cells.owners[wrong])
        finished.append(cells.where(~unfinished))
        cells = _cut_by_each(cells.where(unfinished), cells.owners[wrong], nearest[wrong])

    corners, owners = map(np.concatenate, zip(*finished, strict=True))
    order = np.argsort(owners, kind="stable")
    return Cells((corners + sites[owners])[order] * unit + centre, owners[order])


def _cut_by_each(cells: Cells, owners: IntArray, rivals: FloatArray) -> Cells:
    """Cut the cells by a list of rivals that is sorted by owner, one for each cell at a time."""
    ranks = np.arange(len(owners)) - np.searchsorted(owners, owners)
    for rank in np.unique(ranks):
        turn = ranks == rank
        places = np.searchsorted(owners[turn], cells.owners).clip(max=turn.sum() - 1)
        cells = cells.cut(rivals[turn][places] * (owners[turn][places] == cells.owners)[:, None])
    return cells


def _past_bisector(corners: FloatArray, rivals: FloatArray) -> FloatArray:
    """Positive where a corner is nearer to its rival than to the origin."""
    return np.asarray(np.einsum("ij,ij->i", corners - rivals / 2, rivals))
