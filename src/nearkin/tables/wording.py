"""Users' text and counts, as they appear in messages."""

import math
import re
from collections.abc import Iterable

# Control characters, and the marks that turn the direction of writing.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def quoted(text: object) -> str:
    """The text in quotes, cut short if it is long."""
    shown = str(text)
    return f'"{shown if len(shown) <= 60 else shown[:57] + "..."}"'


def listed(texts: Iterable[object], most: int = 6) -> str:
    """The first few texts in quotes, and how many more there are."""
    items = list(texts)
    shown = ", ".join(map(quoted, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def counted(count: int, noun: str) -> str:
    """'1 row', '2,000 rows'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    """The text with anything that would command a terminal spelled out."""
    return _UNPRINTABLE.sub(lambda found: repr(found[0])[1:-1], text)


def figure(value: float, digits: int = 4) -> str:
    """A number to some significant digits, without an exponent unless it is extreme."""
    if math.isnan(value):
        return "-"
    return f"{value:,.0f}" if 10**digits <= abs(value) < 1e15 else f"{value:.{digits}g}"
