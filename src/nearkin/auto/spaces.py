"""Making a space from a recipe."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nearkin.arrays import FloatArray, IntArray
from nearkin.auto.drafting import draft
from nearkin.auto.effects import curves, level_effects
from nearkin.auto.examples import Examples
from nearkin.auto.learning import Lesson, learn
from nearkin.auto.options import Options, is_auto
from nearkin.auto.screening import Trend, linear_trend, relevance
from nearkin.tables.encoding import Space
from nearkin.tables.encoding.space import mixed

MOST_LEARNING_ROWS = 10_000
_MOST_LEARNING_CELLS = 1 << 22
MOST_MIXED_COORDINATES = 160
_MOST_TREND_CELLS = 1 << 23
_TREND_LENGTH = 0.5  # at first, against all the other coordinates, if the trend explains all


class Recipe(NamedTuple):
    """How to make a space."""

    scale: str | None
    p: float
    mixes: bool = False


def recipes(options: Options) -> list[Recipe]:
    """The spaces to try. Two that err in different ways make the best pair."""
    if options.learns:
        offered = [("blended", 1.0), ("standard", 2.0)]
    else:
        offered = [(scale, p) for scale in ("blended", "standard") for p in (1.0, 2.0)]
    allowed = []
    for scale, p in offered:
        p = p if is_auto(options.p) else float(options.p)
        mixes = p == 2 and is_auto(options.feature_weights)
        allowed.append(Recipe(scale if is_auto(options.scale) else options.scale, p, mixes))
    return list(dict.fromkeys(allowed))


class Sketch:
    """A space whose weights are still open. A `Lesson` settles them.

    If the space mixes, the examples' linear trend is weighed as one more embedding, the last.
    """

    def __init__(
        self, examples: Examples, columns: Sequence[int], recipe: Recipe, options: Options
    ) -> None:
        self._examples, self._p, self._options = examples, recipe.p, options
        drafts = draft(examples, columns, recipe.scale, options.learns)
        if options.learns:
            drafts += level_effects(examples, columns)
        if is_auto(options.feature_weights):  # Curves must not make a space too wide to mix.
            room = MOST_MIXED_COORDINATES - sum(each.embedding.width for each in drafts)
            drafts += curves(examples, drafts, room if recipe.mixes and room >= 0 else None)
        self._embeddings = [each.embedding for each in drafts]
        self._binnings = [each.bins for each in drafts]
        self._points = np.hstack([each.points for each in drafts])
        self._owners = np.repeat(np.arange(len(drafts)), [e.width for e in self._embeddings])
        self._mixes = recipe.mixes and len(self._owners) <= MOST_MIXED_COORDINATES
        self._trend: Trend | None = None
        if self._mixes and len(examples) * examples.n_classes <= _MOST_TREND_CELLS:
            answers = examples.neutral_answers
            emphasis = np.exp(relevance(self._binnings, answers) / 2)[self._owners]
            self._trend = linear_trend(self._points, emphasis, answers, examples.originals)
        if self._trend:
            self._points = np.hstack([self._points, self._trend.points])
            self._owners = np.append(self._owners, [len(drafts)] * self._trend.points.shape[1])

    def lesson(self, rows: IntArray, threads: int | None) -> Lesson:
        """The weights that the user gave, or else those learned from some of the examples."""
        if not self._options.learns:
            given: Mapping[str, float] = self._options.feature_weights or {}
            names = (self._examples.columns[each.column].name for each in self._embeddings)
            return Lesson(np.array([given.get(name, 1) for name in names], np.float64), None)
        rows = rows[: np.clip(_MOST_LEARNING_CELLS // len(self._owners), 1000, MOST_LEARNING_ROWS)]
        sample, points = self._examples.take(rows), self._points[rows]
        p = 1 if self._p < 1.5 else 2
        # A column's term in the distance starts as the root of the variance that it explains.
        logs = relevance([bins[rows] for bins in self._binnings], sample.neutral_answers)
        start = np.exp(logs / (2 * p))
        if self._trend:
            own = self._owners < len(start)
            weighted = points[:, own] * start[self._owners[own]]
            size = np.abs(weighted).max() or 1  # so that squares cannot overflow
            length = size * np.sqrt((weighted / size).var(axis=0).sum() * self._trend.r2)
            start = np.append(start, _TREND_LENGTH * length or 1)
        return learn(sample, points, self._owners, start, p, self._mixes, threads)

    def points(self, lesson: Lesson) -> FloatArray:
        """Where the examples lie, each without the help of its own answer."""
        points: FloatArray = self._points * lesson.factors[self._owners]
        return points if lesson.mixing is None else mixed(points, lesson.mixing)

    def space(self, lessons: Sequence[Lesson]) -> Space:
        """The space of the lessons' average."""
        factors = np.exp(np.log([each.factors for each in lessons]).mean(axis=0))
        embeddings = tuple(
            replace(embedding, points=embedding.points * factor, gap=embedding.gap * factor)
            for embedding, factor in zip(self._embeddings, factors, strict=False)
        )
        if not self._mixes:
            return Space(embeddings, self._p)
        mixing = np.mean([each.mixing for each in lessons if each.mixing is not None], axis=0)
        if self._trend:  # It is a sum of the other coordinates, so the mixing can add it.
            width = len(self._trend.slopes)
            slopes = self._trend.slopes * factors[-1] / factors[self._owners[:width], None]
            mixing = mixing[:width] + slopes @ mixing[width:]
        return Space(embeddings, self._p, mixing)
