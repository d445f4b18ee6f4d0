"""Where a command's rows go: to a file, or as CSV to standard output."""

import io
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from nearkin.tables.atomic import check_output
from nearkin.tables.wording import printable

if TYPE_CHECKING:
    import polars as pl


def check_table_output(output: str | None, inputs: Iterable[str]) -> None:
    """Refuse, before any work is done, an output that could not or should not be written."""
    from nearkin.tables.writing import writer_for

    if output is not None and output != "-":
        check_output(output, inputs)
        writer_for(output)


def emit(frames: Iterable["pl.DataFrame"], output: str | None) -> None:
    """Write batches of rows."""
    from nearkin.tables.writing import write_csv, write_table

    if output is not None and output != "-":
        write_table(frames, output)
    elif sys.stdout.isatty():
        write_csv(frames, _Terminal())
    else:
        write_csv(frames, sys.stdout.buffer)
        sys.stdout.buffer.flush()


class _Terminal(io.BytesIO):
    """Shows what is written to it, with no way for a cell to command the terminal."""

    def write(self, data: Any, /) -> int:
        return sys.stdout.write(printable(data.decode()))
