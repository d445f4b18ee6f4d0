"""Running GIL-free work on several cores, in pieces short enough for Ctrl-C."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral
from typing import TypeVar

from nearkin.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCH_SECONDS = 0.1
_SHORTEST_SECONDS = 3e-4  # Python's part of a batch would outweigh less work.
_MOST_THREADS = 1024  # They start only when needed.
_pool = ThreadPoolExecutor(_MOST_THREADS, "nearkin")


def _replace_pool() -> None:
    """A forked child inherits the pool but not its threads."""
    global _pool
    _pool = ThreadPoolExecutor(_MOST_THREADS, "nearkin")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_replace_pool)


def thread_count(n_jobs: int | None = None) -> int:
    """The threads that `n_jobs` asks for: None is all that the process may use, -2 all but one."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a whole number other than 0, or None, not {n_jobs!r}.")
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    if n_jobs is not None:
        return max(1, cores + 1 + int(n_jobs))
    allowed = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(cores, int(allowed) or cores) if allowed.isdecimal() else cores


def run_jobs(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> list[Result]:
    """`[function(item) for item in items]`, shared between threads."""
    jobs = list(items)
    if len(jobs) <= 1:
        return [function(job) for job in jobs]
    results: dict[int, Result] = {}

    def run(place: int) -> None:
        results[place] = function(jobs[place])

    _share(run, iter(range(len(jobs))), min(len(jobs), thread_count(threads)))
    return [results[place] for place in range(len(jobs))]


def run_batches(
    function: Callable[[slice], object],
    size: int,
    least: int,
    most: int,
    threads: int | None,
    first: int = 0,
) -> None:
    """Cover `range(size)` with slices.

    They grow from `first` (or `least`) towards `most` for as long as they finish quickly, and
    shrink towards the end so that the threads finish together.
    """
    least = max(1, min(least, most))
    if size <= least:
        function(slice(0, size))
        return
    workers, length = min(thread_count(threads), -(-size // least)), min(max(first, least), most)
    shortest = least

    def batches() -> Iterator[slice]:
        start = 0
        while start < size:
            share = min(length, (size - start) // workers + 1)
            stop = min(size, start + max(shortest, share))
            yield slice(start, stop)
            start = stop

    def run(batch: slice) -> None:
        nonlocal length, shortest
        began = time.perf_counter()
        function(batch)
        pace = (batch.stop - batch.start) / max(time.perf_counter() - began, 1e-6)
        length = int(min(most, 8 * length, pace * _BATCH_SECONDS))
        shortest = max(least, min(length, int(pace * _SHORTEST_SECONDS)))

    _share(run, batches(), workers)


def _share(function: Callable[[Item], object], items: Iterator[Item], threads: int) -> None:
    """The caller works too, so nothing waits for a busy pool. An error stops every thread."""
    lock, failed = threading.Lock(), False

    def work() -> None:
        nonlocal failed
        try:
            while not failed:
                with lock:
                    item = next(items, None)
                if item is None:
                    return
                function(item)
        except BaseException:
            failed = True
            raise

    helpers = [_pool.submit(work) for _ in range(threads - 1)]
    work()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
