"""Lining records up as a table: the header, the rows, and nothing else."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping

import polars as pl

from nearkin.errors import InputError
from nearkin.tables.header import find_top
from nearkin.tables.names import distinct, numbered
from nearkin.tables.options import Notify
from nearkin.tables.table import Table
from nearkin.tables.wording import counted, quoted

_HEAD_ROWS = 200
_HEAD_CELLS = 20_000
_MAX_FOOTER_ROWS = 10
_TOTAL = re.compile(r"(?i)(grand )?totals?:?|sum:?|summe|gesamt|razem|totale|totaal")

_CELLS = pl.col("cells")
_IS_FILLED = pl.element().str.contains(r"\S")


class Layout:
    """Turns a file's records into tables, a batch at a time."""

    def __init__(self, name: str, notify: Notify, tabbed: bool = False) -> None:
        self.name = name
        self.notify = notify
        self.tabbed = tabbed
        self.names: list[str] = []
        self.has_header = False
        self.rows = 0

    def tables(
        self,
        batches: Iterator[pl.DataFrame],
        header: bool | None,
        known: Mapping[str, Collection[str]],
    ) -> Iterator[Table]:
        """The file's rows. The last few are held back until it is clear what is a footer."""
        held: pl.DataFrame | None = None
        empty_rows = 0
        for batch in batches:
            if held is not None and held.height > _HEAD_ROWS:
                held = held if self.names else self._take_top(held, header, known)
                yield self._table(held[:-_MAX_FOOTER_ROWS])
                held = held[-_MAX_FOOTER_ROWS:]
            empty_rows += batch["cells"].null_count()
            held = pl.concat([batch.drop_nulls()] if held is None else [held, batch.drop_nulls()])
        if held is None or held.is_empty():
            raise InputError(f"{self.name} is empty. Check that it was saved whole.")
        held = self._without_footer(held if self.names else self._take_top(held, header, known))
        if held.is_empty() and not self.rows:
            raise InputError(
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
        self.has_header = top.header is not None
        names = [""] * width if top.header is None else [n.strip() for n in rows[top.header]]
        if len(names) == width - 1 == min(lengths) - 1 and _are_row_names(rows[top.data :]):
            names.insert(0, "")
        while len(names) > width and not names[-1]:
            names.pop()
        self.names = distinct(n or d for n, d in zip(names, numbered(len(names)), strict=True))
        self._report_skipped(
            records[: top.data].filter(pl.int_range(pl.len()).ne_missing(top.header))
        )
        return records[top.data :]

    def _without_footer(self, records: pl.DataFrame) -> pl.DataFrame:
        end = records.height
        while end > max(1, records.height - _MAX_FOOTER_ROWS) and self._is_footer(records, end - 1):
            end -= 1
        self._report_skipped(records[end:])
        return records[:end]

    def _is_footer(self, records: pl.DataFrame, index: int) -> bool:
        """Whether a record at the end is a row of totals, or a note."""
        line, cells = records.row(index)
        filled = [cell.strip() for cell in cells if cell.strip()]
        if _TOTAL.fullmatch(filled[0]) and not re.search(r"[^\W\d]{2}", " ".join(filled[1:])):
            above = records["cells"][:index].list.eval(pl.element().str.strip_chars())
            return not above.list.contains(filled[0]).any()
        if len(filled) > 1 or len(self.names) == 1:
            return False
        is_apart = line > records["line"][index - 1] + 1
        is_note = re.search(r"[^\W\d]\S* |```|^#|^\x1a", filled[0]) is not None
        return is_note and (is_apart or len(cells) < len(self.names))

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
        flat = records["cells"].explode()
        cells = {name: flat.gather_every(width, at) for at, name in enumerate(self.names)}
        table = Table(self.name, pl.DataFrame(cells), records["line"], self.rows, self.has_header)
        self.rows += records.height
        return table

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
