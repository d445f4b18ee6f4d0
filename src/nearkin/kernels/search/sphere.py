"""Places on the unit sphere, for estimates only: each of x, y and z is within about 1e-15."""

import math

from nearkin.kernels.jit import inline, subroutine
from nearkin.kernels.lanes import Lanes, load, maximum, minimum, multiply_add, rint, splat, store
from nearkin.kernels.pointers import Pointer
from nearkin.kernels.search.tree import STRIDE

ANGLES = 2  # A point is a latitude and a longitude, and then x, y and z.
_TAYLOR = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(9, -1, -1))


@subroutine
def fill_places(angles: Pointer, height: int, size: int, places: Pointer, room: int) -> None:
    """Write x, y and z for `size` rows. Both tables lie one column after another."""
    for first in range(0, size, STRIDE):
        north = load(angles + first, STRIDE) * (0.5 / math.pi)
        east = load(angles + (height + first), STRIDE) * (0.5 / math.pi)
        across = _sine(north + 0.25)
        store(places + first, across * _sine(east + 0.25))
        store(places + (room + first), across * _sine(east))
        store(places + (2 * room + first), _sine(north))


@inline
def _sine(turns: Lanes) -> Lanes:
    turns -= rint(turns)
    turns = minimum(turns, 0.5 - turns)
    angles, sums = maximum(turns, -0.5 - turns) * (2 * math.pi), splat(0.0, STRIDE)
    for coefficient in _TAYLOR:
        sums = multiply_add(sums, angles * angles, coefficient)
    return sums * angles
