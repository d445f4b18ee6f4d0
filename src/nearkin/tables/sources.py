"""Opening a table of any format, whole or in batches."""

import gzip
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import IO, TypeAlias, cast

import polars as pl

from nearkin.errors import InputError
from nearkin.tables.arff import is_arff, read_arff
from nearkin.tables.decoding import text_blocks
from nearkin.tables.examples import example_table
from nearkin.tables.layout import Layout
from nearkin.tables.limits import check_memory
from nearkin.tables.names import fold, numbered
from nearkin.tables.options import Notify, ReadOptions
from nearkin.tables.parquet import read_parquet
from nearkin.tables.splitting import sniff, split
from nearkin.tables.table import Table

Source: TypeAlias = str | os.PathLike[str]
Known: TypeAlias = Mapping[str, Collection[str]]

_BYTES_A_CELL = 16


def load(source: Source, options: ReadOptions, notify: Notify) -> Table:
    """The whole table, without the columns that have neither a name nor a value."""
    parts, size = [], 0
    for part in stream(source, options, notify):
        size += (
            int(part.cells.estimated_size()) + _BYTES_A_CELL * part.cells.height * part.cells.width
        )
        check_memory(part.name, size, "Use a sample of its rows.")
        parts.append(part)
    first = parts[0]
    cells = pl.concat([part.cells for part in parts])
    cells = cells.drop(blank_columns(cells))
    if not first.has_header:
        cells.columns = numbered(cells.width)
    lines = [part.lines for part in parts if part.lines is not None]
    return replace(first, cells=cells, lines=pl.concat(lines) if lines else None)


def blank_columns(cells: pl.DataFrame) -> list[str]:
    """The columns with neither a name of their own nor a value."""
    return [
        column.name
        for column, default in zip(cells, numbered(cells.width), strict=True)
        if column.name == default
        and column.dtype == pl.String
        and not column.head(1).str.contains(r"\S").any()
        and not column.str.contains(r"\S").any()
    ]


def stream(source: Source, options: ReadOptions, notify: Notify) -> Iterator[Table]:
    """The table in batches of bounded size; there is at least one."""
    with opened(source, options, {}) as read:
        yield from read(notify)


@contextmanager
def opened(
    source: Source, options: ReadOptions, known: Known
) -> Iterator[Callable[[Notify], Iterator[Table]]]:
    """A function that streams the table as often as it is called, also from a pipe.

    `known` has the column names to expect, each with its categories, and helps find the header.
    """
    path = os.fspath(source)
    if path.startswith("example:"):
        yield lambda notify: iter([example_table(path)])
        return
    name = "standard input" if path == "-" else path

    def read(notify: Notify) -> Iterator[Table]:
        with _reporting(name), local.open("rb") as file:
            yield from _tables(name, file, options, notify, known)

    local = Path(path)
    with ExitStack() as cleanup:
        if path == "-" or not local.is_file():
            with _reporting(name):
                pipe = sys.stdin.buffer if path == "-" else cleanup.enter_context(local.open("rb"))
                local = Path(cleanup.enter_context(tempfile.TemporaryDirectory()), "table")
                with local.open("wb") as copy:
                    shutil.copyfileobj(pipe, copy)
        yield read


@contextmanager
def _reporting(name: str) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip file. Copy or compress it again.") from error
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Check the path.") from error


def _tables(
    name: str, file: IO[bytes], options: ReadOptions, notify: Notify, known: Known
) -> Iterator[Table]:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    magic = file.read(6)
    file.seek(0)
    if magic.startswith(b"PAR1\x15"):
        yield from read_parquet(name, file)
    elif magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from nearkin.tables.workbook import read_workbook

        records = read_workbook(name, file, size, options.sheet, notify)
        for table in Layout(name, notify).tables(records, options.header, known):
            yield replace(table, decimal=".")
    else:
        if magic.startswith(b"\x1f\x8b"):
            file = cast(IO[bytes], gzip.GzipFile(fileobj=file, mode="rb"))
        blocks = text_blocks(name, file, size, options.encoding, notify)
        yield from _text_tables(name, blocks, options, notify, known)


def _text_tables(
    name: str, blocks: Iterator[str], options: ReadOptions, notify: Notify, known: Known
) -> Iterator[Table]:
    first = next(blocks, "\n")
    blocks = chain([first], blocks)
    if is_arff(first):
        records, kinds = read_arff(name, blocks)
        for table in Layout(name, notify).tables(records, True, dict.fromkeys(kinds, ())):
            yield replace(table, declared=kinds, decimal=".")
    else:
        # The one name that is expected, alone on the first line, heads a single column.
        is_single = [fold(first[: first.index("\n")])] == [*map(fold, known)]
        dialect = sniff(first, options.delimiter or ("\t" if is_single else None))
        layout = Layout(name, notify, dialect.separator)
        yield from layout.tables(split(name, blocks, dialect), options.header, known)
