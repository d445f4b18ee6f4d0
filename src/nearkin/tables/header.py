"""Telling a table's header from the titles above it and the rows below."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from nearkin.errors import InputError
from nearkin.tables.dates import MONTH
from nearkin.tables.gaps import NUMBER_GAPS
from nearkin.tables.names import fold
from nearkin.tables.numbers import is_unit

Row = Sequence[str]

_MAX_TITLE_ROWS = 40
_VALUE = re.compile(
    rf"[-+(\u2212$€£¥' ]*(?:{MONTH} |[.,])?\d(?:[-+\d.,:/'etz %)$€£]|{MONTH}|[ap]m)*"
)
_USUAL_NAMES = frozenset({"class", "label", "target", "id", "name", "species", "category", "type"})


@dataclass(frozen=True)
class Top:
    """Which of a file's first records is the header, and at which the data begins."""

    header: int | None
    data: int


def find_top(
    name: str,
    records: Sequence[Row],
    lines: Sequence[int],
    header: bool | None,
    known: Mapping[str, Collection[str]],
) -> Top:
    """Study a file's first records. `known` has a model's column names and their categories."""
    rows = [[fold(cell) for cell in record] for record in records]
    columns = _Columns(rows)
    start = columns.first_full_row()
    if header is False:
        return Top(None, columns.after_titles(start))
    candidates = columns.worded_rows(start)
    if (named := _row_with_names(rows, known)) is not None:
        best = named
    elif candidates:
        # Of several rows of words the header is the fullest, and has no empty line below it.
        best = max(
            candidates,
            key=lambda i: (len(_filled(rows[i])), lines[i + 1 : i + 2] == [lines[i] + 1]),
        )
    else:
        start -= columns.is_sparse_header(start - 1)
        verdict = header or columns.is_header(start, known)
        if verdict is None:
            raise InputError(
                f"{name}, line {lines[start]}: this could be the header or a row of data. "
                "Give --header or --no-header."
            )
        if not verdict:
            return Top(None, columns.after_titles(start))
        best = start
    has_units = best + 2 < len(rows) and columns.is_units(best + 1)
    return Top(best, best + 1 + has_units)


def _row_with_names(rows: Sequence[Row], known: Collection[str]) -> int | None:
    names = set(map(fold, known))
    counts = [len(names.intersection(row)) for row in rows[:_MAX_TITLE_ROWS]]
    words = [name for name in names if not is_value(name)]
    # Numbers as names ("0", "1") are also found in data, so all of them have to be there.
    enough = len(names) / 2 if len(words) == len(names) else len(names) - 0.5
    if not words or max(counts) < enough:
        return None
    return counts.index(max(counts))


def _filled(row: Row) -> set[str]:
    return set(row) - {""}


def is_value(cell: str) -> bool:
    """Whether a folded cell has the shape of a number, a date or a time."""
    return _VALUE.fullmatch(cell) is not None


def _is_word(cell: str) -> bool:
    return cell not in NUMBER_GAPS and not is_value(cell)


class _Columns:
    """What the columns hold, judged by the lower rows, where titles cannot reach."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        body = rows[min(len(rows) // 2, _MAX_TITLE_ROWS) :]
        self.length = Counter(map(len, body)).most_common(1)[0][0]
        self.used = 0
        self.of_values: list[int] = []
        for position, cells in enumerate(zip_longest(*body, fillvalue="")):
            self.used += any(cells)
            present = [cell for cell in cells if cell not in NUMBER_GAPS]
            if sum(map(is_value, present)) > 0.7 * len(present):
                self.of_values.append(position)

    def first_full_row(self) -> int:
        """The first row that is too full to be a title, or that holds data."""
        for index, row in enumerate(self.rows[:_MAX_TITLE_ROWS]):
            filled = sum(map(bool, row))
            if filled > max(1, self.used / 2) or filled == self.used:
                return index
            if len(row) == self.length and filled > 2 and self._tally(index)[1]:
                return index
        return 0

    def after_titles(self, start: int) -> int:
        """Without a header, a sparse row is a title only if it cannot be data."""
        for index, row in enumerate(self.rows[:start]):
            if len(row) == self.length and not self._tally(index)[0]:
                return index
        return start

    def worded_rows(self, start: int) -> list[int]:
        """The rows from `start` to the first data that have words where the columns have values."""
        found: list[int] = []
        for index in range(start, min(len(self.rows) - 1, _MAX_TITLE_ROWS)):
            words, values = self._tally(index)
            row = self.rows[index]
            if words > values:
                found.append(index)
            elif values and len(row) >= self.length and not row[0].endswith(":"):
                break
        return found

    def is_sparse_header(self, index: int) -> bool:
        """Whether a row just above the data has too few names to be full, but more than a title."""
        if index < 0 or len(self.rows[index]) != self.length or any(self._tally(index)):
            return False
        return len(_filled(self.rows[index])) > 1 and self._tally(index + 1)[1] > 0

    def is_units(self, index: int) -> bool:
        """Whether the row below the header gives units, as `kg` or `(cm)`."""
        row = self.rows[index]
        words, values = self._tally(index)
        marked = (re.fullmatch(r"[(\[].*[)\]]", cell) or is_unit(cell) for cell in _filled(row))
        is_unit_alone = words == 1 and not values and any(marked)
        return is_unit_alone or (not values and (words > 1 or _filled(row) == {"-"}))

    def is_header(self, index: int, known: Mapping[str, Collection[str]]) -> bool | None:
        """Judge a row that has few words, or none, above values. None if it cannot be told."""
        row, below = self.rows[index], self.rows[index + 1 :]
        words, values = self._tally(index)
        if below and _counts_up([cell for cell in row if is_value(cell)], below):
            return True
        recurs, new = self._recurrences(row, below, known)
        if words:
            return False if recurs and values >= 3 * words else None
        if values:
            return not recurs and any(cell in _USUAL_NAMES for cell in row if _is_word(cell))
        if len(_filled(row)) < sum(map(bool, row)) and recurs:
            return False
        if self.of_values and below and recurs >= new:
            return False
        return None if recurs == new > 0 else recurs <= new

    def _tally(self, index: int) -> tuple[int, int]:
        """How many words and how many values a row has in the columns of values."""
        row = self.rows[index]
        cells = [row[position] for position in self.of_values if position < len(row)]
        return sum(map(_is_word, cells)), sum(map(is_value, cells))

    def _recurrences(
        self, row: Row, below: Sequence[Row], known: Mapping[str, Collection[str]]
    ) -> tuple[int, int]:
        """In columns of repeating words, how many of the row's cells recur and how many do not."""
        levels = {fold(level) for column in known.values() for level in column}
        recurs = new = 0
        for position, cell in enumerate(row):
            if _is_word(cell):
                others = [other[position] for other in below if position < len(other)]
                if cell in others or cell in levels:
                    recurs += 1
                elif len(set(others)) <= len(others) / 2:
                    new += 1
        return recurs, new


def _counts_up(cells: Row, below: Sequence[Row]) -> bool:
    """Whether numbers are names: 0, 1, 2... as pandas writes them, or a run of years."""
    if len(cells) < 2 or not all(cell.isdecimal() and len(cell) < 5 for cell in cells):
        return False
    numbers = list(map(int, cells))
    if numbers[0] == 0 and numbers[-1] == 0:  # a target that was joined on, also named 0
        numbers.pop()
    if len(numbers) < 2 or any(later != earlier + 1 for earlier, later in pairwise(numbers)):
        return False
    if 1900 <= numbers[0] <= 2100:
        return not any(cell in row for row in below for cell in cells)
    # A row of data may well be 0, 1, 2, but hardly above columns that hold fractions.
    fractions = sum("." in cell for cell in below[0])
    return numbers[0] == 0 and (len(numbers) > 5 or fractions >= max(2, len(numbers) - 1))
