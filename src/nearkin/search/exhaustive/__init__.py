"""Finders for metrics and data that the tree and the scan cannot take.

Each gives the keys from a few queries to every row, a tile of bounded size. `sifting` picks the
results from such a tile. Where measuring every row is slow, a finder sifts bounds first.
"""

from nearkin.search.exhaustive.base import AmongDistinct, ExhaustiveFinder
from nearkin.search.exhaustive.choice import exhaustive_finder

__all__ = ["AmongDistinct", "ExhaustiveFinder", "exhaustive_finder"]
