"""From a table to its audit."""

from collections.abc import Callable, Collection
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from nearkin.arrays import FloatArray
from nearkin.auditing.report import Audit
from nearkin.auditing.shapley import shapley_values
from nearkin.auto import Options
from nearkin.auto.choosing import choose
from nearkin.auto.columns import take_column, usable_columns
from nearkin.auto.examples import Examples, arrange
from nearkin.auto.plain import place_plainly
from nearkin.auto.progress import progress_bar
from nearkin.auto.target import read_target
from nearkin.errors import InputError
from nearkin.model import Method, Panel
from nearkin.model.confidence import SPREAD_FLOOR
from nearkin.model.familiarity import first_copies, isolation
from nearkin.tables.encoding import as_frame, read_values, type_text
from nearkin.tables.limits import check_memory
from nearkin.voting import Rule

# Up to 6,000 rows, all play in every game. Past that, each judge's nearest do.
_MOST_PAIRS = 6_000**2
_FEWEST_PLAYERS = 100
_SUSPECT_SHARE = 0.8  # of the neighbours, with another label
_SUSPECT_SPREADS = 3.0
_ISOLATION_RANK = 3  # so that a pair of stray rows cannot hide each other
_LEAST_ISOLATION = 1.0  # standard deviation: the thinning edge of a cloud is not isolated


def audit(
    table: Any, target: Any = None, *, task: str | None = None, k: int = 10, ids: Any = None
) -> Audit:
    """Find the rows of a table that look mislabelled, isolated or duplicated.

    `target` is a column's name or a label for each row, by default the last column. `ids` names
    the rows, in either of those ways. `task` is "classification" or "regression", by default
    whichever the target suggests. `k` neighbours judge each row.

    >>> x = np.r_[0:20, 100:120] / 7
    >>> labels = ["low"] * 5 + ["high"] + ["low"] * 14 + ["high"] * 20
    >>> audit({"x": x}, labels).mislabelled.select("row", "label", "suggested").rows()
    [(5, 'high', 'low')]
    """
    frame, names = as_frame(table), None
    if ids is not None:
        frame, names = take_column(frame, ids, "ids")
    if target is None and frame.width:
        target = frame.columns[-1]
    frame, labels = take_column(frame, target, "target")
    with progress_bar("Auditing") as progress:
        return audit_table(type_text(frame), labels, task=task, k=k, ids=names, progress=progress)


def audit_table(
    table: pl.DataFrame,
    target: pl.Series,
    *,
    task: str | None = None,
    k: int = 10,
    ids: pl.Series | None = None,
    keep: Collection[str] = (),
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Audit:
    """As `audit`, for a typed table. `keep` and `progress` are as in `nearkin.auto`."""
    if not isinstance(k, Integral) or k < 1:
        raise InputError(f"k must be a number of neighbours, 1 or more, not {k!r}.")
    known = read_target(target, task)
    n_rows, k = len(known.rows), min(int(k), len(known.rows) - 1)
    options = Options(n_neighbors=k, weights="triangular", keep=keep)
    table = table[known.rows]
    columns, ignored = usable_columns(table, options)
    examples, order = arrange(columns, read_values(columns, table), known, 0)
    size = 8 * n_rows * examples.n_classes
    check_memory(f"Auditing {examples.n_classes:,} classes", size, "Check the target column.")

    numbers = known.rows[order]
    labels = target.gather(numbers) if examples.n_classes else pl.Series(examples.answers)
    names = {} if ids is None else {"id": ids.gather(numbers)}
    rows = pl.DataFrame({"row": numbers, **names, "label": labels})
    done = 0

    def advance(judged: int) -> None:
        nonlocal done
        done += judged
        progress(done, 2 * n_rows)

    space = choose(examples, options, lambda: advance(n_rows // 4), None)[0].space
    points = space.place(examples.values)
    panel = Panel(points, space.p, examples.answers, examples.n_classes, examples.weights)
    if examples.classes is None:
        ranking, mislabelled = _judge_numbers(rows, examples, panel, k)
    else:
        ranking, mislabelled = _judge_classes(rows, examples, panel, k, advance)
    isolated, duplicates = _isolated(rows, examples), _duplicates(rows, examples.values)
    advance(2 * n_rows - done)
    task = "regression" if examples.classes is None else "classification"
    return Audit(target.name, task, ignored, ranking, mislabelled, isolated, duplicates)


def _judge_classes(
    rows: pl.DataFrame, examples: Examples, panel: Panel, k: int, advance: Callable[[int], object]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    codes, n_rows = examples.answers, len(examples)
    votes = panel.predict(None, [Method(Rule(k))])[0][0]
    reach = min(n_rows - 1, max(_MOST_PAIRS // n_rows, _FEWEST_PLAYERS, k))
    ranking = rows.with_columns(
        suggested=rows["label"].gather(
            np.unique(codes, return_index=True)[1][votes.argmax(axis=1)]
        ),
        disagreement=(1 - votes[np.arange(n_rows), codes]).clip(min=0).round(9),
        value=shapley_values(panel.index, codes, k, reach, advance),
    ).sort(-pl.col("disagreement"), "value", "row")
    return ranking, ranking.filter(
        pl.col("disagreement") >= _SUSPECT_SHARE,
        pl.col("value") <= 0,
        pl.col("suggested") != pl.col("label"),
    )


def _judge_numbers(
    rows: pl.DataFrame, examples: Examples, panel: Panel, k: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    means, _, spreads = panel.predict(None, [Method(Rule(k))], surveys=True)
    floor = SPREAD_FLOOR * (np.median(spreads) or spreads.mean()) or 1.0
    ranking = rows.with_columns(
        suggested=means[0, :, 0],
        disagreement=np.abs(examples.answers - means[0, :, 0]) / (spreads[:, 0] + floor),
    ).sort(-pl.col("disagreement"), "row")
    return ranking, ranking.filter(pl.col("disagreement") > _SUSPECT_SPREADS)


def _isolated(rows: pl.DataFrame, examples: Examples) -> pl.DataFrame:
    points, _ = place_plainly(examples.columns, examples.values, examples.values[:0], "standard")
    distances = isolation(points, 2.0, np.arange(len(points)), _ISOLATION_RANK)
    usual, large = np.quantile(distances, [0.5, 0.95], method="lower")
    rows = rows.with_columns(isolation=distances / (usual or 1))
    return rows.filter(distances > max(2 * large, _LEAST_ISOLATION)).sort(
        -pl.col("isolation"), "row"
    )


def _duplicates(rows: pl.DataFrame, values: FloatArray) -> pl.DataFrame:
    """Conflicting groups come first, and groups are numbered from 1 in the order shown."""
    return (
        rows.with_columns(group=first_copies(values))
        .filter(pl.len().over("group") > 1)
        .with_columns(conflicting=pl.col("label").n_unique().over("group") > 1)
        .sort(~pl.col("conflicting"), pl.col("row").min().over("group"), "row")
        .select(pl.col("group").rle_id().cast(pl.Int64) + 1, pl.exclude("group"))
    )
