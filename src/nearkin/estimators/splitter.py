"""Stratified folds as a scikit-learn splitter."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator

from nearkin.arrays import IntArray
from nearkin.errors import InputError
from nearkin.estimators.seeds import draw_seed
from nearkin.estimators.targets import as_labels, encode
from nearkin.selection.folds import splits, stratified_folds


class StratifiedFolds(BaseCrossValidator):  # type: ignore[misc]
    """Folds whose sizes differ by at most 1, as do each class's counts in them.

    A class with fewer rows than there are folds is no error.

    >>> y = [0] * 101 + [1] * 50 + [2] * 20
    >>> [len(test) for _, test in StratifiedFolds(5).split(y, y)]
    [35, 34, 34, 34, 34]
    """

    def __init__(
        self, n_splits: int = 5, *, shuffle: bool = False, random_state: Any = None
    ) -> None:
        self.n_splits = n_splits
        self.shuffle = shuffle
        self.random_state = random_state

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[IntArray, IntArray]]:
        """The training and test row numbers of each fold. `groups` is ignored."""
        labels = as_labels(y, X.shape[0] if hasattr(X, "shape") else len(X))
        if labels.ndim != 1:
            raise InputError(f"Folds are stratified by one column, but y has {labels.shape[1]}.")
        rng = np.random.default_rng(draw_seed(self.random_state)) if self.shuffle else None
        return splits(stratified_folds(encode(labels)[1], self.n_splits, rng))

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of folds."""
        return self.n_splits
