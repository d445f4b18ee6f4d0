"""The local estimators' parameters and meanings, over Dask collections."""

import math
from collections.abc import Iterable, Mapping
from functools import partial
from operator import itemgetter
from typing import Any, NoReturn, Self

import dask.array as da
import numpy as np
from dask.base import compute, is_dask_collection
from distributed import futures_of
from sklearn.utils.validation import check_is_fitted

from nearkin.arrays import is_sparse
from nearkin.dask import inputs
from nearkin.dask.graphs import summarise
from nearkin.dask.questions import Nearest, Poll, labels_of, rounds_of, values_of
from nearkin.dask.routing import Search, Shards
from nearkin.dask.scores import Marking
from nearkin.dask.shards import Plan, extremes_of
from nearkin.errors import InputError
from nearkin.estimators import kneighbors, unsupervised
from nearkin.estimators.base import KNeighborsBase
from nearkin.estimators.voters import weigh_classes
from nearkin.search import Metric, checks, resolve_metric
from nearkin.selection.curves import choose_scoring, fitting
from nearkin.voting import Rule
from nearkin.voting.rules import check_neighbour_count


class _Sharded(KNeighborsBase):
    """An estimator whose training rows stay on the workers."""

    _shards: Shards

    def kneighbors(
        self, X: Any = None, n_neighbors: int | str | None = None, return_distance: bool = True
    ) -> Any:
        """Lazy arrays of the distances to the nearest rows, and of their global row numbers.

        With `X=None`, each training row is a query and is not its own neighbour.
        """
        (Q,), shards = self._queries(X), self._shards
        n_rows, leave_out = shards.census.n_voters, X is None
        wanted = check_neighbour_count(self.n_neighbors if n_neighbors is None else n_neighbors)
        k = checks.check_k(wanted or n_rows - leave_out, n_rows, leave_out)
        search = shards.search(Q, [Nearest(k, leave_out, shards.plan.metric.power)], k)
        rows = search.array(itemgetter(1), [k], np.int64)
        return (search.array(itemgetter(0), [k], np.float64), rows) if return_distance else rows

    def _nearest_now(self, X: Any, n_neighbors: int | str | None) -> Any:
        return compute(*self.kneighbors(X, n_neighbors))  # together, so from one search

    def __getstate__(self) -> Any:
        if hasattr(self, "_shards") and futures_of(self._shards.kept):
            raise TypeError(
                "This model's rows are on its cluster, and would not be saved with it. "
                "Keep get_params(), and fit again."
            )
        return super().__getstate__()

    def _fit(self, X: Any, *columns: Any, **plan: Any) -> list[Any]:
        """Build the shards. `columns`, the targets and any weights, come back as arrays."""
        rows, *arrays = self._arrays(*inputs.split_off(inputs.opened(X), *columns), reset=True)
        checks.check_training_shape(np.broadcast_to(0, (min(len(rows), 1), rows.shape[1])))
        metric = self._fitted_metric(rows)
        shards = Shards.build(Plan(metric, self.n_jobs, **plan), rows, *arrays)
        if not shards.census.n_voters:
            raise InputError("Every row's weight is zero. Give at least one a positive weight.")
        self._shards, self.n_samples_fit_ = shards, len(rows)
        self._named = [column for column in columns if isinstance(column, str)]
        return arrays

    def _fitted_metric(self, rows: Any) -> Metric:
        """The metric as it would be fitted to all of the rows, which no shard can do alone."""
        if self.metric == "precomputed":
            raise InputError("Precomputed distances cannot be sharded. Give the rows themselves.")
        if resolve_metric(self.metric, self.p, self.metric_params).learns:
            raise InputError(
                f"No shard can estimate the {self.metric} metric's variances alone. "
                'Give them, as in metric_params={"V": X.var(axis=0, ddof=1).compute()} for '
                'seuclidean, or the inverse covariance as "VI" for mahalanobis.'
            )
        extremes = np.zeros((1, rows.shape[1]), rows.dtype)
        if self.metric in ("sqeuclidean", "seuclidean") or rows.dtype in (np.int64, np.uint64):
            extremes = extremes_of(np.concatenate(summarise(extremes_of, rows)[0]))
        self._fit_index(extremes)  # which also checks the parameters, and warns of huge integers
        metric = self._index.metric
        del self._index
        return metric

    def _queries(self, X: Any, *columns: Any) -> list[Any]:
        """`X` and the others as arrays. With `X=None`, they are in the chunks of the shards."""
        if not hasattr(self, "_shards"):
            check_is_fitted(self, "_shards")
        if X is None:
            stand_in = da.empty(self.n_samples_fit_, chunks=(tuple(self._shards.sizes),))
            return [None, *inputs.as_arrays(stand_in, None, *columns)[1:]]
        X, *given = inputs.split_off(X, *columns)
        X = inputs.opened(X, [*getattr(self, "feature_names_in_", ())] or None)
        if self._named and hasattr(X, "iloc"):  # The target and weights may be there or not.
            X = X.drop(columns=[name for name in self._named if name in X.columns])
        return self._arrays(X, *given, reset=False)

    def _arrays(self, X: Any, *columns: Any, reset: bool) -> list[Any]:
        if is_sparse(X) or is_sparse(getattr(X, "_meta", None)):
            raise InputError("nearkin.dask takes no sparse rows. Convert them with .toarray().")
        if is_dask_collection(X):
            dtype = self._as_rows(inputs.sample_of(X), reset=reset).dtype
            return inputs.as_arrays(X, dtype, *columns)
        return inputs.as_arrays(self._as_rows(X, reset=reset), None, *columns)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        return tags


class _ShardedVoter(_Sharded):
    """Shards whose rows vote."""

    _rule: Any
    _balanced = False

    def score_by_k(
        self,
        X: Any = None,
        y: Any = None,
        n_neighbors: Iterable[int | str] = range(1, 51),
        *,
        scoring: str | None = None,
        sample_weight: Any = None,
    ) -> Any:
        """A lazy array of the score on `X` and `y` for each of `n_neighbors`, from one search.

        Without `X` and `y`, it is the leave-one-out score of the training rows. `scoring` names
        one of scikit-learn's scorers, by default accuracy or R². A k that is too large scores NaN.
        """
        if (X is None) != (y is None):
            raise InputError("Give both X and y, or neither for the leave-one-out score.")
        Q, y, weights = self._queries(X, y, sample_weight)
        classes = self._shards.census.classes
        if len(classes) > 1:
            raise InputError("Only one column of classes can be scored. Compare predict(X) with y.")
        if y is not None and math.prod(y.shape[1:]) != math.prod(self._target_shape):
            raise InputError(
                f"y has shape {y.shape}, but the model predicts {math.prod(self._target_shape)} "
                "for each row. Give the columns that it was fitted on."
            )
        scoring, scorer = choose_scoring(scoring, len(classes[0]) if classes else 0)
        marking = Marking(scoring, classes[0] if classes else None)
        n_rows = self.n_samples_fit_ if Q is None else len(Q)
        if not n_rows:
            raise InputError("There are no rows to score. Give at least one.")
        rules = [self._rule(n_neighbors=k) for k in n_neighbors]
        possible = fitting(rules, self._shards.census.n_voters - (X is None))
        scores, places = [da.full(1, np.nan)], np.zeros(len(rules), np.int64)
        with_k = [slot for slot in possible if rules[slot].k]
        for slots in [with_k] * bool(with_k) + [[slot] for slot in possible if not rules[slot].k]:
            search = self._poll(Q, [rules[slot] for slot in slots], scorer.needs_probabilities)
            places[slots] = sum(map(len, scores)) + np.arange(len(slots))
            scores.append(marking.of(search, len(slots), n_rows, y, weights))
        return da.concatenate(scores).rechunk(-1)[places]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy, or R², computed now."""
        self._queries(None)
        checks.check_k(self._rule().k or 1, self._shards.census.n_voters, X is None)
        scores = self.score_by_k(X, y, [self.n_neighbors], sample_weight=sample_weight)
        return float(scores.compute()[0])

    def _fit_votes(self, X: Any, y: Any, sample_weight: Any, **plan: Any) -> None:
        if y is None:
            raise InputError("This estimator requires y to be passed, but the target y is None.")
        self._rule()
        self._target_shape = self._fit(X, y, sample_weight, **plan)[0].shape[1:]

    def _poll(self, Q: Any, rules: list[Rule], probabilities: bool) -> Search:
        shards, leave_out = self._shards, Q is None
        checks.check_k(max(rule.k or 1 for rule in rules), shards.census.n_voters, leave_out)
        poll = Poll(rules, shards.census, self._balanced, probabilities, shards.plan.metric.power)
        return shards.search(Q, *rounds_of(poll))


class NearestNeighbors(_Sharded, unsupervised.NearestNeighbors):
    """`nearkin.NearestNeighbors` with its rows spread over Dask's workers."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Index the rows of a Dask array, dataframe or Parquet folder. `y` is ignored."""
        if self.n_neighbors is not None:
            check_neighbour_count(self.n_neighbors)
        self._fit(X)
        return self

    def radius_neighbors(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Not offered: a radius sets no bound on what a worker must hold."""
        raise NotImplementedError("nearkin.dask has no radius search. Use kneighbors.")

    radius_neighbors_graph = radius_neighbors


class KNeighborsClassifier(_ShardedVoter, kneighbors.KNeighborsClassifier):
    """`nearkin.KNeighborsClassifier` with its rows spread over Dask's workers."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Index the rows of a Dask array, dataframe or Parquet folder. `y` may name a column."""
        balanced = isinstance(self.class_weight, str) and self.class_weight == "balanced"
        given = self.class_weight if not balanced else None
        mappings = [] if given is None else given if isinstance(given, list) else [given]
        if not all(isinstance(each, Mapping) for each in mappings):
            raise InputError(f'class_weight must be a mapping or "balanced", not {given!r}.')
        self._fit_votes(X, y, sample_weight, has_classes=True, class_weights=mappings)
        classes = self._shards.census.classes
        if mappings:  # The shards could not check them against all of the classes.
            longest = max(map(len, classes))
            weigh_classes(given, np.stack([np.resize(each, longest) for each in classes], axis=1))
        self._balanced, self.outputs_2d_ = balanced, self._target_shape not in ((), (1,))
        self.classes_ = classes if self.outputs_2d_ else classes[0]
        self._draw_seed()
        return self

    def predict(self, X: Any) -> Any:
        """The winning classes, lazily. With `X=None`, each training row is left out in turn."""
        search = self._poll(self._queries(X)[0], [self._rule()], False)
        classes = self._shards.census.classes
        tail = [len(classes)] if self.outputs_2d_ else []
        return search.array(partial(labels_of, classes), tail, np.result_type(*classes))

    def predict_proba(self, X: Any) -> Any:
        """Each class's share of the vote, lazily; a list of such arrays for many outputs."""
        search = self._poll(self._queries(X)[0], [self._rule()], True)
        shares = [
            search.array(partial(values_of, output, [len(classes)]), [len(classes)], float)
            for output, classes in enumerate(self._shards.census.classes)
        ]
        return shares if self.outputs_2d_ else shares[0]


class KNeighborsRegressor(_ShardedVoter, kneighbors.KNeighborsRegressor):
    """`nearkin.KNeighborsRegressor` with its rows spread over Dask's workers."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Index the rows of a Dask array, dataframe or Parquet folder. `y` may name a column."""
        self._fit_votes(X, y, sample_weight)
        return self

    def predict(self, X: Any) -> Any:
        """The neighbours' means, lazily. With `X=None`, each training row is left out in turn."""
        search, tail = self._poll(self._queries(X)[0], [self._rule()], False), self._target_shape
        return search.array(partial(values_of, 0, tail), tail, float)
