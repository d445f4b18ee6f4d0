"""Cheap stand-ins for distances, which may only be used to rule rows out.

An *estimate* is the sum of |gap * stretch| ** order over the columns (their maximum for an infinite
order), or a little less. Every metric has a `Gauge` that relates its keys to such an estimate.
"""

from typing import NamedTuple

import numpy as np

from nearkin.kernels.jit import inline
from nearkin.kernels.lanes import (
    Lanes,
    convert,
    floor,
    maximum,
    minimum,
    multiply_add,
    view,
    where,
)
from nearkin.kernels.pointers import Pointer

ROUNDING = 1 + 1e-6  # Covers float64 sums, a float32 comparison and the tolerance of ties.


class Gauge(NamedTuple):
    order: float
    stretch: Pointer
    columns: int
    gain: float  # A row with key r has an estimate of at most (r * gain) ** exponent.
    exponent: float
    slack: float  # No row as near as one with estimate e has an estimate above e * slack + floor.
    floor: float


@inline
def limit_for_key(gauge: Gauge, key: float) -> float:
    """The largest estimate of a row whose key is at most `key`."""
    if key < 0:
        return -np.inf
    scaled = key * gauge.gain
    if gauge.exponent != 1:
        scaled = scaled * scaled if gauge.exponent == 2 else scaled**gauge.exponent
    return scaled * ROUNDING + gauge.floor if scaled < 1e300 else np.inf


@inline
def limits_for_estimates(gauge: Gauge, estimates: Lanes) -> Lanes:
    """The largest estimate of a row that is as near as a row with each of these."""
    return where(estimates < 1e300, estimates * gauge.slack + gauge.floor, np.inf)


@inline
def accumulate(order: float, sums: Lanes, gaps: Lanes) -> Lanes:
    if order == 2:
        return multiply_add(gaps, gaps, sums)
    if order == 1:
        return sums + abs(gaps)
    if order == 0:
        return sums + convert(gaps != 0.0, np.float64)
    if order == np.inf:
        return maximum(abs(gaps), sums)
    if order == int(order):
        powers = gaps * gaps
        for _ in range(2, int(order)):
            powers *= abs(gaps)
        return sums + powers
    return sums + _low_power64(abs(gaps), order)


def power_slack(order: float) -> float:
    """How many times too small `low_power` can be."""
    return float(2 ** (0.0021 * order + 0.0005))


@inline
def _low_log2(mantissas: Lanes) -> Lanes:
    """On [1, 2), below log2 by 0.0002 to 0.0021."""
    x = mantissas - 1.0
    return multiply_add(multiply_add(multiply_add(x, 0.15639, -0.57725), x, 1.42086), x, -0.001)


@inline
def _low_exp2(x: Lanes) -> Lanes:
    """On [0, 1], below 2 ** x by a factor of at most 2 ** 0.0005."""
    return multiply_add(multiply_add(multiply_add(x, 0.07802, 0.22607), x, 0.69583), x, 0.99978)


@inline
def low_power(x: Lanes, order: float) -> Lanes:
    """Just under x ** order, for float32 lanes whose powers are 0 or within 2 ** +-126."""
    words = view(x, np.int32)
    mantissas = view((words & 0x7FFFFF) | 0x3F800000, np.float32)
    logs = (_low_log2(mantissas) + convert((words >> 23) - 127, np.float32)) * order
    whole = floor(logs)
    powers = view(_low_exp2(logs - whole), np.int32) + (convert(whole, np.int32) << 23)
    return where(x > 0.0, view(powers, np.float32), 0.0)


@inline
def _low_power64(x: Lanes, order: float) -> Lanes:
    """`low_power` for any float64: 0 or very large where the power is out of range."""
    words = view(x, np.int64)
    mantissas = view((words & ((1 << 52) - 1)) | (1023 << 52), np.float64)
    logs = (_low_log2(mantissas) + convert((words >> 52) - 1023, np.float64)) * order
    logs = minimum(logs, 1010.0)
    whole = floor(logs)
    powers = view(_low_exp2(logs - whole), np.int64) + (convert(whole, np.int64) << 52)
    return where((x > 1e-300) & (logs > -1000.0), view(powers, np.float64), 0.0)
