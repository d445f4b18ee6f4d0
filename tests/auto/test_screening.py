import numpy as np
import pytest

from nearkin.auto.screening import explained
from nearkin.kernels.auto.gradient import Answers


@pytest.mark.parametrize("n_slots", [1, 4])
def test_explained_variance_is_that_of_the_bins_means(n_slots):
    rng, n = np.random.default_rng(0), 60
    amounts = rng.normal(size=n) if n_slots == 1 else np.ones(n)
    weights = rng.uniform(0.5, 2, n)
    answers = Answers(rng.integers(n_slots, size=n), amounts, weights / weights.mean())
    lines = np.eye(n_slots)[answers.slots] * amounts[:, None]

    def error(bins):
        means = [np.average(lines[bins == own], 0, weights[bins == own]) for own in bins]
        return weights @ np.sum((lines - means) ** 2, axis=1)

    binnings = [rng.integers(size, size=n) * 2 for size in (30, 1, 5)]
    expected = [1 - error(bins) / error(bins * 0) - (len(set(bins)) - 1) / n for bins in binnings]
    np.testing.assert_allclose(explained(binnings, answers), expected, atol=1e-12)
