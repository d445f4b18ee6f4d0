"""Bytes to text."""

import io
import re
from collections.abc import Iterator
from typing import IO

from nearkin.errors import InputError
from nearkin.tables.limits import MAX_LINE_CHARACTERS, check_expansion
from nearkin.tables.options import Notify
from nearkin.tables.wording import listed

BLOCK = 2**21
# What spreadsheets and editors save in.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1258))),
    *("gb18030", "big5"),
)
_WORD = re.compile(rb"[@-~\x80-\xff]+")
_ENOUGH_WORDS = 2000


def text_blocks(
    name: str, file: IO[bytes], packed_size: int, encoding: str | None, notify: Notify
) -> Iterator[str]:
    """The file's text in blocks of whole lines, each ending in a plain line feed."""
    sample = _foreign_words(name, file, packed_size)
    try:
        encoding = encoding or (_detect(name, sample, notify) if sample else "utf-8")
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


def _foreign_words(name: str, file: IO[bytes], packed_size: int) -> bytes:
    """The words beyond ASCII, which digits would drown. The same pass measures a gzip's size."""
    top, words = b"", list[bytes]()
    while block := file.read(2**16) + file.readline(2**16):
        check_expansion(name, packed_size, file.tell())
        top = top or block
        if len(words) < _ENOUGH_WORDS and not block.isascii():
            words += (word for word in _WORD.findall(block) if not word.isascii())
    file.seek(0)
    return top if b"\0" in top else b" ".join(dict.fromkeys(words))  # UTF-16 has no such words.


def _detect(name: str, sample: bytes, notify: Notify) -> str:
    import chardet

    encoding = chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(
            f"{name} is not a text, Excel, Parquet or ARFF table. "
            "If it is text, name its encoding with --encoding."
        )
    if not encoding.lower().startswith("utf") and not sample.isascii():
        words = listed(sample.decode(encoding, "replace").split()[:3])
        notify(
            f"{name}: read as {encoding}, which gives {words}. If that looks wrong, save the file "
            "as UTF-8 or give --encoding (cp1252 is western European)."
        )
    return encoding
