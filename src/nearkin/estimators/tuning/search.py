"""`GridSearchCV` for nearest neighbours, from one search for every k."""

import warnings
from numbers import Integral
from time import perf_counter
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import check_scoring
from sklearn.model_selection import GridSearchCV, LeaveOneOut, ParameterGrid, check_cv
from sklearn.utils import indexable

from nearkin.arrays import Array
from nearkin.errors import InputError
from nearkin.estimators.splitter import StratifiedFolds
from nearkin.estimators.tuning.judging import Judge
from nearkin.estimators.tuning.plan import Params, final_step, plan
from nearkin.estimators.tuning.results import cv_results
from nearkin.estimators.tuning.routing import Routes, route
from nearkin.estimators.tuning.trials import Trials


class KNeighborsSearchCV(GridSearchCV):  # type: ignore[misc]
    """`GridSearchCV` for a nearkin classifier or regressor, bare or last in a `Pipeline`.

    Candidates that differ only in `n_neighbors`, `weights`, `temperature`, `ties` or `tie_break`
    share one search a fold, and transformers are fitted once a fold. A k that some fold cannot
    hold is dropped with a warning, and a candidate whose score is NaN is never chosen.

    `cv` also takes "loo", leave-one-out, which needs one search in all for a bare estimator.
    A weighted score, or one such as R² that is no mean over rows, is then taken over all the
    predictions.
    `n_jobs` is the number of threads in each search.

    >>> from sklearn.datasets import load_iris
    >>> from nearkin import KNeighborsClassifier
    >>> search = KNeighborsSearchCV(KNeighborsClassifier(), {"n_neighbors": range(1, 51)})
    >>> print(search.fit(*load_iris(return_X_y=True)).best_score_.round(2))
    0.99
    """

    error_score = np.nan

    def __init__(
        self,
        estimator: Any,
        param_grid: Any,
        *,
        cv: Any = None,
        scoring: Any = None,
        refit: Any = True,
        return_train_score: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.param_grid = param_grid
        self.cv = cv
        self.scoring = scoring
        self.refit = refit
        self.return_train_score = return_train_score
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Score every candidate, then refit the best.

        `groups` goes to the splitter and other `params` to the estimator; `sample_weight` also
        weighs the scores. With scikit-learn's metadata routing on, each goes where it is requested.
        """
        (X,) = indexable(X)
        n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
        model = final_step(self.estimator)[1]
        routes = route(self, params)
        judge = Judge(model, self.scoring, y, n_rows, routes.score_weights)
        if judge.is_multimetric:
            self._deciding_metric(list(judge.scorers))
        candidates = list(ParameterGrid(self.param_grid))
        trials = self._run(X, judge, candidates, routes)
        if trials.failures and np.isnan(trials.table["fit_time"].sum(axis=1)).all():
            # If the data is at fault, this names the row by the user's numbering, not a fold's.
            self._fit_candidate(candidates[0], X, y, routes.estimator)
            raise trials.failures[0]
        kept = self._report(trials, candidates)
        table = {name: values[kept] for name, values in trials.table.items()}
        self.cv_results_ = cv_results([candidates[slot] for slot in kept], table)
        self.multimetric_ = judge.is_multimetric
        is_many = isinstance(self.scoring, list | tuple | set | dict)
        self.scorer_ = judge.scorers if is_many else check_scoring(self.estimator, self.scoring)
        if self.refit or not self.multimetric_:
            self._choose([name[5:] for name in table if name.startswith("test_")])
        if self.refit:
            started = perf_counter()
            self.best_estimator_ = best = self._fit_candidate(
                self.best_params_, X, y, routes.estimator
            )
            self.refit_time_ = perf_counter() - started
            if hasattr(best, "feature_names_in_"):
                self.feature_names_in_ = best.feature_names_in_
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags

    def _fit_candidate(self, params: Params, X: Any, y: Any, fit_params: Params) -> Any:
        return clone(self.estimator).set_params(**clone(params, safe=False)).fit(X, y, **fit_params)

    def _run(self, X: Any, judge: Judge, candidates: list[Params], routes: Routes) -> Trials:
        stages = plan(self.estimator, candidates, self.n_jobs)
        prefix = final_step(self.estimator)[0]
        is_loo = isinstance(self.cv, str) and self.cv == "loo"
        # LeaveOneOut() means what it means to GridSearchCV: a mean of one-row scores.
        pool = is_loo or (type(self.cv) is LeaveOneOut and judge.scores_single_rows)
        by_row = not is_loo or judge.weights is None  # A row's weight cannot change its own score.
        folds = LeaveOneOut().split(judge.y) if pool else self._split(X, judge, routes.splitter)
        self.n_splits_ = len(judge.y) if pool else len(folds)
        trials = Trials(X, judge, routes, prefix, (len(candidates), self.n_splits_), pool)
        if pool and not (
            any(stage.head for stage in stages) or judge.opaque or self.return_train_score
        ):
            for stage in stages:
                for search in stage.searches:
                    trials.leave_one_out(search, by_row)
            return trials
        for fold, (train, test) in enumerate(folds):
            for stage in stages:
                trials.run_fold(stage, fold, train, test, self.return_train_score)
        trials.score_pooled(by_row)
        return trials

    def _split(self, X: Any, judge: Judge, params: Params) -> list[tuple[Array, Array]]:
        cv = 5 if self.cv is None else self.cv
        is_stratified = isinstance(cv, Integral) and len(judge.classes) == 1
        if is_stratified and np.bincount(judge.truth).max() < cv:
            cv = StratifiedFolds(cv)  # scikit-learn's refuses when every class is this small
        labels = judge.truth if is_stratified else judge.y
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The least populated class")  # it spoils no score
            folds = check_cv(cv, labels, classifier=bool(judge.classes)).split(X, labels, **params)
            folds = [(np.asarray(train), np.asarray(test)) for train, test in folds]
        if not folds:
            raise InputError("cv gave no folds. Pass a number, a splitter or a list of splits.")
        return list(folds)

    def _report(self, trials: Trials, candidates: list[Params]) -> list[int]:
        """Tell of candidates that could not be scored, and return those that stay listed."""
        if trials.failures:
            warnings.warn(
                f"{len(trials.failures)} fits failed, so their candidates score NaN. "
                f"The first: {trials.failures[0]}",
                FitFailedWarning,
                stacklevel=3,
            )
        if trials.too_large:
            prefix, model = final_step(self.estimator)
            ks = {
                candidates[i].get(f"{prefix}n_neighbors", model.n_neighbors)
                for i in trials.too_large
            }
            listed = ", ".join(map(str, sorted(ks))) if len(ks) < 6 else f"{min(ks)} to {max(ks)}"
            problem = f"n_neighbors={listed} is more than the rows that some fold trains on"
            if len(trials.too_large) == len(candidates):
                raise InputError(f"{problem}. Use a smaller n_neighbors, or more folds.")
            warnings.warn(f"{problem}, and was dropped from the grid.", stacklevel=3)
        return [slot for slot in range(len(candidates)) if slot not in trials.too_large]

    def _deciding_metric(self, metrics: list[str]) -> str:
        if self.refit and not callable(self.refit) and self.refit not in metrics:
            raise InputError(
                f"With several scorers, refit must be one of {', '.join(metrics)}, a callable or "
                f"False; not {self.refit!r}."
            )
        return str(self.refit)

    def _choose(self, metrics: list[str]) -> None:
        results = self.cv_results_
        if callable(self.refit):
            self.best_index_ = self.refit(results)
        else:
            metric = self._deciding_metric(metrics) if self.multimetric_ else "score"
            means = results.get(f"mean_test_{metric}", np.nan)
            if np.isnan(means).all():
                raise InputError(
                    "Every candidate's score is NaN: the scorer is undefined on some fold. "
                    'Use fewer folds, cv="loo" or another scoring.'
                )
            self.best_index_ = results[f"rank_test_{metric}"].argmin()
            self.best_score_ = means[self.best_index_]
        self.best_params_ = results["params"][self.best_index_]
