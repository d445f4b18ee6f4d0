"""Weka's ARFF files: declarations, then comma-separated rows."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import polars as pl

from nearkin.errors import InputError
from nearkin.tables.options import Kind
from nearkin.tables.records import from_rows
from nearkin.tables.splitting import sniff, split

_COMMENT = re.compile(r"(?m)^[ \t]*%.*$")
_ATTRIBUTE = re.compile(r"""(?im)^[ \t]*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(\{|\w+)""")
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
    kinds = {
        single or double or bare: _KINDS.get(kind.lower(), "category")
        for single, double, bare, kind in _ATTRIBUTE.findall(declarations)
    }
    if not rows or not kinds:
        raise InputError(f"{name} lacks the @attribute lines or the @data line of an ARFF file.")
    if rows[0].lstrip().startswith("{"):
        raise InputError(f"{name} is a sparse ARFF file. Save it as dense ARFF, or as CSV.")
    dialect = replace(sniff(rows[0], None), escape="\\", padded=True)
    if '"' not in rows[0]:
        dialect = replace(dialect, quote="'")
    line = declarations.count("\n") + 1
    records = split(name, chain(rows, blocks), dialect, line)
    return chain([from_rows(name, [kinds], [line])], records), kinds
