import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from nearkin import InputError
from nearkin.search import Index, resolve_metric
from nearkin.search.threads import run_batches, run_jobs, thread_count

SETUP = """
import numpy as np
from nearkin.search import Index, resolve_metric
X = np.random.default_rng(0).normal(size=(3000, 3))
def search(_=None):
    return Index(X, resolve_metric(), 2).nearest(None, 3, 2)[1]
"""
posix_only = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and signals")


def test_several_threads_search_one_index_at_once():
    X = np.random.default_rng(0).normal(size=(3000, 12))
    index = Index(X, resolve_metric())
    wanted = index.nearest(X, 4)
    with ThreadPoolExecutor(6) as pool:
        for found in pool.map(lambda _: index.nearest(X, 4), range(12)):
            assert_array_equal(found, wanted)


@posix_only
def test_a_forked_process_searches_on_threads_of_its_own():
    script = f"""{SETUP}
import multiprocessing, threading
def in_child(_):
    return search(), threading.active_count()
wanted = search()
with multiprocessing.get_context("fork").Pool(2) as pool:
    for found, threads in pool.map(in_child, range(4)):
        assert (found == wanted).all() and threads > 1
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)


@posix_only
def test_ctrl_c_stops_a_process_that_would_search_for_an_hour():
    script = f"""{SETUP}
X = np.random.default_rng(0).normal(size=(200_000, 8))
Index(X, resolve_metric(p=0.001)).visit(X, lambda _: print("searching", flush=True), k=1)
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        try:
            assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]
        finally:
            process.kill()


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize("size", [1, 10, 11, 1234])
def test_batches_cover_the_range_once(size, threads):
    batches = []
    run_batches(batches.append, size, 10, 100, threads)
    assert sorted(i for batch in batches for i in range(batch.start, batch.stop)) == list(
        range(size)
    )
    assert max(batch.stop - batch.start for batch in batches) <= 100


def test_an_error_on_another_thread_reaches_the_caller():
    both_started = threading.Barrier(2)

    def job(_):
        both_started.wait()
        if threading.current_thread() is not threading.main_thread():
            raise InputError("from the helper")

    with pytest.raises(InputError, match="from the helper"):
        run_jobs(job, range(2), 2)


def test_thread_count(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert [thread_count(n) for n in (None, 3, -1, -2, -20)] == [8, 3, 8, 7, 1]
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert [thread_count(n) for n in (None, 3)] == [2, 3]
    with pytest.raises(InputError, match="n_jobs"):
        thread_count(0)
