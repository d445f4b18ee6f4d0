"""`nearkin tune`."""

import math
from typing import TYPE_CHECKING, Annotated, Any

from rich.console import RenderableType
from typer import BadParameter, Option

from nearkin.cli import options, terminal
from nearkin.cli.options import Json, Scoring, TableArgument
from nearkin.cli.plot import check_picture
from nearkin.cli.terminal import facts, grid, plain, score_text
from nearkin.tables.options import ReadOptions, Roles
from nearkin.tables.wording import counted

if TYPE_CHECKING:
    from nearkin.auto.tuning import Trial, Tuning

EXAMPLES = """
nearkin tune example:wine
nearkin tune example:wine --k 0:20 --p 1,2,inf --scale none,standard --cv 3 --plot k.png
"""

_BEST_SHOWN = 10
_MOST_CURVES = 8


def tune(
    table: TableArgument,
    roles: Roles,
    reading: ReadOptions,
    k: Annotated[
        str, Option("--k", "-k", metavar="LIST", help="1,3,5 or 0:20; 0 lets all rows vote.")
    ] = "1:20",
    p: Annotated[str, Option("--p", metavar="LIST", help="Orders of the distance.")] = "1,2",
    scale: Annotated[str, Option(metavar="LIST", help=", ".join(options.SCALES))] = "standard",
    weights: Annotated[str, Option(metavar="LIST", help=", ".join(options.WEIGHTS))] = "uniform",
    cv: Annotated[str, Option(metavar="N", help="How many folds, or loo for leave-one-out.")] = "5",
    scoring: Scoring = None,
    plot: Annotated[
        str | None, Option(metavar="FILE", help="Draw the scores against k: .png, .svg or .pdf.")
    ] = None,
    per_fold: Annotated[
        bool, Option("--per-fold", metavar=" ", help="Draw each fold, not their spread.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Compare settings of plain kNN by cross-validation."""
    lists = options.parse_ks(k), options.parse_ps(p), options.parse_scales(scale)
    weightings, folds = options.parse_weights(weights), _parse_folds(cv)
    if plot is not None:
        check_picture(plot, table)
    from nearkin.auto import Options
    from nearkin.auto.dataset import read_labelled
    from nearkin.auto.tuning import Grid, compare_settings

    data = read_labelled(table, reading, roles, terminal.notice)
    with terminal.working("Tuning") as progress:
        tuning = compare_settings(
            data.features,
            data.target,
            Grid(*lists, weightings),
            task=data.task,
            folds=folds,
            scoring=scoring,
            options=Options(keep=data.kept),
            progress=progress,
        )
    if dropped := tuning.dropped_ks:
        terminal.notice(f"Dropped k = {min(dropped)} and above: a fold has too few training rows.")
    if plot is not None:
        from nearkin.plots import curves, save

        save(curves.draw_tuning(tuning, per_fold), plot)
    ignored = {**data.set_aside, **tuning.ignored}
    if as_json:
        report = {"rows": tuning.rows, "task": data.task, "target": data.target.name}
        report |= {"metric": tuning.metric, "cv": folds or "loo", "ignored": ignored}
        report |= {"best": _as_json(tuning.ranked[0]), "dropped_k": dropped}
        terminal.show_json(report | {"results": list(map(_as_json, tuning.trials))})
        return
    method = f"over {folds} folds" if folds else "by leave-one-out"
    terminal.show(
        facts(
            [
                ("Table", f"{data.table.name}: {counted(tuning.rows, 'row')}"),
                ("Target", f"{data.target.name}: {data.task}"),
                ("Score", f"{terminal.score_name(tuning.metric)} {method}"),
            ]
        ),
        terminal.ignored_columns(ignored),
        _curves(tuning),
        _leaders(tuning),
        _advice(tuning.ranked[0]),
    )


def _parse_folds(text: str) -> int | None:
    if text.lower() == "loo":
        return None
    if not text.isdecimal() or int(text) < 2:
        raise BadParameter("give a number of folds from 2 up, or loo.", param_hint="--cv")
    return int(text)


def _as_json(trial: "Trial") -> dict[str, Any]:
    return {
        "k": trial.k,
        "p": trial.p if trial.p < math.inf else "inf",
        "scale": trial.scale or "none",
        "weights": trial.weights,
        "score": trial.test.mean(),
        "std": trial.test.std(),
        "test_scores": trial.test,
        "train_scores": trial.train,
    }


def _curves(tuning: "Tuning") -> RenderableType | None:
    """A line for each k and a column for each of the other settings, if they fit side by side."""
    best = tuning.ranked[0]
    weightings = dict.fromkeys(trial.weights for trial in tuning.trials if trial.k) or ["softmax"]
    curves: dict[tuple[str, ...], dict[int, Trial]] = {}
    for trial in tuning.trials:
        for weights in [trial.weights] if trial.k else weightings:
            name = (f"p={trial.p:g}", trial.scale or "none", weights)[: 2 + (len(weightings) > 1)]
            curves.setdefault(name, {})[trial.k] = trial
    if len(curves) > _MOST_CURVES:
        return None

    def cell(trial: "Trial") -> object:
        text = score_text(tuning.metric, trial.test.mean())
        return plain(text, "bold green" if trial is best else "")

    ks = sorted({trial.k for trial in tuning.trials})
    rows = [(k or "all", *(cell(curve[k]) for curve in curves.values())) for k in ks]
    return grid(["k", *map(terminal.lines, curves)], rows, ">")


def _leaders(tuning: "Tuning") -> RenderableType:
    rows = [
        (
            *(rank, trial.k or "all", trial.p, trial.scale or "none", trial.weights),
            plain(score_text(tuning.metric, trial.test.mean()), "bold green" if rank == 1 else ""),
            f"± {score_text(tuning.metric, trial.test.std())}" if len(trial.test) > 1 else "",
            score_text(tuning.metric, trial.train.mean()),
        )
        for rank, trial in enumerate(tuning.ranked[:_BEST_SHOWN], 1)
    ]
    return grid(["Rank", "k", "p", "Scale", "Weights", "Test", "", "Train"], rows, ">>><<>")


def _advice(best: "Trial") -> RenderableType:
    flags = f"--k {best.k} --p {best.p:g} --scale {best.scale or 'none'} --weights {best.weights}"
    return terminal.lines(
        [
            "The best of many scores is a little too good. For an honest one, give nearkin fit",
            f"  {flags} --feature-weights none",
        ],
        "dim",
    )
