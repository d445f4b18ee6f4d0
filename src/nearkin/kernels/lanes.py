"""SIMD lanes for compiled code: small fixed-size arrays that live in vector registers.

Arithmetic, comparisons and bit operators work lane by lane, and a scalar stands for itself in each
lane. Nothing is fused or reordered unless the code says so, so results are the same on every CPU.
A *tile* is several vectors, one for each of a few queries; a single vector broadcasts over it.
"""

import functools
import operator
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros as trailing_zeros

from nearkin.kernels.vectors import (
    I32,
    LanesType,
    call,
    define_operator,
    either,
    is_float,
    lanewise,
    llvm,
    operation,
    spread,
)

Lanes: TypeAlias = Any
LANES = 8  # float64 numbers that are worked on together

_B, _I64 = ir.IRBuilder, ir.IntType(64)

for _functions, _on_floats, _on_integers in [
    ((operator.add, operator.iadd), _B.fadd, _B.add),
    ((operator.sub, operator.isub), _B.fsub, _B.sub),
    ((operator.mul, operator.imul), _B.fmul, _B.mul),
    ((operator.truediv,), _B.fdiv, _B.sdiv),
    ((operator.and_, operator.iand), _B.and_, _B.and_),
    ((operator.or_, operator.ior), _B.or_, _B.or_),
    ((operator.xor, operator.ixor), _B.xor, _B.xor),
    ((operator.lshift,), _B.shl, _B.shl),
    ((operator.rshift,), _B.ashr, _B.ashr),
    ((operator.pow,), llvm("pow"), llvm("pow")),
    ((abs,), llvm("fabs"), llvm("abs", ir.IntType(1)(0))),
]:
    for _function in _functions:
        define_operator(_function, _on_floats, _on_integers)


def _comparison(sign: str) -> tuple[Any, Any]:
    return lambda b, x, y: b.fcmp_ordered(sign, x, y), lambda b, x, y: b.icmp_signed(sign, x, y)


for _name, _sign in {"lt": "<", "le": "<=", "eq": "==", "ne": "!=", "gt": ">"}.items():
    define_operator(getattr(operator, _name), *_comparison(_sign), dtype=types.boolean)


def _unary(name: str) -> Any:
    return operation(lambda x: lanewise((x,), llvm(name)))


def _select(sign: str) -> Any:
    compare = either(*_comparison(sign))
    return operation(
        lambda x, y: lanewise((x, y), lambda b, x, y: b.select(compare(b, x, y), x, y))
    )


def _reduction(name: str) -> Any:
    on_floats, on_integers = (llvm(f"vector.reduce.{kind}{name}", reduces=True) for kind in "fs")

    def without_nan(builder: Any, vector: Any) -> Any:
        result = on_floats(builder, vector)
        result.fastmath.add("nnan")
        return result

    reduce = either(without_nan, on_integers)
    return operation(lambda x: (x.dtype(x), lambda b, _, x: reduce(b, x[0])))


sqrt, rint, floor, sin, cos, asin = map(_unary, ["sqrt", "rint", "floor", "sin", "cos", "asin"])
popcount = _unary("ctpop")
minimum, maximum = _select("<"), _select(">")  # Each gives its second argument against a NaN.
lowest, highest = _reduction("min"), _reduction("max")  # Across lanes that hold no NaN.


@operation
def multiply_add(x: Any, y: Any, z: Any) -> Any:
    """x * y + z, fused where the CPU can: for bounds, never for distances."""
    return lanewise((x, y, z), llvm("fmuladd"))


@operation
def where(mask: Any, x: Any, y: Any) -> Any:
    return lanewise((mask, x, y), _B.select)


@operation
def splat(value: Any, width: Any) -> Any:
    """`value` in every lane."""
    result = LanesType(types.unliteral(value), width.literal_value)
    return result(result.dtype, width), lambda b, vector, x, _: [spread(b, x, vector.count)]


@operation
def zeros(dtype: Any, width: Any, depth: Any) -> Any:
    """A tile of zeros."""
    result = LanesType(dtype.instance_type, width.literal_value, depth.literal_value)
    return result(dtype, width, depth), lambda b, vector, *_: [vector(None)] * result.depth


@operation
def count_up(first: Any, width: Any) -> Any:
    """first, first + 1, ... as int32."""

    def emit(b: Any, vector: Any, first: Any, _: Any) -> Any:
        return [b.add(spread(b, first, vector.count), vector(list(range(vector.count))))]

    return LanesType(types.int32, width.literal_value)(types.int32, width), emit


@operation
def convert(x: Any, dtype: Any) -> Any:
    """The same numbers in another type, which must be able to hold them."""
    source, target = x.dtype, dtype.instance_type
    signed, wider = (
        getattr(source, "signed", False),
        target.bitwidth > getattr(source, "bitwidth", 1),
    )
    if isinstance(source, types.Float):
        cast = (_B.fpext if wider else _B.fptrunc) if target in types.real_domain else _B.fptosi
    elif target in types.real_domain:
        cast = _B.sitofp if signed else _B.uitofp
    else:
        cast = (_B.sext if signed else _B.zext) if wider else _B.trunc
    return x.of(target)(x, dtype), lambda b, vector, x, _: [cast(b, v, vector) for v in x]


@operation
def view(x: Any, dtype: Any) -> Any:
    """The same bits as another type, in more or fewer lanes."""
    target = dtype.instance_type
    result = LanesType(target, x.width * x.dtype.bitwidth // target.bitwidth, x.depth)
    return result(x, dtype), lambda b, vector, x, _: [b.bitcast(v, vector) for v in x]


@operation
def load(pointer: Any, width: Any) -> Any:
    result = LanesType(pointer.dtype, width.literal_value)
    return result(pointer, width), lambda b, vector, at, _: [
        b.load(b.bitcast(at, vector.as_pointer()), align=1)
    ]


@operation
def load_tile(pointer: Any, shape: Any) -> Any:
    """What `store` wrote for a tile of this shape."""
    return shape.of(pointer.dtype)(pointer, shape), lambda b, vector, at, _: [
        b.load(b.bitcast(b.gep(at, [I32(i * shape.width)]), vector.as_pointer()), align=1)
        for i in range(shape.depth)
    ]


@operation
def load_down(pointer: Any, shape: Any) -> Any:
    """A tile shaped like `shape`, whose i-th vector has `pointer[i]` in every lane."""
    return shape.of(pointer.dtype)(pointer, shape), lambda b, vector, at, _: [
        spread(b, b.load(b.gep(at, [I32(i)])), vector.count) for i in range(shape.depth)
    ]


@operation
def store(pointer: Any, x: Any) -> Any:
    def emit(b: Any, _: Any, at: Any, vectors: Any) -> None:
        for i, vector in enumerate(vectors):
            place = b.gep(at, [I32(i * x.width)])
            b.store(vector, b.bitcast(place, vector.type.as_pointer()), align=1)

    return types.void(pointer, x.of(pointer.dtype)), emit


def _bits(builder: Any, _: Any, masks: Any) -> Any:
    merged = functools.reduce(builder.or_, masks)
    return builder.zext(builder.bitcast(merged, ir.IntType(merged.type.count)), _I64)


@operation
def bits(mask: Any) -> Any:
    """A bit for each lane, set where the mask (any of a tile's masks) is."""
    return types.int64(mask), _bits


@operation
def vectors_with_any(mask: Any) -> Any:
    """A bit for each vector of a tile, set where any of its lanes is."""

    def emit(b: Any, _: Any, masks: Any) -> Any:
        flags = [b.icmp_unsigned("!=", _bits(b, _, [mask]), _I64(0)) for mask in masks]
        return functools.reduce(
            b.or_, [b.shl(b.zext(f, _I64), _I64(i)) for i, f in enumerate(flags)]
        )

    return types.int64(mask), emit


@operation
def count(mask: Any) -> Any:
    return types.int64(mask), lambda b, _, masks: b.ctpop(_bits(b, _, masks))


@operation
def total(x: Any) -> Any:
    """The sum of the lanes, from first to last."""

    def emit(b: Any, _: Any, x: Any) -> Any:
        values = [b.extract_element(x[0], I32(lane)) for lane in range(x[0].type.count)]
        return functools.reduce(b.fadd if is_float(x[0].type) else b.add, values)

    return x.dtype(x), emit


@operation
def lane_at(x: Any, lane: Any) -> Any:
    return x.dtype(x, types.intp), lambda b, _, x, lane: b.extract_element(x[0], lane)


def _first_lanes(builder: Any, size: Any, width: int) -> Any:
    numbers = ir.VectorType(I32, width)(list(range(width)))
    return builder.icmp_signed("<", numbers, spread(builder, size, width))


@operation
def load_first(pointer: Any, width: Any, size: Any, others: Any) -> Any:
    """Load the first `size` lanes only, and fill the rest with `others`."""

    def emit(b: Any, vector: Any, at: Any, _: Any, size: Any, others: Any) -> Any:
        name = f"llvm.masked.load.v{vector.count}{vector.element.intrinsic_name}.p0"
        mask, rest = _first_lanes(b, size, vector.count), spread(b, others, vector.count)
        return [call(b, name, vector, at, mask, rest)]

    result = LanesType(pointer.dtype, width.literal_value)
    return result(pointer, width, types.int32, pointer.dtype), emit


@operation
def store_first(pointer: Any, x: Any, size: Any) -> Any:
    """Store the first `size` lanes only."""

    def emit(b: Any, _: Any, at: Any, vectors: Any, size: Any) -> None:
        name = f"llvm.masked.store.v{x.width}{vectors[0].type.element.intrinsic_name}.p0"
        call(b, name, ir.VoidType(), vectors[0], at, _first_lanes(b, size, x.width))

    return types.void(pointer, x, types.int32), emit
