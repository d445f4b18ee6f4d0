import numpy as np
import pytest

from naive.auto import local_linear
from nearkin.model import Method, Panel
from nearkin.voting import Rule

rng = np.random.default_rng(0)


@pytest.mark.parametrize("width", [1, 3, 11])
@pytest.mark.parametrize("copies", [1, 6])
def test_local_linear_fit_is_a_ridge_regression(width, copies):
    points = np.repeat(rng.normal(size=(60, width)), copies, axis=0)
    targets = np.sin(points).sum(axis=1) + rng.normal(size=len(points))
    targets[:2] = -50, 50
    queries = rng.normal(size=(20, width))
    panel = Panel(points, 2, targets, 0, rng.uniform(0.5, 2, len(points)))
    vote, fit = Method(Rule(24, "triangular")), Method(Rule(24, "triangular"), 0.03)

    plain, expected = panel.weigh(queries, vote), []
    for at, query in enumerate(queries):
        rows, weights = plain.rows[plain.owners == at], plain.weights[plain.owners == at]
        expected.append(local_linear(points[rows], targets[rows], weights, query, 0.03))
    found = panel.predict(queries, [vote, fit])[0][1, :, 0]
    np.testing.assert_allclose(found, np.clip(expected, -50, 50), rtol=0.01, atol=0.02)

    tilted = panel.weigh(queries, fit)
    np.testing.assert_allclose(np.bincount(tilted.owners, tilted.weights), 1)
    sums = np.bincount(tilted.owners, tilted.weights * targets[tilted.rows])
    np.testing.assert_allclose(sums, found, atol=1e-9)


def test_local_linear_fit_stays_within_the_targets():
    points = np.arange(30.0)[:, None]
    panel = Panel(points, 2, points[:, 0], 0, np.ones(30))
    queries = np.array([[-3], [0.25], [33], [1e100]])
    found = panel.predict(queries, [Method(Rule(8), 0.001)])[0].ravel()
    np.testing.assert_allclose(found[:3], [0, 0.25, 29], atol=0.02)
    assert 0 <= found[3] <= 29


def test_a_local_linear_fit_through_copies_of_the_query_is_their_mean():
    points, targets = np.repeat(rng.normal(size=(40, 3)), 7, axis=0), rng.normal(5, 1, 280)
    panel = Panel(points, 2, targets, 0, np.ones(280))
    found = panel.predict(points[::7], [Method(Rule(16, "distance"), 0.003)])[0].ravel()
    np.testing.assert_allclose(found, targets.reshape(40, 7).mean(axis=1))
