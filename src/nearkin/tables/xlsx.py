"""Writing Excel workbooks. Text goes into string cells, which are never run as formulas."""

import datetime
import math
import re
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from typing import IO, Any

import polars as pl
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from nearkin.errors import InputError
from nearkin.tables.writing import EXACT_NUMBER

_NUMBER = re.compile(EXACT_NUMBER)
_DATE = re.compile(r"(19|20)\d\d-\d\d-\d\d( \d\d:\d\d:\d\d)?")
_MAX_ROWS, _MAX_COLUMNS, _MAX_CHARACTERS = 1_048_576, 16_384, 32_767


def write_xlsx(frames: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    """Write one sheet, with the header in bold and frozen."""
    with tempfile.TemporaryDirectory() as folder:
        options = {"constant_memory": True, "tmpdir": folder, "remove_timezone": True}
        workbook = xlsxwriter.Workbook(file, options)
        sheet = _Sheet(workbook)
        try:
            for frame in frames:
                sheet.append(frame)
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None
        finally:
            sheet.cells.row_data_fh.close()


class _Sheet:
    def __init__(self, workbook: Any) -> None:
        self.cells = workbook.add_worksheet()
        self.cells.freeze_panes(1, 0)
        self.bold = workbook.add_format({"bold": True})
        self.day = workbook.add_format({"num_format": "yyyy-mm-dd"})
        self.moment = workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self.row = 0

    def append(self, frame: pl.DataFrame) -> None:
        if max(self.row, 1) + frame.height > _MAX_ROWS or frame.width > _MAX_COLUMNS:
            raise InputError(
                f"An Excel sheet holds {_MAX_ROWS:,} rows and {_MAX_COLUMNS:,} columns. "
                "Write a .csv or .parquet file instead."
            )
        if self.row == 0:
            for column, name in enumerate(frame.columns):
                self.cells.set_column(column, column, min(max(len(name) + 2, 11), 40))
                self.cells.write_string(0, column, name, self.bold)
            self.row = 1
        for values in frame.iter_rows():
            for column, value in enumerate(values):
                if value is not None and value != "":
                    self._write(column, _from_text(value) if isinstance(value, str) else value)
            self.row += 1

    def _write(self, column: int, value: object) -> None:
        match value:
            case bool():
                self.cells.write_boolean(self.row, column, value)
            case int() if abs(value) < 10**15:
                self.cells.write_number(self.row, column, value)
            case float() if math.isfinite(value):
                self.cells.write_number(self.row, column, value)
            case datetime.date() if value.year >= 1900:
                style = self.moment if isinstance(value, datetime.datetime) else self.day
                self.cells.write_datetime(self.row, column, value, style)
            case _:
                self._write_text(column, str(value))

    def _write_text(self, column: int, text: str) -> None:
        if len(text) > _MAX_CHARACTERS:
            raise InputError(
                f"Row {self.row} has a cell past Excel's limit of {_MAX_CHARACTERS:,} characters. "
                "Write a .csv or .parquet file instead."
            )
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own markup, and copy it into the file unescaped.
            self.cells.write_rich_string(self.row, column, text[0], text[1], text[2:])
        else:
            self.cells.write_string(self.row, column, text)


def _from_text(text: str) -> object:
    """A number or date, if the text is one that Excel shows as it was typed."""
    if _NUMBER.match(text):
        return float(text)
    if _DATE.fullmatch(text):
        with suppress(ValueError):
            kind = datetime.datetime if " " in text else datetime.date
            return kind.fromisoformat(text)
    return text
