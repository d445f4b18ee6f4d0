"""Bare pointers for compiled code.

A kernel turns its arrays into pointers on entry. They index without a test for negative numbers,
move with `+`, and pass between functions in one register where an array takes seven.
"""

import operator
from typing import Any, TypeAlias

from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

Pointer: TypeAlias = Any


class PointerType(types.CPointer):  # type: ignore[misc]
    """A type of our own, so that `+` gains no meaning in other people's Numba code."""


register_model(PointerType)(models.PointerModel)


@infer_global(operator.add)
class _Advance(AbstractTemplate):  # type: ignore[misc]
    def generic(self, args: Any, kws: Any) -> Any:
        return args[0](args[0], types.intp) if isinstance(args[0], PointerType) else None


lower_builtin(operator.add, PointerType, types.intp)(
    lambda context, builder, signature, values: builder.gep(values[0], [values[1]])
)


def _pointing(kind: Any) -> Any:
    if isinstance(kind, types.Array):
        return PointerType(kind.dtype)
    if isinstance(kind, types.BaseTuple):
        named = getattr(kind, "instance_class", None)
        return types.BaseTuple.from_types([_pointing(part) for part in kind], named)
    return kind


def _point(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array):
        return context.make_array(kind)(context, builder, value).data
    if isinstance(kind, types.BaseTuple):
        fields = [
            _point(context, builder, part, builder.extract_value(value, place))
            for place, part in enumerate(kind)
        ]
        return context.make_tuple(builder, _pointing(kind), fields)
    return value


def _pointers(_: Any, kind: Any) -> Any:
    """Point to a contiguous array, or to each array in a tuple."""
    return _pointing(kind)(kind), lambda context, builder, _, values: _point(
        context, builder, kind, values[0]
    )


def _pointer_as(_: Any, pointer: Any, dtype: Any) -> Any:
    """Point to the same bytes as another type of number."""
    result = PointerType(dtype.instance_type)
    return result(pointer, dtype), lambda context, builder, _, values: builder.bitcast(
        values[0], context.get_value_type(result)
    )


pointers = intrinsic(_pointers)
pointer_as = intrinsic(_pointer_as)
