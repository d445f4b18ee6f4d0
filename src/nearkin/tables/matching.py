"""Reading a table as the columns that a model was trained on."""

from collections.abc import Collection, Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import polars as pl

from nearkin.arrays import FloatArray
from nearkin.errors import InputError
from nearkin.tables.columns import ColumnReader
from nearkin.tables.conventions import Conventions
from nearkin.tables.encoding import Column
from nearkin.tables.names import distinct, fold, numbered
from nearkin.tables.options import Kind, Notify, ReadOptions
from nearkin.tables.sources import Source, blank_columns, opened
from nearkin.tables.table import Table
from nearkin.tables.units import TrainedUnits
from nearkin.tables.wording import counted, listed, quoted


@dataclass(frozen=True)
class Expected:
    """The columns to find in a table."""

    kinds: Mapping[str, Kind]
    """The columns needed."""
    levels: Mapping[str, Collection[str]]
    """The categories known for each."""
    layout: Sequence[str]
    """Every column of the training table, in order, for a table without names to go by."""
    target: str | None
    ranges: Mapping[str, tuple[float, float]]
    """The least and greatest value known for each."""
    units: Mapping[str, str]
    """The unit of each that had one."""

    @classmethod
    def of(
        cls,
        columns: Sequence[Column],
        values: FloatArray,
        layout: Sequence[str],
        target: str | None,
        units: Mapping[str, str],
    ) -> "Expected":
        """What it takes to fill `columns`, which hold `values` in training."""
        kinds = {column.name: column.kind for column in columns}
        levels = {column.name: column.levels for column in columns}
        ranges = zip(np.fmin.reduce(values), np.fmax.reduce(values), strict=True)
        return cls(kinds, levels, layout, target, dict(zip(kinds, ranges, strict=True)), units)


def read_matched(
    source: Source, options: ReadOptions, expected: Expected, notify: Notify
) -> Generator[tuple[Table, pl.DataFrame], None, None]:
    """Batches of the table as typed, each with the expected columns under the expected names."""
    known = {name: expected.levels.get(name, ()) for name in expected.kinds}
    watched = {name for name, levels in known.items() if levels and name != expected.target}
    with opened(source, options, known) as read:
        batches = read(notify)
        first = next(batches)
        own_names, found = _match(first, expected)
        ranges = {found[name]: ends for name, ends in expected.ranges.items()}
        conventions = Conventions(options, ranges, reread=lambda: read(lambda notice: None))
        units = {found[name]: unit for name, unit in expected.units.items() if name in found}
        levels = {found[name]: known[name] for name in found}
        trained = TrainedUnits(units, ranges, notify)
        reader = ColumnReader(options, notify, levels, conventions, trained)
        for table in chain([first], batches):
            if own_names:
                table = replace(table, cells=table.cells.rename(own_names))
            typed = reader.read(table, {found[name]: kind for name, kind in expected.kinds.items()})
            typed.columns = list(expected.kinds)
            for name in sorted(watched):
                if len(new := (~typed[name].is_in(list(known[name]))).arg_true()):
                    watched.remove(name)
                    unseen = listed(typed[name].gather(new).unique(maintain_order=True), 4)
                    notify(f"{table.place(new[0], found[name])}: not seen in training: {unseen}.")
            yield table, typed


def _match(table: Table, expected: Expected) -> tuple[dict[str, str], dict[str, str]]:
    """Better names for a headerless table's columns, and each needed column's name in the table."""
    names = table.cells.columns
    if not table.has_header:
        placed = _by_position(table, expected)
        spare = [name for name in names if name not in placed]
        renamed = distinct([*placed.values(), *spare])
        return dict(zip([*placed, *spare], renamed, strict=True)), {n: n for n in expected.kinds}
    alike: dict[str, list[str]] = {}
    for name in names:
        alike.setdefault(fold(name), []).append(name)
    found = {}
    for name in expected.kinds:
        candidates = alike.get(fold(name), [])
        if name in candidates or len(candidates) == 1:
            found[name] = name if name in candidates else candidates[0]
        elif candidates:
            raise InputError(f"{table.name}: {listed(candidates)} are too alike. Rename one.")
    if not found and list(expected.layout) == numbered(len(expected.layout)):
        own = {name: own for own, name in _by_position(table, expected).items()}
        return {}, {name: own[name] for name in expected.kinds}
    trained = set(map(fold, expected.layout))
    for name in found.values():
        if name in table.repeats and fold(table.repeats[name]) not in trained:
            raise InputError(f"{table.name} has two columns called {quoted(name)}. Rename one.")
    if lacking := [name for name in expected.kinds if name not in found]:
        spare = [name for name in names if name not in found.values()]
        raise InputError(
            f"{table.name} lacks {counted(len(lacking), 'needed column')}: {listed(lacking)}.\n"
            + _remedy(lacking == [expected.target], bool(found), spare)
        )
    return {}, found


def _remedy(lacks_target: bool, has_some: bool, spare: list[str]) -> str:
    if lacks_target:
        return "Add the true answers under that name, or use nearkin predict."
    if not has_some:
        return f"It has {listed(spare)}. If that is a row, give --no-header."
    renaming = f", or rename one of {listed(spare)}" if spare else ""
    return f"Add what is lacking, with empty cells if the values are unknown{renaming}."


def _by_position(table: Table, expected: Expected) -> dict[str, str]:
    """The training table's name for each column: it has them all, or all but the target."""
    needed = set(expected.kinds)
    layouts = [
        list(expected.layout),
        [name for name in expected.layout if name != expected.target],
        [name for name in expected.layout if name in needed or name == expected.target],
        [name for name in expected.layout if name in needed],
    ]
    layouts = [layout for layout in layouts if needed.issubset(layout)]
    names, blank = table.cells.columns, set(blank_columns(table.cells))
    trimmed = list(names)
    while trimmed and trimmed[-1] in blank:
        trimmed.pop()
    for choices in ([names, trimmed], [[name for name in names if name not in blank]]):
        fits = [
            dict(zip(columns, layout, strict=True))
            for layout in layouts
            for columns in choices
            if len(columns) == len(layout)
        ]
        if len({tuple(own for own in fit if fit[own] in needed) for fit in fits}) > 1:
            raise InputError(
                f"{table.name} has no header, and its columns could be the training table's in "
                "more than one way. Add a header."
            )
        if fits:
            return fits[0]
    sizes = " or ".join(map(str, sorted({len(layout) for layout in layouts[:2]})))
    raise InputError(
        f"{table.name} has {counted(len(names), 'column')} and no names to match them by. "
        f"Give it {sizes}, in the order of the training table, or add a header."
    )
