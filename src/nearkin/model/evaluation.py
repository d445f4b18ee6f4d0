"""How well a model predicts rows whose targets are known."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from nearkin.arrays import Array, IntArray
from nearkin.errors import InputError
from nearkin.model.table_model import TableModel
from nearkin.selection.scores import SCORERS
from nearkin.tables.limits import check_memory
from nearkin.tables.wording import listed, quoted
from nearkin.voting import Outcome

_CLASS_SCORES = {name: name for name in ("accuracy", "balanced_accuracy", "f1_macro")}
_NUMBER_SCORES = {
    "r2": "r2",
    "rmse": "neg_root_mean_squared_error",
    "mae": "neg_mean_absolute_error",
}


class ClassFigures(NamedTuple):
    """How one class fared. A share of no rows is NaN."""

    rows: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Evaluation:
    """Scores by name, the main one first, beside those of always giving the usual answer."""

    rows: int
    rows_without_target: int
    rows_in_training: int
    """How many of the rows coincide with a training row, which flatters the scores."""
    scores: Mapping[str, float]
    baselines: Mapping[str, float]
    labels: Sequence[str] = ()
    """The model's classes, then the labels that it never saw."""
    unseen: Mapping[str, int] = field(default_factory=dict)
    confusion: IntArray | None = None
    """True labels x predicted labels."""

    @property
    def classes(self) -> dict[str, ClassFigures]:
        if self.confusion is None:
            return {}
        right, true, said = self.confusion.diagonal(), self.confusion.sum(1), self.confusion.sum(0)
        with np.errstate(invalid="ignore"):
            columns = true, right / said, right / true, 2 * right / (true + said)
        figures = map(ClassFigures, *(column.tolist() for column in columns))
        return dict(zip(self.labels, figures, strict=True))


def evaluate_model(model: TableModel, batches: Iterable[pl.DataFrame]) -> Evaluation:
    """Score typed batches that hold the model's columns and its target (as text, for classes)."""
    targets, guesses, total, copies = [], [], 0, 0
    for batch in batches:
        total += batch.height
        batch = batch.filter(batch[model.target].is_not_null())
        if batch.height:
            values, distances, _ = model.consult(model.read(batch))
            copies += int(np.count_nonzero(distances == 0))
            guesses.append(values[:, 0] if model.classes is None else values.argmax(axis=1))
            target = batch[model.target]
            targets.append(target.cast(pl.Float64) if model.classes is None else target)
    if not targets:
        raise InputError(f"No row has a value for {quoted(model.target)}. Use nearkin predict.")
    target, guess = pl.concat(targets), np.concatenate(guesses)
    counts = len(target), total - len(target), copies
    if model.classes is not None:
        return _of_classes(model, list(map(str, model.classes)), target, guess, counts)
    values = np.array([guess, np.full(len(guess), model.answers.mean())])[..., None]
    outcome = Outcome(np.zeros(values.shape[:2], np.int64), values)
    scores = _scores(_NUMBER_SCORES, target.to_numpy()[:, None], outcome)
    return Evaluation(*counts, *scores)


def _of_classes(
    model: TableModel,
    known: list[str],
    target: pl.Series,
    guess: Array,
    counts: tuple[int, int, int],
) -> Evaluation:
    strangers = target.filter(~target.is_in(known)).alias("label")
    unseen = dict(strangers.value_counts().sort("label").iter_rows())
    if len(strangers) == len(target):
        raise InputError(
            f"The model never saw the labels {listed(unseen)} of {quoted(model.target)}. "
            f"Spell them as in training: {listed(known)}."
        )
    labels = [*known, *unseen]
    size = len(labels)
    check_memory(f"A confusion matrix of {size:,} labels", 8 * size**2, "Check the target column.")
    truth = target.replace_strict(labels, range(size), return_dtype=pl.Int64).to_numpy()
    confusion = np.bincount(truth * size + guess, minlength=size**2).reshape(size, size)
    winners = np.array([guess, np.full(len(guess), np.bincount(model.answers).argmax())])
    scores = _scores(_CLASS_SCORES, truth, Outcome(winners, np.empty((*winners.shape, 0))))
    return Evaluation(*counts, *scores, labels, unseen, confusion)


def _scores(
    scorers: Mapping[str, str], truth: Array, outcome: Outcome
) -> tuple[dict[str, float], dict[str, float]]:
    """The scores of the outcome's two sets of predictions, with errors as positive numbers."""
    scores, baselines = {}, {}
    for name, scorer in scorers.items():
        both = SCORERS[scorer].score(truth, outcome, np.ones(len(truth)))
        scores[name], baselines[name] = (abs(both) if scorer.startswith("neg_") else both).tolist()
    return scores, baselines
