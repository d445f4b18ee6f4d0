"""The reader as library users call it."""

import warnings
from collections.abc import Sequence

import polars as pl

from nearkin.tables.columns import ColumnReader
from nearkin.tables.options import ReadOptions
from nearkin.tables.sources import Source, load


def read_table(
    source: Source,
    *,
    sheet: str | int | None = None,
    header: bool | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    missing: Sequence[str] = (),
    categories: Sequence[str] = (),
    case: str | None = None,
) -> pl.DataFrame:
    """Read a table as the command line does, into typed columns with null for gaps.

    `source` is a CSV, TSV or text file (also gzipped), an Excel, Parquet or ARFF file, `"-"` for
    standard input, or `"example:iris"`. Columns without a header are `column_1`, `column_2`...
    Lines that are skipped and spellings that are merged are told in warnings. Where a file is
    ambiguous, an `InputError` names the option that settles it.

    Parameters
    ----------
    sheet : a sheet's name or 1-based number; by default the largest.
    header : whether the first row holds the column names.
    separator : one character, `"tab"` or `"space"`.
    encoding : such as `"cp1252"`.
    decimal : `"."` or `","`.
    dates : `"dmy"`, `"mdy"` or `"ymd"`.
    missing : more words that mean a gap.
    categories : columns to read as categories, whatever they look like.
    case : `"keep"` or `"ignore"` the letter case of categories.

    Examples
    --------
    >>> read_table("example:iris").shape
    (150, 5)
    """
    missing, categories = ([x] if isinstance(x, str) else x for x in (missing, categories))
    options = ReadOptions(
        sheet, header, separator, encoding, decimal, dates, missing, categories, case
    )
    notices: list[str] = []
    frame = ColumnReader(options, notices.append).read(load(source, options, notices.append))
    for notice in notices:
        warnings.warn(notice, stacklevel=2)
    return frame
