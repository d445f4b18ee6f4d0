"""Tables with their labels, for timing whole estimators."""

import numpy as np
import pandas as pd

from benchmarks.harness import data_folder


def read(name: str, separator: str = ",", target: int = -1) -> tuple[np.ndarray, np.ndarray]:
    """The rows in shuffled order, and their class numbers."""
    table = pd.read_csv(data_folder() / name, sep=separator, header=None)
    table = table.sample(frac=1, random_state=0)
    labels = pd.factorize(table.pop(table.columns[target]), sort=True)[0]
    return np.ascontiguousarray(table, float), labels


def clusters(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """20 overlapping Gaussian clusters in 5 classes."""
    rng = np.random.default_rng(0)
    members = rng.integers(20, size=rows)
    return rng.normal(size=(20, columns))[members] + rng.normal(size=(rows, columns)), members % 5
