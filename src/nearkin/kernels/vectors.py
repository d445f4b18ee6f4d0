"""The Numba type behind `lanes`, and how an operation on it becomes LLVM instructions."""

import functools
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from nearkin.kernels.jit import intrinsic_like

I32 = ir.IntType(32)
Emit = Callable[..., Any]


class LanesType(types.Type):  # type: ignore[misc]
    """`depth` vectors of `width` numbers. LLVM splits each vector over the CPU's registers."""

    def __init__(self, dtype: Any, width: int, depth: int = 1) -> None:
        self.dtype, self.width, self.depth = dtype, width, depth
        super().__init__(f"Lanes({dtype}, {width}, {depth})")

    def of(self, dtype: Any) -> "LanesType":
        return LanesType(dtype, self.width, self.depth)


class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: LanesType) -> None:
        vector = ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.width)
        super().__init__(manager, kind, ir.ArrayType(vector, kind.depth))


register_model(LanesType)(_Model)


def operation(describe: Callable[..., Any]) -> Any:
    """Make an intrinsic from a function of types that gives (signature, emit).

    `emit(builder, vector_type, *values)` gets each lanes argument as a list of LLVM vectors and
    returns a scalar or such a list. `vector_type` is that of the result, if it is lanes.
    """

    def definition(*kinds: Any) -> Any:
        signature, emit = describe(*kinds)
        return signature, functools.partial(_generate, emit)

    return intrinsic_like(describe, definition)


def _generate(emit: Emit, context: Any, builder: Any, signature: Any, values: Any) -> Any:
    arguments = [
        cgutils.unpack_tuple(builder, value) if isinstance(kind, LanesType) else value
        for kind, value in zip(signature.args, values, strict=True)
    ]
    result = context.get_value_type(signature.return_type)
    if isinstance(signature.return_type, LanesType):
        return cgutils.pack_array(builder, emit(builder, result.element, *arguments))
    return emit(builder, result, *arguments)


def lanewise(kinds: tuple[Any, ...], emit: Emit, dtype: Any = None) -> tuple[Any, Emit]:
    """Describe `emit(builder, *vectors)` applied to each vector, broadcasting as NumPy does."""
    lanes = [kind for kind in kinds if isinstance(kind, LanesType)]
    numbers = lanes[-1].dtype
    result = LanesType(dtype or numbers, lanes[0].width, max(kind.depth for kind in lanes))

    def emit_all(builder: Any, _: Any, *values: Any) -> list[Any]:
        lists = [v if isinstance(v, list) else [spread(builder, v, result.width)] for v in values]
        return [emit(builder, *(v[i % len(v)] for v in lists)) for i in range(result.depth)]

    return result(*(kind if kind in lanes else numbers for kind in kinds)), emit_all


def define_operator(function: Any, on_floats: Emit, on_integers: Emit, dtype: Any = None) -> None:
    """Give a Python operator its meaning on lanes."""

    def describe(kinds: Any) -> tuple[Any, Emit]:
        return lanewise(kinds, either(on_floats, on_integers), dtype)

    @infer_global(function)
    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, args: Any, kws: Any) -> Any:
            return describe(args)[0] if any(isinstance(a, LanesType) for a in args) else None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _generate(describe(signature.args)[1], context, builder, signature, values)

    number, lanes = types.Number, LanesType
    for kinds in (lanes,), (lanes, lanes), (lanes, number), (number, lanes):
        lower_builtin(function, *kinds)(generate)


def either(on_floats: Emit, on_integers: Emit) -> Emit:
    return lambda builder, *x: (on_floats if is_float(x[0].type) else on_integers)(builder, *x)


def is_float(vector_type: Any) -> bool:
    return not isinstance(vector_type.element, ir.IntType)


def spread(builder: Any, value: Any, width: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, width)(None), value, I32(0))
    return shuffle(builder, first, first, [0] * width)


def shuffle(builder: Any, x: Any, y: Any, places: Any) -> Any:
    return builder.shuffle_vector(x, y, ir.VectorType(I32, len(places))(list(places)))


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def llvm(name: str, *extra: Any, reduces: bool = False) -> Emit:
    """Emit one of LLVM's own vector functions, which it lowers for any CPU."""

    def emit(builder: Any, x: Any, *others: Any) -> Any:
        full_name = f"llvm.{name}.v{x.type.count}{x.type.element.intrinsic_name}"
        return call(builder, full_name, x.type.element if reduces else x.type, x, *others, *extra)

    return emit
