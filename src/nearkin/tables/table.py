"""A table's cells as they were typed, and where each stands in its file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from nearkin.errors import InputError
from nearkin.tables.names import fold
from nearkin.tables.options import Kind
from nearkin.tables.wording import listed, quoted


@dataclass(frozen=True)
class Table:
    """Some or all of a file's rows. Rows count from 1, without header, title and empty lines."""

    name: str
    cells: pl.DataFrame
    """Text as typed; a Parquet file's columns keep their own types."""
    lines: pl.Series | None = None
    """For each row, its line in the file or its row on the sheet."""
    rows_before: int = 0
    has_header: bool = True
    declared: Mapping[str, Kind] = field(default_factory=dict)
    """Column kinds that the file itself states."""
    decimal: str | None = None
    """The decimal mark, where the format fixes it."""
    separator: str | None = None
    repeats: Mapping[str, str] = field(default_factory=dict)
    """For a name that the header has twice, what the second column is called here."""

    def slice(self, start: int, length: int) -> "Table":
        """Some of the rows."""
        lines = None if self.lines is None else self.lines.slice(start, length)
        cells = self.cells.slice(start, length)
        return replace(self, cells=cells, lines=lines, rows_before=self.rows_before + start)

    def place(self, index: int, column: str) -> str:
        """A cell's address, for a message."""
        row = self.rows_before + index + 1
        line = row if self.lines is None else self.lines[index]
        aside = "" if line == row else f" (line {line})"
        return f"{self.name}, row {row}{aside}, column {quoted(column)}"

    def column(self, name: str | int) -> str:
        """The column that a user means by a name in any letter case, or by a 1-based number."""
        names, wanted = self.cells.columns, str(name)
        if wanted in names:
            return wanted
        alike = [name for name in names if fold(name) == fold(wanted)]
        if len(alike) == 1:
            return alike[0]
        if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            return names[int(wanted) - 1]
        lacking = "no column" if self.has_header else "no header, and so no column"
        raise InputError(
            f"{self.name} has {lacking} {quoted(wanted)}. "
            f"Give a number from 1 to {len(names)}, or one of {listed(names, 12)}."
        )

    def columns(self, picks: Sequence[str]) -> list[str]:
        """The columns meant by names, numbers, lists with commas and ranges such as `2:5`."""
        names = self.cells.columns
        folded = set(map(fold, names)) if picks else set()
        picked: list[str] = []
        for pick in picks:
            for part in [pick] if fold(pick) in folded else filter(str.strip, pick.split(",")):
                if fold(part) in folded or ":" not in part:
                    picked.append(self.column(part.strip()))
                else:
                    ends = sorted(
                        names.index(self.column(end.strip())) for end in part.split(":", 1)
                    )
                    picked.extend(names[ends[0] : ends[1] + 1])
        return picked
