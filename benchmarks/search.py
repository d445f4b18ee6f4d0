"""Fit plus query with `NearestNeighbors`, beside the fastest exact peer on each workload."""

import statistics
import time
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from benchmarks import peers, workloads
from benchmarks.harness import Table, duration, race, ratio
from benchmarks.workloads import Split, binary, categories, clusters, uniform
from nearkin import NearestNeighbors
from tests.naive import search as naive


class Case(NamedTuple):
    name: str
    data: Callable[[], Split]
    k: int = 10
    metric: str = "minkowski"
    p: float = 2
    own_rows: bool = False


def _narrow_and_wide(name: str, queries: int = 2000, **settings) -> list[Case]:
    return [
        Case(name, lambda: clusters(100_000, 4, 10 * queries), **settings),
        Case(name, lambda: clusters(50_000, 32, queries), **settings),
    ]


DISTANCES = [
    *_narrow_and_wide("Manhattan", p=1),
    *_narrow_and_wide("Chebyshev", p=np.inf),
    *_narrow_and_wide("cosine", metric="cosine"),
    Case("Hamming, binary", lambda: binary(100_000, 128, 4000), metric="hamming"),
    Case("Hamming, 6 categories", lambda: categories(50_000, 24, 2000), metric="hamming"),
    *(case for p in (3, 1.5, 0.5) for case in _narrow_and_wide(f"p = {p}", 500, p=p)),
]
SHAPES = [
    *(case for k in (1, 100, 1000) for case in _narrow_and_wide(f"k = {k:,}", k=k)),
    Case("every row's neighbours", lambda: clusters(100_000, 4, 0), own_rows=True),
    Case("every row's neighbours", lambda: clusters(20_000, 32, 0), own_rows=True),
    *(Case("uniform", lambda d=d: uniform(50_000, d, 5000)) for d in (12, 24, 64)),
    Case("unscaled columns", lambda: workloads.unscaled(100_000, 24, 10_000)),
    Case("California, unscaled", lambda: workloads.california(scaled=False)),
    Case("heavy tails", lambda: workloads.heavy_tails(100_000, 4, 20_000)),
    Case("heavy tails", lambda: workloads.heavy_tails(50_000, 24, 3000)),
    Case("sorted rows", lambda: workloads.sorted_rows(100_000, 4, 20_000)),
    Case("sorted rows", lambda: workloads.sorted_rows(50_000, 32, 2000)),
    Case("3 distinct rows", lambda: workloads.three_values(200_000, 8, 2000)),
]
EDGES = [
    Case("2 columns, many queries", lambda: clusters(50_000, 2, 50_000)),
    Case("few rows, many queries", lambda: clusters(1000, 10, 200_000)),
    Case("adult's numbers, unscaled", lambda: workloads.table("tables/adult-train.csv")),
    Case("phoneme", lambda: workloads.table("tables/phoneme.csv")),
    Case("spam, unscaled", lambda: workloads.table("tables/spam.data", " ")),
    Case("many rows, few queries", lambda: clusters(300_000, 50, 100)),
    Case("as many columns as rows", lambda: clusters(3000, 3000, 500)),
    Case("4 categories of 200, one-hot", lambda: workloads.one_hot(3000, 4, 200, 1000)),
]
HEADER = ["workload", "rows x columns, queries", "nearkin", "fastest peer", "ratio"]


def _check(case: Case, X: np.ndarray, Q: np.ndarray | None, rows: np.ndarray) -> None:
    for query in np.linspace(0, len(rows) - 1, 4 if X.size > 1e7 else 16).astype(int):
        asked = (X if Q is None else Q)[[query]]
        wanted = naive.nearest(X, asked, case.k + 1, metric=case.metric, p=case.p)[1][0]
        if Q is None:
            wanted = wanted[wanted != query]
        np.testing.assert_array_equal(rows[query], wanted[: case.k], err_msg=case.name)


def _seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def _contenders(case: Case, X: np.ndarray, Q: np.ndarray | None) -> dict[str, peers.Job]:
    """Leave out a peer whose time on a few queries projects to over 4 times the best peer's."""
    jobs, projected, asked = {}, {}, X if Q is None else Q
    for name, peer in peers.installed().items():
        if job := peer(X, Q, case.k, case.metric, case.p):
            few, more = (
                peer(X, asked[: len(asked) // n], case.k, case.metric, case.p) for n in (100, 20)
            )
            base, longer = min(_seconds(few), _seconds(few)), _seconds(more)
            jobs[name], projected[name] = job, base + max(longer - base, 0) * 25
    bar = max(4 * min(projected.values()), 0.5)
    return {name: job for name, job in jobs.items() if projected[name] <= bar}


def _time(case: Case, dtype: type) -> tuple[list[str], float]:
    X, Q = (
        np.ascontiguousarray(a, a.dtype if case.metric == "hamming" else dtype) for a in case.data()
    )
    Q = None if case.own_rows else Q
    model = NearestNeighbors(n_neighbors=case.k, metric=case.metric, p=case.p)
    _check(case, X, Q, model.fit(X).kneighbors(Q)[1])
    times = race({"nearkin": lambda: model.fit(X).kneighbors(Q)} | _contenders(case, X, Q))
    ours = times.pop("nearkin")
    best = min(times, key=times.get)
    size = f"{len(X):,} x {X.shape[1]}, {'all' if Q is None else f'{len(Q):,}'}"
    row = [
        case.name,
        size,
        duration(ours),
        f"{duration(times[best])} {best}",
        ratio(times[best], ours),
    ]
    print(*row, sep=" | ", flush=True)
    return row, times[best] / ours


def run() -> list[Table]:
    warnings.filterwarnings("ignore", module="sklearn")
    tables = [Table("peers", ["peer", "version"], peers.versions())]
    for dtype in np.float32, np.float64:
        timed = [_time(Case(*named), dtype) for named in workloads.EUCLIDEAN.items()]
        mean = statistics.geometric_mean(speedup for _, speedup in timed)
        rows = [*(row for row, _ in timed), ["**geometric mean**", "", "", "", f"**{mean:.1f}x**"]]
        tables.append(Table(f"euclidean-{dtype.__name__}", HEADER, rows))
    for key, cases in ("distances", DISTANCES), ("shapes", SHAPES), ("edges", EDGES):
        tables.append(Table(key, HEADER, [_time(case, np.float32)[0] for case in cases]))
    return tables
