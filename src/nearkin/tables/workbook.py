"""Excel workbooks to records."""

import datetime
import re
import zipfile
from collections.abc import Iterator
from functools import partial
from itertools import count, islice
from typing import IO, Any

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from nearkin.errors import InputError
from nearkin.tables.limits import MAX_SHEET_CELLS, check_expansion
from nearkin.tables.names import fold
from nearkin.tables.options import Notify
from nearkin.tables.records import CELLS_A_BATCH, JOINT, from_rows
from nearkin.tables.wording import listed, quoted

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>/]*>')


def read_workbook(
    name: str, file: IO[bytes], size: int, sheet: str | int | None, notify: Notify
) -> Iterator[pl.DataFrame]:
    """The records of the chosen sheet, or else of the largest."""
    try:
        if file.read(2) == b"PK":
            _check_size(name, file, size)
        file.seek(0)
        chosen = _choose_sheet(name, CalamineWorkbook.from_filelike(file), sheet, notify)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{name} cannot be opened as a workbook ({error}). Save it again as xlsx or CSV."
        ) from error
    if not chosen.height:
        return
    rows = _unmerged(chosen)
    step = CELLS_A_BATCH // chosen.width + 1
    for line in count(1, step):
        if not (batch := [map(_as_text, row) for row in islice(rows, step)]):
            return
        yield from_rows(name, batch, range(line, line + len(batch)))


def _check_size(name: str, file: IO[bytes], size: int) -> None:
    """A sheet is loaded as one rectangle, so a single far-off cell can ask for any memory."""
    with zipfile.ZipFile(file) as archive:
        if "model.json" in archive.namelist():
            raise InputError(f"{name} is a model, where a table is expected. See --help.")
        check_expansion(name, size, sum(part.file_size for part in archive.infolist()))
        for part in archive.namelist():
            if not re.search(r"worksheets/[^/]+\.xml$", part):
                continue
            letters, rows = {b"A"}, 0
            with archive.open(part) as sheet:
                while cells := sheet.read(2**22):
                    found = _FILLED_CELL.findall(cells)
                    letters.update(column for column, _ in found)
                    rows = max(rows, int(found[-1][1])) if found else rows
            last = max(letters, key=lambda column: (len(column), column))
            columns = sum((letter - 64) * 26**place for place, letter in enumerate(last[::-1]))
            if rows * columns > MAX_SHEET_CELLS:
                raise InputError(
                    f"{name} has a sheet that reaches {last.decode()}{rows}; the limit is "
                    f"{MAX_SHEET_CELLS:,} cells. Delete stray cells, or save it as CSV."
                )


def _choose_sheet(
    name: str, workbook: CalamineWorkbook, wanted: str | int | None, notify: Notify
) -> CalamineSheet:
    names = [s.name for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
    sheet_called = partial(workbook.get_sheet_by_name, load_merged_cells=True)
    if wanted is not None:
        by_key = {str(number): sheet for number, sheet in enumerate(names, 1)}
        by_key |= {fold(sheet): sheet for sheet in names}
        if fold(str(wanted)) not in by_key:
            raise InputError(f"{name} has no sheet {quoted(wanted)}. It has {listed(names, 12)}.")
        return sheet_called(str(wanted) if wanted in names else by_key[fold(str(wanted))])
    sheets = [sheet for sheet in map(sheet_called, names) if sheet.height]
    if not sheets:
        raise InputError(f"{name} is empty. Check that it was saved whole.")
    largest = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    if others := [sheet.name for sheet in sheets if sheet is not largest]:
        notify(
            f"{name}: read the largest sheet, {quoted(largest.name)}. "
            f"Give --sheet for {listed(others)}."
        )
    return largest


def _unmerged(sheet: CalamineSheet) -> Iterator[list[Any]]:
    """The rows. A cell merged downwards stands in each of its rows."""
    left = sheet.start[1] if sheet.start else 0
    starting: dict[int, list[tuple[int, int]]] = {}
    for (top, column), (bottom, last) in sheet.merged_cell_ranges or ():
        if column == last and 0 <= column - left < sheet.width:
            starting.setdefault(top, []).append((column - left, bottom))
    spans: list[tuple[int, int, Any]] = []
    for number, row in enumerate(sheet.iter_rows()):
        if starting:
            spans = [span for span in spans if number <= span[1]]
            spans += [(column, bottom, row[column]) for column, bottom in starting.get(number, ())]
            for column, _, value in spans:
                row[column] = value
        yield row


def _as_text(value: object) -> str:
    match value:
        case str():
            return value.replace(JOINT, "")
        case bool():
            return "TRUE" if value else "FALSE"
        case float():
            return repr(value).removesuffix(".0")
        case datetime.datetime():
            return value.isoformat(" ")
    return str(value)
