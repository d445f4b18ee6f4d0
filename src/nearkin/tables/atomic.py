"""Writing a file whole or not at all."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from nearkin.errors import InputError


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only when the block ends without an error.

    A failure, a full disk or Ctrl-C leaves the old file whole. The new file keeps the old one's
    permissions, and a symbolic link is written through.
    """
    try:
        if Path(path).exists() and not Path(path).is_file():
            # A pipe or device has no old content to protect, and must not be renamed over.
            with Path(path).open("wb") as file:
                yield file
        else:
            with _draft_of(Path(os.path.realpath(path))) as file:
                yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        reason = error.strerror or error
        raise InputError(f"Cannot write {path}: {reason}. Choose another place.") from error


@contextmanager
def _draft_of(target: Path) -> Iterator[BinaryIO]:
    draft = target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def check_output(path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]]) -> None:
    """Refuse, before any work is done, an output that cannot be made or is one of the inputs."""
    output = Path(path)
    if output.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Give a file name.")
    if not output.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {output.parent}. Create it.")
    for source in inputs:
        with suppress(OSError):  # An input that is no file cannot be replaced.
            known = os.fstat(sys.stdin.fileno()) if source == "-" else Path(source).stat()
            if output.is_file() and os.path.samestat(output.stat(), known):
                raise InputError(f"The output {path} would replace the input {source}. Rename it.")
