"""From scikit-learn's `random_state` to the whole number that nearkin's own draws start from."""

from numbers import Integral
from typing import Any

from sklearn.utils import check_random_state


def draw_seed(random_state: Any) -> int:
    """A number from a generator, or from a new one with the given seed."""
    return int(check_random_state(random_state).randint(2**31 - 1))


def as_seed(random_state: Any) -> int:
    """A whole number as it is, within the kernels' range. Anything else is drawn from."""
    if isinstance(random_state, Integral):
        return int(random_state) % 2**62
    return draw_seed(random_state)
