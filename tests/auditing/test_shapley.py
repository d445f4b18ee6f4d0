from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from naive import shapley as naive
from nearkin.auditing.shapley import shapley_values
from nearkin.search import Index, resolve_metric


def values(X, y, k, reach=None, index=None):
    index = index or Index(X, resolve_metric("manhattan"))
    return shapley_values(index, y, k, reach or len(X) - 1, lambda done: None)


@settings(max_examples=30)
@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(0, 2)), min_size=3, max_size=5),
    st.integers(1, 6),
)
def test_values_equal_those_from_every_coalition_with_ties_and_copies(rows, k):
    X, y = np.array(rows, float)[:, :1], np.array(rows)[:, 1]
    np.testing.assert_allclose(values(X, y, k), naive.shapley_values(X, y, k), atol=1e-9)


@pytest.mark.parametrize("k", [1, 3])
def test_values_equal_those_from_every_coalition_of_eight_rows(k):
    rng = np.random.default_rng(k)
    X, y = rng.normal(size=(8, 2)), rng.integers(3, size=8)
    np.testing.assert_allclose(values(X, y, k), naive.shapley_values(X, y, k), atol=1e-9)


def test_gathering_identical_rows_changes_no_value():
    rng = np.random.default_rng(0)
    X, y = rng.integers(4, size=(1200, 2)).astype(float), rng.integers(3, size=1200)
    gathered = Index(X, resolve_metric("manhattan"))
    assert gathered.leaders is not None

    def visit_singly(queries, consume, k):
        consume(gathered.spell_out(gathered.neighbourhoods(queries, k=k)))

    apart = SimpleNamespace(leaders=None, n_columns=2, visit=visit_singly)
    np.testing.assert_allclose(
        values(X, y, 5, index=gathered), values(X, y, 5, index=apart), atol=1e-6
    )


def test_values_add_up_to_the_leave_one_out_votes_at_any_reach():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 2))
    y = (X[:, 0] + rng.normal(size=400) > 0).astype(np.int64)
    nearest = Index(X, resolve_metric("manhattan")).nearest(None, 5)[1]
    exact, cut = values(X, y, 5), values(X, y, 5, reach=100)
    votes = (y[nearest] == y[:, None]).mean(axis=1).sum()
    assert exact.sum() == pytest.approx(votes) == cut.sum()
    assert 0 < np.abs(exact - cut).max() <= 399 / 100
