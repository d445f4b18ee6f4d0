"""Column names: when two are the same, and what to call a column that has none."""

import re
import unicodedata
from collections.abc import Iterable


def fold(name: str) -> str:
    """The name without regard to letter case, padding, underscores or how accents are stored."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def numbered(count: int) -> list[str]:
    """Names for the columns of a file without a header."""
    return [f"column_{number}" for number in range(1, count + 1)]


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with `_2`, `_3`... after those that repeat an earlier one."""
    taken: dict[str, int] = {}
    for name in names:
        # Polars would take these for patterns that select other columns.
        free = name = f"{name} " if re.fullmatch(r"\*|\^.*\$", name, re.DOTALL) else name
        while free in taken:
            taken[name] += 1
            free = f"{name}_{taken[name]}"
        taken[free] = 1
    return list(taken)
