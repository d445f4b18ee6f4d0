"""Reading a file for a model, and adding the predictions to its rows."""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from typing import TypeVar

import polars as pl

from nearkin.errors import InputError
from nearkin.model.confidence import assess
from nearkin.model.table_model import TableModel
from nearkin.tables.encoding import as_series
from nearkin.tables.matching import Expected, read_matched
from nearkin.tables.names import distinct
from nearkin.tables.options import Notify, ReadOptions
from nearkin.tables.sources import Source, blank_columns
from nearkin.tables.table import Table
from nearkin.tables.wording import listed

Item = TypeVar("Item")

_PROBABILITIES_A_BATCH = 2_000_000


def read_for(
    model: TableModel,
    source: Source,
    options: ReadOptions,
    notify: Notify,
    progress: Callable[[int, None], object] = lambda rows, total: None,
    with_target: bool = False,
) -> Iterator[tuple[Table, pl.DataFrame]]:
    """Batches of a file's cells as typed, each with the model's columns read from them."""
    layout = model.layout or (*model.features, model.target)
    expected = Expected.of(model.columns, model.values, layout, model.target, model.units)
    if with_target:
        labels = () if model.classes is None else tuple(map(str, model.classes))
        expected = replace(
            expected,
            kinds={**expected.kinds, model.target: "category" if labels else "number"},
            levels={**expected.levels, model.target: labels},
            ranges={**expected.ranges, model.target: (model.answers.min(), model.answers.max())},
        )
    options = replace(options, missing=[*model.missing, *options.missing])
    step = _PROBABILITIES_A_BATCH // (1 if model.classes is None else len(model.classes)) + 1
    for table, typed in _one_ahead(read_matched(source, options, expected, notify)):
        for start in range(0, typed.height, step):
            yield table.slice(start, step), typed.slice(start, step)
        progress(table.rows_before + typed.height, None)


def _one_ahead(items: Generator[Item, None, None]) -> Iterator[Item]:
    """Read the next batch on another thread while this one is being predicted."""
    with closing(items), ThreadPoolExecutor(1) as reader:
        item = next(items, None)
        while item is not None:
            coming = reader.submit(next, items, None)
            yield item
            item = coming.result()


def read_row(
    model: TableModel, source: Source, options: ReadOptions, notify: Notify, row: int
) -> pl.DataFrame:
    """The model's columns in one row of a file, counting from 1."""
    for table, typed in read_for(model, source, options, notify):
        if row <= table.rows_before + typed.height:
            return typed.slice(row - 1 - table.rows_before, 1)
    last = table.rows_before + typed.height
    raise InputError(f"{table.name} has no row {row:,}. Give a row from 1 to {last:,}.")


def with_predictions(
    model: TableModel,
    batches: Iterator[tuple[Table, pl.DataFrame]],
    coverage: float,
    notify: Notify,
) -> Iterator[pl.DataFrame]:
    """Each batch's cells as they were typed, then the prediction and how sure it is."""
    first = list(islice(batches, 2))
    # Only of a table that has been seen whole is it known that a column is blank.
    blank = blank_columns(first[0][0].cells) if len(first) == 1 else []
    for table, typed in chain(first, batches):
        added = _answers(model, typed, coverage)
        cells = table.cells.drop(name for name in blank if name not in typed)
        clashes = [name for name in cells.columns if name in added]
        if clashes and not table.rows_before:
            notify(f"{table.name} already has {listed(clashes)}: kept, with input_ in front.")
        names = [f"input_{name}" if name in added else name for name in cells.columns]
        cells.columns = distinct([*added.columns, *names])[added.width :]
        yield cells.hstack(added)


def _answers(model: TableModel, rows: pl.DataFrame, coverage: float) -> pl.DataFrame:
    found = assess(model, rows, coverage)
    if model.classes is None:
        names, figures = ["low", "high"], found.intervals
    else:
        names, figures = [f"probability_{label}" for label in model.classes], found.probabilities
    answers = pl.DataFrame(figures, schema=names, orient="row")
    answers.insert_column(0, as_series(found.predictions, "prediction"))
    return answers.with_columns(pl.Series("unfamiliar", found.unfamiliar))
