"""Bytes to text."""

import io
from collections.abc import Iterator
from typing import IO

from nearkin.errors import InputError
from nearkin.tables.limits import MAX_LINE_CHARACTERS, check_expansion
from nearkin.tables.options import Notify

BLOCK = 2**21
# What spreadsheets and editors save in.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1258))),
    *("gb18030", "big5"),
)


def text_blocks(
    name: str, file: IO[bytes], packed_size: int, encoding: str | None, notify: Notify
) -> Iterator[str]:
    """The file's text in blocks of whole lines, each ending in a plain line feed."""
    sample = _telling_sample(name, file, packed_size)
    encoding = encoding or (_detect(name, sample, notify) if sample else "utf-8")
    try:
        with io.TextIOWrapper(file, encoding) as text:
            while block := text.read(BLOCK):
                rest = text.readline(MAX_LINE_CHARACTERS)
                if len(rest) == MAX_LINE_CHARACTERS:
                    raise InputError(
                        f"{name} has a line longer than the limit of {MAX_LINE_CHARACTERS:,} "
                        "characters. Check that it holds one row a line."
                    )
                block = (block + rest).removeprefix("\ufeff").replace("\0", "")
                yield block if block.endswith("\n") else block + "\n"
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{name} cannot be read as {encoding} text. Name its encoding with --encoding."
        ) from error


def _telling_sample(name: str, file: IO[bytes], packed_size: int) -> bytes:
    """The first lines that are more than ASCII. The same pass measures a gzip's expansion."""
    sample = b""
    while block := file.read(2**16) + file.readline(2**16):
        check_expansion(name, packed_size, file.tell())
        if not sample and b"\0" in block:  # as in UTF-16, whose lines cannot be told yet
            sample = block
        elif len(sample) < 2**12 and b"\0" not in sample and not block.isascii():
            sample += b"".join(line for line in block.splitlines(True) if not line.isascii())
    file.seek(0)
    return sample


def _detect(name: str, sample: bytes, notify: Notify) -> str:
    import chardet

    encoding = chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(
            f"{name} is not a text, Excel, Parquet or ARFF table. "
            "If it is text, name its encoding with --encoding."
        )
    if not encoding.lower().startswith("utf") and not sample.isascii():
        notify(f"{name}: read as {encoding}. If letters look wrong, give --encoding.")
    return encoding
