"""From examples to voters."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nearkin.arrays import FloatArray, IntArray
from nearkin.auto.drafting import draft
from nearkin.auto.examples import Examples, Split
from nearkin.auto.learning import Lesson, learn
from nearkin.auto.options import Options, is_auto
from nearkin.auto.ranking import mutual_information
from nearkin.auto.scoring import scores, squared_errors
from nearkin.model import Method, Panel, Voter
from nearkin.tables.encoding import Space
from nearkin.tables.encoding.space import mixed
from nearkin.voting import make_rule

# Choosing looks at no more than this, so that its cost levels off as tables grow.
_MOST_ROWS = 200_000
_MOST_CELLS = 1 << 25
_MOST_LEARNING_ROWS = 10_000
_MOST_LEARNING_CELLS = 1 << 22
_MOST_TESTED_ROWS = 4_000
_MOST_MIXED_COORDINATES = 160

_KS = 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64
_LINEAR_KS = 16, 32, 64
_RIDGES = 0.003, 0.03, 0.3
_SMALL_GAIN = 0.005  # of the squared error: not worth a slower search for more neighbours
_WORTHWHILE_GAIN = 0.0  # of the squared error: worth a second search


class Recipe(NamedTuple):
    """How to make a space."""

    scale: str | None
    p: float
    mixes: bool = False


class _Candidate(NamedTuple):
    voter: Voter
    predictions: FloatArray  # for the tested rows


def recipes(options: Options) -> list[Recipe]:
    """The spaces to try. Two that err in different ways make the best pair."""
    if options.learns:
        offered = [Recipe("blended", 1.0), Recipe("standard", 2.0)]
    else:
        offered = [Recipe(scale, p) for scale in ("blended", "standard") for p in (1.0, 2.0)]
    allowed = []
    for scale, p, _ in offered:
        p = p if is_auto(options.p) else float(options.p)
        mixes = p == 2 and is_auto(options.feature_weights)
        allowed.append(Recipe(scale if is_auto(options.scale) else options.scale, p, mixes))
    return list(dict.fromkeys(allowed))


def choose(
    examples: Examples, options: Options, advance: Callable[[], object], threads: int | None
) -> tuple[Voter, ...]:
    """The best voter, or the best pair. `advance` is called after each recipe."""
    examples = examples.head(min(_MOST_ROWS, max(1000, _MOST_CELLS // len(examples.columns))))
    columns = _wanted_columns(examples, options)
    splits = _trial_splits(examples)
    tested = np.concatenate([test for _, test in splits] or [np.arange(len(examples))])
    methods = _methods(options, len(examples), examples.classes is None)

    def best_of(predictions: FloatArray, handicaps: FloatArray) -> int:
        errors = squared_errors(examples, tested, predictions) * (1 + handicaps)
        if options.scoring is None:
            return int(errors.argmin())
        merits = np.nan_to_num(scores(options.scoring, examples, tested, predictions), nan=-np.inf)
        return int(np.where(np.isclose(merits, merits.max(), 1e-9, 0), errors, np.inf).argmin())

    candidates = []
    costs = _SMALL_GAIN * np.array([(method.rule.k or 0) / max(_KS) for method in methods])
    for recipe in recipes(options):
        space, points = _make_space(examples, columns, recipe, options, threads)
        predictions = _try_methods(examples, points, space.p, splits, methods, threads)
        best = best_of(predictions, costs)
        voter = Voter(space, methods[best], 1.0, recipe.scale)
        candidates.append(_Candidate(voter, predictions[best].copy()))
        advance()

    alone = np.array([candidate.predictions for candidate in candidates])
    first = candidates.pop(best_of(alone, np.zeros(len(alone))))
    if not candidates or not is_auto(options.n_neighbors):  # a pair would seat more than k rows
        return (first.voter,)
    teams = [first.predictions, *((first.predictions + c.predictions) / 2 for c in candidates)]
    best = best_of(np.array(teams), np.append(0.0, np.full(len(candidates), _WORTHWHILE_GAIN)))
    if best == 0:
        return (first.voter,)
    return tuple(replace(member.voter, share=0.5) for member in (first, candidates[best - 1]))


def _wanted_columns(examples: Examples, options: Options) -> Sequence[int]:
    if options.best is None:
        return range(len(examples.columns))
    return sorted(np.argsort(-mutual_information(examples), kind="stable")[: options.best].tolist())


def _trial_splits(examples: Examples) -> Sequence[Split]:
    """The splits to try methods on: none for leave-one-out."""
    n_rows = len(examples)
    if examples.splits:
        most = max(1, max(_MOST_TESTED_ROWS, _MOST_LEARNING_ROWS) // len(examples.splits))
        return [Split(train, test[-most:]) for train, test in examples.splits]
    if n_rows <= _MOST_LEARNING_ROWS:
        return ()
    first_tested = n_rows - min(_MOST_TESTED_ROWS, n_rows // 5)
    return [Split(np.arange(first_tested), np.arange(first_tested, n_rows))]


def _methods(options: Options, n_rows: int, is_regression: bool) -> list[Method]:
    """The methods to try."""
    ks = [k for k in _KS if k < n_rows] if is_auto(options.n_neighbors) else [options.n_neighbors]
    if not is_auto(options.weights):
        return [Method(make_rule(k, options.weights)) for k in ks]
    # A softmax needs distances on the scale that learning gives them.
    weightings = ["triangular", "distance", "softmax" if options.learns else "uniform"]
    methods = [Method(make_rule(k, weighting)) for k in ks for weighting in weightings]
    if is_regression and is_auto(options.n_neighbors):
        rules = [make_rule(k, name) for k in _LINEAR_KS if k < n_rows for name in weightings[:2]]
        methods += [Method(rule, ridge) for rule in rules for ridge in _RIDGES]
    return methods


def _make_space(
    examples: Examples,
    columns: Sequence[int],
    recipe: Recipe,
    options: Options,
    threads: int | None,
) -> tuple[Space, FloatArray]:
    """A space, and where the examples lie in it."""
    drafts = draft(examples, columns, recipe.scale, options.learns)
    points = np.hstack([each.points for each in drafts])
    owners = np.repeat(np.arange(len(drafts)), [each.embedding.width for each in drafts])
    if options.learns:
        sample = examples.head(
            min(_MOST_LEARNING_ROWS, max(1000, _MOST_LEARNING_CELLS // len(owners)))
        )
        mixes = recipe.mixes and len(owners) <= _MOST_MIXED_COORDINATES
        p = 1 if recipe.p < 1.5 else 2
        lesson = learn(sample, points[: len(sample)], owners, p, mixes, threads)
    else:
        given: Mapping[str, float] = options.feature_weights or {}
        names = (examples.columns[each.embedding.column].name for each in drafts)
        lesson = Lesson(np.array([given.get(name, 1) for name in names], np.float64), None)
    embeddings = tuple(
        replace(embedding, points=embedding.points * factor, gap=embedding.gap * factor)
        for (embedding, _), factor in zip(drafts, lesson.factors, strict=True)
    )
    points *= lesson.factors[owners]
    space = Space(embeddings, recipe.p, lesson.mixing)
    return space, points if lesson.mixing is None else mixed(points, lesson.mixing)


def _try_methods(
    examples: Examples,
    points: FloatArray,
    p: float,
    splits: Sequence[Split],
    methods: Sequence[Method],
    threads: int | None,
) -> FloatArray:
    """Each method's predictions for the tested rows."""
    if not splits:
        everyone = np.arange(len(examples))
        return panel_of(examples, points, p, everyone, threads).predict(None, methods)[0]
    parts = [
        panel_of(examples, points, p, train, threads).predict(points[test], methods)[0]
        for train, test in splits
    ]
    return np.concatenate(parts, axis=1)


def panel_of(
    examples: Examples, points: FloatArray, p: float, rows: IntArray, threads: int | None
) -> Panel:
    """Some of the examples, ready to vote."""
    answers, weights = examples.answers[rows], examples.weights[rows]
    return Panel(points[rows], p, answers, examples.n_classes, weights, threads)
