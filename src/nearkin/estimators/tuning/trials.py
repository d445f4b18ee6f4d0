"""Running a plan over the folds."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, get_tags

from nearkin.arrays import Array, FloatArray
from nearkin.estimators.tuning.judging import Judge, Scores
from nearkin.estimators.tuning.plan import Params, Search, Stage
from nearkin.estimators.tuning.routing import Routes
from nearkin.selection.curves import fitting
from nearkin.voting import Outcome


class Part(NamedTuple):
    """Rows to score: their numbers, and their values before and after the transformers."""

    name: str
    rows: Array
    raw: Any
    transformed: Any


class Trials:
    """Collects `table`: for "test_<metric>", "fit_time" and the like, candidates by folds.

    With `pool`, each fold tests one row, and `score_pooled` scores them all at the end.
    """

    def __init__(
        self,
        X: Any,
        judge: Judge,
        routes: Routes,
        prefix: str,
        shape: tuple[int, int],
        pool: bool,
    ) -> None:
        self.X, self.judge, self.routes, self.prefix = X, judge, routes, prefix
        self.n_candidates, self.pool = shape[0], pool
        self.table: dict[str, FloatArray] = defaultdict(lambda: np.full(shape, np.nan))
        self.too_large: set[int] = set()  # candidates whose k some fold cannot hold
        self.failures: list[ValueError] = []
        self._pooled: dict[tuple[int, ...], list[list[Outcome]]] = defaultdict(list)

    def run_fold(self, stage: Stage, fold: int, train: Array, test: Array, on_train: bool) -> None:
        """Fit a stage's transformers, then fit and score each of its searches."""
        started = perf_counter()
        head = clone(stage.head) if stage.head else None
        X, X_test, y = _take(self.X, train), _take(self.X, test), self.judge.y[train]
        if get_tags(head or stage.searches[0].model).input_tags.pairwise:
            X, X_test = (_safe_indexing(each, train, axis=1) for each in (X, X_test))
        scored = [("test", test, X_test), *[("train", train, X)] * on_train]
        head_params = self._cut(self.routes.head, train)
        model_params = self._cut(self.routes.model, train)
        with self._noting_failure():
            X = head.fit_transform(X, y, **head_params) if head else X
            parts = [Part(*part, head.transform(part[2]) if head else part[2]) for part in scored]
            head_time = (perf_counter() - started) / len(stage.searches)
            for search in stage.searches:
                with self._noting_failure():
                    started = perf_counter()
                    search.model.fit(X, y, **model_params)
                    fitted = perf_counter()
                    for part in parts:
                        self._score(self._feasible(search, 0), head, part, fold)
                    self._note_times(
                        search, fold, head_time + fitted - started, perf_counter() - fitted
                    )

    def leave_one_out(self, search: Search, by_row: bool) -> None:
        """All the folds of a bare estimator from one search."""
        n_rows = len(self.judge.y)
        with self._noting_failure():
            started = perf_counter()
            search.model.fit(self.X, self.judge.y, **self.routes.model)
            fitted = perf_counter()
            search = self._feasible(search, 1)
            if search.slots:
                self._score_rows(search.slots, self._predict(search, None), by_row)
                times = (fitted - started) / n_rows, (perf_counter() - fitted) / n_rows
                self._note_times(search, slice(None), *times)

    def score_pooled(self, by_row: bool) -> None:
        """Score the predictions saved from leaving out each row in turn."""
        for slots, folds in self._pooled.items():
            if len(folds) == len(self.judge.y):
                self._score_rows(
                    list(slots), [*map(Outcome.joined, zip(*folds, strict=True))], by_row
                )

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            self.failures.append(error.with_traceback(None))  # its frames hold the fold's data

    def _cut(self, params: Params, rows: Array) -> Params:
        """Fit parameters, with those that have a value for each row cut down to the rows."""
        n_rows = len(self.judge.y)
        return {
            name: _take(value, rows) if np.ndim(value) and len(value) == n_rows else value
            for name, value in params.items()
        }

    def _feasible(self, search: Search, n_left_out: int) -> Search:
        """The candidates that the fitted model has enough rows for."""
        kept = fitting(search.rules, search.model._index.n_rows - n_left_out)
        if len(kept) == len(search.slots):
            return search
        slots = [search.slots[i] for i in kept]
        self.too_large |= set(search.slots) - set(slots)
        changes, rules = [search.changes[i] for i in kept], [search.rules[i] for i in kept]
        return Search(search.model, slots, changes, rules)

    def _predict(self, search: Search, X: Any) -> list[Outcome]:
        model = search.model

        def by_query(Q: Array | None) -> list[Array]:
            outcomes = model._vote(Q, search.rules, self.judge.needs_probabilities)
            return [array.swapaxes(0, 1) for outcome in outcomes for array in outcome]

        arrays = [array.swapaxes(0, 1) for array in model._answer(X, by_query)]
        return self.judge.renumber([*map(Outcome, arrays[::2], arrays[1::2])], model)

    def _score(self, search: Search, head: Pipeline | None, part: Part, fold: int) -> None:
        if not search.slots:
            return
        outcomes, scores = self._predict(search, part.transformed), Scores()
        if self.pool and part.name == "test":
            self._pooled[tuple(search.slots)].append(outcomes)
        else:
            scores = self.judge.score(outcomes, part.rows)
        if self.judge.opaque:
            estimators = (self._whole(search, head, change) for change in search.changes)
            scores |= self.judge.call(self.judge.opaque, estimators, part.raw, part.rows)
        for metric, values in scores.items():
            self.table[f"{part.name}_{metric}"][search.slots, fold] = values

    def _whole(self, search: Search, head: Pipeline | None, change: Params) -> Any:
        """One candidate as the user's estimator, already fitted."""
        model = copy(search.model).set_params(**change)
        steps = [*(head.steps if head else ()), (self.prefix.removesuffix("__"), model)]
        return Pipeline(steps) if self.prefix else model

    def _score_rows(self, slots: list[int], outcomes: list[Outcome], by_row: bool) -> None:
        rows = np.arange(len(self.judge.y))
        for metric, scores in self.judge.score(outcomes, rows, by_row=by_row).items():
            if scores.ndim == 1:  # one score for all folds together
                self.table.setdefault(f"test_{metric}", np.full(self.n_candidates, np.nan))
            self.table[f"test_{metric}"][slots] = scores

    def _note_times(self, search: Search, fold: int | slice, fit: float, score: float) -> None:
        self.table["fit_time"][search.slots, fold] = fit / len(search.slots)
        self.table["score_time"][search.slots, fold] = score / len(search.slots)


def _take(X: Any, rows: Array) -> Any:
    return X[rows] if type(X) is np.ndarray else _safe_indexing(X, rows)
