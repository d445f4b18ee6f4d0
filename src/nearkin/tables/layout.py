"""Lining records up as a table: the header, the rows, and nothing else."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping

import polars as pl

from nearkin.errors import InputError, NoRowsError
from nearkin.tables.asides import MAX_FOOTER_ROWS, footer_start, subtotals
from nearkin.tables.header import find_top, is_value
from nearkin.tables.names import distinct, fold, numbered
from nearkin.tables.options import Notify
from nearkin.tables.records import JOINT
from nearkin.tables.table import Table
from nearkin.tables.wording import counted, listed, quoted

_HEAD_ROWS = 200
_HEAD_CELLS = 20_000

_CELLS = pl.col("cells")
_IS_FILLED = pl.element().str.contains(r"\S")


class Layout:
    """Turns a file's records into tables, a batch at a time."""

    def __init__(self, name: str, notify: Notify, separator: str | None = None) -> None:
        self.name = name
        self.notify = notify
        self.separator = separator
        self.tabbed = separator == "\t"
        self.names: list[str] = []
        self.header: list[str] | None = None
        self.repeats: dict[str, str] = {}
        self.rows = 0

    def tables(
        self,
        batches: Iterator[pl.DataFrame],
        header: bool | None,
        known: Mapping[str, Collection[str]],
    ) -> Iterator[Table]:
        """The file's rows. The last few are held back until it is clear what is a footer."""
        held: pl.DataFrame | None = None
        recent = pl.DataFrame()  # The last rows given out, for a total to be judged by.
        empty_rows = 0
        for batch in batches:
            if held is not None and held.height > _HEAD_ROWS:
                held = held if self.names else self._take_top(held, header, known)
                given = self._without_asides(held[:-MAX_FOOTER_ROWS])
                yield self._table(given)
                recent, held = given.tail(_HEAD_ROWS), held[-MAX_FOOTER_ROWS:]
            empty_rows += batch["cells"].null_count()
            held = pl.concat([batch.drop_nulls()] if held is None else [held, batch.drop_nulls()])
        if held is None or held.is_empty():
            raise InputError(f"{self.name} is empty. Check that it was saved whole.")
        held = held if self.names else self._take_top(held, header, known)
        last = pl.concat([recent, held]) if recent.height else held
        end = footer_start(last, len(self.names), self.rows - recent.height) - recent.height
        self._report_skipped(held[end:])
        held = self._without_asides(held[:end])
        if held.is_empty() and not self.rows:
            raise NoRowsError(
                f"{self.name} has a header but no rows. If its only line is a row, "
                "give --no-header."
            )
        if empty_rows:
            self.notify(f"{self.name}: skipped {counted(empty_rows, 'empty row')}.")
        yield self._table(held)

    def _take_top(
        self, records: pl.DataFrame, header: bool | None, known: Mapping[str, Collection[str]]
    ) -> pl.DataFrame:
        """Settle the columns, and return the records from the first row of data on."""
        longest = int(records.head(_HEAD_ROWS).select(_CELLS.list.len().max()).item())
        head = records.head(max(12, min(_HEAD_ROWS, _HEAD_CELLS // longest)))
        rows: list[list[str]] = head["cells"].to_list()
        if self.tabbed and (width := _aligned_width(rows)):
            rows = _without_alignment(head, width)["cells"].to_list()
        top = find_top(self.name, rows, head["line"].to_list(), header, known)
        lengths = Counter(map(len, rows[top.data :] or rows[-1:]))
        width = lengths.most_common(1)[0][0]
        names = [""] * width
        if top.header is not None:
            self.header = rows[top.header]
            names = _names(rows[top.header : top.data])
        if len(names) == width - 1 == min(lengths) - 1 and _are_row_names(rows[top.data :]):
            names.insert(0, "")
        while len(names) > width and not names[-1]:
            names.pop()
        self.names = distinct(n or d for n, d in zip(names, numbered(len(names)), strict=True))
        pairs = zip(names, self.names, strict=True)
        self.repeats = {name: own for name, own in pairs if name and name != own.strip()}
        if self.repeats:
            self.notify(
                f"{self.name} repeats the column name {listed(self.repeats)}: "
                f"the later is called {listed(self.repeats.values())}."
            )
        self._report_skipped(
            records[: top.data].filter(pl.int_range(pl.len()).ne_missing(top.header))
        )
        return records[top.data :]

    def _report_skipped(self, records: pl.DataFrame) -> None:
        if records.height:
            line, cells = records.row(0)
            more = f" and {counted(records.height - 1, 'more line')}" if records.height > 1 else ""
            text = quoted(" ".join(" ".join(cells).split()))
            self.notify(f"{self.name}: skipped line {line} ({text}){more}: not data.")

    def _table(self, records: pl.DataFrame) -> Table:
        width = len(self.names)
        if (records["cells"].list.len() != width).any():
            records = self._evened(records, width)
        cells = records["cells"].list.to_struct(fields=self.names).struct.unnest()
        table = Table(
            self.name,
            cells,
            records["line"],
            self.rows,
            has_header=self.header is not None,
            separator=self.separator,
            repeats=self.repeats,
        )
        self.rows += records.height
        return table

    def _without_asides(self, records: pl.DataFrame) -> pl.DataFrame:
        """Drop what stands between the rows: the header again, comments and subtotals."""
        first = records["cells"].list.first()
        is_aside = first.str.starts_with("#") & (records["cells"].list.len() == 1)
        is_aside &= len(self.names) > 1
        if self.header and (first == self.header[0]).any() and _is_wordy(self.header):
            is_aside |= records["cells"].list.join(JOINT) == JOINT.join(self.header)
        is_aside.scatter(subtotals(records), True)
        if not is_aside.any():
            return records
        self._report_skipped(records.filter(is_aside))
        return records.filter(~is_aside)

    def _evened(self, records: pl.DataFrame, width: int) -> pl.DataFrame:
        """Drop empty cells past the last column. Any other misfit would shift cells: an error."""
        if self.tabbed:
            records = _without_alignment(records, width)
        spills = _CELLS.list.slice(width).list.eval(_IS_FILLED).list.any()
        misfits = records.filter((_CELLS.list.len() < width) | spills)
        if misfits.height:
            line, cells = misfits.row(0)
            remedy = (
                "Add the missing cells, which may be empty"
                if len(cells) < width
                else "Put quotes around a cell that holds the separator"
            )
            raise InputError(
                f"{self.name}, line {line}: found {counted(len(cells), 'cell')} where the table "
                f"has {counted(width, 'column')}. {remedy}, or give the right --separator."
            )
        return records.with_columns(_CELLS.list.head(width))


def _names(rows: list[list[str]]) -> list[str]:
    """The header's names. Where they span several columns, the row below names each."""
    upper, lower = ([cell.strip() for cell in row] for row in (rows[0], rows[-1]))
    if len(upper) == len(lower) and any(b and not a for a, b in zip(upper, lower, strict=True)):
        return [b or a for a, b in zip(upper, lower, strict=True)]
    return upper


def _is_wordy(header: list[str]) -> bool:
    """Whether no row of data could equal the header."""
    return sum(not is_value(fold(name)) for name in header) > 1


def _aligned_width(rows: list[list[str]]) -> int | None:
    """The number of columns, if rows hold as many values each but differing numbers of tabs."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    width, count = Counter(filled).most_common(1)[0]
    lengths = {len(row) for row, n in zip(rows, filled, strict=True) if n == width}
    return width if count >= 0.9 * len(rows) and len(lengths) > 1 else None


def _without_alignment(records: pl.DataFrame, width: int) -> pl.DataFrame:
    """Drop the empty cells of rows that are full without them: those are tabs typed to align."""
    values = _CELLS.list.filter(_IS_FILLED)
    return records.with_columns(pl.when(values.list.len() == width).then(values).otherwise(_CELLS))


def _are_row_names(rows: list[list[str]]) -> bool:
    """R leaves its first column, of row names, out of the header."""
    return len({row[0] for row in rows}) == len(rows) > 2 and any(row[-1].strip() for row in rows)
