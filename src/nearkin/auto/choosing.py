"""From examples to voters."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nearkin.arrays import FloatArray
from nearkin.auto.drafting import usual_width
from nearkin.auto.examples import Examples
from nearkin.auto.options import Options, is_auto
from nearkin.auto.ranking import mutual_information
from nearkin.auto.scoring import scores, squared_errors
from nearkin.auto.shortlisting import shortlist
from nearkin.auto.spaces import MOST_LEARNING_ROWS, Sketch, recipes
from nearkin.auto.splits import Split, even_splits, spaced
from nearkin.model import Method, Voter
from nearkin.voting import make_rule

# Choosing looks at no more than this, so that its cost levels off as tables grow.
_MOST_ROWS = 200_000
_MOST_CELLS = 1 << 25
_MOST_TESTED_ROWS = 5_000
_MOST_PREDICTED_CELLS = 1 << 20  # for one method: tested rows x classes

_FOLDS = 3
_KS = 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64
_LINEAR_KS = 24, 64
_RIDGES = 0.006, 0.1
# Shares of the squared error that pay for slower predictions:
_COST_OF_NEIGHBOURS = 0.005  # the most neighbours rather than the fewest
_COST_OF_PAIR = 0.01  # a second search


class _Candidate(NamedTuple):
    voter: Voter
    predictions: FloatArray  # for the tested rows


def choose(
    examples: Examples, options: Options, advance: Callable[[], object], threads: int | None
) -> tuple[Voter, ...]:
    """The best voter, or the best pair. `advance` is called after each recipe.

    Weights are learned once for each split and tried on its test rows, so that a space gains
    nothing by fitting noise. The space that is kept has their average.
    """
    width = sum(map(usual_width, examples.columns))
    examples = examples.head(min(_MOST_ROWS, max(1000, _MOST_CELLS // width)))
    columns = _wanted_columns(examples, options)
    broad, narrow = (
        shortlist(examples, columns) if is_auto(options.feature_weights) else [columns] * 2
    )
    splits = _trial_splits(examples)
    tested = np.concatenate([test for _, test in splits])
    methods = _methods(options, len(examples), examples.classes is None)

    def best_of(predictions: FloatArray, costs: Sequence[float]) -> int:
        errors = squared_errors(examples, tested, predictions) * np.add(costs, 1)
        if options.scoring is None:
            return int(errors.argmin())
        merits = np.nan_to_num(scores(options.scoring, examples, tested, predictions), nan=-np.inf)
        return int(np.where(np.isclose(merits, merits.max(), 1e-9, 0), errors, np.inf).argmin())

    candidates: list[_Candidate] = []
    for recipe in recipes(options):
        sketch = Sketch(examples, narrow if candidates and recipe.mixes else broad, recipe, options)
        lessons = [sketch.lesson(train, threads) for train, _ in splits]
        parts = []
        for lesson, (train, test) in zip(lessons, splits, strict=True):
            points = sketch.points(lesson)
            panel = examples.panel(points, recipe.p, train, threads)
            parts.append(panel.predict(points[test], methods)[0])
        predictions = np.concatenate(parts, axis=1)
        costs = [_COST_OF_NEIGHBOURS * (method.rule.k or 0) / max(_KS) for method in methods]
        best = best_of(predictions, costs)
        voter = Voter(sketch.space(lessons), methods[best], 1.0, recipe.scale)
        candidates.append(_Candidate(voter, predictions[best].copy()))
        advance()

    alone = np.array([candidate.predictions for candidate in candidates])
    first = candidates.pop(best_of(alone, [0] * len(alone)))
    if not is_auto(options.n_neighbors):  # A pair would seat more than that many rows.
        return (first.voter,)
    teams = [first.predictions, *((first.predictions + c.predictions) / 2 for c in candidates)]
    best = best_of(np.array(teams), [0] + [_COST_OF_PAIR] * len(candidates))
    if best == 0:
        return (first.voter,)
    return tuple(replace(member.voter, share=0.5) for member in (first, candidates[best - 1]))


def _wanted_columns(examples: Examples, options: Options) -> Sequence[int]:
    if options.best is None:
        return range(len(examples.columns))
    return sorted(np.argsort(-mutual_information(examples), kind="stable")[: options.best].tolist())


def _trial_splits(examples: Examples) -> list[Split]:
    """The user's splits; or folds; or, where one lesson has all the rows it needs, one split."""
    n_rows = len(examples)
    if examples.splits:
        splits = spaced(examples.splits)
    elif n_rows <= MOST_LEARNING_ROWS:
        splits = even_splits(n_rows, min(_FOLDS, n_rows))
    else:
        splits = even_splits(n_rows, max(_FOLDS, n_rows // _MOST_TESTED_ROWS), most=1)
    most = min(_MOST_TESTED_ROWS, _MOST_PREDICTED_CELLS // (examples.n_classes or 1))
    return [Split(train, test[: -(-most // len(splits))]) for train, test in splits]


def _methods(options: Options, n_rows: int, is_regression: bool) -> list[Method]:
    """The methods to try."""
    ks = [k for k in _KS if k < n_rows] if is_auto(options.n_neighbors) else [options.n_neighbors]
    if not is_auto(options.weights):
        return [Method(make_rule(k, options.weights)) for k in ks]
    # A softmax needs distances on the scale that learning gives them.
    weightings = ["triangular", "distance", "softmax" if options.learns else "uniform"]
    methods = [*map(Method, dict.fromkeys(make_rule(k, name) for k in ks for name in weightings))]
    if is_regression and is_auto(options.n_neighbors):
        rules = [make_rule(k, name) for k in _LINEAR_KS if k < n_rows for name in weightings[:2]]
        methods += [Method(rule, ridge) for rule in rules for ridge in _RIDGES]
    return methods
