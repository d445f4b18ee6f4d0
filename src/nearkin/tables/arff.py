"""Weka's ARFF files: declarations, then comma-separated rows."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, starmap

import polars as pl

from nearkin.errors import InputError
from nearkin.tables.options import Kind
from nearkin.tables.records import CELLS_A_BATCH, from_rows
from nearkin.tables.splitting import sniff, split

_COMMENT = re.compile(r"(?m)^[ \t]*%.*$")
_VALUE = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^\s,}][^,}]*"""
_ATTRIBUTE = re.compile(
    rf"""(?im)^[ \t]*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{{]+))\s*(\w+|\{{\s*({_VALUE})?)"""
)
_ENTRY = re.compile(rf"[{{,]\s*(\d{{1,9}})\s+({_VALUE})")
_KINDS: dict[str, Kind] = {
    "numeric": "number",
    "real": "number",
    "integer": "number",
    "date": "date",
}


def is_arff(text: str) -> bool:
    """Whether a file that begins with `text` is ARFF."""
    return _COMMENT.sub("", text[:100_000]).lstrip()[:9].lower() == "@relation"


def read_arff(name: str, blocks: Iterator[str]) -> tuple[Iterator[pl.DataFrame], dict[str, Kind]]:
    """The records, of which the first is the header, and each column's declared kind."""
    blocks = (_COMMENT.sub("", block) for block in blocks)
    declarations, *rows = re.split(r"(?im)^[ \t]*@data[ \t]*$", next(blocks), maxsplit=1)
    attributes = _ATTRIBUTE.findall(declarations)
    kinds = {
        single or double or bare: _KINDS.get(kind.lower(), "category")
        for single, double, bare, kind, _ in attributes
    }
    if not rows or not kinds:
        raise InputError(f"{name} lacks the @attribute lines or the @data line of an ARFF file.")
    data, line = chain(rows, blocks), declarations.count("\n") + 1
    if rows[0].lstrip().startswith("{"):
        zeros = [_unquoted(level) if level else "0" for *_, level in attributes]
        records = _sparse_records(name, data, zeros, line)
    else:
        dialect = replace(sniff(rows[0], None), escape="\\", padded=True)
        dialect = dialect if '"' in rows[0] else replace(dialect, quote="'")
        records = split(name, data, dialect, line)
    return chain([from_rows(name, [kinds], [line])], records), kinds


def _sparse_records(
    name: str, blocks: Iterator[str], zeros: list[str], first_line: int
) -> Iterator[pl.DataFrame]:
    """Rows such as `{1 2.5, 4 yes}`, in which a column left out is 0 or its first category."""

    def cells(line: int, text: str) -> list[str]:
        row = list(zeros)
        entries = _ENTRY.findall(text)
        if not text.startswith("{") or any(int(column) >= len(row) for column, _ in entries):
            raise InputError(
                f"{name}, line {line}: expected {{column value, ...}} with columns from 0 to "
                f"{len(row) - 1}. Correct the row."
            )
        for column, value in entries:
            row[int(column)] = _unquoted(value)
        return row

    texts = (text.strip() for block in blocks for text in block[:-1].split("\n"))
    rows = ((line, text) for line, text in enumerate(texts, first_line) if text)
    while batch := list(islice(rows, CELLS_A_BATCH // len(zeros) + 1)):
        yield from_rows(name, starmap(cells, batch), [line for line, _ in batch])


def _unquoted(value: str) -> str:
    return re.sub(r"\\(.)", r"\1", value[1:-1]) if value[0] in "'\"" else value.strip()
