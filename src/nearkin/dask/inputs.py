"""Whatever users pass, as Dask arrays whose chunks are whole rows of known number."""

import os
import uuid
from typing import Any

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
from dask.task_spec import Task, TaskRef

from nearkin.arrays import Array
from nearkin.errors import InputError


def unique_name(kind: str) -> str:
    return f"nearkin-{kind}-{uuid.uuid4().hex}"


def read_parquet(path: str | os.PathLike[str], columns: list[str] | None = None) -> Any:
    try:
        return dd.read_parquet(os.fspath(path), columns=columns)
    except (OSError, KeyError, ValueError) as error:
        raise InputError(f"Cannot read {path} as Parquet: {error}. Check the path.") from error


def split_off(frame: Any, column: str) -> tuple[Any, Any]:
    """A dataframe's other columns, and the named one."""
    if column not in getattr(frame, "columns", ()):
        raise InputError(f"X has no column {column!r}. Give y as a column's name, or as values.")
    return frame.drop(columns=column), frame[column]


def sample_of(X: Any) -> Any:
    """Made-up rows with the columns of a Dask collection, for the local estimators' checks."""
    if isinstance(X, dd.DataFrame | dd.Series):
        return X._meta_nonempty
    if np.isnan(X.shape[1:]).any():
        X.compute_chunk_sizes()
    return np.zeros((1, *X.shape[1:]), X.dtype)


def as_arrays(X: Any, dtype: Any, *columns: Any) -> list[Any]:
    """`X` as an array of `dtype`, then each of the others, if not None, in the same chunks.

    Chunks of unknown length are computed to be counted.
    """
    given = [X, *columns]
    unknown = [each for each in given if dask.is_dask_collection(each) and not _is_sized(each)]
    arrays = {id(each): _as_array(each, dtype if each is X else None) for each in unknown}
    lengths = dask.compute(*map(_lengths, arrays.values()), optimize_graph=False)
    for (key, array), found in zip(arrays.items(), lengths, strict=True):
        chunks = tuple(found.tolist()), *array.chunks[1:]
        arrays[key] = da.Array(array.dask, array.name, chunks, meta=array._meta)
    rows, *others = (arrays.get(id(each), each) for each in given)
    rows = _as_array(rows, dtype)
    return [rows, *(None if each is None else _beside(rows, each) for each in others)]


def _is_sized(collection: Any) -> bool:
    return isinstance(collection, da.Array) and not np.isnan(collection.shape[0])


def _as_array(given: Any, dtype: Any) -> Any:
    if isinstance(given, dd.DataFrame | dd.Series):
        # Optimising X and y apart would give each a shuffle of its own, and so its own row order.
        frame = given.lower_completely() if hasattr(given, "lower_completely") else given
        name, tail = unique_name("rows"), (0,) * (given.ndim - 1)
        dtype = dtype or np.asarray(given._meta_nonempty.iloc[:1]).dtype
        graph, keys = dict(frame.__dask_graph__()), frame.__dask_keys__()
        for part, key in enumerate(keys):
            graph[name, part, *tail] = Task((name, part, *tail), _values, TaskRef(key), dtype)
        chunks = (np.nan,) * len(keys), *((size,) for size in given._meta.shape[1:])
        return da.Array(graph, name, chunks, dtype)
    if not isinstance(given, da.Array):
        values = np.asarray(given)
        return da.from_array(values, "auto" if values.dtype != object else -1, unique_name("rows"))
    array = given.rechunk(dict.fromkeys(range(1, given.ndim), -1)) if given.ndim > 1 else given
    return array if dtype is None else array.astype(dtype)


def _values(part: Any, dtype: Any) -> Array:
    gaps = {"na_value": np.nan} if np.dtype(dtype).kind == "f" else {}
    if np.dtype(dtype).kind != "f" and part.isna().to_numpy().any():
        dtype = object  # Whoever reads the values will name the row.
    return np.asarray(part.to_numpy(dtype, **gaps))


def _lengths(array: Any) -> Any:
    name, keys = unique_name("length"), block_keys(array)
    graph = {(name, i): Task((name, i), _length, TaskRef(key)) for i, key in enumerate(keys)}
    return da.Array({**array.dask, **graph}, name, ((1,) * len(keys),), np.int64)


def _length(chunk: Array) -> Array:
    return np.array([len(chunk)])


def _beside(rows: Any, given: Any) -> Any:
    if np.isscalar(given):
        return da.full(len(rows), given, chunks=rows.chunks[:1])
    array = _as_array(given, None)
    if array.ndim not in (1, 2) or len(array) != len(rows):
        raise InputError(
            f"X has {len(rows)} rows, but a target or weight has shape {array.shape}. "
            "Give one for each row."
        )
    return array.rechunk({0: rows.chunks[0]})


def block_keys(array: Any) -> list[Any]:
    return [(array.name, i, *(0,) * (array.ndim - 1)) for i in range(array.numblocks[0])]
