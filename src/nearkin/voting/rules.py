"""The settings of a vote."""

import math
from collections.abc import Callable, Collection
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeAlias

from nearkin.arrays import Array, FloatArray
from nearkin.errors import InputError
from nearkin.kernels.voting import tally, weights
from nearkin.kernels.voting.weights import Weighting
from nearkin.search import TIE_TOLERANCE

Weights: TypeAlias = str | Callable[[FloatArray], Array]

WEIGHTINGS = {
    "uniform": weights.UNIFORM,
    "distance": weights.DISTANCE,
    "softmax": weights.SOFTMAX,
    "triangular": weights.TRIANGULAR,
    "epanechnikov": weights.EPANECHNIKOV,
    "gaussian": weights.GAUSSIAN,
    "optimal": weights.OPTIMAL,
}
TIES = ("share", "first")
TIE_BREAKS = {
    "nearest": tally.NEAREST,
    "prior": tally.PRIOR,
    "random": tally.RANDOM,
    "lowest": tally.LOWEST,
}
KERNELS = ("triangular", "epanechnikov", "gaussian")


class Rule(NamedTuple):
    """Who votes and how much. With `k=None`, every row on offer does."""

    k: int | None = 5
    weights: Weights = "uniform"
    temperature: float = 1.0
    ties: str = "share"
    tie_break: str = "nearest"
    seed: int = 0

    def reach(self, n_rows: int) -> int:
        """How many of `n_rows` rows a search must find: kernels look one past the k."""
        if self.k is None:
            return n_rows
        return self.k + 1 if self.weights in KERNELS and self.k < n_rows else self.k

    def weighting(self, power: float, n_columns: int) -> Weighting:
        """The weighting as kernels take it. A callable is applied before they run."""
        scheme = WEIGHTINGS[self.weights] if isinstance(self.weights, str) else weights.UNIFORM
        return Weighting(
            scheme, float(self.temperature), float(power), key_tolerance(power), n_columns
        )


def key_tolerance(power: float) -> float:
    """The relative difference within which keys are tied, where distance = key ** power."""
    return TIE_TOLERANCE / power


def make_rule(
    n_neighbors: Any = 5,
    weights: Any = "uniform",
    temperature: Any = 1.0,
    ties: Any = "share",
    tie_break: Any = "nearest",
    seed: int = 0,
) -> Rule:
    """Check a user's settings. With "all" every row votes; 0 is the softmax vote of all rows."""
    if weights is None:
        weights = "uniform"
    if not callable(weights):
        _check_choice("weights", weights, WEIGHTINGS)
    if not isinstance(temperature, (float, Real)) or not 0 < float(temperature) < math.inf:
        raise InputError(f"temperature must be a positive number, not {temperature!r}.")
    _check_choice("ties", ties, TIES)
    _check_choice("tie_break", tie_break, TIE_BREAKS)
    k = check_neighbour_count(n_neighbors)
    weights = "softmax" if n_neighbors == 0 else weights
    return Rule(k, weights, float(temperature), ties, tie_break, seed)


def check_neighbour_count(n_neighbors: Any) -> int | None:
    """A user's `n_neighbors` as a positive number, or None for all rows."""
    if isinstance(n_neighbors, str) and n_neighbors == "all":
        n_neighbors = 0
    if not isinstance(n_neighbors, (int, Integral)) or n_neighbors < 0:
        raise InputError(
            f'n_neighbors must be a positive whole number or "all", not {n_neighbors!r}.'
        )
    return int(n_neighbors) or None


def _check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}; not {value!r}.")
