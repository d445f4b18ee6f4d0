"""Deciding what each column holds, and reading its cells as that."""

from collections.abc import Collection, Mapping

import polars as pl

from nearkin.errors import InputError
from nearkin.tables import dates, numbers
from nearkin.tables.categories import read_categories
from nearkin.tables.conventions import Conventions, Readings
from nearkin.tables.gaps import without_number_gaps, without_numbers
from nearkin.tables.options import Kind, Notify, ReadOptions
from nearkin.tables.table import Table
from nearkin.tables.units import TrainedUnits, unit_of
from nearkin.tables.wording import counted, quoted

_MOST_TIME_SLOTS = 12  # So few times of day are labels, such as those of a timetable.


class ColumnReader:
    """Types one file's columns, a batch at a time. `levels` has the categories to expect."""

    def __init__(
        self,
        options: ReadOptions,
        notify: Notify,
        levels: Mapping[str, Collection[str]] | None = None,
        conventions: Conventions | None = None,
        units: TrainedUnits | None = None,
    ) -> None:
        self._options = options
        self._notify = notify
        self._levels = levels or {}
        self._conventions = conventions or Conventions(options)
        self._units = units
        self._respelled: set[str] = set()

    def read(self, table: Table, kinds: Mapping[str, Kind | None] | None = None) -> pl.DataFrame:
        """The columns named in `kinds` (by default all), as that kind or as what they hold."""
        stated: dict[str, Kind] = {**table.declared}
        stated.update((name, "category") for name in table.columns(self._options.categories))
        kinds = dict.fromkeys(table.cells.columns) if kinds is None else kinds
        kinds = {name: kind or stated.get(name) for name, kind in kinds.items()}
        # Doubts are settled last, when every column has shown what it can.
        columns = [self._column(table, name, kind) for name, kind in kinds.items()]
        for place, (column, kind) in enumerate(zip(columns, kinds.values(), strict=True)):
            is_plain = isinstance(column, pl.Series) and column.dtype != pl.Time
            column = self._settled(table, column) if isinstance(column, Readings) else column
            if self._options.missing and column.dtype.is_numeric():
                column = without_numbers(column, self._options.missing)
            if kind == "number" and column.dtype == pl.Time:
                column = column.cast(pl.Int64) // 1000 / 1e6  # Seconds, to the microsecond.
            if kind == "number" and self._units:
                unit = None if is_plain else unit_of(table.cells[column.name])
                self._units.check(table, column, unit)
            if kind is None and column.dtype.is_numeric() and dates.are_day_numbers(column):
                column = self._settled(table, Readings.of("date", as_text(column)))
            columns[place] = column
        return pl.DataFrame(columns)

    def _column(self, table: Table, name: str, kind: Kind | None) -> pl.Series | Readings:
        cells = table.cells[name]
        if (ready := _already_typed(cells, kind)) is not None:
            return ready
        if not self._options.missing and (plain := self._plain_numbers(cells, kind)) is not None:
            return plain
        text = self._trimmed(cells)
        if kind == "category":
            return self._categories(table, text)
        present = without_number_gaps(text)
        if (plain := self._plain_numbers(present, kind)) is not None:
            return plain
        if kind is None and present.str.contains("(?i)^(true|false)$").all():
            return present.str.to_lowercase() == "true"
        if kind != "date" and (times := _times(table, present, kind)) is not None:
            return times
        readings = self._readings(present, kind)
        if readings is None or (kind is None and not self._holds_values(table, readings)):
            return self._categories(table, text)
        if len(unread := readings.unread.arg_true()):
            raise _stray(table, present, unread, readings.expectation(unread[0]), kind is None)
        if len(readings.values) == 1:
            self._conventions.prove(name, next(iter(readings.values)))
        return readings

    def _trimmed(self, cells: pl.Series) -> pl.Series:
        text = as_text(cells).str.strip_chars()
        is_gap = text == ""
        if self._options.missing:
            words = [word.strip().lower() for word in self._options.missing]
            is_gap |= text.str.to_lowercase().is_in(words)
        return text.set(is_gap, None) if is_gap.any() else text

    def _plain_numbers(self, text: pl.Series, kind: Kind | None) -> pl.Series | None:
        """The quick way, for the usual column of numbers that can be read in one way only."""
        if kind not in (None, "number") or text.dtype != pl.String:
            return None
        mark = self._conventions.of(text.name, "number")
        if mark == ",":
            text = text.str.replace_many({",": ".", ".": ","})
        values = numbers.plain_numbers(text)
        if values is None or (kind is None and numbers.are_codes(text)):
            return None
        if values.dtype.is_float() and mark is None:
            if not numbers.shows_decimal_point(text):
                return None
            self._conventions.prove(text.name, ".")
        return numbers.narrowed(values)

    def _readings(self, text: pl.Series, kind: Kind | None) -> Readings | None:
        if kind is None and dates.look_like_dates(text):
            kind = "date"
        if kind is None and (numbers.are_codes(text) or numbers.are_mostly_words(text)):
            return None
        kind = kind or "number"
        return Readings.of(kind, text, self._conventions.of(text.name, kind))

    def _holds_values(self, table: Table, readings: Readings) -> bool:
        """Whether the cells that are no number or date are slips, rather than categories."""
        words, values = readings.text.filter(readings.unread), readings.first.drop_nulls()
        if words.is_empty() or len(values) <= len(words):
            return words.is_empty()
        if values.n_unique() <= 10 and len(words) >= 3 * words.n_unique():
            return False  # a scale with a named step: 0, 1, 2, "3+"
        is_rare = len(words) <= max(1, min(2, len(values) / 15), len(values) / 20)
        is_placeholder = words.n_unique() <= 2 and values.n_unique() > 10
        is_spelled_otherwise = not Readings.of(readings.kind, words).unread.any()
        if is_rare or is_placeholder or is_spelled_otherwise:
            return True
        self._notify(
            f"{table.name}, column {quoted(words.name)}: taken as categories, because it has "
            f"{counted(len(words), 'cell')} like {quoted(words[0])} among its {readings.kind}s."
        )
        return False

    def _settled(self, table: Table, readings: Readings) -> pl.Series:
        narrowed = dates.narrowed if readings.kind == "date" else numbers.narrowed
        return narrowed(self._conventions.settle(table, readings))

    def _categories(self, table: Table, text: pl.Series) -> pl.Series:
        known = self._levels.get(text.name)
        words, changed = read_categories(text, known, self._options.case)
        is_boolean = {"true", "false"}.issuperset(changed.values())
        if changed and not is_boolean and text.name not in self._respelled:
            self._respelled.add(text.name)
            pairs = [f"{quoted(word)} as {quoted(usual)}" for word, usual in changed.items()]
            more = f" and {len(pairs) - 4:,} more" if len(pairs) > 4 else ""
            why = "mixed spellings" if known is None else "spellings never seen in training"
            self._notify(
                f"{table.name}, column {quoted(text.name)} has {why}: "
                f"read {', '.join(pairs[:4])}{more}."
            )
        return words


def as_text(cells: pl.Series) -> pl.Series:
    """A column of any type as text; a whole number has no decimals."""
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Duration):
        texts = [None if cell is None else str(cell) for cell in cells.to_list()]
        return pl.Series(cells.name, texts, pl.String)
    text = cells.cast(pl.String)
    return text.str.strip_suffix(".0") if cells.dtype.is_float() else text


def _already_typed(cells: pl.Series, kind: Kind | None) -> pl.Series | None:
    """A Parquet column that needs no reading."""
    dtype = cells.dtype
    if dtype.is_numeric() and kind in (None, "number"):
        values = cells if dtype.is_integer() else cells.cast(pl.Float64).fill_nan(None)
        return numbers.narrowed(values) if values.is_finite().all() else None
    if dtype in (pl.Date, pl.Datetime) and kind in (None, "date"):
        return cells
    if dtype in (pl.Time, pl.Duration) and kind in (None, "number"):
        return cells
    is_plain = dtype in (pl.Boolean, pl.Enum, pl.Binary) or dtype.is_nested()
    return cells if is_plain and kind is None else None


def _times(table: Table, text: pl.Series, kind: Kind | None) -> pl.Series | None:
    """The column as times of day, if it holds them and they are more than a few labels."""
    if not dates.look_like_times(text):
        return None
    times = dates.read_times(text)
    unread = (times.is_null() & text.is_not_null()).arg_true()
    are_few = times.drop_nulls().n_unique() <= _MOST_TIME_SLOTS
    if kind is None and (are_few or len(unread) > max(1, times.count() / 20)):
        return None
    if len(unread):
        raise _stray(table, text, unread, "a time of day", chosen=kind is None)
    return times


def _stray(
    table: Table, text: pl.Series, indices: pl.Series, expected: str, chosen: bool
) -> InputError:
    name, found = text.name, quoted(text[indices[0]])
    more = f" (and {counted(len(indices) - 1, 'more such cell')})" if len(indices) > 1 else ""
    otherwise = f", or --category {quoted(name)} if the column holds labels" if chosen else ""
    return InputError(
        f"{table.place(indices[0], name)}: expected {expected}, found {found}{more}.\n"
        f"Correct the cell, or give --missing {found} to take it as a gap{otherwise}."
    )
