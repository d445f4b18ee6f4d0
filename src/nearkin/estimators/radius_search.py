"""Search within a radius, for the estimators that offer it."""

import itertools
from numbers import Real
from typing import Any

import numpy as np

from nearkin.arrays import Array, IntArray, Rows
from nearkin.errors import InputError
from nearkin.estimators.base import NeighborsBase, check_mode
from nearkin.search import THEMSELVES
from nearkin.search.checks import check_radius
from nearkin.search.neighbourhoods import offsets_of


class RadiusBase(NeighborsBase):
    """An estimator that finds every neighbour within a distance."""

    radius: float

    def radius_neighbors(
        self,
        X: Any = None,
        radius: Any = None,
        return_distance: bool = True,
        sort_results: bool = False,
    ) -> Any:
        """For each query an array of distances and one of row numbers, the boundary included.

        They always come nearest first, equal distances in row order, whatever `sort_results` is.
        `radius` may hold one number for each query. With `X=None`, each training row is a query
        and is not its own neighbour.
        """
        offsets, rows, distances = self._within(X, radius)
        if return_distance:
            return _split(distances, offsets), _split(rows, offsets)
        return _split(rows, offsets)

    def radius_neighbors_graph(
        self,
        X: Any = None,
        radius: Any = None,
        mode: str = "connectivity",
        sort_results: bool = False,
    ) -> Any:
        """`radius_neighbors` as a CSR matrix, of ones or, with `mode="distance"`, of distances."""
        check_mode(mode)
        offsets, rows, distances = self._within(X, radius)
        if mode == "connectivity":
            distances.fill(1)
        return self._as_graph(distances, rows, offsets)

    def _within(self, X: Any, radius: Any) -> tuple[IntArray, IntArray, Array]:
        radius = self.radius if radius is None else radius
        if (X is not None and X is not THEMSELVES) or getattr(self, "_indexed_rows", None) is None:
            offsets, rows, distances = self._answer(X, lambda Q: self._search(Q, radius))
            return offsets, rows, distances

        # Rows of weight 0 are asked about apart, and their answers put in place.
        radii = check_radius(radius, self.n_samples_fit_)

        def lists(Q: Rows | None) -> list[Array]:
            own = radii[self._indexed_rows] if Q is X else np.delete(radii, self._indexed_rows)  # type: ignore[arg-type]
            offsets, *entries = self._search(Q, own)
            return [np.diff(offsets), *(_split(each, offsets) for each in entries)]

        sizes, rows, distances = self._answer(X, lists)
        return offsets_of(sizes), np.concatenate(rows), np.concatenate(distances)

    def _search(self, Q: Rows | None, radius: Any) -> list[Array]:
        offsets, rows, distances = self._index.within(Q, radius, threads=self.n_jobs)
        return [
            offsets,
            rows if self._indexed_rows is None else self._indexed_rows[rows],
            distances,
        ]

    def _check_radius(self) -> None:
        if not isinstance(self.radius, Real) or not float(self.radius) >= 0:
            raise InputError(f"radius must be a number of at least 0, not {self.radius!r}.")


def _split(entries: Array, offsets: IntArray) -> Array:
    pieces = (entries[start:stop] for start, stop in itertools.pairwise(offsets.tolist()))
    return np.fromiter(pieces, object, len(offsets) - 1)
