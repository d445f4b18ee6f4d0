"""A chunk of training rows on its worker, and what it can tell of any queries."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from nearkin.arrays import Array, BoolArray, FloatArray, IntArray
from nearkin.errors import InputError
from nearkin.estimators.targets import as_numbers, as_weights, encode
from nearkin.search import Index, Metric, checks
from nearkin.voting import Ballots, Electorate, Rule, everyone, merge


class Plan(NamedTuple):
    """How every shard is built. `metric` is already fitted to the whole of the data."""

    metric: Metric
    threads: int | None
    has_classes: bool = False
    class_weights: Sequence[Mapping[Any, float]] = ()  # none, or one for each output


class Census(NamedTuple):
    """What is known of a set of shards. Each list has an item for each output of a classifier."""

    n_voters: int
    classes: list[Array]
    class_counts: list[IntArray]
    exponent: int  # Weights are sent in units of 2 ** exponent, the largest of any electorate's.


class Queries(NamedTuple):
    """Points to search for. The other fields are only for training rows, each to be left out."""

    points: Array
    rows: IntArray | None = None  # global row numbers
    choices: Array | None = None  # (queries, outputs): global class numbers, or targets
    has_vote: BoolArray | None = None

    def take(self, wanted: Array) -> "Queries":
        return Queries._make(None if field is None else field[wanted] for field in self)


@contextmanager
def rows_from(first: int) -> Iterator[None]:
    """Have errors about a chunk name the row by its number in the whole."""
    try:
        yield
    except InputError as error:
        message = re.sub(r"(?<=\brow )\d+", lambda row: str(first + int(row[0])), str(error))
        raise InputError(message) from None


def as_points(chunk: Any, first: int, what: str, plan: Plan) -> Array:
    """Checked rows, laid out as the metric measures them: once, and not at every shard."""
    rows: Array = checks.as_rows(chunk, what)
    with rows_from(first):
        checks.check_values(rows, what, plan.threads, plan.metric.allows_nan)
    return rows if plan.metric.embed is None else plan.metric.points(rows)


def extremes_of(rows: Array) -> Array:
    """Each column's least and greatest. A shard will name any value that is not finite."""
    if not len(rows):
        return rows
    extremes = np.stack([np.fmin.reduce(rows), np.fmax.reduce(rows)])
    extremes[~np.isfinite(extremes)] = 0
    return extremes


class Shard:
    """The rows from global row `first` on. Those of weight 0 are set aside, not indexed."""

    def __init__(self, plan: Plan, first: int, X: Any, y: Any = None, weights: Any = None) -> None:
        points = as_points(X, first, "training data", plan)
        self.plan, self.first, self.n_columns = plan, first, X.shape[1]
        self.classes: list[Array] = []
        self.choices: Array = np.empty((len(points), 0))
        with rows_from(first):
            weights = as_weights(weights, len(points))
            if y is not None:
                weights = self._read_targets(np.asarray(y).reshape(len(points), -1), weights)
        self.has_vote = np.ones(len(points), bool) if weights is None else weights > 0
        self._voters = None if self.has_vote.all() else np.flatnonzero(self.has_vote)
        self._set_aside = points[~self.has_vote]
        self.n_voters = len(points) - len(self._set_aside)
        self.electorates: list[Electorate] = []
        if self.n_voters:
            voters = slice(None) if self._voters is None else self._voters
            metric = replace(plan.metric, embed=None, power=1.0)
            self.index = Index(points[voters], metric, plan.threads)
            self._enrol(self.choices[voters], None if weights is None else weights[voters])

    def _read_targets(self, y: Array, weights: FloatArray | None) -> FloatArray | None:
        """Keep `y` as choices, and return the weights with those of the classes applied."""
        if not self.plan.has_classes:
            self.choices = np.array(as_numbers(y, "y"))
            return weights
        outputs = [encode(labels) for labels in y.T]
        self.classes = [classes for classes, _ in outputs]
        self.choices = np.stack([codes for _, codes in outputs], axis=1)
        for (classes, codes), given in zip(outputs, self.plan.class_weights, strict=False):
            factors = np.array([given.get(label, 1.0) for label in classes.tolist()])
            weights = factors[codes] * (1.0 if weights is None else weights)
        return weights

    def _enrol(self, choices: Array, weights: FloatArray | None) -> None:
        if self.plan.has_classes:
            self.electorates = [
                Electorate.of_classes(codes, len(classes), weights, self.index.leaders)
                for classes, codes in zip(self.classes, choices.T, strict=True)
            ]
        elif choices.size:
            self.electorates = [Electorate.of_numbers(choices, weights, self.index.leaders)]

    def census(self) -> Census:
        codes = self.choices[self.has_vote].T
        counts = [np.bincount(codes[i], minlength=len(each)) for i, each in enumerate(self.classes)]
        exponent = self.electorates[0].exponent if self.electorates else 0
        return Census(self.n_voters, self.classes, counts, exponent)

    def as_queries(self, start: int, stop: int, census: Census) -> Queries:
        """Some of this shard's own rows."""
        points = self.index.points() if self.n_voters else self._set_aside
        if self.n_voters and self._voters is not None:
            order = np.argsort(np.argsort(~self.has_vote, kind="stable"))
            points = np.concatenate([points, self._set_aside])[order]
        choices = self.choices[start:stop].copy()
        for output, codes in enumerate(self._global_codes(census)):
            choices[:, output] = codes[choices[:, output]]
        rows = self.first + np.arange(start, stop)
        return Queries(points[start:stop].copy(), rows, choices, self.has_vote[start:stop])

    def nearest(self, queries: Queries, k: int) -> tuple[FloatArray, IntArray]:
        """The keys and global numbers of up to `k` rows, the queries' own included."""
        with rows_from(self.first):
            keys, rows = self.index.nearest(
                queries.points, min(k, self.n_voters), self.plan.threads
            )
        return keys, self._global_rows(rows)

    def ballots(self, queries: Queries, reach: int, singly: bool, census: Census) -> list[Ballots]:
        """For each electorate, the ballots of the `reach` nearest rows and their ties."""
        own = self._own_rows(queries)
        k = min(reach + (own is not None), self.n_voters)
        with rows_from(self.first):
            found = self.index.neighbourhoods(queries.points, k=k, threads=self.plan.threads)
        found = found._replace(power=self.plan.metric.power)
        groups = [(found, False)]
        if own is not None:
            owners = np.repeat(own, np.diff(found.offsets))
            # An electorate takes a row out of its own bloc, but expects a lone row to be gone.
            others = (found.rows != owners) | (self.electorates[0].leaders is not None)
            members = found._replace(queries=own).select((owners >= 0) & others)
            groups = [(members, True), (found.select(owners < 0), False)]
        codes, result = self._global_codes(census), []
        for output, electorate in enumerate(self.electorates):
            parts = [
                electorate.ballots(
                    group, self.n_columns, leave_out=leave_out, singly=reach if singly else None
                )
                for group, leave_out in groups
            ]
            ballots = merge(parts) if len(parts) > 1 else parts[0]
            choices = codes[output][ballots.choices] if codes else ballots.choices
            rows = self._global_rows(ballots.rows)
            weights = np.ldexp(ballots.weights, electorate.exponent - census.exponent)
            result.append(ballots._replace(rows=rows, weights=weights, choices=choices))
        return result

    def totals(self, queries: Queries, rule: Rule, census: Census) -> list[everyone.Totals]:
        """For each electorate, the summed votes of all rows."""
        own, size = self._own_rows(queries), len(queries.points)
        widths = list(map(len, census.classes)) or [1 + self.electorates[0].width]
        columns: Sequence[IntArray] = self._global_codes(census) or [np.arange(widths[0])]
        result = [everyone.Totals(np.empty(size), np.zeros((size, width))) for width in widths]

        def add_up(numbers: IntArray, keys: FloatArray) -> None:
            if own is not None:
                members = np.flatnonzero(own[numbers] >= 0)
                keys[members, own[numbers[members]]] = np.nan
            for whole, electorate, place in zip(result, self.electorates, columns, strict=True):
                nearest, totals = everyone.add_up(keys, self.plan.metric.power, electorate, rule)
                totals = np.ldexp(totals, electorate.exponent - census.exponent)
                whole.nearest[numbers], whole.totals[numbers[:, None], place] = nearest, totals

        with rows_from(self.first):
            self.index.visit_all(queries.points, add_up, self.plan.threads)
        return result

    def _own_rows(self, queries: Queries) -> IntArray | None:
        """Each query's row in the index, or -1; None if the queries come from elsewhere."""
        if queries.rows is None or not 0 <= queries.rows[0] - self.first < len(self.has_vote):
            return None
        rows = queries.rows - self.first
        if self._voters is None:
            return rows
        return np.where(self.has_vote[rows], np.searchsorted(self._voters, rows), -1)

    def _global_rows(self, rows: IntArray) -> IntArray:
        return self.first + (rows if self._voters is None else self._voters[rows])

    def _global_codes(self, census: Census) -> list[IntArray]:
        return [np.searchsorted(*pair) for pair in zip(census.classes, self.classes, strict=True)]

    def __sizeof__(self) -> int:
        """What Dask goes by when it decides to spill to disk."""
        return _array_bytes(vars(self), set())


def _array_bytes(value: object, seen: set[int]) -> int:
    """The memory of every array that can be reached from `value`."""
    if id(value) in seen:
        return 0
    seen.add(id(value))
    if isinstance(value, np.ndarray):
        base: object = value.base
        return _array_bytes(base, seen) if isinstance(base, np.ndarray) else value.nbytes
    if isinstance(value, dict):
        return sum(_array_bytes(item, seen) for item in value.values())
    if isinstance(value, list | tuple):
        return sum(_array_bytes(item, seen) for item in value)
    if type(value).__module__.startswith("nearkin.") and hasattr(value, "__dict__"):
        return _array_bytes(vars(value), seen)
    return 0
