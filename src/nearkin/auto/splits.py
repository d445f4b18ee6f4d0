"""Dividing the examples into training and test rows: by the user's splitter, or into folds."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from nearkin.arrays import IntArray
from nearkin.errors import InputError

_MOST_READ, _MOST_FITTED = 100, 10


class Split(NamedTuple):
    train: IntArray
    test: IntArray


def even_splits(n_rows: int, n_folds: int, most: int | None = None) -> list[Split]:
    """Folds that are runs of the rows, and so stratified: all, or the last `most`."""
    rows = np.arange(n_rows)
    tests = np.array_split(rows, n_folds)[::-1][:most]
    return [Split(np.delete(rows, test), test) for test in tests]


def spaced(splits: Sequence[Split]) -> list[Split]:
    """As many of the user's splits as are worth fitting: evenly spread, and with the last."""
    return list(splits[:: -len(splits) // _MOST_FITTED])


def read_splits(
    cv: Any, X: Any, y: Any, groups: Any, origins: IntArray, n_rows: int
) -> Sequence[Split]:
    """The user's splits, over examples that came from the rows `origins` of the table X."""
    # Weights cannot be learned anew for each row. The default folds come near to leaving one out.
    if cv is None or (isinstance(cv, str) and cv == "loo") or type(cv).__name__ == "LeaveOneOut":
        if groups is not None:
            raise InputError("groups needs a splitter that uses them, such as cv=GroupKFold().")
        return ()
    if isinstance(cv, int | np.integer) and 2 <= cv <= len(origins) and groups is None:
        return even_splits(len(origins), int(cv), _MOST_READ)
    if isinstance(cv, str) or not (hasattr(cv, "split") or hasattr(cv, "__iter__")):
        raise InputError(
            f'cv must be None, "loo", a splitter, a list of splits or, without groups, a number of '
            f"folds from 2 to {len(origins)}; not {cv!r}."
        )
    places = np.full(n_rows, -1)
    places[origins] = np.arange(len(origins))
    splits = []
    for parts in islice(cv.split(X, y, groups) if hasattr(cv, "split") else cv, _MOST_READ):
        train, test = (np.sort(places[part][places[part] >= 0]) for part in parts)
        if len(train) > 1 and len(test):
            splits.append(Split(train, test))
    if not splits:
        raise InputError("cv gave no split with 2 training rows and a test row. Use other splits.")
    return splits
