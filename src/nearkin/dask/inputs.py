"""Whatever users pass, as Dask arrays whose chunks are whole rows of known number."""

import os
from typing import Any

import dask.array as da
import dask.dataframe as dd
import distributed
import numpy as np
from dask.task_spec import TaskRef

from nearkin.arrays import Array
from nearkin.dask.graphs import Graph, summarise, unique_name
from nearkin.errors import InputError
from nearkin.estimators.inputs import warn_of_blurred_integers
from nearkin.estimators.targets import as_column


def opened(X: Any, columns: list[str] | None = None) -> Any:
    """The dataframe in a Parquet folder. Anything but a path stays as it is."""
    if not isinstance(X, str | os.PathLike):
        return X
    try:
        return dd.read_parquet(os.fspath(X), columns=columns)
    except (OSError, KeyError, ValueError) as error:
        reason = error.__cause__ or error
        raise InputError(f"Cannot read {X} as Parquet: {reason!r}. Check the path.") from error


def split_off(X: Any, *columns: Any) -> list[Any]:
    """`X` without the `columns` that are given by name, then the values of all `columns`."""
    if not (names := [column for column in columns if isinstance(column, str)]):
        return [X, *columns]
    frame = opened(X)
    for name in names:
        if not hasattr(frame, "iloc") or name not in frame.columns:
            raise InputError(f"X has no column {name!r}. Give a dataframe that has, or the values.")
    values = (frame[column] if isinstance(column, str) else column for column in columns)
    return [frame.drop(columns=names), *values]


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
    arrays = [_as_array(X, dtype)]
    arrays += [each if each is None or np.isscalar(each) else _as_array(each) for each in columns]
    unsized = {i: each for i, each in enumerate(arrays) if np.isnan(getattr(each, "size", 0))}
    for (i, array), forms in zip(unsized.items(), summarise(_form, *unsized.values()), strict=True):
        lengths, dtypes = zip(*forms, strict=True)
        array._chunks = lengths, *array.chunks[1:]  # as compute_chunk_sizes does
        common = np.result_type(array.dtype, *set(dtypes))
        arrays[i] = array.map_blocks(np.asarray, common, meta=array._meta.astype(common))
    rows, *others = arrays
    return [rows, *(None if each is None else _beside(rows, each) for each in others)]


def _form(chunk: Array) -> tuple[int, np.dtype[Any]]:
    return len(chunk), chunk.dtype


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
        values = as_column(given)
        sizes = -1 if values.dtype == object else ("auto", *values.shape[1:])[: values.ndim]
        return da.from_array(values, sizes, unique_name("rows"))
    if isinstance(given._meta, np.ma.MaskedArray) and given.dtype.kind in "fiub":
        given = da.ma.filled(given.astype(np.float64), np.nan)
    return given.rechunk(dict.fromkeys(range(1, given.ndim), -1)).copy()


def _values(part: Any, dtype: Any) -> Array:
    if np.dtype(dtype).kind in "fiub":  # Dask takes the types of all parts from the first.
        own = part.dtypes if part.ndim == 2 else [part.dtype]
        own = (getattr(each, "numpy_dtype", each) for each in own)
        dtype = np.result_type(dtype, *{each for each in own if each.kind in "fiub"})
    gaps = {"na_value": np.nan} if np.dtype(dtype).kind == "f" else {}
    if not gaps and part.isna().to_numpy().any():
        dtype = object  # Whoever reads the values will name the row.
    values = np.asarray(part.to_numpy(dtype, **gaps))
    if values.ndim == 2 and values.size:
        warn_of_blurred_integers(part, values, distributed.warn)
    return values


def _beside(rows: Any, array: Any) -> Any:
    if np.isscalar(array):
        return da.full(len(rows), array, chunks=rows.chunks[:1])
    if array.ndim not in (1, 2) or len(array) != len(rows):
        raise InputError(
            f"X has {len(rows)} rows, but a target or weight has shape {array.shape}. "
            "Give one for each row."
        )
    return array.rechunk({0: rows.chunks[0]})
