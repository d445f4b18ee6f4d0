"""Records: a file's non-empty lines, split into cells but not yet lined up as a table."""

import re
from collections.abc import Iterable, Sequence

import polars as pl

from nearkin.errors import InputError
from nearkin.tables.limits import MAX_CELL_CHARACTERS, check_columns

# Joins cells on their way into Polars, which splits one string faster than it takes a list.
JOINT = "\0"
CELLS_A_BATCH = 250_000


def split_lines(name: str, texts: pl.Series, lines: Sequence[int], separator: str) -> pl.DataFrame:
    """Records with the columns `line` and `cells`. A row of bare separators has null cells."""
    numbers = (
        pl.int_range(lines.start, lines.stop, eager=True)
        if isinstance(lines, range)
        else pl.Series(lines, dtype=pl.Int64)
    )
    text = pl.col("text")
    filled = text.str.contains(rf"[^\s\x{{{ord(separator):x}}}]")
    frame = pl.DataFrame({"line": numbers, "text": texts}).filter(text.str.contains(r"\S"))
    for line, long in frame.filter(text.str.len_bytes() > 100_000).iter_rows():
        check_columns(f"{name}, line {line},", long.count(separator) + 1)
        if max(map(len, re.split(re.escape(separator), long))) > MAX_CELL_CHARACTERS:
            raise cell_too_long(name, line)
    return frame.select("line", cells=pl.when(filled).then(text.str.split(separator)))


def from_rows(name: str, rows: Iterable[Iterable[str]], lines: Sequence[int]) -> pl.DataFrame:
    """Records from rows that are already split."""
    return split_lines(name, pl.Series(map(JOINT.join, rows), dtype=pl.String), lines, JOINT)


def cell_too_long(name: str, line: int) -> InputError:
    """The refusal of an overlong cell."""
    return InputError(
        f"{name}, line {line}: a cell is longer than the limit of {MAX_CELL_CHARACTERS:,} "
        "characters. Shorten it, or look for a quote that is never closed."
    )
