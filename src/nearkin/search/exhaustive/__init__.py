"""Finders for metrics and data that the tree and the scan cannot take.

Each gives the keys from a few queries to every row, a tile of bounded size. `sifting` picks the
results from such a tile. Where measuring every row is slow, a finder sifts bounds first, or
(`bounded`) lets a tree or a scan pick the rows to measure.
"""

from nearkin.search.exhaustive.base import AmongDistinct, ExhaustiveFinder, Finder
from nearkin.search.exhaustive.bounded import bounded_finder
from nearkin.search.exhaustive.choice import exhaustive_finder

__all__ = ["AmongDistinct", "ExhaustiveFinder", "Finder", "bounded_finder", "exhaustive_finder"]
