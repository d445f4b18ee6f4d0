"""`nearkin evaluate`."""

from typing import TYPE_CHECKING, Any

from rich.console import RenderableType

from nearkin.cli import terminal
from nearkin.cli.options import Json, ModelArgument, TableArgument
from nearkin.cli.terminal import bar, facts, grid, plain, score_text
from nearkin.tables.options import ReadOptions
from nearkin.tables.wording import counted, listed, quoted

if TYPE_CHECKING:
    from nearkin.model.evaluation import Evaluation

EXAMPLES = """
nearkin evaluate patients.nearkin new-patients.csv
"""

_WIDEST_MATRIX = 16
_MISTAKES_SHOWN = 15


def evaluate(
    model: ModelArgument, table: TableArgument, reading: ReadOptions, as_json: Json = False
) -> None:
    """Score a model on rows whose answers are known."""
    from nearkin.model.evaluation import evaluate_model
    from nearkin.model.files import read_for
    from nearkin.model.saving import load_model

    fitted = load_model(model)
    with terminal.working("Evaluating") as progress:
        batches = read_for(fitted, table, reading, terminal.notice, progress, with_target=True)
        found = evaluate_model(fitted, (typed for _, typed in batches))
    if gaps := found.rows_without_target:
        terminal.notice(f"Left out {counted(gaps, 'row')} without {quoted(fitted.target)}.")
    if found.rows_in_training > found.rows / 2:
        terminal.notice(
            f"{found.rows_in_training:,} of these rows equal a training row. If the model was "
            "trained on them, the scores are too good: nearkin fit reports an honest one."
        )
    if found.unseen:
        terminal.notice(
            f"The model never saw {listed(found.unseen)}, and so cannot be right on "
            f"{counted(sum(found.unseen.values()), 'row')}. It knows "
            f"{listed(label for label in found.labels if label not in found.unseen)}."
        )
    if as_json:
        terminal.show_json({"task": fitted.task, "target": fitted.target, **_as_json(found)})
        return
    overview = [
        ("Table", f"{table}: {counted(found.rows, 'row')}"),
        ("Target", f"{fitted.target}: {fitted.task}"),
    ]
    terminal.show(facts(overview), _scores(found), _classes(found), _confusion(found))


def _as_json(found: "Evaluation") -> dict[str, Any]:
    metric = next(iter(found.scores))
    report = {
        "rows": found.rows,
        "rows_without_target": found.rows_without_target,
        "rows_in_training": found.rows_in_training,
        "score": {
            "metric": metric,
            "value": found.scores[metric],
            "baseline": found.baselines[metric],
        },
        "scores": found.scores,
        "baselines": found.baselines,
    }
    if found.confusion is None:
        return report
    return report | {
        "classes": {label: figures._asdict() for label, figures in found.classes.items()},
        "unseen_labels": found.unseen,
        "confusion": {"labels": found.labels, "counts": found.confusion},
    }


def _scores(found: "Evaluation") -> RenderableType:
    rows = [
        (
            terminal.score_name(name, capital=True),
            plain(score_text(name, value), "" if place else "bold green"),
            score_text(name, found.baselines[name]),
        )
        for place, (name, value) in enumerate(found.scores.items())
    ]
    return grid(["Score", "Model", "Baseline"], rows, "<>")


def _classes(found: "Evaluation") -> RenderableType | None:
    rows = [
        (label, f"{size:,}", *(score_text("recall", share) for share in shares), bar(shares[-1]))
        for label, (size, *shares) in found.classes.items()
    ]
    return (
        grid(["Class", "Rows", "Precision", "Recall", "F1", ""], rows, "<>>>><") if rows else None
    )


def _confusion(found: "Evaluation") -> RenderableType | None:
    """The matrix or, where it would be too wide to read, its largest mistakes."""
    counts, labels = found.confusion, found.labels
    if counts is None:
        return None
    if len(labels) > _WIDEST_MATRIX:
        cells = zip(*counts.nonzero(), strict=True)
        mistakes = [(labels[t], labels[s], int(counts[t, s])) for t, s in cells if t != s]
        worst = sorted(mistakes, key=lambda mistake: -mistake[2])[:_MISTAKES_SHOWN]
        return grid(["True class", "Most often mistaken for", "Rows"], worst, "<<>")

    def cell(true: int, said: int) -> object:
        style = "dim" if not counts[true, said] else "green" if true == said else "red"
        return plain(f"{counts[true, said]:,}", style)

    known = range(len(labels) - len(found.unseen))
    rows = [(label, *(cell(true, said) for said in known)) for true, label in enumerate(labels)]
    return grid(["True \\ predicted", *labels[: len(known)]], rows, "<>")
