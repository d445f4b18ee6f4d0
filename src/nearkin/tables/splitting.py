"""Text to records."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import polars as pl

from nearkin.errors import InputError
from nearkin.tables.limits import MAX_CELL_CHARACTERS
from nearkin.tables.records import JOINT, cell_too_long, from_rows, split_lines

_SAMPLE_LINES = 60
_SAMPLE_LINE_LENGTH = 2000


@dataclass(frozen=True)
class Dialect:
    """How a file separates and quotes its cells."""

    separator: str
    quote: str = '"'
    escape: str | None = None
    padded: bool = False
    """Spaces may stand between a separator and an opening quote."""
    gap: str = r"[ \t]+"
    """What parts two cells when the separator is a space."""

    def reader(self, lines: Iterator[str], strict: bool = False) -> Any:
        """The standard library's reader of this dialect."""
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=self.padded,
            strict=strict,
        )


def sniff(text: str, separator: str | None) -> Dialect:
    """The dialect of a file that begins with `text`."""
    head = text.lstrip("\n").split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    lines = [line[:_SAMPLE_LINE_LENGTH].strip(" ") for line in head if line.strip()]
    sample = re.sub(" +", " ", "\n".join(lines))
    separator, quote = _marks(sample, separator)
    padded = separator == " " or bool(re.search(f"{re.escape(separator)} +{quote}", text))
    # In columns aligned with wide gaps, a single space belongs to its cell: "New York   12".
    widths = {len(re.split("  +", line)) for line in lines[len(lines) // 4 :]}
    if separator == " " and len(widths) == 1 and widths != {1} and _has_phrases(lines):
        return Dialect(separator, quote, padded=padded, gap=r"[ \t]{2,}|\t")
    return Dialect(separator, quote, padded=padded)


def _marks(sample: str, separator: str | None) -> tuple[str, str]:
    """The separator and the quote."""
    candidates = [separator] if separator else [mark for mark in ",;\t| " if mark in sample]
    lines = sample.split("\n")
    # Where there is nothing to choose, spare a slow import.
    plain = [mark for mark in candidates if mark != " " or not _has_phrases(lines)]
    is_clear = len(plain) == 1 and (plain == candidates or all(plain[0] in row for row in lines))
    if is_clear and not re.search(r"(?<!\w)'", sample):
        return plain[0], '"'
    import clevercsv

    found = clevercsv.Detector().detect(sample, delimiters=candidates)
    quote = "'" if found and found.quotechar == "'" else '"'
    return separator or (found and found.delimiter) or ",", quote


def _has_phrases(lines: list[str]) -> bool:
    return len({len(line.split()) for line in lines}) > 1


def split(
    name: str, blocks: Iterator[str], dialect: Dialect, line: int = 1
) -> Iterator[pl.DataFrame]:
    """The records of each block of text; `line` is the number of the first line."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    for block in blocks:
        splitter = _split_quoted if dialect.quote in block else _split_plain
        records, line = splitter(name, block, blocks, dialect, line)
        yield records


def _split_plain(
    name: str, block: str, _: Iterator[str], dialect: Dialect, line: int
) -> tuple[pl.DataFrame, int]:
    """Without quotes every separator counts, and Polars splits ten times as fast as `csv`."""
    texts = pl.Series([block[:-1]]).str.split("\n")[0]
    separator = dialect.separator
    if separator == " ":
        texts, separator = texts.str.strip_chars().str.replace_all(dialect.gap, JOINT), JOINT
    end = line + len(texts)
    return split_lines(name, texts, range(line, end), separator), end


def _split_quoted(
    name: str, block: str, later: Iterator[str], dialect: Dialect, line: int
) -> tuple[pl.DataFrame, int]:
    waiting = deque(_lines_of(block, dialect))
    with suppress(csv.Error):
        # Usually each line is a row. A quote left open would swallow the empty line added here.
        texts = pl.Series(map(JOINT.join, dialect.reader(chain(waiting, "\n"))), dtype=pl.String)
        if len(texts) == len(waiting) + 1:
            end = line + len(waiting)
            return split_lines(name, texts[:-1], range(line, end), JOINT), end
    taken: list[str] = []

    def feed() -> Iterator[str]:
        # A quoted cell may run past the block's end; the next block is then split here too.
        for more in chain([None], later):
            waiting.extend(_lines_of(more, dialect) if more else ())
            while waiting:
                taken.append(waiting.popleft())
                yield taken[-1]

    rows, lines = [], []
    reader = dialect.reader(feed())
    try:
        while waiting:
            rows.append(next(reader))
            lines.append(line)
            if len(taken) > 1:
                # A stray quote would swallow rows silently, so a cell of several lines must be
                # quoted by the book.
                next(dialect.reader(iter(taken), strict=True))
            line += len(taken)
            taken.clear()
    except csv.Error as error:
        if "field limit" in str(error):
            raise cell_too_long(name, line) from error
        raise InputError(
            f"{name}, line {line}: a quote ({dialect.quote}) is never closed. Close or remove it."
        ) from error
    return from_rows(name, rows, lines), line


def _lines_of(block: str, dialect: Dialect) -> list[str]:
    lines = block[:-1].split("\n")
    return [(line.strip() if dialect.separator == " " else line) + "\n" for line in lines]
