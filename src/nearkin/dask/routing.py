"""Building the shards, and sending blocks of queries round them."""

import math
from collections.abc import Callable, Collection, Sequence
from itertools import accumulate
from typing import Any, NamedTuple, Self

import dask
import numpy as np
from dask.base import optimize
from dask.task_spec import TaskRef
from dask.utils import parse_bytes
from distributed import Client, get_client

from nearkin.arrays import Array
from nearkin.dask.graphs import Graph, chunks_of, summarise
from nearkin.dask.placement import Placement
from nearkin.dask.questions import Question
from nearkin.dask.shards import Census, Plan, Queries, Shard, as_points
from nearkin.errors import InputError
from nearkin.estimators.targets import encode

# A reply has at most about this many neighbours, 40 bytes each, and a merge takes _FAN_IN replies.
MOST_ENTRIES = 1 << 19
_FAN_IN = 4
_MOST_CELLS = 1 << 23  # in a block of queries


class Block(NamedTuple):
    """Rows `start` to `stop` of a chunk of queries, and the task that answers them."""

    chunk: int
    start: int
    stop: int
    queries: TaskRef
    answer: TaskRef


class Search(NamedTuple):
    """The tasks of one search. `sizes` are those of the queries' chunks."""

    graph: Graph
    sizes: Sequence[int]
    blocks: list[Block]

    def array(self, pick: Callable[[Any], Array], tail: Sequence[int], dtype: Any) -> Any:
        """What `pick` takes from each block's answer, in the chunks of the queries."""
        empty = np.empty((0, *tail), dtype)
        calls: list[list[Any]] = [[_join, pick, empty] for _ in self.sizes]
        for block in self.blocks:
            calls[block.chunk].append(block.answer)
        chunks = tuple(self.sizes), *((size,) for size in tail)
        return self.graph.array("result", calls, chunks, dtype)


class Shards(NamedTuple):
    """The client's handle on the shards, which the workers keep for as long as it lives."""

    plan: Plan
    kept: Any  # a persisted collection with a shard for each key
    sizes: list[int]
    have_voters: list[bool]
    census: Census
    n_columns: int

    @classmethod
    def build(cls, plan: Plan, X: Any, *columns: Any) -> Self:
        """Index the rows of `X` on the workers, and wait. `columns` are targets and weights."""
        arrays = [each for each in (X, *columns) if each is not None]
        if client := _client():
            client.register_plugin(Placement())
            workers = client.scheduler_info(n_workers=-1)["workers"].values()
            chunks = {0: shard_sizes(X.chunks[0], X.nbytes, workers)}
            arrays = [each.rechunk(chunks, method="tasks") for each in arrays]
        X, *_ = arrays = list(optimize(*arrays))
        firsts, sizes = accumulate(X.chunks[0], initial=0), [size for size in X.chunks[0] if size]
        parts = zip(X.chunks[0], firsts, *map(chunks_of, arrays), strict=False)
        calls = [(Shard, plan, *part) for size, *part in parts if size]
        shards = Graph(*arrays).array("shard", calls, ((1,) * len(sizes),), object)
        # Optimising would turn a shard's key into an alias, which Dask may fill by copying.
        kept = shards.persist(optimize_graph=False)
        (censuses,) = summarise(Shard.census, kept)
        have_voters = [census.n_voters > 0 for census in censuses]
        return cls(plan, kept, sizes, have_voters, _joint_census(censuses), X.shape[1])

    def search(self, X: Any, rounds: Sequence[Question], entries: int) -> Search:
        """Put the questions for each row of the array `X`, or for each training row if None.

        `entries` is the size of one query's reply.
        """
        if entries > MOST_ENTRIES:
            raise InputError(
                f"This needs {entries:,} ranked neighbours for each query, and a cluster ranks at "
                f'most {MOST_ENTRIES:,}. Lower n_neighbors, or use "all" with uniform, distance '
                "or softmax weights."
            )
        graph = Graph(self.kept) if X is None else Graph(self.kept, X)
        shards = chunks_of(self.kept)
        voting = [shard for shard, voters in zip(shards, self.have_voters, strict=True) if voters]
        sizes = self.sizes if X is None else X.chunks[0]
        most = max(1, min(MOST_ENTRIES // entries, _MOST_CELLS // self.n_columns))
        firsts, chunks = list(accumulate(sizes, initial=0)), [] if X is None else chunks_of(X)
        # As tasks of their own, these reach each worker once and not with every visit.
        census, *questions = (
            graph.add("question", _unchanged, each) for each in (self.census, *rounds)
        )
        blocks = []
        for chunk, size in enumerate(sizes):
            for start, stop in _even_slices(size, most):
                if X is None:
                    call: Any = Shard.as_queries, shards[chunk], start, stop, census
                else:
                    call = _new_queries, chunks[chunk], start, stop, firsts[chunk], self.plan
                answer = queries = graph.add("queries", *call)
                for question, kind in zip(questions, map(type, rounds), strict=True):
                    answer = _round(graph, kind, question, answer, voting)
                blocks.append(Block(chunk, start, stop, queries, answer))
        return Search(graph, sizes, blocks)


def shard_sizes(chunks: Sequence[int], n_bytes: int, workers: Collection[Any]) -> tuple[int, ...]:
    """The rows in each shard: an equal share for each thread, in as few shards as memory allows.

    A query searches each shard from scratch, so few large shards are quicker than many small ones.
    """
    threads = sum(worker["nthreads"] for worker in workers)
    limits = [w["memory_limit"] / w["nthreads"] for w in workers if w["memory_limit"]]
    # A thread handles several copies of a shard while it builds or spills one.
    largest = min([parse_bytes(dask.config.get("array.chunk-size")), *(x / 32 for x in limits)])
    if not threads or (len(chunks) >= 4 * threads and n_bytes / len(chunks) >= largest / 2):
        return tuple(chunks)  # Moving the rows would gain little.
    n_rows, n_shards = sum(chunks), threads * math.ceil(n_bytes / largest / threads)
    return tuple(stop - start for start, stop in _even_slices(n_rows, -(-n_rows // n_shards)))


def _client() -> Client | None:
    try:
        return get_client()
    except ValueError:  # Without a cluster, Dask runs everything in this process.
        return None


def _round(
    graph: Graph, kind: type[Question], question: TaskRef, block: TaskRef, shards: list[TaskRef]
) -> TaskRef:
    replies = [graph.add("visit", kind.ask, question, block, shard) for shard in shards]
    while len(replies) > 1:
        groups = [replies[i : i + _FAN_IN] for i in range(0, len(replies), _FAN_IN)]
        replies = [
            graph.add("merge", kind.merge, question, *group) if group[1:] else group[0]
            for group in groups
        ]
    return graph.add("answer", kind.answer, question, block, replies[0])


def _even_slices(size: int, most: int) -> list[tuple[int, int]]:
    number = -(-size // most)
    return [(size * i // number, size * (i + 1) // number) for i in range(number)]


def _unchanged(value: Any) -> Any:
    return value


def _new_queries(chunk: Any, start: int, stop: int, first: int, plan: Plan) -> Queries:
    return Queries(as_points(chunk[start:stop], first + start, "query data", plan))


def _join(pick: Callable[[Any], Array], empty: Array, *answers: Any) -> Array:
    return np.concatenate([empty, *map(pick, answers)])


def _joint_census(censuses: Sequence[Census]) -> Census:
    exponent = max((census.exponent for census in censuses if census.n_voters), default=0)
    joint = Census(sum(census.n_voters for census in censuses), [], [], exponent)
    for output in range(len(censuses[0].classes)):
        classes, codes = encode(np.concatenate([each.classes[output] for each in censuses]))
        counts = np.zeros(len(classes), np.int64)
        np.add.at(counts, codes, np.concatenate([each.class_counts[output] for each in censuses]))
        joint.classes.append(classes)
        joint.class_counts.append(counts)
    return joint
