"""The model file: a ZIP archive of JSON and plain arrays, sealed with a checksum.

docs/model-format.md describes it.
"""

import hashlib
import io
import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from nearkin.arrays import Array
from nearkin.errors import InputError
from nearkin.model.plain import POOLS, from_plain, to_plain
from nearkin.model.table_model import TableModel
from nearkin.model.validation import validate
from nearkin.tables.atomic import atomic_write
from nearkin.tables.limits import check_memory

FORMAT_VERSION = 1

_FORMAT = "nearkin model"
_MANIFEST = "model.json"
_SEAL = 64  # The archive's comment, which ends the file: the SHA-256 of all before it, in hex.
# An archive that was packed again is opened only for its version, and only up to this size.
_MOST_REPACKED_BYTES = 64 * 2**20
_CHANGED = "it was changed after it was saved"
_USE_MORE_MEMORY = "Use a larger machine, or fit on fewer rows."


def save_model(model: TableModel, path: str | os.PathLike[str]) -> None:
    """Write a model, whole or not at all. The same model always gives the same bytes."""
    plain, pools = to_plain(model)
    manifest = {"format": _FORMAT, "version": FORMAT_VERSION, "model": plain}
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.comment = bytes(_SEAL)
        archive.writestr(_entry(_MANIFEST), json.dumps(manifest, ensure_ascii=False))
        for name, pool in pools.items():
            with archive.open(_entry(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, pool, version=(1, 0), allow_pickle=False)
    with atomic_write(path) as file:
        file.write(content.getbuffer()[:-_SEAL])
        file.write(_seal_of(content.getbuffer()))


def load_model(path: str | os.PathLike[str]) -> TableModel:
    """Read a model and check every part of it. Nothing in the file is run."""
    content = _read(path)
    with _reporting_damage(path):
        archive = zipfile.ZipFile(io.BytesIO(content))
    unpacked = sum(entry.file_size for entry in archive.infolist())
    check_memory(f"The model {path}", unpacked, _USE_MORE_MEMORY)
    if _MANIFEST not in archive.namelist():
        raise _not_a_model(path)
    with _reporting_damage(path):
        if unpacked > max(len(content), _MOST_REPACKED_BYTES):
            raise ValueError(_CHANGED)
        manifest = json.loads(archive.read(_MANIFEST))
    _check_version(manifest, path)
    with _reporting_damage(path):
        if content[-_SEAL:] != _seal_of(memoryview(content)):
            raise ValueError(_CHANGED)
        pools = {name: _as_pool(archive.read(f"{name}.npy"), name) for name in POOLS}
        model: TableModel = from_plain(TableModel, manifest["model"], pools)
        validate(model)
    spaces = [voter.space for voter in model.voters]
    width = sum(len(s.owners) if s.mixing is None else max(s.mixing.shape) for s in spaces)
    check_memory(f"The model {path}", 8 * len(model.values) * width, _USE_MORE_MEMORY)
    return model


def _entry(name: str) -> zipfile.ZipInfo:
    """An uncompressed member that tells nothing of when or where it was made."""
    entry = zipfile.ZipInfo(name)
    entry.create_system, entry.external_attr = 3, 0o644 << 16
    return entry


def _seal_of(content: memoryview) -> bytes:
    return hashlib.sha256(content[:-_SEAL]).hexdigest().encode()


def _read(path: str | os.PathLike[str]) -> bytes:
    try:
        with Path(path).open("rb") as file:
            if not file.peek(2).startswith(b"PK"):
                raise _not_a_model(path)
            check_memory(f"The model {path}", os.fstat(file.fileno()).st_size, _USE_MORE_MEMORY)
            return file.read()
    except OSError as error:
        raise InputError(
            f"Cannot read the model {path}: {error.strerror or error}. Check the path."
        ) from error


def _check_version(manifest: Any, path: str | os.PathLike[str]) -> None:
    is_ours = isinstance(manifest, dict) and manifest.get("format") == _FORMAT
    if not is_ours or type(manifest.get("version")) is not int or manifest["version"] < 1:
        raise _not_a_model(path)
    if manifest["version"] > FORMAT_VERSION:
        raise InputError(
            f"The model {path} has format version {manifest['version']}, which is newer than "
            f"the {FORMAT_VERSION} that this nearkin reads. Upgrade nearkin."
        )


def _as_pool(npy: bytes, name: str) -> Array:
    """Unlike `np.load`, this allocates nothing on the word of the header."""
    stream = io.BytesIO(npy)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    pool = np.frombuffer(npy, POOLS[name], offset=stream.tell())
    if (shape, dtype) != (pool.shape, pool.dtype):
        raise ValueError(f"{name}.npy is not a flat array of {name}")
    return pool


def _not_a_model(path: str | os.PathLike[str]) -> InputError:
    return InputError(
        f"{path} is not a nearkin model. Make one with `nearkin fit TABLE -o MODEL` or `save`, "
        "and name it before the table."
    )


@contextmanager
def _reporting_damage(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # zipfile, json and NumPy have many ways to refuse bad bytes.
        reason = (
            str(error).rstrip(".") if type(error) is ValueError else "it is cut short or altered"
        )
        raise InputError(
            f"The model {path} is damaged: {reason}. Copy it again, or fit it anew."
        ) from error
