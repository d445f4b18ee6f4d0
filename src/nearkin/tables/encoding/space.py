"""Where the values of a table lie as points."""

from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from nearkin.arrays import FloatArray, IntArray
from nearkin.kernels.auto.mixing import mix
from nearkin.kernels.auto.placing import place_on_path

_CACHED_CELLS = 1 << 17


@dataclass(frozen=True, eq=False)
class Embedding:
    """A path of straight pieces on which the values of one column lie.

    One shape serves every kind of column. A scaled number has two knots, a quantile scale has
    many, a category has one for each level, and the time of day goes round a closed path.
    """

    column: int
    """Which column of the values it reads."""
    knots: FloatArray
    """Two or more increasing values. Past either end, the path goes straight on."""
    points: FloatArray
    """Where each knot lies: knots x coordinates."""
    gap: FloatArray
    """Where a gap lies."""
    period: float = 0.0
    """If positive, values are taken modulo this."""

    @property
    def width(self) -> int:
        return len(self.gap)

    def place(self, values: FloatArray) -> FloatArray:
        """The points of some values of the column: rows x coordinates."""
        points = np.empty((len(values), self.width))
        self.place_into(points, 0, values)
        return points

    def place_into(self, points: FloatArray, first: int, values: FloatArray) -> None:
        """As `place`, into the coordinates of `points` from `first` on."""
        values = values % self.period if self.period else values
        values, knots, path, gap = map(_plain, (values, self.knots, self.points, self.gap))
        place_on_path(values, knots, path, gap, first, points)


@dataclass(frozen=True, eq=False)
class Space:
    """The embeddings' coordinates side by side, under the Minkowski distance of order `p`.

    Column weights are already part of the embeddings.
    """

    embeddings: tuple[Embedding, ...]
    p: float
    mixing: FloatArray | None = None
    """If given, the coordinates are multiplied by this matrix, so that distances can run
    obliquely to the columns."""

    @property
    def owners(self) -> IntArray:
        """The column that each coordinate, before mixing, comes from."""
        widths = [embedding.width for embedding in self.embeddings]
        return np.repeat([embedding.column for embedding in self.embeddings], widths)

    def place(self, values: FloatArray) -> FloatArray:
        """The points of some rows of values: rows x coordinates."""
        points = self._unmixed(values)
        return points if self.mixing is None else mixed(points, self.mixing)

    def column_shares(self, query: FloatArray, rows: FloatArray) -> FloatArray:
        """Each column's share of the distance from one row of values to each of `rows`.

        `query` may instead have a row for each of `rows`. The result is rows x columns.
        A row's shares add up to 1, or are all 0 at distance 0.
        A column's part is the distance that it would cause alone, to the power p.
        """
        steps = self._unmixed(rows) - self._unmixed(np.atleast_2d(query))
        steps /= np.abs(steps).max(axis=1, keepdims=True).clip(min=np.finfo(float).tiny)
        parts, owners = np.zeros(rows.shape), self.owners
        if self.mixing is None:
            combine = np.maximum if self.p == np.inf else np.add
            combine.at(parts.T, owners, self._terms(steps).T)
        else:
            for column in np.unique(owners):
                terms = self._terms(steps[:, owners == column] @ self.mixing[owners == column])
                parts[:, column] = terms.max(axis=1) if self.p == np.inf else terms.sum(axis=1)
        totals = parts.sum(axis=1, keepdims=True)
        np.divide(parts, totals, out=parts, where=totals > 0)
        return parts

    def _terms(self, steps: FloatArray) -> FloatArray:
        """What each coordinate adds to the distance, if the longest step is 1."""
        sizes = np.abs(steps)
        return np.asarray((sizes == 1) + 0.0 if self.p == np.inf else sizes**self.p * (sizes > 0))

    def _unmixed(self, values: FloatArray) -> FloatArray:
        *firsts, width = accumulate((each.width for each in self.embeddings), initial=0)
        points, step = np.empty((len(values), width)), max(2048, _CACHED_CELLS // width)
        for start in range(0, len(values), step):
            rows = slice(start, start + step)
            for each, first in zip(self.embeddings, firsts, strict=True):
                each.place_into(points[rows], first, values[rows, each.column])
        return points


def mixed(points: FloatArray, mixing: FloatArray) -> FloatArray:
    """`points @ mixing`, but equal rows are rounded equally wherever they stand."""
    result = np.zeros((len(points), mixing.shape[1]))
    mix(_plain(points), _plain(mixing), result)
    return result


def _plain(numbers: FloatArray) -> FloatArray:
    """In the one layout for which the kernels are compiled."""
    is_plain = numbers.dtype == np.float64 and numbers.flags.carray
    return numbers if is_plain else np.array(numbers, np.float64, order="C")
