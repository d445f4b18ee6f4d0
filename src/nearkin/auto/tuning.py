"""Plain kNN on a table under a grid of settings, with one search for each fold and distance."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from nearkin.arrays import FloatArray, IntArray
from nearkin.auto.columns import usable_columns
from nearkin.auto.options import Options
from nearkin.auto.plain import place_plainly
from nearkin.auto.target import Target, read_target
from nearkin.errors import InputError
from nearkin.search import Index, resolve_metric
from nearkin.selection.curves import score_rules
from nearkin.selection.folds import splits, stratified_folds
from nearkin.selection.scores import default_scoring
from nearkin.tables.encoding import read_values
from nearkin.voting import Electorate, Rule, make_rule

# A score on training rows only shows overfitting, and a sample shows that well enough.
_MOST_TRAINING_QUERIES = 2_000


class Grid(NamedTuple):
    """The settings to combine. A k of 0 is the softmax vote of all rows."""

    ks: Sequence[int]
    ps: Sequence[float] = (2,)
    scales: Sequence[str | None] = ("standard",)
    weightings: Sequence[str] = ("uniform",)


class Trial(NamedTuple):
    """One combination, with its score on each fold's test rows and training rows."""

    k: int
    p: float
    scale: str | None
    weights: str
    test: FloatArray
    train: FloatArray


@dataclass(frozen=True)
class Tuning:
    """The trials in the grid's order, and what was left out."""

    metric: str
    rows: int
    trials: Sequence[Trial]
    dropped_ks: Sequence[int]
    """Values of k above the number of training rows in a fold."""
    ignored: Mapping[str, str]

    @property
    def ranked(self) -> list[Trial]:
        """The trials, best first. Of equal scores the earlier one wins."""
        return sorted(self.trials, key=lambda trial: -round(float(trial.test.mean()), 12))


def compare_settings(
    table: pl.DataFrame,
    target: pl.Series,
    grid: Grid,
    *,
    task: str | None = None,
    folds: int | None = 5,
    scoring: str | None = None,
    options: Options | None = None,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Tuning:
    """Score a grid on stratified folds, each scaled by its own training rows.

    `folds=None` is leave-one-out, for which all the rows are scaled together.
    """
    if not all(grid):
        raise InputError("Give at least one value for each of k, p, the scale and the weights.")
    known = read_target(target, task)
    table = table[known.rows]
    columns, ignored = usable_columns(table, options or Options())
    values = read_values(columns, table)
    n_classes = 0 if known.classes is None else len(known.classes)
    scoring = scoring or default_scoring(n_classes > 0)
    parts = _parts(known, folds)
    most = min(len(train) for train, _ in parts) - (folds is None)
    rules = _rules(grid, most)

    scales, ps = dict.fromkeys(grid.scales), dict.fromkeys(grid.ps)
    spaces = list(itertools.product(scales, ps))
    scores = np.empty((len(spaces), len(rules), 2, len(parts)))
    steps = itertools.count(1)
    for (fold, (train, test)), scale in itertools.product(enumerate(parts), scales):
        points, queries = place_plainly(columns, values[train], values[test], scale)
        sample = slice(None, None, -(-len(train) // _MOST_TRAINING_QUERIES))
        tests = None if folds is None else (queries, known.answers[test])
        for p in ps:
            index = Index(points, resolve_metric("minkowski", p=p))
            voters = Electorate.of(known.answers[train], n_classes, leaders=index.leaders)
            for side, rows in enumerate([tests, (points[sample], known.answers[train][sample])]):
                found = score_rules(index, voters, rules, rows, scoring=scoring)
                scores[spaces.index((scale, p)), :, side, fold] = found
            progress(next(steps), len(spaces) * len(parts))

    if np.isnan(scores[:, :, 0]).any():
        raise InputError(f"Some fold has too few rows or classes for {scoring}. Use fewer folds.")
    trials = [
        Trial(rule.k or 0, p, scale, str(rule.weights), *scores[space, slot])
        for space, (scale, p) in enumerate(spaces)
        for slot, rule in enumerate(rules)
    ]
    return Tuning(scoring, len(values), trials, [k for k in grid.ks if k > most], ignored)


def _parts(known: Target, folds: int | None) -> list[tuple[IntArray, IntArray]]:
    rows = np.arange(len(known.rows))
    if folds is None:
        return [(rows, rows[:0])]
    if folds > len(rows):
        raise InputError(f"{len(rows)} rows cannot fill {folds} folds. Give a lower --cv, or loo.")
    codes = np.zeros_like(rows) if known.classes is None else known.answers
    return list(splits(stratified_folds(codes, folds)))


def _rules(grid: Grid, most: int) -> list[Rule]:
    rules = [make_rule(k, weights) for weights in grid.weightings for k in grid.ks if k <= most]
    if not rules:
        raise InputError(f"A fold has only {most} training rows. Try values of k up to that.")
    return list(dict.fromkeys(rules))
