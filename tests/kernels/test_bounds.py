"""No bound ever exceeds the estimate that it stands for, and none is uselessly far below it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearkin.kernels.cpu import TILE_QUERIES, TILE_ROWS
from nearkin.kernels.jit import kernel
from nearkin.kernels.lanes import LANES, load, splat, store, zeros
from nearkin.kernels.pointers import pointers
from nearkin.kernels.search.codes import Codes, Frame, coarse_tile, codes_from, encode
from nearkin.kernels.search.estimates import accumulate, power_slack
from nearkin.kernels.search.gaps import gaps
from nearkin.kernels.search.mismatches import mismatches
from nearkin.kernels.search.products import products


@kernel
def fill_tile(family, arrays):
    frame, panels, rows, queries, tile = pointers(arrays)
    encode(family, frame, panels, queries, LANES, True)
    for first in range(0, TILE_ROWS, LANES):
        panel = panels + (first + LANES) * family.packing.columns
        codes = codes_from(rows, family.packing, first, TILE_ROWS)
        encode(family, frame, panel, codes, TILE_ROWS, False)
    store(tile, coarse_tile(family, rows, queries, zeros(np.int32, TILE_ROWS, TILE_QUERIES)))


@kernel
def low_powers(values, order):
    for first in range(0, len(values), LANES):
        lanes = pointers(values) + first
        store(lanes, accumulate(order, splat(0.0, LANES), load(lanes, LANES)))


def bounds_and_truth(order, X, Q):
    columns = X.shape[1]
    family = {2: products(columns), 0: mismatches(columns, 3)}.get(order) or gaps(
        columns, float(order)
    )
    rows, queries = (
        Codes(np.zeros(n * family.packing.words, np.int32), *np.zeros((2, n), np.float32))
        for n in (TILE_ROWS, LANES)
    )
    panels = np.vstack([Q, X]).reshape(-1, LANES, columns).transpose(0, 2, 1).copy()
    tile = np.empty((TILE_QUERIES, TILE_ROWS), np.float32)
    fill_tile(
        family, (Frame(np.zeros(columns), np.ones(columns), 1.0), panels, rows, queries, tile)
    )
    differences = np.abs(Q[:TILE_QUERIES, None] - X)
    terms = differences > 0 if order == 0 else differences ** (order if order < np.inf else 1)
    truth = terms.max(axis=2) if order == np.inf else terms.sum(axis=2)
    return tile + queries.offsets[:TILE_QUERIES, None].astype(float), truth


@pytest.mark.parametrize("order", [2, 1, np.inf, 0, 0.02, 0.5, 3, 12])
@given(
    seed=st.integers(0, 2**32),
    columns=st.sampled_from([1, 2, 5, 33, 800]),
    skew=st.sampled_from([0, 1, 9]),
    noise=st.sampled_from([0, 1e-9, 1e-5, 1e-3, 0.1, 10, 1e15]),
)
def test_codes_never_overestimate(order, seed, columns, skew, noise):
    rng = np.random.default_rng(seed)
    X = rng.choice([-1, 1], (TILE_ROWS, columns)) * rng.random((TILE_ROWS, columns)) ** skew
    bounds, truth = bounds_and_truth(order, X, X[:LANES] + noise * rng.normal(size=columns))
    assert (bounds <= truth * (1 + 5e-7)).all()


@pytest.mark.parametrize("order", [2, 1, np.inf, 0, 0.5, 3])
def test_codes_are_close(order):
    table = np.random.default_rng(0).uniform(-1, 1, (TILE_ROWS + LANES, 100))
    bounds, truth = bounds_and_truth(order, table[LANES:], table[:LANES])
    assert (bounds >= truth * (0.7 if order == 0 else 0.95)).all()


@pytest.mark.parametrize("order", [0.02, 0.5, 1.5, 3, 11.5, 12])
def test_cheap_powers_stay_within_their_slack(order):
    values = np.geomspace(1e-20, 1e20, 80_000)
    cheap = values.copy()
    low_powers(cheap, float(order))
    rounding = 1 + 1e-14 * (order % 1 == 0)  # Whole powers are products, right to their last bits.
    assert (cheap <= values**order * rounding).all()
    assert (cheap * power_slack(order) >= values**order).all()
