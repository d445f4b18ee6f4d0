"""Where the values of a table lie as points."""

from dataclasses import dataclass

import numpy as np

from nearkin.arrays import FloatArray, IntArray
from nearkin.kernels.auto.mixing import mix

# Far beyond any training row, yet safe to square and add up.
_FARTHEST = 1e100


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
        if self.period:
            values = values % self.period
        piece = np.searchsorted(self.knots[1:-1], values, side="right")
        with np.errstate(over="ignore"):
            along = (values - self.knots[piece]) / np.diff(self.knots)[piece]
        along = along.clip(-_FARTHEST, _FARTHEST)[:, None]
        points: FloatArray = self.points.take(piece, axis=0)
        points += along * np.diff(self.points, axis=0).take(piece, axis=0)
        points[np.isnan(values)] = self.gap
        return points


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

        The result is rows x columns. A row's shares add up to 1, or are all 0 at distance 0.
        A column's part is the distance that it would cause alone, to the power p.
        """
        steps = self._unmixed(rows) - self._unmixed(query.reshape(1, -1))
        steps /= np.abs(steps).max(axis=1, keepdims=True).clip(min=np.finfo(float).tiny)
        parts = np.zeros(rows.shape)
        owners = self.owners
        for column in np.unique(owners):
            own = owners == column
            step = steps[:, own] if self.mixing is None else steps[:, own] @ self.mixing[own]
            if self.p == np.inf:
                parts[:, column] = np.abs(step).max(axis=1) == 1
            else:
                parts[:, column] = (np.abs(step) ** self.p * (step != 0)).sum(axis=1)
        totals = parts.sum(axis=1, keepdims=True)
        np.divide(parts, totals, out=parts, where=totals > 0)
        return parts

    def _unmixed(self, values: FloatArray) -> FloatArray:
        return np.hstack([each.place(values[:, each.column]) for each in self.embeddings])


def mixed(points: FloatArray, mixing: FloatArray) -> FloatArray:
    """`points @ mixing`, but equal rows are rounded equally wherever they stand."""
    result = np.zeros((len(points), mixing.shape[1]))
    mix(np.require(points, float, ["C", "W"]), np.require(mixing, float, ["C", "W"]), result)
    return result
