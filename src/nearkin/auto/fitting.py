"""From a table to a model."""

import functools
import itertools
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from threadpoolctl import ThreadpoolController

from nearkin.arrays import FloatArray, IntArray
from nearkin.auto.choosing import choose
from nearkin.auto.columns import usable_columns
from nearkin.auto.examples import Examples, arrange
from nearkin.auto.honesty import held_out_splits, predict_held_out, score
from nearkin.auto.options import Options, is_auto
from nearkin.auto.ranking import find_suspects
from nearkin.auto.spaces import recipes
from nearkin.auto.splits import Split, read_splits
from nearkin.auto.target import read_target
from nearkin.errors import InputError
from nearkin.model import HeldOut, TableModel, Voter
from nearkin.model.familiarity import isolation
from nearkin.search.threads import run_jobs, thread_count
from nearkin.tables.columns import as_text
from nearkin.tables.encoding import Column, find_column, read_values
from nearkin.tables.wording import listed, quoted
from nearkin.voting import make_rule

_SHORT_CHOICE_CELLS = 500_000


def fit_model(
    table: pl.DataFrame,
    target: pl.Series,
    options: Options | None = None,
    *,
    task: str | None = None,
    sample_weight: FloatArray | None = None,
    groups: Any = None,
    ids: pl.Series | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> TableModel:
    """Choose the settings with which a typed table best predicts a target, and score them.

    `task` is "classification" or "regression", by default whichever the target suggests. Rows
    without a target, or of weight 0, are left out. `groups` go to the splitter `options.cv`.
    `progress(done, total)` is called as the work advances.
    """
    options = options or Options()
    if len(target) != table.height:
        raise InputError(
            f"X has {table.height} rows but y has {len(target)}. Give one target for each row."
        )
    known = read_target(target, task, sample_weight, options.class_weight)
    _check_neighbour_count(options, len(known.rows))
    options = _with_known_names(options, table.columns)
    training = table if len(known.rows) == table.height else table[known.rows]
    columns, ignored = usable_columns(training, options)
    values = read_values(columns, training)

    examples, order = arrange(columns, values, known, options.random_state)
    labels = None if options.cv is None else target.to_numpy()
    splits = read_splits(options.cv, table, labels, groups, known.rows[order], table.height)
    examples = replace(examples, splits=tuple(splits))
    voters, tested, predictions, surroundings = _choose_and_test(examples, options, progress)
    distances = isolation(voters[0].space.place(examples.values), voters[0].space.p, tested)

    used = list(range(len(columns)))
    if options.best is not None:
        best = {examples.columns[e.column].name for each in voters for e in each.space.embeddings}
        used = [at for at in used if columns[at].name in best]
        reason = f"not among the best {len(used)}"
        ignored |= {column.name: reason for column in columns if column.name not in best}
    columns = tuple(columns[at] for at in used)
    suspects = find_suspects(examples)
    return TableModel(
        columns=columns,
        values=values[:, used],
        target=target.name,
        classes=known.classes,
        answers=known.answers,
        weights=known.weights,
        row_numbers=known.rows,
        voters=tuple(_renumbered(voter, examples.columns, columns) for voter in voters),
        held_out=HeldOut(order[tested], predictions, surroundings, distances),
        score=score(examples, tested, predictions, options.scoring),
        features=tuple(table.columns),
        ignored=ignored,
        suspects={name: value for name, value in suspects.items() if name not in ignored},
        ids=None if ids is None else _as_ids(ids.gather(known.rows)),
    )


def _choose_and_test(
    examples: Examples, options: Options, progress: Callable[[int, int], object] | None
) -> tuple[tuple[Voter, ...], IntArray, FloatArray, FloatArray]:
    """The voters chosen on all rows; the held-out rows, and what was found without them."""
    splits = held_out_splits(examples)
    steps, total = itertools.count(), (len(splits) + 1) * len(recipes(options))
    turn = threading.Lock()

    def advance() -> None:
        if progress:
            with turn:
                progress(next(steps), total)

    # Short choices run side by side. Long ones take turns, which saves memory and heeds Ctrl-C.
    cores = thread_count()
    workers = min(cores, len(splits) + 1) if examples.values.size <= _SHORT_CHOICE_CELLS else 1
    threads = cores // workers

    def run(split: Split | None) -> Any:
        if split is None:
            return choose(examples, options, advance, threads)
        voters = choose(examples.take(split.train), options, advance, threads)
        return predict_held_out(examples, split, voters, threads)

    advance()
    with _blas().limit(limits=1):  # Its threads would only spin on matrices this small.
        voters, *found = run_jobs(run, [None, *splits], workers)
    predictions, surroundings = map(np.concatenate, zip(*found, strict=True))
    return voters, np.concatenate([split.test for split in splits]), predictions, surroundings


@functools.cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _as_ids(cells: pl.Series) -> tuple[int | str, ...]:
    """Whole numbers stay so; any other name is text."""
    named = cells if cells.dtype.is_integer() else as_text(cells)
    return tuple("" if name is None else name for name in named.to_list())


def _check_neighbour_count(options: Options, n_rows: int) -> None:
    if not is_auto(options.n_neighbors) and (make_rule(options.n_neighbors).k or 0) > n_rows:
        raise InputError(
            f"{options.n_neighbors} neighbours were asked for, but there are {n_rows} training "
            'rows. Ask for fewer, or for "all".'
        )


def _with_known_names(options: Options, names: Sequence[str]) -> Options:
    """Spell the columns of `feature_weights`, given by name or 0-based place, as the table does."""
    if not isinstance(options.feature_weights, Mapping):
        return options
    weights = {}
    for key, weight in options.feature_weights.items():
        is_place = isinstance(key, int | np.integer) and 0 <= key < len(names)
        name = names[key] if is_place else find_column(str(key), names)
        if name is None:
            raise InputError(
                f"feature_weights names {quoted(key)}, which is no column. Use {listed(names)}."
            )
        weights[name] = float(weight)
    return replace(options, feature_weights=weights, keep={*options.keep, *weights})


def _renumbered(voter: Voter, old: Sequence[Column], new: Sequence[Column]) -> Voter:
    """A voter that reads values of the `old` columns, made to read those of the `new`."""
    places = {column.name: place for place, column in enumerate(new)}
    embeddings = tuple(
        replace(each, column=places[old[each.column].name]) for each in voter.space.embeddings
    )
    return replace(voter, space=replace(voter.space, embeddings=embeddings))
