"""Running a plan over the folds."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, get_tags

from nearkin.arrays import Array, FloatArray, IntArray
from nearkin.estimators.tuning.judging import Judge, Scores
from nearkin.estimators.tuning.plan import Params, Search, Stage
from nearkin.selection.curves import fitting
from nearkin.voting import Outcome


class Trials:
    """Collects `table`: for "test_<metric>", "fit_time" and the like, candidates by folds."""

    def __init__(
        self, X: Any, judge: Judge, fit_params: Params, prefix: str, n_candidates: int, n_folds: int
    ) -> None:
        self.X, self.judge, self.fit_params, self.prefix = X, judge, fit_params, prefix
        self.n_candidates = n_candidates
        self.table: dict[str, FloatArray] = defaultdict(
            lambda: np.full((n_candidates, n_folds), np.nan)
        )
        self.too_large: set[int] = set()  # candidates whose k some fold cannot hold
        self.failures: list[ValueError] = []
        self._pooled: dict[tuple[int, ...], list[list[Outcome]]] = defaultdict(list)

    def run_fold(
        self, stage: Stage, fold: int, train: Array, test: Array, *, on_train: bool, pool: bool
    ) -> None:
        """Fit and score a stage's candidates. `pool` saves test predictions for `score_pooled`."""
        started = perf_counter()
        parts = {"test": test, "train": train} if on_train else {"test": test}
        head = clone(stage.head) if stage.head else None
        is_square = get_tags(head or stage.searches[0].model).input_tags.pairwise
        raw = {part: _take(self.X, rows) for part, rows in (parts | {"train": train}).items()}
        if is_square:
            raw = {part: _safe_indexing(X, train, axis=1) for part, X in raw.items()}
        y, (head_params, model_params) = self.judge.y[train], self._params_for(train)
        try:
            X = head.fit_transform(raw["train"], y, **head_params) if head else raw["train"]
            queries = {part: head.transform(raw[part]) if head else raw[part] for part in parts}
        except ValueError as error:
            self.failures.append(error)
            return
        head_time = (perf_counter() - started) / sum(len(each.slots) for each in stage.searches)

        for search in stage.searches:
            started = perf_counter()
            try:
                search.model.fit(X, y, **model_params)
            except ValueError as error:
                self.failures.append(error)
                continue
            fitted = perf_counter()
            search = self._feasible(search, search.model._index.n_rows)
            if not search.slots:
                continue
            for part, rows in parts.items():
                scores = self._score_opaque(search, head, raw[part], rows)
                outcomes = self._predict(search, queries[part])
                if pool and part == "test":
                    self._pooled[tuple(search.slots)].append(outcomes)
                else:
                    scores |= self.judge.score(outcomes, rows)
                for metric, values in scores.items():
                    self.table[f"{part}_{metric}"][search.slots, fold] = values
            self._note_times(search, fold, fitted - started, perf_counter() - fitted)
            self.table["fit_time"][search.slots, fold] += head_time

    def score_pooled(self) -> None:
        """Score the predictions saved from leaving out each row in turn."""
        for slots, folds in self._pooled.items():
            if len(folds) == len(self.judge.y):
                self._score_rows(list(slots), [*map(_join, zip(*folds, strict=True))])

    def leave_one_out(self, search: Search) -> None:
        """All the folds of a bare estimator from one search."""
        started = perf_counter()
        try:
            search.model.fit(
                self.X, self.judge.y, **self._params_for(np.arange(len(self.judge.y)))[1]
            )
        except ValueError as error:
            self.failures.append(error)
            return
        fitted = perf_counter()
        search = self._feasible(search, search.model._index.n_rows - 1)
        if search.slots:
            self._score_rows(search.slots, self._predict(search, None))
            times = np.array([fitted - started, perf_counter() - fitted]) / len(self.judge.y)
            self._note_times(search, slice(None), *times)

    def _params_for(self, rows: Array) -> tuple[Params, Params]:
        """The fit parameters of the transformers and of the model, cut down to the rows."""
        head, model = {}, {}
        for name, value in self.fit_params.items():
            if np.ndim(value) and len(value) == len(self.judge.y):
                value = _take(value, rows)
            if name.startswith(self.prefix):
                model[name.removeprefix(self.prefix)] = value
            else:
                head[name] = value
        return head, model

    def _feasible(self, search: Search, n_voters: int) -> Search:
        kept = fitting(search.rules, n_voters)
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

    def _score_opaque(self, search: Search, head: Pipeline | None, X: Any, rows: Array) -> Scores:
        if not self.judge.opaque:
            return {}

        def estimators() -> Iterator[Any]:
            for change in search.changes:
                model = copy(search.model).set_params(**change)
                steps = [*(head.steps if head else ()), (self.prefix[:-2], model)]
                yield Pipeline(steps) if self.prefix else model

        return self.judge.call(self.judge.opaque, estimators(), X, rows)

    def _score_rows(self, slots: list[int], outcomes: list[Outcome]) -> None:
        rows: IntArray = np.arange(len(self.judge.y))
        for metric, scores in self.judge.score(outcomes, rows, by_row=True).items():
            if scores.ndim == 1:  # one score for all folds together
                self.table.setdefault(f"test_{metric}", np.full(self.n_candidates, np.nan))
            self.table[f"test_{metric}"][slots] = scores

    def _note_times(self, search: Search, fold: int | slice, fit: float, score: float) -> None:
        self.table["fit_time"][search.slots, fold] = fit / len(search.slots)
        self.table["score_time"][search.slots, fold] = score / len(search.slots)


def _take(X: Any, rows: Array) -> Any:
    return X[rows] if type(X) is np.ndarray else _safe_indexing(X, rows)


def _join(folds: Sequence[Outcome]) -> Outcome:
    return Outcome(*(np.concatenate(arrays, axis=1) for arrays in zip(*folds, strict=True)))
