"""Records as JSON beside flat arrays, and back.

The records' type hints drive both directions. So a file never names a class to build, and each
value that it supplies is checked against the type of the field that it fills.
"""

import math
from collections.abc import Mapping
from dataclasses import is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from nearkin.arrays import Array, FloatArray, IntArray
from nearkin.errors import InputError

POOLS = {"float64": np.dtype("<f8"), "int64": np.dtype("<i8")}
"""The elements of all arrays of these types are kept in one flat array a type."""

_SCALARS = NoneType, bool, int, float, str
_ARRAY_TYPES: dict[Any, str | None] = {FloatArray: "float64", IntArray: "int64", Array: None}


def to_plain(record: Any) -> tuple[Any, dict[str, Array]]:
    """A record as values that JSON can hold, and the pools that they point into."""
    parts = {name: [np.empty(0, dtype)] for name, dtype in POOLS.items()}
    sizes = dict.fromkeys(POOLS, 0)

    def plain(value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return str(value)
        if isinstance(value, _SCALARS):
            return value
        if isinstance(value, np.ndarray):
            name = "str" if value.dtype.kind == "U" else value.dtype.name
            if name not in POOLS:
                items = value.astype(np.int64) if value.dtype.kind in "mM" else value
                return {"dtype": name, "items": plain(items.tolist())}
            parts[name].append(value.ravel())
            sizes[name] += value.size
            return {"dtype": name, "shape": value.shape, "start": sizes[name] - value.size}
        if isinstance(value, Mapping):
            return {key: plain(item) for key, item in value.items()}
        if fields := _fields(value.__class__):
            return {name: plain(getattr(value, name)) for name in fields}
        if isinstance(value, tuple | list):
            return [plain(item) for item in value]
        raise InputError(
            f"A model file cannot hold {value!r}: it has no code or Python objects. Fit the model "
            "with labels that are text or numbers, and a weighting that has a name."
        )

    return plain(record), {name: np.concatenate(parts[name], dtype=POOLS[name]) for name in POOLS}


def from_plain(kind: type, plain: Any, pools: Mapping[str, Array]) -> Any:
    """The inverse of `to_plain`. Raises ValueError, naming the field, if the values do not fit."""
    return _Builder(pools).build(kind, plain, "model")


class _Builder:
    def __init__(self, pools: Mapping[str, Array]) -> None:
        self._pools = pools
        self._unused = {name: len(pool) for name, pool in pools.items()}

    def build(self, hint: Any, plain: Any, place: str) -> Any:
        origin, arguments = get_origin(hint), get_args(hint)
        if type(plain) in _scalars_of(hint):
            return plain
        if hint is float and (type(plain) is int or plain in ("inf", "-inf", "nan")):
            return float(plain)
        if isinstance(plain, dict) and hint in _ARRAY_TYPES:
            return self._array(plain, _ARRAY_TYPES[hint], place)
        if isinstance(plain, dict) and origin is Mapping:
            return {key: self.build(arguments[1], item, place) for key, item in plain.items()}
        if isinstance(plain, list) and origin is tuple:
            if set(map(type, plain)) <= _scalars_of(arguments[0]):
                return tuple(plain)
            return tuple(self.build(arguments[0], item, place) for item in plain)
        if arguments[1:] == (NoneType,):
            return self.build(arguments[0], plain, place)
        if isinstance(plain, dict) and (fields := _fields(hint)) and plain.keys() == fields.keys():
            return hint(**{n: self.build(fields[n], plain[n], f"{place}.{n}") for n in fields})
        raise ValueError(f"{place} is of the wrong type, or has the wrong fields")

    def _array(self, plain: dict[str, Any], wanted: str | None, place: str) -> Array:
        name = plain["dtype"]
        if wanted not in (None, name):
            raise ValueError(f"{place} is not an array of {wanted}")
        if name not in POOLS:
            return _labels(name, plain["items"], place)
        start, shape = plain["start"], plain["shape"]
        if len(shape) > 2 or not all(type(n) is int and n >= 0 for n in (start, *shape)):
            raise ValueError(f"{place} has no proper shape")
        size = math.prod(shape)
        self._unused[name] -= size
        if self._unused[name] < 0 or start + size > len(self._pools[name]):
            raise ValueError(f"{place} lies outside the stored arrays")
        return self._pools[name][start : start + size].reshape(shape).astype(name)


def _labels(name: str, items: list[Any], place: str) -> Array:
    dtype = np.dtype(name)
    is_simple = dtype.kind in "biufmMO" or name == "str"
    if not is_simple or not set(map(type, items)) <= {bool, int, float, str}:
        raise ValueError(f"{place} is not a list of labels")
    return np.array(items, dtype)


@cache
def _fields(kind: Any) -> dict[str, Any]:
    """The type of each field of a dataclass or named tuple. Other types have none."""
    return get_type_hints(kind) if is_dataclass(kind) or hasattr(kind, "_fields") else {}


@cache
def _scalars_of(hint: Any) -> frozenset[type]:
    """The types of JSON scalar that can stand for `hint` as they are."""
    if get_origin(hint) is Literal:
        return frozenset(map(type, get_args(hint)))
    options = get_args(hint) if get_origin(hint) in (Union, UnionType) else [hint]
    return frozenset(option for option in options if option in _SCALARS)
