"""How nearkin's functions are compiled and cached.

Compiled code is serial, releases the GIL, allocates nothing and follows IEEE arithmetic. It is
compiled on first use. The disk cache is only ever a saving: one that cannot be written or read
means compiling again.
"""

import contextlib
import functools
import hashlib
import inspect
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import types
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.registry import CPUDispatcher
from numba.core.serialize import dumps
from numba.extending import overload

Function = TypeVar("Function", bound=Callable[..., Any])

_ARITHMETIC = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_listeners: list[Callable[[], object]] = []


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    return cast(Function, _Kernel(function, nogil=True))


def subroutine(function: Function) -> Function:
    """Compile a function that only compiled code calls."""
    return cast(Function, _Compiled(function, no_cpython_wrapper=True))


def inline(function: Function) -> Function:
    """Compile a function into each of its compiled callers."""
    return cast(Function, _Compiled(function, no_cpython_wrapper=True, forceinline=True))


def implements(stub: Callable[..., Any], *owners: type) -> Callable[[Function], Function]:
    """Make a function the inline body of `stub` when its first argument is one of `owners`."""

    def register(function: Function) -> Function:
        def choose(first: Any, *_: Any) -> Function | None:
            return function if first.instance_class in owners else None

        overload(stub, jit_options={**_ARITHMETIC, "forceinline": True}, strict=False)(choose)
        return function

    return register


def on_compile(listener: Callable[[], object]) -> None:
    """Call `listener` once, when a kernel next has to be compiled."""
    _listeners.append(listener)


class _Compiled(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        super().__init__(function, targetoptions={"nopython": True, **_ARITHMETIC, **options})

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Numba would otherwise compile a copy for each constant and size of integer passed.
        plain = (types.int64 if isinstance(a, types.Integer) else types.unliteral(a) for a in args)
        return super().get_call_template(tuple(plain), kws)


class _Kernel(_Compiled):
    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        super().__init__(function, **options)
        with contextlib.suppress(RuntimeError):  # No cache folder is writable.
            self._cache = _Cache(function)


class _Checksummed(CompileResultCacheImpl):  # type: ignore[misc]
    """Damaged machine code would crash the process rather than raise."""

    def reduce(self, result: Any) -> tuple[bytes, bytes]:
        payload = dumps(super().reduce(result))
        return hashlib.sha256(payload).digest(), payload

    def rebuild(self, context: Any, stored: tuple[bytes, bytes]) -> Any:
        digest, payload = stored
        intact = hashlib.sha256(payload).digest() == digest
        return super().rebuild(context, pickle.loads(payload)) if intact else None


class _Cache(FunctionCache):  # type: ignore[misc]
    _impl_class = _Checksummed

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Numba watches a function's own file only, but its callees are compiled into it.
        folders = Path(__file__).parent, Path(inspect.getfile(function)).parent
        self._cache_file._source_stamp = tuple(map(_source_digest, folders))

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            loaded = super().load_overload(signature, context)
        except Exception:  # Unpickling a damaged file can raise anything.
            loaded = None
            with contextlib.suppress(OSError):
                self.flush()
        # Two processes that fill the cache at once can file one signature under another's name.
        if loaded is not None and loaded.signature.args == tuple(signature):
            return loaded
        while _listeners:
            _listeners.pop()()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(Exception):  # A full disk, or a damaged index we cannot replace.
            super().save_overload(signature, result)


@functools.cache
def _source_digest(folder: Path) -> bytes:
    sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(b"".join(sources)).digest()
