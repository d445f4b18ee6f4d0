"""Which queries are unlike every training row."""

import numpy as np
import polars as pl

from nearkin.arrays import BoolArray, FloatArray, IntArray
from nearkin.model.table_model import TableModel
from nearkin.search import Index, resolve_metric
from nearkin.tables.encoding import UNSEEN

_USUAL = 0.99  # the share of training rows that sets what is familiar
_DISTANCE_MARGIN = 1.5
_RANGE_MARGIN = 3.0  # in widths of a column's range


def find_unfamiliar(model: TableModel, queries: FloatArray, remote: FloatArray) -> BoolArray:
    """Rows of values that are remote, mostly unknown, or far out of range in some column.

    Distance alone would miss the last two: a gap lies in the midst of the training rows, and a
    column may have been given next to no weight.
    """
    unfamiliar, unknown = remote > 1, np.zeros(len(queries), np.int64)
    for column, values, (low, high) in zip(
        model.columns, queries.T, model.extent.ranges, strict=True
    ):
        unknown += np.isnan(values)
        if column.kind == "category":
            unknown += values == UNSEEN
        else:
            margin = _RANGE_MARGIN * (high - low or abs(high))
            unfamiliar |= (values < low - margin) | (values > high + margin)
    usual_gaps = np.searchsorted(np.cumsum(model.extent.gaps), _USUAL * len(model.values))
    return unfamiliar | (unknown > max(int(usual_gaps), len(model.columns) // 2))


def remoteness(model: TableModel, distances: FloatArray) -> FloatArray:
    """Distances to the nearest training row, as multiples of the largest that is familiar."""
    reach = _DISTANCE_MARGIN * np.quantile(model.held_out.distances, _USUAL, method="higher")
    with np.errstate(over="ignore"):
        return np.asarray(distances / reach if 0 < reach < np.inf else np.zeros_like(distances))


def isolation(points: FloatArray, p: float, rows: IntArray, k: int = 1) -> FloatArray:
    """From some of the points to the k-th nearest different one.

    Copies do not count, or in a table of repeated rows every new row would seem far away.
    """
    distinct = points[first_copies(points) == np.arange(len(points))]
    index = Index(distinct, resolve_metric("minkowski", p=p))
    return index.nearest(points[rows], min(k + 1, len(distinct)))[0][:, -1].copy()


def first_copies(matrix: FloatArray) -> IntArray:
    """For each row, the first that is equal to it. A gap equals a gap."""
    frame = pl.DataFrame(matrix, orient="row")
    firsts = frame.with_row_index().select(pl.col("index").min().over(frame.columns))
    return firsts.to_series().to_numpy().astype(np.int64)
