"""Tables to CSV, TSV, Excel and Parquet files, in batches, with users' text kept as text."""

import gzip
import os
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import IO, TypeAlias, cast

import polars as pl

from nearkin.errors import InputError
from nearkin.tables.atomic import atomic_write
from nearkin.tables.columns import as_text
from nearkin.tables.names import distinct

Writer: TypeAlias = Callable[[Iterable[pl.DataFrame], IO[bytes]], None]

_FORMULA_START = r"^\s*[-+=@]"
_HARMLESS = (
    r"^\s*(?:[-+]+|[=@]|[-+]\p{Sc}?(?:\d+(?:[.,'\s]\d{3})*(?:[.,]\d*)?|[.,]\d+)"
    r"(?:[eE][-+]?\d+)?\s?[%\p{Sc}]?)\s*$"
)
# Text that loses nothing by becoming a number: no leading zero, and few enough digits.
EXACT_NUMBER = r"^ *-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][-+][0-9]{1,2})? *$"


def write_table(frames: Iterable[pl.DataFrame], path: str | os.PathLike[str]) -> None:
    """Write batches of rows, whole or not at all, in the format of the path's extension."""
    write = writer_for(path)
    with atomic_write(path) as file:
        write(frames, file)


def writer_for(path: str | os.PathLike[str]) -> Writer:
    """The writer for an extension. An unknown one means CSV."""
    suffix = Path(path).suffix.lower()
    if suffix == ".xlsx":
        from nearkin.tables.xlsx import write_xlsx

        return write_xlsx
    if suffix in (".parquet", ".pq"):
        return _write_parquet
    if suffix == ".gz":
        return partial(_write_gzipped, writer_for(Path(path).stem))
    if suffix in (".xls", ".xlsm", ".xlsb", ".ods", ".arff", ".json", ".zip"):
        raise InputError(f"Cannot write {suffix} files. Use .csv, .tsv, .xlsx or .parquet.")
    return partial(write_csv, separator="\t" if suffix in (".tsv", ".tab") else ",")


def write_csv(frames: Iterable[pl.DataFrame], file: IO[bytes], separator: str = ",") -> None:
    """Write UTF-8 text with a header. A cell that a spreadsheet would run gets an apostrophe."""

    def write(frame: pl.DataFrame, is_first: bool) -> None:
        names = distinct(_defused(pl.Series(frame.columns)))
        columns = [_for_csv(column).alias(name) for column, name in zip(frame, names, strict=True)]
        text = pl.DataFrame(columns).write_csv(include_header=is_first, separator=separator)
        file.write(text.encode())

    # A batch is written on another thread while the next is being made.
    with ThreadPoolExecutor(1) as writer:
        writing = writer.submit(lambda: None)
        for number, frame in enumerate(frames):
            writing.result()
            writing = writer.submit(write, frame, number == 0)
        writing.result()


def _for_csv(column: pl.Series) -> pl.Series:
    if column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Date):
        return column
    text = as_text(column)
    if text.cast(pl.Float64, strict=False).is_finite().sum() == len(text):
        return text
    text = _defused(text)
    is_empty = text == ""
    return text.set(is_empty, None) if is_empty.any() else text


def _defused(text: pl.Series) -> pl.Series:
    suspects = text.str.contains(_FORMULA_START).arg_true()
    formulas = suspects.filter(~text.gather(suspects).str.contains(_HARMLESS))
    return text.clone().scatter(formulas, "'" + text.gather(formulas)) if len(formulas) else text


def _write_gzipped(write: Writer, frames: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as packed:
        write(frames, cast(IO[bytes], packed))


def _write_parquet(frames: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    """Only the last batch settles which columns of text are numbers, so batches wait on disk."""
    with tempfile.TemporaryDirectory() as folder:
        parts = []
        for number, frame in enumerate(frames):
            part = Path(folder, f"{number}.arrow")
            frame.with_columns(pl.col(pl.String).replace("", None)).write_ipc(part)
            parts.append(pl.scan_ipc(part))
        table = pl.concat(parts, how="vertical_relaxed")
        text = pl.col(pl.String)
        is_number = table.select(text.str.contains(EXACT_NUMBER).all()).collect(engine="streaming")
        is_whole = table.select(~text.str.contains("[.eE]").any()).collect(engine="streaming")
        names = table.collect_schema().names()
        numbers = [
            pl.nth(names.index(flag.name))
            .str.strip_chars()
            .cast(pl.Int64 if is_whole[flag.name].item() else pl.Float64)
            for flag in is_number
            if flag.item()
        ]
        table.with_columns(numbers).sink_parquet(file)
