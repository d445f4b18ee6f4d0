from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from nearkin import AutoKNNClassifier, AutoKNNRegressor


def _fruit(n_rows, seed):
    """A mixed table, with a price whose noise grows with the size, and a grade that follows it."""
    rng = np.random.default_rng(seed)
    size, colour = rng.uniform(1, 9, n_rows), rng.choice(["red", "green", "blue"], n_rows)
    picked = [date(2020, 1, 1) + timedelta(int(day)) for day in rng.integers(300, size=n_rows)]
    price = 20 + size + 3 * (colour == "red") + rng.normal(0, 0.4 * size)
    grade = np.array(["low", "middle", "top"])[np.digitize(price, [24, 28])]
    return pl.DataFrame({"size": size, "colour": colour, "picked": picked}), price, grade


@pytest.fixture(scope="session")
def fruit():
    return _fruit(1500, 0)


@pytest.fixture(scope="session")
def new_fruit():
    return _fruit(3000, 1)


@pytest.fixture(scope="session")
def classifier(fruit):
    return AutoKNNClassifier().fit(fruit[0], fruit[2])


@pytest.fixture(scope="session")
def regressor(fruit):
    return AutoKNNRegressor().fit(fruit[0], fruit[1])
