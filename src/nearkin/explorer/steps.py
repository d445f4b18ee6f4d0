"""The slow parts of the picture, in steps that are short enough to feel live.

Each step yields a better version of its part, or None, and whether it is the last.
"""

from collections.abc import Iterator
from time import perf_counter
from typing import NamedTuple

import numpy as np

from nearkin.arrays import Array, FloatArray
from nearkin.plots.geometry import Window
from nearkin.plots.plane import Plane
from nearkin.voting import Rule, make_rule

MOST_K = 50
SHARP = 560
"""The side of a finished image, in pixels."""

_DRAFT_SECONDS, _STEP_SECONDS, _IMAGE_SECONDS = 0.015, 0.03, 6.0
_SMALL_TABLE = 2_000  # rows for which leave-one-out is one short step
_MOST_FOLDS = 50
_PAIRS_AT_A_TIME = 1_000_000  # of a query and a row, when all rows vote


class Regions(NamedTuple):
    """Predictions over a window: an image, or a single line of them over one column."""

    window: Window
    answers: Array


class Curve(NamedTuple):
    """The cross-validated score of each k from 0 up, NaN where it is not known."""

    scores: FloatArray
    method: str


def paint(
    plane: Plane, window: Window, p: float, rule: Rule
) -> Iterator[tuple[Regions | None, bool]]:
    """A draft at once, then the finished image, each as fine as the measured speed allows."""
    rank, n_rows = len(plane.rows.columns), len(plane.rows)
    speed = 0.0  # in queries a second

    def predict(side: int, part: slice = slice(None)) -> Array:
        nonlocal speed
        (xs, ys), start = window.pixels(side, side), perf_counter()
        answers = plane.regions(xs[part] if rank == 1 else xs, ys[part], p, [rule])[0]
        speed = max(speed, answers.size / (perf_counter() - start))
        return np.asarray(answers)

    def side_for(queries: float) -> int:
        return int(np.clip(queries ** (1 / rank), 4, SHARP))

    draft = predict(side_for(1024 if rule.k else _PAIRS_AT_A_TIME / 8 / n_rows))
    patience = 1 if n_rows <= _SMALL_TABLE else 5
    if (side := side_for(speed * _DRAFT_SECONDS * patience)) > len(draft):
        draft = predict(side)
    side = side_for(speed * _IMAGE_SECONDS)
    yield Regions(window, draft), side <= len(draft)

    bands, done = [], 0
    while done < side:
        lines = max(1, int(speed * _STEP_SECONDS / side ** (rank - 1)))
        bands.append(predict(side, slice(done, done + lines)))
        done += lines
        yield (Regions(window, np.concatenate(bands)), True) if done >= side else (None, False)


def validate(
    plane: Plane, scale: str | None, p: float, rule: Rule, all_rows_vote: bool
) -> Iterator[tuple[Curve | None, bool]]:
    """The score of each k: by leave-one-out, or on a large table a fold at a time.

    The vote of all rows is slow to score, so it is left out unless it is the one in use.
    """
    rows, everyone = plane.rows, [rule._replace(k=None, weights=make_rule(0).weights)]
    rules = [rule._replace(k=k) for k in range(1, MOST_K + 1)]
    if len(rows) <= _SMALL_TABLE:
        scores = np.append(np.nan, plane.scores(p, rules) if len(rows) > 1 else [])
        yield Curve(scores, "leave-one-out"), not all_rows_vote or len(rows) == 1
        yield Curve(np.append(plane.scores(p, everyone), scores[1:]), "leave-one-out"), True
        return

    n_folds = max(10, len(rows) // _SMALL_TABLE)
    folds, found = rows.folds(n_folds, seed=0), []
    for fold in range(last := min(n_folds, _MOST_FOLDS)):
        others, test = Plane(rows.take(folds != fold), scale), rows.take(folds == fold)
        few = test.take(test.sample(max(20, _PAIRS_AT_A_TIME // len(rows))))
        of_all = others.scores(p, everyone, few) if all_rows_vote else np.nan
        found.append(np.append(of_all, others.scores(p, rules, test)))
        method = f"{n_folds} folds" if len(found) == n_folds else f"{len(found)} of {n_folds} folds"
        yield Curve(np.mean(found, axis=0), method), len(found) == last
