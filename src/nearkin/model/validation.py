"""What must hold of a model from a file before any kernel, which checks nothing, may see it."""

import math
from typing import get_args

import numpy as np

from nearkin.arrays import Array, FloatArray
from nearkin.model.records import HeldOut, Voter
from nearkin.model.table_model import TableModel
from nearkin.search import resolve_metric
from nearkin.tables.encoding import Column, Embedding
from nearkin.tables.options import Kind
from nearkin.tables.units import CLOCK
from nearkin.voting import make_rule

_LAST_SECOND = 2**63 / 1e6
_DAY = 86_400


def validate(model: TableModel) -> None:
    """Raise ValueError, naming the part, unless the model's parts fit together."""
    n_rows = model.answers.size
    _require(n_rows > 1 and model.values.shape == (n_rows, len(model.columns)), "values")
    _require(len({column.name for column in model.columns}) == len(model.columns), "columns")
    for column, values in zip(model.columns, model.values.T, strict=True):
        _require(_can_hold(column, values[~np.isnan(values)]), "columns")
        is_time = model.units.get(column.name) == CLOCK
        _require(not is_time or not ((values < 0) | (values >= _DAY)).any(), "units")
    if model.classes is None:
        _require(_is_finite(model.answers, n_rows), "answers")
    else:
        _require(model.classes.ndim == 1, "classes")
        _require(len(set(model.classes.tolist())) == len(model.classes) > 1, "classes")
        _require(_are_below(model.answers, len(model.classes), n_rows), "answers")
        _require(np.ptp(model.answers), "answers")
    _require(_is_finite(model.weights, n_rows) and (model.weights > 0).all(), "weights")
    _require(_are_below(model.row_numbers, 2**62, n_rows), "row_numbers")
    _require(model.ids is None or len(model.ids) == n_rows, "ids")
    _require(len(set(model.features)) == len(model.features), "features")
    _require({column.name for column in model.columns} <= set(model.features), "features")
    _require(math.isclose(sum(voter.share for voter in model.voters), 1), "voters")
    for voter in model.voters:
        _validate_voter(voter, model)
    _validate_held_out(model.held_out, model)


def _validate_voter(voter: Voter, model: TableModel) -> None:
    space, (rule, ridge) = voter.space, voter.method
    _require(voter.share > 0, "voters.share")
    _require(
        rule == make_rule(rule.k or "all", rule.weights, rule.temperature), "voters.method.rule"
    )
    can_fit_line = model.classes is None and rule.k is not None
    _require(ridge == 0 or (can_fit_line and 0 < ridge < math.inf), "voters.method.ridge")
    resolve_metric("minkowski", p=space.p)
    are_paths = all(_is_path(each, len(model.columns)) for each in space.embeddings)
    _require(space.embeddings and are_paths, "voters.space.embeddings")
    width = sum(each.width for each in space.embeddings)
    if (mixing := space.mixing) is not None:
        _require(
            mixing.size and _is_finite(mixing, width, mixing.size // width), "voters.space.mixing"
        )


def _validate_held_out(held_out: HeldOut, model: TableModel) -> None:
    size, width = held_out.rows.size, 1 if model.classes is None else len(model.classes)
    _require(size and _are_below(held_out.rows, len(model.values), size), "held_out.rows")
    _require(_is_finite(held_out.predictions, size, width), "held_out.predictions")
    _require(_is_finite(held_out.surroundings, size, width), "held_out.surroundings")
    distances = held_out.distances
    _require(distances.shape == (size,) and (distances >= 0).all(), "held_out.distances")


def _can_hold(column: Column, known: FloatArray) -> bool:
    if column.kind == "category":
        are_distinct = len(set(column.levels)) == len(column.levels)
        return are_distinct and bool(np.isin(known, np.arange(len(column.levels))).all())
    limit = _LAST_SECOND if column.kind == "date" else math.inf
    return column.kind in get_args(Kind) and bool((np.abs(known) < limit).all())


def _is_path(embedding: Embedding, n_columns: int) -> bool:
    knots, width = embedding.knots, embedding.gap.size
    return (
        0 <= embedding.column < n_columns
        and 0 <= embedding.period < math.inf
        and width > 0
        and knots.size > 1
        and _is_finite(knots, knots.size)
        and bool((knots[1:] > knots[:-1]).all())
        and _is_finite(embedding.points, knots.size, width)
        and _is_finite(embedding.gap, width)
    )


def _is_finite(array: Array, *shape: int) -> bool:
    return array.dtype == np.float64 and array.shape == shape and bool(np.isfinite(array).all())


def _are_below(array: Array, limit: int, size: int) -> bool:
    is_list = array.dtype == np.int64 and array.shape == (size,)
    return is_list and bool(((array >= 0) & (array < limit)).all())


def _require(holds: object, part: str) -> None:
    if not holds:
        raise ValueError(f"model.{part} does not fit the rest")
