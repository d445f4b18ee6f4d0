"""`nearkin fit`."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from rich.console import RenderableType
from rich.text import Text
from typer import BadParameter, Option

from nearkin.cli import options, terminal
from nearkin.cli.options import Json, Scoring, Seed, TableArgument, only
from nearkin.cli.terminal import bar, facts, grid, plain, score_text
from nearkin.tables.atomic import check_output
from nearkin.tables.options import ReadOptions, Roles
from nearkin.tables.wording import counted, figure, quoted

if TYPE_CHECKING:
    from nearkin.auto.dataset import Labelled
    from nearkin.model import TableModel

EXAMPLES = """
nearkin fit example:iris
nearkin fit patients.xlsx --target diagnosis --id name -o patients.nearkin
nearkin fit houses.csv --target price --drop agent,url --best 5
"""

_MOST_LINES = 20
_TABLE_ENDINGS = (".csv", ".tsv", ".xlsx", ".xls", ".parquet", ".arff")
_SETTINGS = "Settings (chosen for you unless given)"


def _setting(metavar: str, help: str, *names: str, **more: Any) -> Any:
    return Option(*names, metavar=metavar, help=help, rich_help_panel=_SETTINGS, **more)


def fit(
    table: TableArgument,
    roles: Roles,
    reading: ReadOptions,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="MODEL", help="Save the model here.")
    ] = None,
    k: Annotated[str | None, _setting("K", "How many rows vote; 0 for all.", "--k", "-k")] = None,
    p: Annotated[str | None, _setting("P", "The distance's order: 1, 2, inf...", "--p")] = None,
    weights: Annotated[str | None, _setting("NAME", ", ".join(options.WEIGHTS))] = None,
    scale: Annotated[str | None, _setting("NAME", ", ".join(options.SCALES))] = None,
    feature_weights: Annotated[
        Literal["auto", "learned", "none"],
        _setting("HOW", "learned, or none to have all columns count alike.", show_default=False),
    ] = "auto",
    best: Annotated[
        int | None, _setting("N", "Use only the N columns that tell the most.", min=1)
    ] = None,
    balanced: Annotated[
        bool,
        Option("--balanced", metavar=" ", help="Give rare classes as much say as common ones."),
    ] = False,
    scoring: Scoring = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Choose settings, report how good the model is, and save it."""
    fixed = _fixed_settings(k, p, weights, scale)
    if output is not None:
        check_output(output, [table])
        if output.lower().endswith(_TABLE_ENDINGS):
            reason = "fit saves a model, as FILE.nearkin; nearkin predict writes tables."
            raise BadParameter(reason, param_hint="-o")
    from nearkin.auto import Options, fit_model
    from nearkin.auto.dataset import read_labelled

    data = read_labelled(table, reading, roles, terminal.notice)
    wishes = Options(
        **fixed,
        feature_weights=None if feature_weights == "none" else feature_weights,
        scoring=scoring,
        class_weight="balanced" if balanced else None,
        random_state=seed,
        best=best,
        keep=data.kept,
    )
    with terminal.working("Fitting") as progress:
        model = fit_model(
            data.features, data.target, wishes, task=data.task, ids=data.ids, progress=progress
        )
    cells = data.table.cells
    model = replace(model, layout=tuple(cells.columns), missing=tuple(reading.missing))
    model = model.with_units(cells)
    if output is not None:
        from nearkin.model.saving import save_model

        save_model(model, output)

    for name, alone in model.suspects.items():
        metric = "r2" if model.classes is None else "accuracy"
        terminal.notice(
            f"Warning: {quoted(name)} alone predicts {quoted(model.target)} suspiciously well "
            f"({terminal.score_name(metric)} {score_text(metric, alone)}). If it is not known at "
            f"the time of predicting, it is a leak: add --drop {quoted(name)}."
        )
    if as_json:
        terminal.show_json(_as_json(model, data, output))
    else:
        terminal.show(
            _overview(model, data, roles),
            _score(model),
            _classes(model),
            _columns(model),
            terminal.ignored_columns({**data.set_aside, **model.ignored}),
            plain(f"Saved to {output}." if output else "Not saved: add -o FILE.nearkin.", "dim"),
        )


def _fixed_settings(
    k: str | None, p: str | None, weights: str | None, scale: str | None
) -> dict[str, Any]:
    given = (
        ("n_neighbors", "--k", k, options.parse_ks),
        ("p", "--p", p, options.parse_ps),
        ("weights", "--weights", weights, options.parse_weights),
        ("scale", "--scale", scale, options.parse_scales),
    )
    fixed: dict[str, Any] = {
        name: only(list(parse(text)), flag)
        for name, flag, text, parse in given
        if text is not None and text != "auto"
    }
    if fixed.get("n_neighbors") == 0 and "weights" in fixed:
        fixed["n_neighbors"] = "all"
    return fixed


def _as_json(model: "TableModel", data: "Labelled", output: str | None) -> dict[str, Any]:
    return {
        "rows": len(model.values),
        "rows_without_target": data.target.null_count(),
        "task": model.task,
        "target": model.target,
        "classes": model.classes,
        "columns": {column.name: column.kind for column in model.columns},
        "ignored": {**data.set_aside, **model.ignored},
        "importances": model.importances,
        "suspects": dict(model.suspects),
        "settings": model.settings,
        "score": asdict(model.score),
        "model": output,
    }


def _overview(model: "TableModel", data: "Labelled", roles: Roles) -> RenderableType:
    table, gaps = data.table, data.target.null_count()
    size = counted(len(model.values), "row") + (f" (and {gaps:,} without a target)" if gaps else "")
    task = model.task + ("" if model.classes is None else f", {len(model.classes):,} classes")
    target = plain(f"{model.target}: {task}")
    hints = ["the last column: see --target"] if roles.target is None else []
    is_binary = model.classes is not None and len(model.classes) == 2
    if roles.task is None and data.target.dtype.is_integer() and not is_binary:
        hints.append(
            f"or give --task {'classification' if model.classes is None else 'regression'}"
        )
    target.append(f"  ({'; '.join(hints)})" if hints else "", "dim")
    spaces = model.settings["spaces"]
    labels = ["Settings", *["  and"] * (len(spaces) - 1)]
    return facts(
        [
            ("Table", f"{table.name}: {size}{'' if table.has_header else ', no header'}"),
            ("Target", target),
            *zip(labels, map(_in_words, spaces), strict=True),
        ]
    )


def _in_words(space: dict[str, Any]) -> str:
    return ", ".join(
        [
            f"k = {space['n_neighbors']}",
            f"p = {float(space['p']):g}",
            f"{space['weights']} weights",
            f"{space['scale'] or 'no'} scaling",
            *["mixed columns"] * space["mixed"],
            *["local linear fit"] * space["local_linear"],
        ]
    )


def _score(model: "TableModel") -> RenderableType:
    score = model.score
    value, low, high, baseline = (
        score_text(score.metric, number)
        for number in (score.value, score.low, score.high, score.baseline)
    )
    usual = "the mean" if model.classes is None else "the commonest class"
    lines = [
        (
            terminal.score_name(score.metric, capital=True),
            Text.assemble((value, "bold green"), f"  (95 % interval: {low} to {high})"),
        ),
        ("", plain(f"on {counted(score.rows, 'row')} that took no part in any choice", "dim")),
        ("Baseline", plain(f"{baseline}  (always answering {usual})")),
    ]
    if model.classes is None:
        errors = abs(model.held_out.predictions[:, 0] - model.answers[model.held_out.rows])
        lines.append(("Off by", plain(f"{figure(errors.mean())} on average")))
    if score.low <= score.baseline:
        lines.append(("", plain("The model is not clearly better than the baseline.", "yellow")))
    return facts(lines)


def _classes(model: "TableModel") -> RenderableType | None:
    if model.classes is None:
        return None
    import numpy as np

    sizes = dict(zip(map(str, model.classes), np.bincount(model.answers).tolist(), strict=False))
    recall = list(model.score.recall.items())
    if len(recall) > _MOST_LINES + 10:
        recall = sorted(recall, key=lambda pair: pair[1])[:_MOST_LINES]
    rows = [(label, f"{sizes[label]:,}", f"{share:.1%}", bar(share)) for label, share in recall]
    hidden = len(model.score.recall) - len(recall)
    more = [(plain(f"and {hidden:,} better", "dim"),)] if hidden else []
    return grid(["Class", "Rows", "Recall", ""], [*rows, *more], "<>><")


def _columns(model: "TableModel") -> RenderableType:
    kinds = {column.name: column.kind for column in model.columns}
    shares = list(model.importances.items())
    rows: list[tuple[object, ...]] = [
        (name, kinds[name], f"{share:.1%}", bar(share / (shares[0][1] or 1)))
        for name, share in shares[:_MOST_LINES]
    ]
    if rest := shares[_MOST_LINES:]:
        total = sum(share for _, share in rest)
        rows.append((plain(f"and {len(rest):,} more", "dim"), "", f"{total:.1%}"))
    return grid(["Column", "Kind", "Weight", ""], rows, "<<><")
