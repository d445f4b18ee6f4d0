"""Asking for memory ahead of its use."""

from typing import Any

from llvmlite import ir
from numba import types

from nearkin.kernels.jit import inline
from nearkin.kernels.pointers import Pointer
from nearkin.kernels.vectors import I32, call, operation


@operation
def _prefetch(pointer: Any) -> Any:
    def emit(builder: Any, _: Any, at: Any) -> None:
        address = builder.bitcast(at, ir.IntType(8).as_pointer())
        call(builder, "llvm.prefetch.p0", ir.VoidType(), address, I32(0), I32(2), I32(1))

    return types.void(pointer), emit


@inline
def prefetch_entries(places: Pointer, values: Pointer, size: int) -> None:
    """Start loading the first entries of a sparse line. The CPU follows a longer one by itself."""
    for entry in range(0, min(size, 128), 8):
        _prefetch(places + entry)
        _prefetch(values + entry)
