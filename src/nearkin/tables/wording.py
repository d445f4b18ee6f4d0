"""Users' text and counts, as they appear in messages."""

from collections.abc import Iterable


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
