"""The data that the search is timed on. Each function gives (training rows, queries)."""

import functools
from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks.harness import data_folder

Split = tuple[np.ndarray, np.ndarray]


def _read(name: str, separator: str = ",", header: int | None = None) -> pd.DataFrame:
    return pd.read_csv(data_folder() / name, sep=separator, header=header)


def _held_out(table: pd.DataFrame | np.ndarray, queries: int) -> Split:
    rows = np.random.default_rng(0).permutation(np.asarray(table, float))
    return rows[queries:], rows[:queries]


def _z_scored(table: pd.DataFrame) -> pd.DataFrame:
    return (table - table.mean()) / table.std()


def mnist() -> Split:
    with np.load(data_folder() / "large/mnist.npz") as images:
        return images["x_train"].reshape(-1, 784), images["x_test"].reshape(-1, 784)[:4000]


def adult() -> Split:
    table = _read("tables/adult-train.csv").iloc[:, :-1]
    numbers = table.select_dtypes("number")
    categories = pd.get_dummies(table.drop(columns=numbers.columns))
    return _held_out(pd.concat([_z_scored(numbers), categories], axis=1), 6400)


def satimage() -> Split:
    train, test = (_read(f"published/sat.{part}", " ").iloc[:, :-1] for part in ("trn", "tst"))
    return train.to_numpy(), test.to_numpy()


def letter() -> Split:
    rows = _read("published/letter-recognition.data").iloc[:, 1:].to_numpy()
    return rows[:16000], rows[16000:]


def california(scaled: bool = True) -> Split:
    table = _read("tables/california_housing.csv", header=0).drop(columns="target")
    return _held_out(_z_scored(table) if scaled else table, 4000)


def skin() -> Split:
    return _held_out(_read("large/Skin_NonSkin.txt", "\t").iloc[:, :-1], 48000)


def table(name: str, separator: str = ",") -> Split:
    """The number columns as they are, but for the last. A fifth of the rows are queries."""
    numbers = _read(name, separator).iloc[:, :-1].select_dtypes("number")
    return _held_out(numbers, len(numbers) // 5)


def drawn(draw: Callable[..., np.ndarray], rows: int, columns: int, queries: int) -> Split:
    table = draw(np.random.default_rng(0), (rows + queries, columns))
    return table[:rows], table[rows:]


def _clusters(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    return rng.normal(size=(20, shape[1]))[rng.integers(20, size=shape[0])] + rng.normal(size=shape)


def _unscaled(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    return _clusters(rng, shape) * np.logspace(-2, 5, shape[1])


clusters = functools.partial(drawn, _clusters)
unscaled = functools.partial(drawn, _unscaled)
uniform = functools.partial(drawn, lambda rng, shape: rng.random(shape))
heavy_tails = functools.partial(drawn, lambda rng, shape: rng.standard_t(1.5, shape))
binary = functools.partial(drawn, lambda rng, shape: rng.integers(2, size=shape, dtype=np.uint8))
categories = functools.partial(drawn, lambda rng, shape: rng.integers(6, size=shape))


def one_hot(rows: int, categories: int, levels: int, queries: int) -> Split:
    codes = np.random.default_rng(0).integers(levels, size=(rows + queries, categories))
    return _held_out(np.eye(levels)[codes].reshape(len(codes), -1), queries)


def sorted_rows(rows: int, columns: int, queries: int) -> Split:
    train, test = clusters(rows, columns, queries)
    return train[np.argsort(train[:, 0])], test[np.argsort(test[:, 0])]


def three_values(rows: int, columns: int, queries: int) -> Split:
    train, test = clusters(3, columns, queries)
    return train[np.random.default_rng(0).integers(3, size=rows)], test


EUCLIDEAN: dict[str, Callable[[], Split]] = {
    "MNIST": mnist,
    "adult, one-hot": adult,
    "satimage": satimage,
    "letter": letter,
    "California, z-scored": california,
    "skin": skin,
    "clusters, 3 columns": lambda: clusters(1_000_000, 3, 200_000),
    "clusters, 8 columns": lambda: clusters(200_000, 8, 20_000),
    "clusters, 16 columns": lambda: clusters(100_000, 16, 10_000),
    "clusters, 128 columns": lambda: clusters(100_000, 128, 5_000),
}
