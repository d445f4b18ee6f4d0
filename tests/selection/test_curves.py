import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import get_scorer

from nearkin import InputError, KNeighborsClassifier, KNeighborsRegressor
from nearkin.search import Index, resolve_metric
from nearkin.selection.curves import score_rules
from nearkin.selection.scores import SCORERS, find_scorer
from nearkin.voting import Electorate, Rule

rng = np.random.default_rng(0)
X, Q = rng.integers(0, 5, (2, 60, 2))
RULES = [Rule(1), Rule(6), Rule(None, "softmax")]


@pytest.mark.parametrize(
    ("name", "n_classes"),
    [(name, n) for name in SCORERS for n in (0, 2, 4) if find_scorer(name, n)],
)
def test_scores_equal_scikit_learns(name, n_classes):
    rng = np.random.default_rng(1)
    y, truth = rng.integers(0, n_classes, (2, 60)) if n_classes else rng.normal(size=(2, 60, 2))
    weights = None if "ovo" in name else rng.uniform(size=60)
    electorate = Electorate.of_classes(y, n_classes) if n_classes else Electorate.of_numbers(y)
    index = Index(X, resolve_metric())
    got = score_rules(index, electorate, RULES, (Q, truth), scoring=name, weights=weights)
    kind = KNeighborsClassifier if n_classes else KNeighborsRegressor
    models = (kind(rule.k or "all", weights=rule.weights).fit(X, y) for rule in RULES)
    assert_allclose(got, [get_scorer(name)(m, Q, truth, sample_weight=weights) for m in models])


def test_leave_one_out_gives_nan_for_too_large_a_k():
    index, electorate = (
        Index([[0], [1], [5]], resolve_metric()),
        Electorate.of_classes([0, 0, 1], 2),
    )
    assert_allclose(score_rules(index, electorate, [Rule(3), Rule(1)]), [np.nan, 2 / 3])
    with pytest.raises(InputError, match="Use one of accuracy"):
        score_rules(index, electorate, RULES, scoring="r2")
