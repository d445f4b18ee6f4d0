"""The estimators from fit to prediction, beside scikit-learn's and intelex's."""

import importlib
import importlib.util
import tracemalloc
from functools import partial
from types import ModuleType

import numpy as np
import pandas as pd
import polars as pl
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn import neighbors

import nearkin
from benchmarks.harness import Table, duration, race, ratio
from benchmarks.labelled import clusters, read
from nearkin import KNeighborsClassifier

# Each table, and how many of its rows are queries.
TABLES = {
    "optdigits": (partial(read, "published/optdigits.tra"), 1000),
    "letter": (partial(read, "published/letter-recognition.data", target=0), 4000),
    "skin": (partial(read, "large/Skin_NonSkin.txt", "\t"), 48_000),
    "clusters, 8 columns": (partial(clusters, 220_000, 8), 20_000),
    "clusters, 64 columns": (partial(clusters, 55_000, 64), 5000),
}
CALLS = 200


def libraries() -> dict[str, ModuleType]:
    found = {"nearkin": nearkin, "scikit-learn": neighbors}
    if importlib.util.find_spec("sklearnex"):
        found["intelex"] = importlib.import_module("sklearnex.neighbors")
    return found


def end_to_end() -> Table:
    kinds = {name: library.KNeighborsClassifier for name, library in libraries().items()}

    def fit_and_ask(kind, method, X, y, n_queries):
        model = kind(10, n_jobs=-1).fit(X[n_queries:], y[n_queries:])
        return getattr(model, method)(X[:n_queries])

    rows = []
    for name, (load, n_queries) in TABLES.items():
        X, y = load()
        for method in "predict", "predict_proba":
            jobs = {
                n: partial(fit_and_ask, kind, method, X, y, n_queries) for n, kind in kinds.items()
            }
            jobs["nearkin"]()
            ours, *peers = race(jobs).values()
            rows.append(
                [name, f"`{method}`", *map(duration, [ours, *peers]), ratio(min(peers), ours)]
            )
    return Table("predict", ["data", "fit, then", *kinds, "ratio to the fastest"], rows)


def other_shapes() -> Table:
    """Fit and predict, with one thing changed at a time."""
    table, labels = clusters(55_000, 5)
    X, y, Q = table[5000:], labels[5000:], table[:5000]
    rng, names = np.random.default_rng(0), np.char.add("class ", np.arange(3000).astype(str))
    many, columns = rng.integers(3000, size=len(X)), list("abcde")
    cases = {
        "5 classes": (X, y, Q, {}),
        "3,000 classes": (X, many, Q, {}),
        "3,000 text labels": (X, names[many], Q, {}),
        "20 outputs of 2 classes": (X, rng.integers(2, size=(len(X), 20)), Q, {}),
        "100 numeric outputs": (X, rng.random((len(X), 100)), Q, {}),
        "k = 500": (X, y, Q, {"n_neighbors": 500}),
        "distance weights": (X, y, Q, {"weights": "distance"}),
        "a function's weights": (X, y, Q, {"weights": lambda d: 1 / (1 + d)}),
        "pandas": (
            pd.DataFrame(X, None, columns),
            pd.Series(y),
            pd.DataFrame(Q, None, columns),
            {},
        ),
        "Polars": (pl.DataFrame(X, columns), pl.Series(y), pl.DataFrame(Q, columns), {}),
    }

    def fit_and_predict(library, X, y, Q, params):
        is_numeric = np.asarray(y[:1]).dtype.kind == "f"
        kind = library.KNeighborsRegressor if is_numeric else library.KNeighborsClassifier
        return kind(**{"n_neighbors": 10, "n_jobs": -1, **params}).fit(X, y).predict(Q)

    rows, contenders = [], libraries()
    for name, case in cases.items():
        jobs = {who: partial(fit_and_predict, each, *case) for who, each in contenders.items()}
        jobs["nearkin"]()
        ours, *peers = race(jobs, 3).values()
        rows.append([name, *map(duration, [ours, *peers]), ratio(min(peers), ours)])
    header = ["50,000 x 5, 5,000 queries", *contenders, "ratio to the fastest"]
    return Table("predict-shapes", header, rows)


def small_calls() -> Table:
    def one_query(kind, X, y):
        model, queries = kind().fit(X[CALLS:], y[CALLS:]), X[:CALLS, None]
        return lambda: [model.predict(query) for query in queries]

    def fit_and_predict(kind, X, y):
        return lambda: [kind().fit(X[:150], y[:150]).predict(X[150:]) for _ in range(CALLS)]

    rows = []
    for name, prepare, shape in [
        ("one query, 150 x 4", one_query, (150 + CALLS, 4)),
        ("one query, 100,000 x 4", one_query, (100_000 + CALLS, 4)),
        ("one query, 100,000 x 32", one_query, (100_000 + CALLS, 32)),
        ("fit on 150 x 4, predict 150", fit_and_predict, (300, 4)),
    ]:
        kinds = {"ours": KNeighborsClassifier, "theirs": neighbors.KNeighborsClassifier}
        jobs = {who: prepare(kind, *clusters(*shape)) for who, kind in kinds.items()}
        jobs["ours"]()
        ours, theirs = (seconds / CALLS for seconds in race(jobs).values())
        rows.append([name, duration(ours), duration(theirs), ratio(theirs, ours)])
    return Table("small-calls", ["call", "nearkin", "scikit-learn", "ratio"], rows)


def softmax_of_all_rows() -> Table:
    table, labels = clusters(40_000, 16)
    X, y, Q = table[:20_000], labels[:20_000], table[20_000:]

    def ours(Q=Q):
        return KNeighborsClassifier("all", weights="softmax").fit(X, y).predict_proba(Q)

    def chunked(Q=Q):
        one_hot = np.eye(5)[y]
        chunks = np.array_split(Q, len(Q) // 50)
        return np.vstack([softmax(-cdist(chunk, X), axis=1) @ one_hot for chunk in chunks])

    np.testing.assert_allclose(ours(Q[:100]), chunked(Q[:100]), rtol=1e-9)
    fast, slow = race({"ours": ours, "chunked": chunked}, rounds=3).values()
    tracemalloc.start()
    ours()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return Table(
        "softmax",
        ["rows x columns, queries", "nearkin", "cdist and softmax", "ratio", "extra memory"],
        [
            [
                "20,000 x 16, 20,000",
                duration(fast),
                duration(slow),
                ratio(slow, fast),
                f"{peak / 1e6:.0f} MB",
            ]
        ],
    )


def run() -> list[Table]:
    return [end_to_end(), other_shapes(), small_calls(), softmax_of_all_rows()]
