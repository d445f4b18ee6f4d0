"""From a typed table to points that the engine can search, in three steps.

1. `as_frame` turns whatever the user passed into a Polars frame, and `type_text` finds the
   numbers and dates that it holds as text.
2. `describe_columns` decides which columns to use, and `read_values` reads them into one float
   matrix, still in their own units: a number, a level's position, or seconds since 1970.
3. A `Space` places those values where distances make sense, one `Embedding` at a time.
"""

from nearkin.tables.encoding.columns import (
    UNSEEN,
    Column,
    describe_columns,
    find_column,
    read_values,
)
from nearkin.tables.encoding.frames import as_frame, as_series, has_names
from nearkin.tables.encoding.space import Embedding, Space
from nearkin.tables.encoding.text import type_text

__all__ = [
    "UNSEEN",
    "Column",
    "Embedding",
    "Space",
    "as_frame",
    "as_series",
    "describe_columns",
    "find_column",
    "has_names",
    "read_values",
    "type_text",
]
