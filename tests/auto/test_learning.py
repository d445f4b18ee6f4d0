import numpy as np
import pytest

from naive.auto import vote_error
from nearkin.kernels.auto.gradient import Answers, vote_gradient
from nearkin.kernels.auto.padding import padded


@pytest.mark.parametrize("p", [1, 2])
@pytest.mark.parametrize("n_slots", [1, 3])
def test_gradient_matches_finite_differences(p, n_slots):
    rng, n = np.random.default_rng(0), 12
    points = rng.normal(size=(n, 9))
    amounts = rng.normal(size=n) if n_slots == 1 else np.ones(n)
    answers = Answers(rng.integers(n_slots, size=n), amounts, rng.uniform(0.5, 2, n))
    neighbours = (np.arange(n)[:, None] + np.arange(1, 6)) % n
    lines = np.eye(n_slots)[answers.slots] * amounts[:, None]

    def error(points):
        return vote_error(points, p, neighbours, lines, answers.weights)

    cells = padded(points, np.float32)
    slopes, scratch = np.zeros_like(cells), (np.empty((2, 5)), np.empty(n_slots))
    loss = vote_gradient(cells, p, np.arange(n), neighbours, answers, *scratch, slopes)
    assert loss == pytest.approx(error(points), rel=1e-5)
    nudges = np.eye(points.size).reshape(-1, *points.shape) * 1e-6
    expected = [(error(points + nudge) - error(points - nudge)) / 2e-6 for nudge in nudges]
    np.testing.assert_allclose(slopes[:, :9].ravel(), expected, atol=1e-4)
