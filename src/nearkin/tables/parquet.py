"""Parquet files, whose columns come already typed."""

from collections.abc import Iterator
from typing import IO

import polars as pl

from nearkin.errors import InputError
from nearkin.tables.limits import check_columns
from nearkin.tables.table import Table

_CELLS_A_BATCH = 2_000_000
_FEWEST_ROWS = 200  # Each batch costs a little for every column, however few its rows.


def read_parquet(name: str, file: IO[bytes]) -> Iterator[Table]:
    """The file in batches."""
    try:
        scan = pl.scan_parquet(file)
        names = scan.collect_schema().names()
        check_columns(name, len(names))
        # pandas stores a shuffled or filtered frame's index as a column; it is not data.
        scan = scan.select(pl.exclude(r"^__index_level_\d+__$"))
        height = scan.select(pl.len()).collect().item()
        if not height:
            raise InputError(f"{name} has no rows. Check that it was saved whole.")
        step = max(_CELLS_A_BATCH // len(names), _FEWEST_ROWS)
        for start in range(0, height, step):
            yield Table(name, scan.slice(start, step).collect(), rows_before=start, decimal=".")
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"{name} is a damaged Parquet file. Copy or save it again.") from error
