"""Where the shards live, and what happens when their worker goes.

The last test leaves the shared cluster one worker short, so this file's name sorts last.
"""

import os
import signal
import sys
import time

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Event, secede
from numpy.testing import assert_array_equal

import nearkin
import nearkin.dask
from nearkin.dask.placement import is_shard
from nearkin.dask.routing import shard_sizes
from nearkin.dask.shards import Plan, Queries, Shard
from nearkin.search import resolve_metric

rng = np.random.default_rng(0)
X, y, Q = rng.normal(size=(1200, 3)), rng.integers(0, 3, 1200), rng.normal(size=(120, 3))


def shards_by_worker(client):
    return {worker: set(filter(is_shard, keys)) for worker, keys in client.has_what().items()}


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def model(client):
    wait_for(lambda: not any(shards_by_worker(client).values()))
    with dask.config.set({"array.chunk-size": X.nbytes // 8}):
        return nearkin.dask.KNeighborsClassifier().fit(da.from_array(X, 150), y)


@pytest.fixture
def expected():
    return nearkin.KNeighborsClassifier().fit(X, y).predict(Q)


def test_each_shard_stays_on_the_one_worker_that_built_it(client, model, expected):
    before = shards_by_worker(client)
    assert [len(shards) for shards in before.values()] == [4, 4]
    assert len(set.union(*before.values())) == 8

    # With all queries on one worker and these shards so cheap to copy, Dask would move them.
    queries = client.persist(da.from_array(Q, 10) + 0, workers=[min(before)])
    assert_array_equal(model.predict(queries), expected)

    assert shards_by_worker(client) == before
    received = client.run(
        lambda dask_worker: [
            key for log in dask_worker.transfer_incoming_log for key in log["keys"]
        ]
    )
    keys = set().union(*received.values())
    assert keys
    assert not keys & set.union(*before.values())


def test_shards_spread_evenly_though_one_worker_has_all_the_rows(client):
    rows = client.persist(da.from_array(X, 200) + 0, workers=[min(client.has_what())])
    keys = set((model := nearkin.dask.NearestNeighbors().fit(rows))._shards.kept.__dask_keys__())
    assert [len(keys & held) for held in shards_by_worker(client).values()] == [1, 1]
    assert model.n_samples_fit_ == 1200


def test_workers_free_the_shards_of_a_dropped_model(client):
    model = nearkin.dask.NearestNeighbors().fit(da.from_array(X, 600))
    keys = set(model._shards.kept.__dask_keys__())
    assert keys <= set.union(*shards_by_worker(client).values())
    del model
    wait_for(lambda: not keys & set.union(*shards_by_worker(client).values()))


def test_workers_do_not_load_scikit_learn(client, model, expected):
    assert_array_equal(model.predict(Q), expected)
    assert not any(client.run(lambda: "sklearn" in sys.modules).values())


def start_a_query_and_hold_its_end(client, model):
    """Return once the first block of queries is answered, while the last cannot begin."""
    gate = Event()
    queries = da.from_array(Q, 30)

    def after_the_gate(block):
        secede()
        gate.wait(60)
        return block

    held = queries[90:].map_blocks(after_the_gate, meta=Q[:0])
    labels = client.persist(model.predict(da.concatenate([queries[:90], held])))
    labels[:30].compute()
    return labels, gate


def test_a_worker_killed_in_mid_query_changes_nothing(client, model, expected):
    labels, gate = start_a_query_and_hold_its_end(client, model)
    victim, lost = max(shards_by_worker(client).items(), key=lambda item: len(item[1]))
    os.kill(client.run(os.getpid)[victim], signal.SIGKILL)
    wait_for(lambda: victim not in client.has_what())
    gate.set()
    assert_array_equal(labels, expected)
    assert lost <= set.union(*shards_by_worker(client).values())


def test_a_retired_worker_hands_its_shards_on(cluster, client, model, expected):
    labels, gate = start_a_query_and_hold_its_end(client, model)
    leaver = max(shards_by_worker(client).items(), key=lambda item: len(item[1]))[0]
    client.retire_workers([leaver], close_workers=False)
    gate.set()
    assert_array_equal(labels, expected)
    assert leaver not in client.has_what()


@pytest.mark.parametrize(
    ("chunks", "megabytes", "limit", "expected"),
    [
        ([10] * 12, 200, 0, (60, 60)),
        ([120], 1, 0, (60, 60)),
        ([120], 400, 0, (30,) * 4),
        ([120], 100, 640e6, (20,) * 6),
        ([9, 21] * 4, 800, 0, (9, 21) * 4),
        ([1], 1, 0, (1,)),
    ],
)
def test_shards_are_few_even_and_small_beside_memory(chunks, megabytes, limit, expected):
    workers = [{"nthreads": 1, "memory_limit": limit}] * 2
    assert shard_sizes(chunks, megabytes * 10**6, workers) == expected


def test_a_shard_tells_dask_its_size():
    rows = rng.normal(size=(5000, 3))
    size = sys.getsizeof(Shard(Plan(resolve_metric(), 1), 0, rows))
    assert rows.nbytes < size < 3 * rows.nbytes


def test_row_numbers_pass_32_bits():
    shard = Shard(Plan(resolve_metric(), 1), 2**40, X)
    assert shard.nearest(Queries(X[7:8]), 1)[1].tolist() == [[2**40 + 7]]
