"""Where a command's rows go: to a file, or as CSV to standard output."""

import io
import sys
from collections.abc import Iterable
from typing import IO, TYPE_CHECKING, Any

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
    else:
        write_csv(frames, _standard_output())
        sys.stdout.flush()


def emit_json(key: str, rows: "pl.DataFrame") -> None:
    """Print an object with a list of rows, one a line. They may be too many for `json`."""
    lines = rows.write_ndjson().strip().replace("\n", ",\n")
    _standard_output().write(f'{{"{key}": [\n{lines}\n]}}\n'.encode())
    sys.stdout.flush()


def _standard_output() -> IO[bytes]:
    return _Terminal() if sys.stdout.isatty() else sys.stdout.buffer


class _Terminal(io.BytesIO):
    """Shows what is written to it, with no way for a cell to command the terminal."""

    def write(self, data: Any, /) -> int:
        return sys.stdout.write(printable(data.decode()))
