"""Two one-thread Dask workers beside the local engine, on more rows, and beyond their memory."""

import logging
import time
from collections.abc import Callable
from functools import partial

import dask.array as da
import numpy as np
from distributed import Client

import nearkin
import nearkin.dask
from benchmarks.harness import Table, duration, race
from nearkin.dask.connecting import local_cluster

COLUMNS, K, QUERIES = 32, 10, 10_000
ROWS, CHUNK_ROWS = 2_000_000, 250_000
MEMORY_LIMIT = 500e6  # bytes a worker
CENTRES = np.random.default_rng(0).normal(size=(20, COLUMNS)).astype(np.float32)


def draw(seed: int, rows: int) -> np.ndarray:
    """Rows from 20 overlapping Gaussian clusters, in random order."""
    rng = np.random.default_rng(seed)
    return CENTRES[rng.integers(20, size=rows)] + rng.standard_normal((rows, COLUMNS), np.float32)


def _chunk(rows: int, block_id: tuple[int, int]) -> np.ndarray:
    return draw(1 + block_id[0], rows)


def table(rows: int, chunk_rows: int) -> tuple[da.Array, da.Array]:
    """Rows that the workers make for themselves, and their classes."""
    chunks = (chunk_rows,) * (rows // chunk_rows), (COLUMNS,)
    X = da.map_blocks(partial(_chunk, chunk_rows), chunks=chunks, meta=CENTRES[:0])
    return X, X[:, :5].map_blocks(np.argmax, 1, drop_axis=1, meta=np.empty(0, np.int64))


def timed(function: Callable[[], object]) -> tuple[float, object]:
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def fitted(X: da.Array, y: da.Array) -> nearkin.dask.KNeighborsClassifier:
    return nearkin.dask.KNeighborsClassifier(K).fit(X, y)


def throughput(Q: np.ndarray) -> Table:
    rows = []
    for n_chunks in 2, 40:
        X, y = table(ROWS, ROWS // n_chunks)
        local = nearkin.KNeighborsClassifier(K, n_jobs=2).fit(X.compute(), y.compute())
        model = fitted(X, y)
        assert (model.predict(Q[:500]).compute() == local.predict(Q[:500])).all()
        contenders = {
            "local": partial(local.predict, Q),
            "workers": lambda model=model: model.predict(Q).compute(),
        }
        one, two = race(contenders, 3).values()
        rates = (f"{len(Q) / seconds:,.0f}" for seconds in (one, two))
        rows.append([str(n_chunks), *rates, f"{one / two:.0%}"])
    header = ["chunks given", "local engine, queries/s", "two workers, queries/s", "share"]
    return Table("cluster-throughput", header, rows)


def growth_and_projection(client: Client, Q: np.ndarray) -> list[Table]:
    rows, first = [], None
    for n_rows in ROWS // 2, 5 * ROWS:
        fit, model = timed(partial(fitted, *table(n_rows, CHUNK_ROWS)))
        query, _ = timed(model.predict(Q).compute)
        first = first or fit + query
        rows.append(
            [f"{n_rows:,}", duration(fit), duration(query), f"{(fit + query) / first:.1f}x"]
        )

    # The rest measures the larger model.
    keys = model._shards.kept.__dask_keys__()
    held = sum(client.nbytes(keys, summary=False).values())
    scale, million = 1e9 / n_rows, 1e6 / len(Q)
    # Each shard's replies leave its worker, and each of 100 workers gets the queries.
    moved = 1e6 * (40 * K * len(keys) * scale + 100 * Q[0].nbytes)
    projected = [
        ["fit", f"{2 * fit * scale / 60:,.0f} core-minutes"],
        ["memory of all shards", f"{held * scale / 1e9:,.0f} GB"],
        ["memory a worker, of 100", f"{held * scale / 1e11:,.1f} GB"],
        ["1,000,000 queries", f"{2 * query * scale * million / 3600:,.0f} core-hours"],
        ["1,000,000 queries, on 100 cores", f"{2 * query * scale * million / 6000:,.0f} minutes"],
        ["bytes moved for them", f"{moved / 1e9:,.0f} GB"],
    ]
    return [
        Table("cluster-growth", ["rows", "fit", f"{len(Q):,} queries", "cost of both"], rows),
        Table("cluster-projection", ["for 1,000,000,000 rows", "projected"], projected),
    ]


def beyond_memory(Q: np.ndarray) -> Table:
    chunk_rows = CHUNK_ROWS // 2
    n_chunks = int(np.ceil(2 * 2 * MEMORY_LIMIT / (chunk_rows * COLUMNS * 4)))
    X, _ = table(n_chunks * chunk_rows, chunk_rows)
    options = {"memory_limit": MEMORY_LIMIT, "silence_logs": logging.ERROR}
    with local_cluster(2, **options) as cluster, Client(cluster) as client:
        workers = set(client.nthreads())
        fit, model = timed(partial(nearkin.dask.NearestNeighbors(n_neighbors=K).fit, X))
        query, found = timed(model.kneighbors(Q, return_distance=False).compute)
        peaks = client.run(lambda dask_worker: max(dask_worker.monitor.quantities["memory"]))
        assert set(peaks) == workers, "A worker was restarted."
        del model
        squares = X.map_blocks(_squares_to, Q[:2], chunks=(chunk_rows, 2), dtype=float)
        assert (found[:2] == squares.argtopk(-K, axis=0).compute().T).all()
    header = ["rows", "data", "limit of both workers", "peak of one", "fit", f"{len(Q):,} queries"]
    sizes = (f"{size / 1e6:,.0f} MB" for size in (X.nbytes, 2 * MEMORY_LIMIT, max(peaks.values())))
    return Table(
        "cluster-memory", header, [[f"{len(X):,}", *sizes, duration(fit), duration(query)]]
    )


def _squares_to(rows: np.ndarray, queries: np.ndarray) -> np.ndarray:
    gaps = (rows - query.astype(float) for query in queries)
    return np.stack([np.einsum("ij,ij->i", gap, gap) for gap in gaps], axis=1)


def run() -> list[Table]:
    Q = draw(0, QUERIES)
    with local_cluster(2) as cluster, Client(cluster) as client:
        fitted(*table(80_000, 20_000)).predict(Q[:2000]).compute()  # compiles
        tables = [throughput(Q), *growth_and_projection(client, Q)]
    return [*tables, beyond_memory(Q[:2000])]
