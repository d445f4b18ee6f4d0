"""Records that are no rows of data: totals, subtotals and the notes below a table."""

import math
import re
from collections.abc import Callable, Iterator
from functools import partial

import polars as pl

from nearkin.tables.header import is_value
from nearkin.tables.names import fold
from nearkin.tables.numbers import read_numbers

MAX_FOOTER_ROWS = 20

_TOTAL = r"(?:sub)?total[se]?|sum|(?:zwischen|gesamt)?summe|gesamt|razem|totaal"
_MEAN = re.compile(r"(?:average|avg|mean)[.:]?")
_STATISTIC = re.compile(rf"{_MEAN.pattern}|(?:median|std|stdev|m(?:in|ax)(?:imum)?|count)[.:]?")
_NOTE_MARK = re.compile(r"^(?:[*†(`\x1a]|#(?!\d)|(?:source|note)s?\b)|:$")
_LABEL_COLUMNS = 2
_FEWEST_TERMS = 4  # With fewer, a row may equal the sum of those above by chance.
_MOST_SUBTOTALS = 1000


def footer_start(records: pl.DataFrame, width: int, rows_before: int) -> int:
    """Where the totals and notes at the end of a file's last records begin.

    A record that could as well be a row counts only below one that is surely none.
    """
    start = records.height
    if width == 1:
        return start
    for index in range(start - 1, max(0, start - 1 - MAX_FOOTER_ROWS), -1):
        line, cells = records.row(index)
        filled, words = _filled(cells), _words(cells)
        is_apart = line > records["line"][index - 1] + 1
        if _sums_up(records["cells"][:index], cells, index / (rows_before + index)):
            start = index
        elif _is_remark(cells, width):
            is_short_phrase = len(cells) < width and len(filled) == 1 and " " in filled[0]
            if is_apart or is_short_phrase or _NOTE_MARK.search(filled[0]):
                start = index
        elif len(words) != 1 or not _STATISTIC.fullmatch(words[0]):
            break
    return start


def subtotals(records: pl.DataFrame) -> list[int]:
    """The records that call themselves totals, and do add up those before or after them."""
    rows = records["cells"]
    labels = (rows.list.get(place, null_on_oob=True) for place in range(_LABEL_COLUMNS))
    hits = (label.str.contains(rf"(?i-u)\b(?:{_TOTAL})\b").arg_true() for label in labels)
    named = pl.concat(hits).unique().sort().to_list()
    if len(named) > min(_MOST_SUBTOTALS, len(rows) / 3):
        return []
    found = []
    for before, index, after in zip([-1, *named], named, [*named[1:], None], strict=False):
        cells, runs = rows[index].to_list(), (rows[before + 1 : index], rows[index + 1 : after])
        if len(_words(cells)) == 1 and any(any(_match(run, cells, _is_sum)) for run in runs):
            found.append(index)
    return found


def _is_remark(cells: list[str], width: int) -> bool:
    first, *others = _filled(cells)
    if is_value(first) or sum(map(is_value, others)) > 1:
        return False
    is_alone = not others and (" " in first or width > 3)
    return is_alone or len(cells) < width or first.endswith(":")


def _sums_up(above: pl.Series, cells: list[str], share: float) -> bool:
    """Whether a last row is a total or an average. `above` is that share of the rows before it."""
    is_sum = _is_sum if share == 1 else partial(_is_sum_of_more, share=share)
    words, filled = _words(cells), _filled(cells)
    label, n_numbers = " ".join(words), len(filled) - len(words)
    if len(words) > 1:
        return False
    if re.fullmatch(rf"(?:grand )?(?:{_TOTAL}) ?:?", label):
        others = above.list.get([*map(fold, cells)].index(label), null_on_oob=True)
        if not (others.str.strip_chars().str.to_lowercase() == label).any():
            return True
    if re.search(rf"\b(?:{_TOTAL})\b", label):  # "Colgate Total" is a product.
        return any(_match(above, cells, is_sum))
    is_telling = n_numbers > 1 or 0 < n_numbers <= len(filled) < len(cells)
    test = _is_mean if _MEAN.fullmatch(label) else is_sum
    return is_telling and len(above) >= _FEWEST_TERMS and all(_match(above, cells, test))


def _match(
    rows: pl.Series, cells: list[str], test: Callable[[pl.Series, float], bool]
) -> Iterator[bool]:
    """For each cell that is a value, whether it passes the test against its column in `rows`."""
    for place, cell in enumerate(cells):
        if is_value(fold(cell)):
            column = pl.concat([rows.list.get(place, null_on_oob=True), pl.Series([cell])])
            readings = read_numbers(column.str.strip_chars(), ".,").values()
            yield any(v[-1] and v.count() > 1 and test(v[:-1], v[-1]) for v in readings)


def _is_sum(terms: pl.Series, number: float) -> bool:
    is_largest = len(terms) == 1 or (terms.abs() < abs(number)).all()
    return is_largest and math.isclose(float(terms.sum()), number, rel_tol=1e-3)


def _is_sum_of_more(terms: pl.Series, number: float, share: float) -> bool:
    """Whether a number is at least the last rows' sum, and of the size that all would give."""
    ratio = number / (float(terms.sum()) or math.inf)
    is_sized = max(0.999, 0.1 / share) <= ratio <= 10 / share
    return _is_sum(terms, number) or (is_sized and (terms.abs() < abs(number) / 10).all())


def _is_mean(terms: pl.Series, number: float) -> bool:
    return math.isclose(float(terms.sum()) / terms.count(), number, rel_tol=1e-2)


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in map(fold, cells) if cell] or ["-"]


def _words(cells: list[str]) -> list[str]:
    return [cell for cell in _filled(cells) if not is_value(cell) and re.search(r"\w", cell)]
