"""Sizes past which input is refused. Each lies well above what people really bring."""

import math
import os

from nearkin.errors import InputError

MAX_COLUMNS = 100_000
MAX_CELL_CHARACTERS = 1_000_000
MAX_LINE_CHARACTERS = 16_000_000
MAX_SHEET_CELLS = 100_000_000
# A compressed file may always expand to FREE_EXPANSION bytes, and beyond that MAX_EXPANSION-fold.
FREE_EXPANSION = 256 * 2**20
MAX_EXPANSION = 200


def check_columns(name: str, count: int) -> None:
    """Refuse a table with too many columns."""
    if count > MAX_COLUMNS:
        raise InputError(
            f"{name} has {count:,} columns; the limit is {MAX_COLUMNS:,}. "
            "Check that it holds one row a line."
        )


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    """Refuse a compressed file that is out of all proportion to its content."""
    if unpacked > max(FREE_EXPANSION, MAX_EXPANSION * packed):
        raise InputError(
            f"{name} expands to more than {MAX_EXPANSION} times its size, which is the limit. "
            "If you trust it, save it as plain CSV."
        )


def check_memory(what: str, size: int, remedy: str) -> None:
    """Refuse to hold `size` bytes when, with working copies, they would exhaust the machine."""
    allowed = _physical_memory() / 4
    if size > allowed:
        raise InputError(
            f"{what} needs at least {size / 1e9:,.1f} GB; the limit is a quarter of this "
            f"machine's memory, {allowed / 1e9:,.1f} GB. {remedy}"
        )


def _physical_memory() -> float:
    if not hasattr(os, "sysconf"):
        return math.inf
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
