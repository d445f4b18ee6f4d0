"""The arguments and options that commands share.

A command takes a whole group of options by annotating one parameter with the group's class:
`reading: ReadOptions` or `roles: Roles`. `spread_groups` shows Typer the options one by one.
"""

import functools
import inspect
import math
from collections.abc import Callable
from typing import Annotated, Any, Literal, TypeVar

from typer import Argument, BadParameter, Option

from nearkin.errors import InputError
from nearkin.tables.options import ReadOptions, Roles

Value = TypeVar("Value")

WEIGHTS = ("uniform", "distance", "softmax", "triangular", "epanechnikov", "gaussian", "optimal")
SCALES = ("none", "standard", "minmax", "robust", "quantile", "blended")
_LONGEST_RANGE = 10_000

TableArgument = Annotated[
    str,
    Argument(
        metavar="TABLE",
        help="A CSV, TSV, text, Excel, Parquet or ARFF file; - for standard input; "
        "or example:iris, wine, digits or diabetes.",
    ),
]
ModelArgument = Annotated[str, Argument(metavar="MODEL", help="A file saved by nearkin fit.")]
Output = Annotated[
    str | None,
    Option(
        "--output",
        "-o",
        metavar="OUT",
        help="A .csv, .tsv, .xlsx or .parquet file. Default: CSV to standard output.",
    ),
]
Json = Annotated[bool, Option("--json", metavar=" ", help="Print the report as JSON.")]
Seed = Annotated[int, Option(min=0, metavar="N", help="Seed for the shuffling of rows.")]
Scoring = Annotated[
    str | None,
    Option(metavar="NAME", help="A scikit-learn score, such as f1_macro. Default: accuracy or r2."),
]

_file = functools.partial(Option, rich_help_panel="Reading the file (found out unless given)")
_column = functools.partial(Option, rich_help_panel="Columns (by name or 1-based number)")

_GROUPS: dict[type, dict[str, Any]] = {
    Roles: {
        "target": Annotated[
            str | None, _column(metavar="COLUMN", help="What to predict. Default: the last.")
        ],
        "task": Annotated[
            Literal["classification", "regression"] | None,
            _column(metavar="TASK", help="classification or regression. Default: by the target."),
        ],
        "features": Annotated[
            list[str] | None, _column(metavar="COLUMNS", help="Use only these: age,sex or 2:5.")
        ],
        "drop": Annotated[list[str] | None, _column(metavar="COLUMNS", help="Leave these out.")],
        "id": Annotated[
            str | None, _column("--id", metavar="COLUMN", help="Names the rows in reports.")
        ],
    },
    ReadOptions: {
        "sheet": Annotated[
            str | None, _file(metavar="NAME", help="A workbook's sheet. Default: the largest.")
        ],
        "header": Annotated[
            bool | None,
            _file(
                "--header/--no-header", metavar=" ", help="Whether the first row names the columns."
            ),
        ],
        "separator": Annotated[
            str | None, _file(metavar="CHAR", help="One character, tab or space.")
        ],
        "encoding": Annotated[str | None, _file(metavar="NAME", help="Such as cp1252.")],
        "decimal": Annotated[Literal[".", ","] | None, _file(help="The decimal mark.")],
        "dates": Annotated[
            Literal["dmy", "mdy", "ymd"] | None, _file(help="The order of day, month and year.")
        ],
        "missing": Annotated[
            list[str] | None, _file(metavar="WORD", help="Another word for a gap. Repeatable.")
        ],
        "categories": Annotated[
            list[str] | None,
            _file("--category", metavar="COLUMNS", help="Read these as labels, not numbers."),
        ],
        "case": Annotated[
            Literal["keep", "ignore"] | None, _file(help="The letter case of categories.")
        ],
    },
}


def spread_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command, with each parameter that is a group replaced by the group's options."""
    own = inspect.signature(command).parameters.values()
    groups = {p.name: p.annotation for p in own if p.annotation in (Roles, ReadOptions)}
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in own if p.name not in groups] + [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option)
        for group in groups.values()
        for name, option in _GROUPS[group].items()
    ]

    @functools.wraps(command)
    def gathered(**values: Any) -> None:
        for name, group in groups.items():
            given = {option: values.pop(option) for option in _GROUPS[group]}
            try:
                values[name] = group(**{k: v for k, v in given.items() if v is not None})
            except InputError as error:
                raise BadParameter(str(error)) from error
        command(**values)

    gathered.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gathered


def parse_ks(text: str) -> list[int]:
    """Values of k from `5`, `1,3,5`, `0:20` or `1:21:2`. Both 0 and `all` mean every row."""
    ks: list[int] = []
    for part in text.lower().replace("all", "0").split(","):
        numbers = [int(n) if n.strip().isdecimal() else -1 for n in part.split(":")]
        first, last, step = (numbers * 2)[0], (numbers * 2)[1], [*numbers, 1, 1][2]
        if len(numbers) > 3 or not 0 <= first <= last <= first + _LONGEST_RANGE * step or step < 1:
            raise BadParameter(
                f"{text!r} is not a whole number, a list such as 1,3,5 or a range such as 0:20 "
                f"(of at most {_LONGEST_RANGE:,} values).",
                param_hint="--k",
            )
        ks.extend(range(first, last + 1, step))
    return list(dict.fromkeys(ks))


def parse_ps(text: str) -> list[float]:
    """Orders of the Minkowski distance from `2`, `1,2,inf` or `1:3`."""
    ps: list[float] = []
    for part in text.split(","):
        try:
            ps.extend(map(float, parse_ks(part) if ":" in part else [part]))
        except (ValueError, BadParameter):
            ps.append(math.nan)
    if not all(p >= 0 for p in ps):
        raise BadParameter(f"{text!r}: p is a number from 0 up, or inf.", param_hint="--p")
    return list(dict.fromkeys(ps))


def parse_weights(text: str) -> list[str]:
    """Weightings from a list with commas."""
    return _choices(text, WEIGHTS, "--weights")


def parse_scales(text: str) -> list[str | None]:
    """Scalings from a list with commas; `none` is None."""
    return [None if scale == "none" else scale for scale in _choices(text, SCALES, "--scale")]


def only(values: list[Value], flag: str) -> Value:
    """The value of an option that takes no list in this command."""
    if len(values) != 1:
        raise BadParameter("give one value; nearkin tune compares several.", param_hint=flag)
    return values[0]


def _choices(text: str, choices: tuple[str, ...], flag: str) -> list[str]:
    chosen = [part.strip() for part in text.lower().split(",")]
    if unknown := [part for part in chosen if part not in choices]:
        raise BadParameter(f"{unknown[0]!r} is not one of {', '.join(choices)}.", param_hint=flag)
    return list(dict.fromkeys(chosen))
