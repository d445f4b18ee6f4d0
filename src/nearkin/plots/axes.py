"""Names and ticks along an axis. `room` is the number of letters that fit along it."""

import textwrap
from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta
from typing import Any

import numpy as np
from matplotlib.axis import Axis, XAxis
from matplotlib.dates import AutoDateLocator, num2date
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from nearkin.plots.palette import INK
from nearkin.plots.text import literal, short
from nearkin.tables.encoding import Column

ROOM = 50
_SLANTED: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def name_axis(axis: Axis, name: str, room: int = ROOM) -> None:
    axis.set_label_text(textwrap.fill(short(name, 2 * room - 8), room), color=INK, **literal(name))


def name_ticks(axis: Axis, names: Sequence[str], most: int = 28, room: int = ROOM) -> None:
    """A name at each of 0, 1, 2 and so on, slanted where they would collide."""
    names = [short(name, most) for name in names]
    is_crowded = isinstance(axis, XAxis) and (1 + max(map(len, names))) * len(names) > room
    style = literal(*names) | (_SLANTED if is_crowded else {})
    axis.set_ticks(range(len(names)), names, color=INK, **style)


def mark_units(axis: Axis, column: Column, room: int = ROOM) -> None:
    """Ticks in the column's own units. Call it once the axis has its limits."""
    if column.kind == "category":
        name_ticks(axis, column.levels, room // 2, room)
    elif column.kind == "date":
        _mark_dates(axis, room)
    else:
        _mark_numbers(axis, room)


def _mark_numbers(axis: Axis, room: int) -> None:
    """Whole values: Matplotlib would show 6000001 as 1, with +6e6 in a corner."""
    low, high = axis.get_view_interval()
    digits = np.log10(max(-low, high, 1)) + max(0, np.log10(50 / (high - low)))
    steps = int(np.clip(room / (min(digits, 12) + 2), 3, 9))
    axis.set_major_locator(MaxNLocator(steps, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(formatter := ScalarFormatter(useOffset=False))
    formatter.set_powerlimits((-6, 10))


def _mark_dates(axis: Axis, room: int) -> None:
    low, high = (_EPOCH + timedelta(seconds=end) for end in axis.get_view_interval())
    days = AutoDateLocator(UTC, minticks=2, maxticks=8).tick_values(low, high)
    moments = [moment for moment in num2date(days, UTC) if low <= moment <= high]
    if any(at.time() != time() for at in moments):
        form = "%Y-%m-%d\n%H:%M:%S"
    elif any(at.day != 1 for at in moments):
        form = "%Y-%m-%d"
    else:
        form = "%Y-%m" if any(at.month != 1 for at in moments) else "%Y"
    letters = len(f"{low:{form}}".split()[0]) + 2
    moments = moments[:: 1 + len(moments) * letters // (room + 1)]
    axis.set_ticks([at.timestamp() for at in moments], [f"{at:{form}}" for at in moments])
