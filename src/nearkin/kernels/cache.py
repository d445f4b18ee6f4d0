"""Numba's disk cache, made only ever a saving: where it fails, the kernel is compiled again."""

import contextlib
import functools
import hashlib
import inspect
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.serialize import dumps

_KERNELS = Path(__file__).parent


class _Checksummed(CompileResultCacheImpl):  # type: ignore[misc]
    """Damaged machine code would crash the process rather than raise."""

    def reduce(self, result: Any) -> tuple[bytes, bytes]:
        payload = dumps(super().reduce(result))
        return hashlib.sha256(payload).digest(), payload

    def rebuild(self, context: Any, stored: tuple[bytes, bytes]) -> Any:
        digest, payload = stored
        intact = hashlib.sha256(payload).digest() == digest
        return super().rebuild(context, pickle.loads(payload)) if intact else None


class Cache(FunctionCache):  # type: ignore[misc]
    _impl_class = _Checksummed

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Numba watches a function's own file only, but its callees are compiled into it.
        own, *above = Path(inspect.getfile(function)).parents
        folders = [own, *(folder for folder in above if folder.is_relative_to(_KERNELS))]
        self._cache_file._source_stamp = tuple(map(_source_digest, folders))

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # Numba's public method first imports all that compiling needs, for a fifth of a second.
            loaded = self._load_overload(signature, context)
        except Exception:  # Unpickling a damaged file can raise anything.
            loaded = None
            with contextlib.suppress(OSError):
                self.flush()
        # Two processes that fill the cache at once can file one signature under another's name.
        return loaded if loaded and loaded.signature.args == tuple(signature) else None

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(Exception):  # A full disk, or a damaged index we cannot replace.
            super().save_overload(signature, result)


@functools.cache
def _source_digest(folder: Path) -> bytes:
    sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(b"".join(sources)).digest()
