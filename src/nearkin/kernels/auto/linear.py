"""Local linear regression, as a change to the neighbours' weights.

With the neighbours' weighted mean m and covariance S, a ridge fit through them predicts at q the
sum over neighbours of w (1 + (x - m) . t) y, where (S + penalty) t = q - m. Conjugate gradients
find t without forming S, so the cost grows with the number of coordinates and not its square.
"""

from nearkin.arrays import FloatArray, IntArray
from nearkin.kernels.jit import inline, kernel
from nearkin.kernels.lanes import LANES, load, splat, store, total
from nearkin.kernels.pointers import Pointer, pointers

SCRATCH_LINES = 5
_MOST_STEPS = 24
_PRECISION = 1e-6  # of the squared residual, against where it began


@inline
def _dot(one: Pointer, other: Pointer, width: int) -> float:
    sums = splat(0.0, LANES)
    for first in range(0, width, LANES):
        sums += load(one + first, LANES) * load(other + first, LANES)
    return float(total(sums))


@inline
def _combine(own: float, into: Pointer, factor: float, other: Pointer, width: int) -> None:
    """into = own * into + factor * other"""
    for first in range(0, width, LANES):
        store(into + first, load(into + first, LANES) * own + load(other + first, LANES) * factor)


@kernel
def tilt_weights(
    points: FloatArray,
    queries: FloatArray,
    offsets: IntArray,
    rows: IntArray,
    targets: FloatArray,
    ridge: float,
    bounds: tuple[float, float],
    scratch: FloatArray,
    weights: FloatArray,
) -> None:
    """Turn each query's `weights`, which sum to 1, into those of a local linear fit.

    The fit is flattened as far as needed to predict within `bounds`. Points have a width that is a
    multiple of LANES. `scratch` is as wide, with SCRATCH_LINES lines and one for each neighbour.
    """
    width = points.shape[1]
    mean = pointers(scratch)
    tilt, residual, heading, image = (
        mean + width,
        mean + 2 * width,
        mean + 3 * width,
        mean + 4 * width,
    )
    centred = mean + SCRATCH_LINES * width
    for query in range(len(offsets) - 1):
        first, size = offsets[query], offsets[query + 1] - offsets[query]
        shares, answers = pointers(weights) + first, pointers(targets) + first
        for place in range((SCRATCH_LINES + size) * width):
            mean[place] = 0.0
        # Measured from the nearest row, copies of it have a spread of exactly 0, not of rounding.
        origin, spread = pointers(points) + rows[first] * width, 0.0
        for seat in range(size):
            own = centred + seat * width
            _combine(1.0, own, 1.0, pointers(points) + rows[first + seat] * width, width)
            _combine(1.0, own, -1.0, origin, width)
            _combine(1.0, mean, shares[seat], own, width)
        for seat in range(size):
            own = centred + seat * width
            _combine(1.0, own, -1.0, mean, width)
            spread += shares[seat] * _dot(own, own, width)
        _combine(1.0, residual, 1.0, pointers(queries) + query * width, width)
        _combine(1.0, residual, -1.0, origin, width)
        _combine(1.0, residual, -1.0, mean, width)
        left = start = _dot(residual, residual, width)
        if not spread > 1e-12 * start > 0:
            continue

        # The farther the query lies from its neighbours, the less their slope is trusted.
        penalty, carried = ridge * (spread + start), 0.0
        for _ in range(_MOST_STEPS):
            _combine(carried, heading, 1.0, residual, width)
            _combine(0.0, image, penalty, heading, width)
            for seat in range(size):
                own = centred + seat * width
                _combine(1.0, image, shares[seat] * _dot(own, heading, width), own, width)
            length = left / _dot(heading, image, width)
            _combine(1.0, tilt, length, heading, width)
            _combine(1.0, residual, -length, image, width)
            before, left = left, _dot(residual, residual, width)
            carried = left / before
            if left <= _PRECISION * start:
                break

        level = rise = 0.0
        for seat in range(size):
            level += shares[seat] * answers[seat]
        for seat in range(size):
            lean = _dot(centred + seat * width, tilt, width)
            rise += shares[seat] * lean * (answers[seat] - level)
        room = bounds[1] - level if rise > 0 else level - bounds[0]
        allowed = max(room, 0.0) / abs(rise) if abs(rise) > max(room, 0.0) else 1.0
        for seat in range(size):
            shares[seat] *= 1.0 + allowed * _dot(centred + seat * width, tilt, width)
