"""How nearkin's functions are compiled.

Compiled code is serial, releases the GIL, allocates nothing and follows IEEE arithmetic. It is
compiled on first use. Numba would optimise each function to machine code, and again inside each of
its callers; here that happens once for each kernel, which more than halves the wait.
"""

import contextlib
import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

from llvmlite import binding
from numba import types
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import CPUDispatcher, cpu_target
from numba.extending import intrinsic

from nearkin.kernels.cache import Cache

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nopython": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_listeners: list[Callable[[], object]] = []
_bodies: dict[tuple[Callable[..., Any], type], Callable[..., Any]] = {}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    options = {**_OPTIONS, "nogil": True}
    dispatcher = CPUDispatcher(function, targetoptions=options, pipeline_class=_KernelPipeline)
    with contextlib.suppress(RuntimeError):  # No cache folder is writable.
        dispatcher._cache = Cache(function)
    return cast(Function, dispatcher)


def subroutine(function: Function) -> Function:
    """Compile a function that only compiled code calls."""
    return cast(Function, _inner(function, forceinline=False))


def inline(function: Function) -> Function:
    """Compile a function into each of its compiled callers."""
    return cast(Function, _inner(function, forceinline=True))


def implements(stub: Any, *owners: type) -> Callable[[Function], Function]:
    """Make a function the body of `stub` when its first argument is one of the tuples `owners`."""

    def register(function: Function) -> Function:
        _bodies.update({(inspect.unwrap(stub), owner): function for owner in owners})
        return function

    return register


def on_compile(listener: Callable[[], object]) -> None:
    """Call `listener` once, when a kernel next has to be compiled."""
    _listeners.append(listener)


def intrinsic_like(function: Callable[..., Any], describe: Callable[..., Any]) -> Any:
    """An intrinsic with the name and parameters of `function`, typed by `describe(*types)`."""

    @functools.wraps(function)
    def definition(_: Any, *kinds: Any) -> Any:
        return describe(*kinds)

    context = inspect.Parameter("typing_context", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    parameters = [context, *inspect.signature(function).parameters.values()]
    definition.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return intrinsic(prefer_literal=True)(definition)


def _inner(function: Callable[..., Any], forceinline: bool) -> Any:
    @functools.cache
    def compiled(kinds: tuple[Any, ...]) -> Any:
        flags = compiler.Flags()
        cpu_target.options.parse_as_flags(flags, {**_OPTIONS, "forceinline": forceinline})
        flags.no_compile = flags.no_cpython_wrapper = True
        owner = getattr(kinds[0], "instance_class", object) if kinds else object
        body, target = _bodies.get((function, owner), function), cpu_target.target_context
        library = _Unoptimised(target.codegen(), body.__qualname__)
        return compiler.compile_extra(
            cpu_target.typing_context, target, body, kinds, None, flags, {}, library
        )

    def describe(*kinds: Any) -> Any:
        # One copy serves every constant and every size of integer.
        plain = (types.int64 if isinstance(k, types.Integer) else types.unliteral(k) for k in kinds)
        result = compiled(tuple(plain))

        def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            context.add_linking_libs([result.library])
            return context.call_internal(builder, result.fndesc, signature, values)

        return result.signature, call

    return intrinsic_like(function, describe)


class _Unoptimised(JITCodeLibrary):  # type: ignore[misc]
    """Code that is only linked into kernels."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        # The loops are already on lanes and mostly short: unrolling them only slows compiling.
        options = binding.create_pipeline_tuning_options(speed_level=3)
        options.loop_unrolling = options.slp_vectorization = False
        builder = binding.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)


class _KernelPipeline(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        while _listeners:
            _listeners.pop()()
        self.state.library = _KernelLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)
