"""The engine's start-up, memory, growth, time to stop, and share of the CPU's peak."""

import functools
import os
import signal
import subprocess
import sys
import tempfile
import time
import tracemalloc

import numpy as np

from benchmarks.harness import Table, duration, race
from benchmarks.workloads import clusters
from nearkin.kernels.cpu import BYTE_DOT_BITS, TILE_QUERIES, TILE_ROWS
from nearkin.kernels.dots import add_byte_products, add_pair_products
from nearkin.kernels.jit import kernel
from nearkin.kernels.lanes import LANES, load, load_tile, store, zeros
from nearkin.kernels.pointers import pointers
from nearkin.kernels.search.codes import Codes, coarse_tile, codes_from
from nearkin.kernels.search.products import products
from nearkin.search import Index, resolve_metric
from nearkin.search.collector import aligned_zeros

_FIRST_SEARCH = """
import time, numpy as np
X = np.random.default_rng(0).random((5000, {columns}))
start = time.perf_counter()
from nearkin.search import Index, resolve_metric
Index(X, resolve_metric()).nearest(X[:10], 5)
print(time.perf_counter() - start)
"""
_LONG_SEARCH = """
import numpy as np
from nearkin.search import Index, resolve_metric
X = np.random.default_rng(0).random((500_000, 64))
index = Index(X, resolve_metric(p={p}))
index.nearest(X[:10], 5)
print(flush=True)
index.nearest(None, 5)
"""
_add_products = add_byte_products if BYTE_DOT_BITS else add_pair_products


def _start_up() -> Table:
    rows = []
    for finder, columns in ("tree", 3), ("scan", 32):
        command = [sys.executable, "-c", _FIRST_SEARCH.format(columns=columns)]
        with tempfile.TemporaryDirectory() as cache:
            settings = os.environ | {"NUMBA_CACHE_DIR": cache}
            first, *later = (
                float(subprocess.check_output(command, env=settings)) for _ in range(4)
            )
        rows.append([finder, duration(first), duration(min(later))])
    return Table("start-up", ["finder", "first search ever", "in a later process"], rows)


def _time_to_stop() -> Table:
    rows = []
    for p in 2, 3, 0.001:
        command = [sys.executable, "-c", _LONG_SEARCH.format(p=p)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as search:
            search.stdout.readline()
            time.sleep(2)
            start = time.perf_counter()
            search.send_signal(signal.SIGINT)
        rows.append([f"p = {p}", duration(time.perf_counter() - start)])
    return Table("interrupt", ["search of 500,000 x 64", "from Ctrl-C to exit"], rows)


def _growth_row(rows: int, columns: int, queries: int) -> list[str]:
    X, Q = clusters(rows, columns, queries)
    metric = resolve_metric()
    Index(X, metric).nearest(Q, 10)
    tracemalloc.start()
    index = Index(X, metric)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.reset_peak()
    output = sum(array.nbytes for array in index.nearest(Q, 10))
    working = tracemalloc.get_traced_memory()[1] - held - output
    tracemalloc.stop()
    times = race({"fit": lambda: Index(X, metric), "query": lambda: index.nearest(Q, 10)}, 3)
    size = f"{rows:,} x {columns}, {queries:,}"
    return [
        size,
        *map(duration, times.values()),
        f"{held / X.nbytes:.2f}",
        f"{working / 1e6:.0f} MB",
    ]


def _growth() -> Table:
    header = ["rows x columns, queries", "fit", "query", "index / float64 data", "working set"]
    sizes = [
        (rows * more_rows, columns, queries * more_queries)
        for rows, columns, queries in ((500_000, 3, 500_000), (100_000, 64, 5000))
        for more_rows, more_queries in ((1, 1), (10, 1), (1, 10))
    ]
    return Table("growth", header, [_growth_row(*size) for size in sizes])


@kernel
def _multiply_in_registers(words, steps):
    """The tile's one instruction and nothing else: no loads, no bound."""
    sums = load_tile(pointers(words), zeros(np.int32, TILE_ROWS, TILE_QUERIES))
    x = load(pointers(words), TILE_ROWS)
    for _ in range(steps):
        sums = _add_products(sums, x, x if BYTE_DOT_BITS else sums)
    store(pointers(words), sums)


@kernel
def _run_tiles(family, arrays, rows, repeats):
    codes, queries, tile = pointers(arrays)
    for _ in range(repeats):
        for first in range(0, rows, TILE_ROWS):
            own = codes_from(codes, family.packing, first, TILE_ROWS)
            store(tile, coarse_tile(family, own, queries, zeros(np.int32, TILE_ROWS, TILE_QUERIES)))


def _share_of_peak() -> Table:
    rows, repeats, table = 256, 2000, []
    for columns in 16, 128, 784:
        family = products(columns)
        codes, queries = (
            Codes(aligned_zeros(n * family.packing.words, np.int32), *np.ones((2, n), np.float32))
            for n in (rows, LANES)
        )
        tile = aligned_zeros(TILE_ROWS * TILE_QUERIES, np.float32)
        steps = repeats * rows // TILE_ROWS * (family.packing.words - 1)
        times = race(
            {
                "peak": functools.partial(
                    _multiply_in_registers, tile.view(np.int32).copy(), steps
                ),
                "tile": functools.partial(
                    _run_tiles, family, (codes, queries, tile), rows, repeats
                ),
            }
        )
        rate = repeats * rows * TILE_QUERIES * columns / times["tile"] / 1e9
        table.append([str(columns), f"{rate:.0f}", f"{times['peak'] / times['tile']:.0%}"])
    return Table("peak", ["columns", "billion multiply-adds a second", "share of peak"], table)


def run() -> list[Table]:
    return [_start_up(), _growth(), _time_to_stop(), _share_of_peak()]
