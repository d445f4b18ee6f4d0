"""From a model and some rows to their explanations."""

from typing import Any

import numpy as np
import polars as pl

from nearkin.arrays import FloatArray, IntArray
from nearkin.model.confidence import assess
from nearkin.model.explanation import Explanation, Explanations, Neighbors, labels_of
from nearkin.model.table_model import TableModel
from nearkin.search.neighbourhoods import to_distances
from nearkin.tables.columns import as_text
from nearkin.tables.encoding import UNSEEN, Column, find_column
from nearkin.tables.limits import check_memory
from nearkin.tables.units import CLOCK


def explain(model: TableModel, X: Any) -> Explanations:
    """An explanation for each row of a table. Distances are those of the model's first space."""
    frame = model.named(X)
    most = sum(voter.method.rule.k or len(model.values) for voter in model.voters)
    size = 16 * frame.height * most * (len(model.columns) + 4)
    check_memory(f"Explaining {frame.height:,} rows", size, "Explain fewer at a time.")
    queries, verdicts = model.read(frame), assess(model, frame)
    predictions = labels_of(verdicts.predictions)
    offsets, rows, weights = model.contributions(queries)
    distances, rivals, rival_distances = _measure(
        model, queries, offsets, rows, verdicts.probabilities
    )
    asked, cells, rival_cells = (
        _as_read(model, frame, queries),
        _cells(model, rows),
        _cells(model, rivals),
    )

    def explanation(at: int) -> Explanation:
        own = slice(offsets[at], offsets[at + 1])
        neighbors = _neighbors(
            model, queries[at], rows[own], distances[own], weights[own], cells[own]
        )
        probabilities = interval = rival = None
        if model.classes is not None and verdicts.probabilities is not None:
            labels, one = labels_of(model.classes), slice(at, at + 1)
            probabilities = dict(zip(labels, verdicts.probabilities[at].tolist(), strict=True))
            say = weights[own][rows[own] == rivals[at]].sum(keepdims=True)
            rival = _neighbors(
                model, queries[at], rivals[one], rival_distances[one], say, rival_cells[one]
            )
        if verdicts.intervals is not None:
            interval = tuple(verdicts.intervals[at].tolist())
        return Explanation(
            target=model.target,
            prediction=predictions[at],
            probabilities=probabilities,
            interval=interval,
            unfamiliar=bool(verdicts.unfamiliar[at]),
            query=asked[at],
            neighbors=neighbors,
            column_shares=_overall_shares(neighbors),
            rival=rival,
        )

    return Explanations(map(explanation, range(len(queries))))


def _measure(
    model: TableModel,
    queries: FloatArray,
    offsets: IntArray,
    rows: IntArray,
    probabilities: FloatArray | None,
) -> tuple[FloatArray, IntArray, FloatArray]:
    """Each query's distances to its `rows`; its nearest row of a losing class, and how far."""
    index = model.panels[0].index
    keys, rival_keys = np.empty(len(rows)), np.zeros(len(queries))
    rivals = np.zeros(len(queries), np.int64)

    def pick(batch: IntArray, all_keys: FloatArray) -> None:
        for query, line in zip(batch, all_keys, strict=True):
            own = slice(offsets[query], offsets[query + 1])
            keys[own] = line[rows[own]]
            if probabilities is not None:
                others = np.flatnonzero(model.answers != probabilities[query].argmax())
                rivals[query] = others[line[others].argmin()]
                rival_keys[query] = line[rivals[query]]

    if len(queries):
        index.visit_all(model.voters[0].space.place(queries), pick)
    power = index.metric.power
    return to_distances(keys, power), rivals, to_distances(rival_keys, power)


def _neighbors(
    model: TableModel,
    query: FloatArray,
    rows: IntArray,
    distances: FloatArray,
    weights: FloatArray,
    cells: pl.DataFrame,
) -> Neighbors:
    answers = model.answers[rows]
    return Neighbors(
        rows=model.row_numbers[rows],
        ids=None if model.ids is None else [model.ids[row] for row in rows],
        labels=answers if model.classes is None else model.classes[answers],
        distances=distances,
        weights=weights,
        values=cells,
        column_shares=model.voters[0].space.column_shares(query, model.values[rows]),
    )


def _overall_shares(neighbors: Neighbors) -> dict[str, float]:
    shares = np.abs(neighbors.weights) @ neighbors.column_shares
    shares /= shares.sum() or 1
    names = neighbors.values.columns
    return {names[at]: float(shares[at]) for at in np.argsort(-shares, kind="stable")}


def _cells(model: TableModel, rows: IntArray) -> pl.DataFrame:
    columns = zip(model.columns, model.values[rows].T, strict=True)
    return pl.DataFrame([_shown(model, column, values) for column, values in columns])


def _shown(model: TableModel, column: Column, values: FloatArray) -> pl.Series:
    cells = column.original(values)
    is_time = model.units.get(column.name) == CLOCK
    return (cells * 1e9).round().cast(pl.Int64).cast(pl.Time) if is_time else cells


def _as_read(model: TableModel, frame: pl.DataFrame, queries: FloatArray) -> pl.DataFrame:
    """The queries in the model's columns. A level that training lacked keeps its own text."""
    cells = []
    for column, values in zip(model.columns, queries.T, strict=True):
        read = _shown(model, column, values)
        if column.kind == "category" and (unseen := values == UNSEEN).any():
            typed = as_text(frame[find_column(column.name, frame.columns) or column.name])
            read = typed.zip_with(pl.Series(unseen), read).alias(column.name)
        cells.append(read)
    return pl.DataFrame(cells)
