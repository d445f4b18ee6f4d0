"""Dealing rows into folds."""

from collections.abc import Iterator
from numbers import Integral

import numpy as np

from nearkin.arrays import Array, IntArray
from nearkin.errors import InputError


def stratified_folds(
    codes: Array, n_folds: int, rng: np.random.Generator | None = None
) -> IntArray:
    """The fold of each row, given its class number.

    Rows are dealt like cards, one class after another, so the folds' sizes differ by at most 1,
    and so do each class's counts. With `rng`, each class is shuffled first.
    """
    if not isinstance(n_folds, Integral) or not 2 <= n_folds <= len(codes):
        raise InputError(
            f"Cannot split n_samples={len(codes)} rows into {n_folds!r} folds. "
            "Use a whole number of folds, from 2 up to the number of rows."
        )
    order = np.arange(len(codes)) if rng is None else rng.permutation(len(codes))
    folds = np.empty(len(codes), np.int64)
    folds[order[np.argsort(codes[order], kind="stable")]] = np.arange(len(codes)) % n_folds
    return folds


def splits(folds: IntArray) -> Iterator[tuple[IntArray, IntArray]]:
    """The training and test rows of each fold."""
    for fold in range(folds.max() + 1):
        yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
