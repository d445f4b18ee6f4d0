"""Rows as points with every column counting alike, for work that learns no column weights."""

from collections.abc import Sequence

import numpy as np

from nearkin.arrays import FloatArray
from nearkin.auto.drafting import draft
from nearkin.auto.examples import Examples
from nearkin.auto.options import check_scale
from nearkin.tables.encoding import Column, Space


def place_plainly(
    columns: Sequence[Column], values: FloatArray, queries: FloatArray, scale: str | None
) -> tuple[FloatArray, FloatArray]:
    """The points of some rows and of queries, on a scale that is taken from the rows alone."""
    check_scale(scale)
    are_numbers = all(column.kind == "number" for column in columns)
    if scale is None and are_numbers and not (np.isnan(values).any() or np.isnan(queries).any()):
        return values, queries  # untouched, so that distances are those worked out by hand
    ones = np.ones(len(values))
    examples = Examples(tuple(columns), values, ones, None, ones, ones)
    drafts = draft(examples, range(len(columns)), scale, learns=False)
    space = Space(tuple(each.embedding for each in drafts), p=2)
    return np.hstack([each.points for each in drafts]), space.place(queries)
