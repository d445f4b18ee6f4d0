import numpy as np
import pytest

from nearkin import InputError
from nearkin.search import Index, resolve_metric

X = np.arange(12.0).reshape(4, 3)
EUCLIDEAN = resolve_metric()


def spoiled(value):
    rows = X.copy()
    rows[2, 1] = value
    return rows


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: Index(spoiled(np.nan), EUCLIDEAN),
            "training data contains NaN at row 2, column 1",
        ),
        (lambda: Index(spoiled(-np.inf), EUCLIDEAN), "infinity at row 2, column 1"),
        (lambda: Index(X, EUCLIDEAN).nearest(spoiled(np.inf), 1), "query .* row 2, column 1"),
        (lambda: Index(X[:0], EUCLIDEAN), "empty: it has 0 rows"),
        (lambda: Index(X[0], EUCLIDEAN), r"shape \(3,\)"),
        (lambda: Index(X.astype(str), EUCLIDEAN), "real numbers"),
        (
            lambda: Index(X, EUCLIDEAN).nearest(X[:, :2], 1),
            "2 columns, but the training data has 3",
        ),
        (lambda: Index(X, EUCLIDEAN).nearest(X, 5), "n_neighbors=5 .* n_samples=4"),
        (lambda: Index(X, EUCLIDEAN).nearest(None, 4), "3 besides each row itself"),
        (lambda: Index(X, EUCLIDEAN).nearest(X, 1.5), "not 1.5"),
        (lambda: Index(X, EUCLIDEAN).neighbourhoods(X, radius=-1), "not -1"),
        (lambda: Index(X, resolve_metric(params={"w": [1, 2]})), "2 column weights w, but 3"),
        (lambda: Index(X, resolve_metric(lambda a, b: np.nan)).nearest(X, 1), "NaN distance"),
        (lambda: resolve_metric(p=-1), "p=-1"),
        (lambda: resolve_metric(p=np.nan), "p=nan"),
        (lambda: resolve_metric("euclidaen"), "no metric 'euclidaen'.*euclidean"),
        (lambda: resolve_metric(params={"w": [1, -1]}), "at least 0"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_integers_that_float64_blurs_get_a_warning():
    with pytest.warns(UserWarning, match="column 1"):
        Index([[1, 2**60], [2, 2**60 + 1]], EUCLIDEAN)


def test_no_queries_give_no_rows():
    index = Index(X, EUCLIDEAN)
    assert index.nearest(X[:0], 2)[1].shape == (0, 2)
    assert index.neighbourhoods(X[:0], k=2).offsets.tolist() == [0]
