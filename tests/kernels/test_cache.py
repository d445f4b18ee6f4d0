"""A cache that is missing, stale or damaged costs a compile and nothing else."""

import importlib.util
import sys

import pytest
from numba import config
from numba.core import caching

from nearkin.kernels import cache, jit

SOURCE = """
from nearkin.kernels.jit import kernel

@kernel
def double(x):
    return 2 * x
"""


@pytest.fixture
def compiles(tmp_path, monkeypatch):
    """Import and call a kernel as a new process would, and say whether it had to be compiled."""
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "doubling.py").write_text(SOURCE)

    def run():
        cache._source_digest.cache_clear()
        monkeypatch.setattr(jit, "_listeners", [])
        notices = []
        jit.on_compile(lambda: notices.append("compiling"))
        spec = importlib.util.spec_from_file_location("doubling", tmp_path / "doubling.py")
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "doubling", module)
        spec.loader.exec_module(module)
        assert not notices
        assert module.double(21) == 42
        return bool(notices)

    return run


def flip_a_byte(content):
    middle = len(content) // 3
    return content[:middle] + bytes([content[middle] ^ 0xFF]) + content[middle + 1 :]


@pytest.mark.parametrize("damage", [lambda _: b"", lambda content: content[:-40], flip_a_byte])
@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_replaced(compiles, tmp_path, files, damage):
    assert compiles()
    (path,) = tmp_path.rglob(files)
    path.write_bytes(damage(path.read_bytes()))
    assert compiles()
    assert not compiles()


def test_an_edit_to_a_neighbouring_file_makes_the_cache_stale(compiles, tmp_path):
    assert compiles()
    (tmp_path / "callee.py").write_text("FACTOR = 3")
    assert compiles()


@pytest.mark.parametrize(
    ("owner", "step"),
    [(caching._CacheLocator, "ensure_cache_path"), (caching.IndexDataCacheFile, "_open_for_write")],
)
def test_nothing_needs_to_be_writable(compiles, monkeypatch, owner, step):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(owner, step, refuse)
    assert compiles()
    assert compiles()
