"""Whatever users pass, as Dask arrays whose chunks are whole rows of known number."""

import os
from typing import Any

import dask.array as da
import dask.dataframe as dd
import numpy as np
from dask.task_spec import TaskRef

from nearkin.arrays import Array
from nearkin.dask.graphs import Graph, summarise, unique_name
from nearkin.errors import InputError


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
    """`X` as an array, then each of the others, if not None, in the same chunks.

    `dtype` is what a dataframe `X` converts to. Chunks of unknown length are counted now.
    """
    rows = _as_array(X, dtype)
    others = [each if each is None or np.isscalar(each) else _as_array(each) for each in columns]
    unsized = [
        each for each in (rows, *others) if isinstance(each, da.Array) and np.isnan(each.size)
    ]
    for array, lengths in zip(unsized, summarise(len, *unsized), strict=True):
        array._chunks = tuple(lengths), *array.chunks[1:]  # as compute_chunk_sizes does
    return [rows, *(None if each is None else _beside(rows, each) for each in others)]


def _as_array(given: Any, dtype: Any = None) -> Any:
    """A new array, split only by row."""
    if isinstance(given, dd.DataFrame | dd.Series):
        # Optimising X and y apart would give each a shuffle of its own, and so its own row order.
        dtype = dtype or np.asarray(given._meta_nonempty.iloc[:1]).dtype
        keys = given.__dask_keys__()  # type: ignore[no-untyped-call]
        calls = [(_values, TaskRef(key), dtype) for key in keys]
        chunks = (np.nan,) * len(calls), *((size,) for size in given._meta.shape[1:])
        return Graph(given).array("rows", calls, chunks, dtype)
    if not isinstance(given, da.Array):
        values = np.asarray(given)
        sizes = -1 if values.dtype == object else ("auto", *values.shape[1:])[: values.ndim]
        return da.from_array(values, sizes, unique_name("rows"))
    return given.rechunk(dict.fromkeys(range(1, given.ndim), -1)).copy()


def _values(part: Any, dtype: Any) -> Array:
    gaps = {"na_value": np.nan} if np.dtype(dtype).kind == "f" else {}
    if np.dtype(dtype).kind != "f" and part.isna().to_numpy().any():
        dtype = object  # Whoever reads the values will name the row.
    return np.asarray(part.to_numpy(dtype, **gaps))


def _beside(rows: Any, array: Any) -> Any:
    if np.isscalar(array):
        return da.full(len(rows), array, chunks=rows.chunks[:1])
    if array.ndim not in (1, 2) or len(array) != len(rows):
        raise InputError(
            f"X has {len(rows)} rows, but a target or weight has shape {array.shape}. "
            "Give one for each row."
        )
    return array.rechunk({0: rows.chunks[0]})
