"""The cheap estimate that bounds each metric, if there is one."""

import math

import numpy as np

from nearkin.kernels.search import exact
from nearkin.kernels.search.estimates import ROUNDING, Gauge, power_slack

# Powers of gaps leave float32 above this order, and tell rows apart too poorly below that one.
_HIGHEST_ORDER, _LOWEST_ORDER = 12, 0.02


def gauge_for(ruler: exact.Ruler, magnitude: float) -> Gauge | None:
    """The gauge for points whose largest value has the given size, or None."""
    form, p, weights, columns = ruler.form, ruler.p, ruler.weights, ruler.columns
    if form == exact.MISMATCHES:
        gain = ruler.divisor / float(weights.min())
        return Gauge(0.0, np.ones(columns), columns, gain, 1.0, math.inf, 0.0)
    if form == exact.COSINE:
        return Gauge(2.0, weights, columns, 2.0, 1.0, ROUNDING, 1e-290)
    if magnitude > 1e300 or p < _LOWEST_ORDER:
        return None
    if form == exact.HAVERSINE:
        # x, y and z are each off by up to 1e-15, whatever the distance.
        floor = 1e-22 * max(1.0, magnitude) ** 2
        return Gauge(2.0, np.array([0.0, 0, 1, 1, 1]), columns, 1.0, 2.0, ROUNDING, floor)

    with np.errstate(over="ignore", under="ignore"):
        roots = weights ** (1 / p)
    size = (magnitude or 1.0) * float(roots.max())
    if not 1e-280 < size < 1e300 or roots.min() < 1e-280:
        return None
    # Gaps become at most 2, so that their powers stay in range. Squares mostly do as they are.
    unit = 1.0 if p == 2 and 1e-4 < size < 1e20 else 1 / size
    floor = columns * 1e-290 ** min(p, 1)  # what underflow can hide
    order, gain, exponent, slack = p, unit, p, ROUNDING
    if form == exact.SQUARED:
        gain, exponent = unit * unit, 1.0
    elif p > _HIGHEST_ORDER:
        order, exponent, slack = math.inf, 1.0, ROUNDING * columns ** (1 / p)
    elif form == exact.MINKOWSKI:
        slack = ROUNDING * power_slack(p)
        if p < 1:
            gain, exponent = unit**p, 1.0
    return Gauge(order, roots * unit, columns, gain, exponent, slack, floor)
