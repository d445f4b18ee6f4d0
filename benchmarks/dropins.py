"""The other drop-ins, and the other metrics, beside the fastest peer that has each of them.

Every time is for fitting and answering, with all cores on offer.
"""

import functools
import importlib
import importlib.util
from collections.abc import Callable, Iterator
from types import ModuleType

import numpy as np
from scipy import sparse, spatial
from sklearn import impute, neighbors
from sklearn.feature_extraction.text import TfidfTransformer

import nearkin
from benchmarks import workloads
from benchmarks.harness import Table, duration, race, ratio
from nearkin.search.threads import thread_count

Contenders = dict[str, Callable[[], object]]
Case = tuple[str, int, Contenders]  # what is timed, the least ratio wanted, and who


def _optional(name: str) -> ModuleType | None:
    is_present = importlib.util.find_spec(name.partition(".")[0])
    return importlib.import_module(name) if is_present else None


def _with_each(job: Callable[[ModuleType], object], needs: str = "") -> Contenders:
    """The same code with each library. Intel's has only some classes of its own."""
    libraries = {"nearkin": nearkin, "scikit-learn": neighbors}
    if hasattr(intel := _optional("sklearnex.neighbors"), needs):
        libraries["scikit-learn-intelex"] = intel
    return {name: functools.partial(job, library) for name, library in libraries.items()}


def _radius(X: np.ndarray, Q: np.ndarray) -> Contenders:
    radius = np.median(nearkin.NearestNeighbors().fit(X).kneighbors(Q[:500], 30)[0][:, -1])

    def search(library: ModuleType) -> object:
        return library.NearestNeighbors(radius=radius, n_jobs=-1).fit(X).radius_neighbors(Q)

    def by_faiss() -> object:
        index = faiss.IndexFlatL2(X.shape[1])
        index.add(X)
        return index.range_search(Q, radius**2)

    contenders = _with_each(search)
    if X.shape[1] <= 8:  # SciPy's gives the rows without their distances.
        tree = functools.partial(spatial.cKDTree, X, balanced_tree=False)
        contenders["scipy"] = lambda: tree().query_ball_point(Q, radius, workers=-1)
    elif faiss := _optional("faiss"):
        contenders["faiss-cpu"] = by_faiss
    return contenders


def _radius_graph(X: np.ndarray) -> Contenders:
    radius = np.median(nearkin.NearestNeighbors().fit(X).kneighbors(X[:500], 20)[0][:, -1])

    def by_scipy() -> object:
        tree = spatial.cKDTree(X, balanced_tree=False)
        return tree.sparse_distance_matrix(tree, radius, output_type="coo_matrix").tocsr()

    return _with_each(
        lambda library: library.radius_neighbors_graph(X, radius, mode="distance", n_jobs=-1)
    ) | {"scipy": by_scipy}


def _graph(X: np.ndarray) -> Contenders:
    def graph(library: ModuleType) -> object:
        model = library.NearestNeighbors(n_neighbors=15, n_jobs=-1).fit(X)
        return model.kneighbors_graph(mode="distance")

    return _with_each(graph, "NearestNeighbors")


def _outliers(X: np.ndarray) -> Contenders:
    return _with_each(
        lambda library: library.LocalOutlierFactor(n_jobs=-1).fit_predict(X), "LocalOutlierFactor"
    )


def _imputer() -> Contenders:
    X = workloads.clusters(20_000, 30, 0)[0]
    X[np.random.default_rng(0).random(X.shape) < 0.1] = np.nan
    kinds = {"nearkin": nearkin.KNNImputer, "scikit-learn": impute.KNNImputer}
    return {name: functools.partial(kind().fit_transform, X) for name, kind in kinds.items()}


def _search(X: object, Q: object, metric: str, **params: object) -> Contenders:
    def search(library: ModuleType) -> object:
        model = library.NearestNeighbors(metric=metric, metric_params=params, n_jobs=-1)
        return model.fit(X).kneighbors(Q, 10)

    return _with_each(search)


def _documents(rows: int = 60_000, words: int = 60_000) -> sparse.csr_matrix:
    """TF-IDF of made-up texts: Zipf's law, with half of each text's words from one of 50 topics."""
    rng = np.random.default_rng(0)
    owners = np.repeat(np.arange(rows), rng.lognormal(4.7, 0.6, rows).astype(int) + 5)
    ranks = (words ** rng.random(len(owners))).astype(int)
    shifts = rng.integers(words, size=50)[owners % 50] * rng.integers(2, size=len(owners))
    counts = sparse.csr_matrix((np.ones(len(owners)), (owners, (ranks + shifts) % words)))
    return TfidfTransformer().fit_transform(counts)


def _text(X: sparse.csr_matrix, Q: sparse.csr_matrix) -> Contenders:
    contenders = _search(X, Q, "cosine")
    if library := _optional("sparse_dot_topn"):
        contenders["sparse-dot-topn"] = lambda: library.sp_matmul_topn(
            Q, X.T, top_n=10, sort=True, n_threads=thread_count()
        )
    return contenders


def _places() -> Contenders:
    X, Q = (rows * [0.15, 0.4] for rows in workloads.clusters(1_000_000, 2, 50_000))
    return _search(X, Q, "haversine")


def _cases() -> Iterator[Case]:
    low, queries = workloads.clusters(300_000, 3, 60_000)
    wide, wide_queries = workloads.clusters(50_000, 32, 4_000)
    yield "radius search, 300,000 x 3, 60,000 queries", 3, _radius(low, queries)
    yield "radius search, 50,000 x 32, 4,000 queries", 3, _radius(wide, wide_queries)
    yield "radius graph, 100,000 x 3", 3, _radius_graph(low[:100_000])
    yield "15-neighbour graph, 300,000 x 3", 3, _graph(low)
    yield "15-neighbour graph, 20,000 x 32", 3, _graph(wide[:20_000])
    yield "LocalOutlierFactor, 300,000 x 3", 3, _outliers(low)
    yield "LocalOutlierFactor, 20,000 x 32", 3, _outliers(wide[:20_000])
    yield "KNNImputer, 20,000 x 30, 10 % gaps", 10, _imputer()
    documents = _documents()
    for size in 2_000, 10_000:
        title = f"sparse cosine, 50,000 documents, {size:,} queries"
        yield title, 3, _text(documents[:50_000], documents[-size:])
    yield "haversine, 1,000,000 places, 50,000 queries", 5, _places()

    X, Q = wide[:20_000], wide_queries[:500]
    for metric, params in [
        ("canberra", {}),
        ("correlation", {}),
        ("seuclidean", {"V": X.var(axis=0)}),
        ("mahalanobis", {"VI": np.linalg.inv(np.cov(X.T))}),
    ]:
        yield f"{metric}, 20,000 x 32, 500 queries", 2, _search(X, Q, metric, **params)
    sets = (rows > 2 for rows in workloads.clusters(20_000, 256, 500))
    yield "jaccard, 20,000 x 256, 500 queries", 2, _search(*sets, "jaccard")


def _row(title: str, wanted: int, contenders: Contenders) -> list[str]:
    contenders["nearkin"]()  # Compiles.
    times = race(contenders, rounds=3)
    ours = times.pop("nearkin")
    peer = min(times, key=times.__getitem__)
    return [
        title,
        duration(ours),
        duration(times[peer]),
        peer,
        ratio(times[peer], ours),
        f"{wanted}x",
    ]


def run() -> list[Table]:
    header = ["task", "nearkin", "fastest peer", "which", "ratio", "target"]
    return [Table("dropins", header, [_row(*case) for case in _cases()])]
