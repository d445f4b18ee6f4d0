"""How much a neighbour's vote counts: its share of a seat, times the pull of its distance."""

import math
from typing import NamedTuple

from nearkin.arrays import FloatArray, IntArray
from nearkin.kernels.jit import inline, kernel

# From TRIANGULAR on, a weight depends on k, so totals cannot be carried from one k to the next.
UNIFORM, DISTANCE, SOFTMAX, TRIANGULAR, EPANECHNIKOV, GAUSSIAN, OPTIMAL = range(7)

# exp() of anything beyond this is about to leave the normal range of float64.
EXPONENT_LIMIT = 700.0


class Weighting(NamedTuple):
    """A weighting, with what it needs to know about the space. distance = key ** power."""

    scheme: int
    temperature: float
    power: float
    tolerance: float  # keys within this relative difference are tied
    n_columns: int


class Seating(NamedTuple):
    """Ragged entries, nearest first. An entry shares seats `before` to `before + rivals`."""

    offsets: IntArray
    keys: FloatArray
    weights: FloatArray
    before: IntArray
    rivals: IntArray


@inline
def tied(near: float, far: float, tolerance: float) -> bool:
    return far <= near + tolerance * abs(near)


@kernel
def find_tiers(
    offsets: IntArray,
    keys: FloatArray,
    counts: IntArray,
    tolerance: float,
    before: IntArray,
    rivals: IntArray,
) -> None:
    """Split each query's entries into tiers of tied rows; count the rows before and in each."""
    for query in range(len(offsets) - 1):
        first, end, nearer = offsets[query], offsets[query + 1], 0
        while first < end:
            stop, size = first + 1, counts[first]
            while stop < end and tied(keys[first], keys[stop], tolerance):
                size += counts[stop]
                stop += 1
            for entry in range(first, stop):
                before[entry], rivals[entry] = nearer, size
            first, nearer = stop, nearer + size


@inline
def _raised(base: float, power: float) -> float:
    return base if power == 1.0 else math.pow(base, power)


@inline
def _softmax_exponent(weighting: Weighting, key: float, nearest: float) -> float:
    """Measured from the nearest row, so that no distance is too large."""
    if key == nearest:
        return 0.0
    gap = _raised(nearest, weighting.power) - _raised(key, weighting.power)
    exponent = gap / weighting.temperature
    # The comparison also catches NaN, from two distances that both overflow.
    return min(exponent, EXPONENT_LIMIT / 2) if exponent > -EXPONENT_LIMIT else -math.inf


@inline
def pull(weighting: Weighting, key: float, nearest: float, edge: float) -> float:
    """The weight of a distance, up to a factor that is the same for all of a query's rows."""
    scheme = weighting.scheme
    if scheme == UNIFORM:
        return 1.0
    if scheme == DISTANCE:
        return 1.0 if key == nearest else _raised(nearest / key, weighting.power)
    if scheme == SOFTMAX:
        return math.exp(_softmax_exponent(weighting, key, nearest))
    if tied(nearest, edge, weighting.tolerance):
        return 1.0  # all rows are on the edge, where the kernel would silence them all
    u = 1.0 if tied(key, edge, weighting.tolerance) else _raised(key / edge, weighting.power)
    if scheme == TRIANGULAR:
        return 1.0 - u
    return 1.0 - u * u if scheme == EPANECHNIKOV else math.exp(-0.5 * u * u)


@inline
def _optimal_mass(fraction: float, n_columns: int) -> float:
    """The sum of Samworth's (2012) weights over the nearest `fraction` of the seats."""
    return fraction * (1.0 + n_columns / 2 * (1.0 - math.pow(fraction, 2 / n_columns)))


@inline
def seats_and_edge(seating: Seating, first: int, end: int, k: int) -> tuple[int, int, float]:
    """How many seats are filled, where the seated entries stop, and the key of the next row.

    `first` is any entry that is not past the k-th seat's. With no next row, the last stands in.
    """
    stop = first
    while stop < end and seating.before[stop] < k:
        stop += 1
    reached = seating.before[stop - 1] + seating.rivals[stop - 1]
    edge = seating.keys[stop if reached == k and stop < end else stop - 1]
    return min(k, reached), stop, edge


@inline
def vote_weight(
    seating: Seating, weighting: Weighting, entry: int, k: int, nearest: float, edge: float
) -> float:
    """The whole weight of a seated entry."""
    before, rivals = seating.before[entry], seating.rivals[entry]
    seats = min(k - before, rivals)
    if weighting.scheme == OPTIMAL:
        mass = _optimal_mass((before + seats) / k, weighting.n_columns)
        mass -= _optimal_mass(before / k, weighting.n_columns)
        return float(seating.weights[entry] * max(mass, 0.0) / rivals)
    weight: float = seating.weights[entry] * pull(weighting, seating.keys[entry], nearest, edge)
    return weight if seats == rivals else float(weight * seats / rivals)


@kernel
def weigh(seating: Seating, weighting: Weighting, k: int, weights: FloatArray) -> None:
    """Write the weight of each entry that has a share of the k seats."""
    for query in range(len(seating.offsets) - 1):
        first, end = seating.offsets[query], seating.offsets[query + 1]
        if first < end:
            seats, stop, edge = seats_and_edge(seating, first, end, k)
            nearest = seating.keys[first]
            for entry in range(first, stop):
                weights[entry] = vote_weight(seating, weighting, entry, seats, nearest, edge)
