"""Writing Dask tasks directly, which stays quick when there are a great many."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any

import dask.array as da
from dask.delayed import Delayed
from dask.task_spec import Task, TaskRef


def unique_name(kind: str) -> str:
    return f"nearkin-{kind}-{uuid.uuid4().hex}"


def chunks_of(array: Any) -> list[TaskRef]:
    """The chunks of an array that is split only by row."""
    tail = (0,) * (array.ndim - 1)
    return [TaskRef((array.name, i, *tail)) for i in range(array.numblocks[0])]


class Graph(dict[Any, Any]):
    """The tasks of some collections, and those added since."""

    def __init__(self, *collections: Any) -> None:
        for collection in collections:
            self.update(collection.__dask_graph__())
        self._names: dict[str, tuple[str, Iterator[int]]] = {}

    def add(self, kind: str, function: Callable[..., Any], *arguments: Any) -> TaskRef:
        """A task of a kind, which Dask times and shows together."""
        if kind not in self._names:
            self._names[kind] = unique_name(kind), count()
        name, numbers = self._names[kind]
        key = name, next(numbers)
        self[key] = Task(key, function, *arguments)
        return TaskRef(key)

    def array(
        self, kind: str, calls: Sequence[Sequence[Any]], chunks: Sequence[Any], dtype: Any
    ) -> Any:
        """An array with a chunk for each call, which is a function and its arguments."""
        name = unique_name(kind)
        keys = [(name, i, *(0,) * (len(chunks) - 1)) for i in range(len(calls))]
        tasks = {key: Task(key, *call) for key, call in zip(keys, calls, strict=True)}
        return da.Array(self | tasks, name, chunks, dtype)


def summarise(function: Callable[[Any], Any], *arrays: Any) -> list[list[Any]]:
    """For each array, the small result of `function` on each chunk, computed now."""
    graph = Graph(*arrays)
    lists = [
        graph.add("list", _listed, *(graph.add("summary", function, c) for c in chunks_of(array)))
        for array in arrays
    ]
    whole = Delayed(graph.add("list", _listed, *lists).key, graph)
    return list(whole.compute(optimize_graph=False)) if arrays else []


def _listed(*items: Any) -> list[Any]:
    return list(items)
