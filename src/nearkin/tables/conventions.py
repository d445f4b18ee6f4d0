"""A file's decimal mark and date order, where cells such as 1,234 or 01/02/2024 leave a doubt."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain

import polars as pl

from nearkin.errors import InputError
from nearkin.tables import dates, numbers
from nearkin.tables.gaps import without_number_gaps
from nearkin.tables.options import Kind, ReadOptions
from nearkin.tables.table import Table
from nearkin.tables.wording import quoted

_DOUBTS = {
    "number": "may have a decimal mark or group thousands. Give --decimal . or --decimal ,",
    "date": "may have the day or the month first. Give --dates dmy or --dates mdy.",
}
_IN_WORDS = {
    ".": "a decimal point",
    ",": "a decimal comma",
    "dmy": "the day first",
    "mdy": "the month first",
}


@dataclass(frozen=True)
class Readings:
    """A column of numbers or dates under each convention that reads the most of its cells."""

    kind: Kind
    text: pl.Series
    values: dict[str, pl.Series]

    @classmethod
    def of(cls, kind: Kind, text: pl.Series, convention: str | None = None) -> "Readings":
        """Read by the given convention, or else by both."""
        if kind == "date":
            values = dates.read_dates(text, (convention,) if convention else dates.ORDERS)
        else:
            values = numbers.read_numbers(text, convention or ".,")
        fewest = min(reading.null_count() for reading in values.values())
        return cls(kind, text, {c: v for c, v in values.items() if v.null_count() == fewest})

    @property
    def first(self) -> pl.Series:
        return next(iter(self.values.values()))

    @property
    def unread(self) -> pl.Series:
        return self.first.is_null() & self.text.is_not_null()

    def expectation(self, index: int) -> str:
        """What an unread cell should have been, in words."""
        alone = Readings.of(self.kind, self.text.slice(index, 1))
        convention = next(iter(self.values))
        if alone.unread.any() or convention not in _IN_WORDS:
            return f"a {self.kind}"
        if convention in alone.values:
            return "a number in the same unit as the others"
        return f"a {self.kind} with {_IN_WORDS[convention]} like the others"


class Conventions:
    """What is known of one file's conventions. Each column keeps its own from batch to batch.

    `ranges` has the least and greatest value to expect in a column, and `reread` gives the whole
    file again, for a batch that is too little to go by.
    """

    def __init__(
        self,
        options: ReadOptions,
        ranges: Mapping[str, tuple[float, float]] | None = None,
        reread: Callable[[], Iterable[Table]] = tuple,
    ) -> None:
        self._given = {"number": options.decimal, "date": options.dates}
        self._ranges = ranges or {}
        self._reread = reread
        self._of_column: dict[str, str] = {}
        self._shown: set[str] = set()
        self._searched: set[Kind] = set()

    def of(self, column: str, kind: Kind) -> str | None:
        """The column's convention, if it is settled."""
        return self._given[kind] or self._of_column.get(column)

    def prove(self, column: str, convention: str) -> None:
        """Note a convention that a column's own cells leave no doubt of."""
        if column not in self._of_column:
            self._of_column[column] = convention
            self._shown.add(convention)

    def settle(self, table: Table, readings: Readings) -> pl.Series:
        """The one right reading. It is an error if nothing tells which that is."""
        text, values = readings.text, readings.values
        if all(other.equals(readings.first) for other in values.values()):
            return readings.first
        convention = table.decimal if table.decimal in values else self._of_file(table, readings)
        if convention is None and readings.kind == "number":
            convention = self._by_size(readings) or numbers.likely_mark(text, table.separator)
        if convention is None:
            one, other = values.values()
            index = one.ne_missing(other).arg_true()[0]
            doubt = f"{quoted(text[index])} {_DOUBTS[readings.kind]}"
            raise InputError(f"{table.place(index, text.name)}: {doubt}")
        self._of_column[text.name] = convention
        return values[convention]

    def _of_file(self, table: Table, readings: Readings) -> str | None:
        """The convention that other cells of the file show, if they show just one."""
        choices = readings.values.keys()
        if not choices & self._shown and readings.kind not in self._searched:
            self._searched.add(readings.kind)
            for part in chain([table], self._reread()):
                self._shown.update(*(_shown_by(cells, readings.kind) for cells in part.cells))
                if choices & self._shown:
                    break
        shown = choices & self._shown
        return shown.pop() if len(shown) == 1 else None

    def _by_size(self, readings: Readings) -> str | None:
        """The readings differ a thousandfold, so often only one is of the expected size."""
        if readings.text.name not in self._ranges:
            return None
        low, high = self._ranges[readings.text.name]
        least, most = max(low, -high, 0) / 10, max(high, -low) * 10
        fitting = [m for m, v in readings.values.items() if v.abs().is_between(least, most).all()]
        return fitting[0] if len(fitting) == 1 else None


def _shown_by(cells: pl.Series, kind: Kind) -> list[str]:
    """The convention, if any, under which alone a column reads as that kind."""
    if cells.dtype != pl.String or not cells.str.contains(r"\d[-/., ]\d").any():
        return []
    text = without_number_gaps(cells.unique().str.strip_chars())
    if kind == "date" and not dates.look_like_dates(text):
        return []
    readings = Readings.of(kind, text)
    return [*readings.values] if len(readings.values) == 1 and not readings.unread.any() else []
