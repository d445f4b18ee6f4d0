"""The nearest rows of a table, with no model in between."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from nearkin.arrays import FloatArray
from nearkin.auto.columns import usable_columns
from nearkin.auto.options import Options
from nearkin.auto.plain import place_plainly
from nearkin.search import Index, resolve_metric
from nearkin.search.checks import check_k
from nearkin.tables.encoding import Column, read_values
from nearkin.tables.limits import check_memory

_BYTES_A_NEIGHBOUR = 64


@dataclass(frozen=True, eq=False)
class Lookup:
    """A table's rows, in the columns by which they are compared."""

    columns: tuple[Column, ...]
    values: FloatArray
    ignored: dict[str, str]

    @classmethod
    def of(cls, table: pl.DataFrame, keep: Collection[str] = ()) -> "Lookup":
        """Identifiers and free text are left out, unless they are in `keep`."""
        columns, ignored = usable_columns(table, Options(keep=keep))
        # A constant column ranks no row above another, but is part of a query's distance.
        for name in [name for name, why in ignored.items() if why == "constant"]:
            if table[name].dtype.is_numeric():
                columns += (Column(name, "number"),)
                del ignored[name]
        return cls(columns, read_values(columns, table), ignored)

    def nearest(
        self, queries: pl.DataFrame | None, k: int, p: float, scale: str | None
    ) -> pl.DataFrame:
        """A line for each query and neighbour: `row`, `rank`, `neighbor` and `distance`.

        Rows count from 1. Without queries, each row's neighbours are found among the others.
        A k of 0 lists them all.
        """
        asked = self.values[:0] if queries is None else read_values(self.columns, queries)
        n_queries = len(self.values if queries is None else asked)
        k = check_k(k or len(self.values) - (queries is None), len(self.values), queries is None)
        size = n_queries * k * _BYTES_A_NEIGHBOUR
        check_memory(f"A list of {k:,} neighbours for {n_queries:,} rows", size, "Lower --k.")
        points, asked = place_plainly(self.columns, self.values, asked, scale)
        index = Index(points, resolve_metric("minkowski", p=p))
        distances, rows = index.nearest(None if queries is None else asked, k)
        query, rank = np.divmod(np.arange(rows.size), k)
        found = {"row": query + 1, "rank": rank + 1, "neighbor": rows.ravel() + 1}
        return pl.DataFrame({**found, "distance": distances.ravel()})
