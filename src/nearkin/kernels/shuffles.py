"""Operations that move numbers between lanes."""

from typing import Any

from llvmlite import ir
from numba import types

from nearkin.kernels.lanes import LANES
from nearkin.kernels.vectors import I32, LanesType, llvm, operation, shuffle


@operation
def pick(pointer: Any, places: Any) -> Any:
    """`pointer[place]` in each lane. Single loads: x86's gather instructions are slower."""

    def emit(b: Any, vector: Any, at: Any, places: Any) -> Any:
        result = vector(None)
        for lane in map(I32, range(vector.count)):
            value = b.load(b.gep(at, [b.extract_element(places[0], lane)]))
            result = b.insert_element(result, value, lane)
        return [result]

    return places.of(pointer.dtype)(pointer, places), emit


@operation
def pick_square(pointer: Any, places: Any) -> Any:
    """A tile whose i-th vector is `pick(pointer + i, places)`, by whole loads and a transpose."""

    def emit(b: Any, vector: Any, at: Any, places: Any) -> Any:
        starts = (b.gep(at, [b.extract_element(places[0], I32(lane))]) for lane in range(LANES))
        stored = ir.VectorType(at.type.pointee, LANES).as_pointer()
        rows = [b.zext(b.load(b.bitcast(start, stored), align=1), vector) for start in starts]
        for step in 1, 2, 4:
            low = [lane if not lane & step else LANES + lane - step for lane in range(LANES)]
            high = [place + step for place in low]
            rows = [
                shuffle(b, rows[i & ~step], rows[i | step], high if i & step else low)
                for i in range(LANES)
            ]
        return rows

    dtype = types.int32 if pointer.dtype == types.uint8 else pointer.dtype  # Bytes shuffle slowly.
    return LanesType(dtype, LANES, LANES)(pointer, places), emit


@operation
def compress(x: Any, mask: Any) -> Any:
    """Move the lanes that `mask` marks to the front. The others hold anything."""
    squeeze = llvm("experimental.vector.compress")
    return x(x, mask), lambda b, vector, x, mask: [squeeze(b, x[0], mask[0], vector(ir.Undefined))]


@operation
def upper_halves(x: Any) -> Any:
    """The upper 32 bits of each float64, as int32. Numbers from 0 up keep their order."""

    def emit(b: Any, _: Any, vectors: Any) -> Any:
        words = (b.bitcast(vector, ir.VectorType(I32, 2 * x.width)) for vector in vectors)
        return [shuffle(b, own, own, range(1, 2 * x.width, 2)) for own in words]

    return x.of(types.int32)(x), emit
