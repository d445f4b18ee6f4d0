"""`nearkin explain`."""

from typing import TYPE_CHECKING, Annotated

from rich.console import RenderableType
from rich.text import Text
from typer import Option

from nearkin.cli import terminal
from nearkin.cli.options import Json, ModelArgument, TableArgument
from nearkin.cli.terminal import bar, facts, grid, plain
from nearkin.tables.options import ReadOptions
from nearkin.tables.wording import counted, figure

if TYPE_CHECKING:
    from nearkin.model.explanation import Explanation, Neighbors

EXAMPLES = """
nearkin explain patients.nearkin new.csv --row 3
"""

_MOST_LINES = 12


def explain(
    model: ModelArgument,
    table: TableArgument,
    reading: ReadOptions,
    row: Annotated[
        int, Option(min=1, metavar="N", help="Which row; the first below the header is 1.")
    ] = 1,
    top: Annotated[int, Option(min=1, metavar="N", help="How many neighbours to show.")] = 10,
    as_json: Json = False,
) -> None:
    """Show the training rows behind one prediction."""
    from nearkin.model import explaining
    from nearkin.model.files import read_row
    from nearkin.model.saving import load_model

    fitted = load_model(model)
    query = read_row(fitted, table, reading, terminal.notice, row)
    with terminal.working("Explaining"):
        [why] = explaining.explain(fitted, query)
    if as_json:
        terminal.show_json({"row": row, **why.to_dict(first_row=1)})
    else:
        answer = _answer(why, f"{row:,} of {table}")
        remarks = _remarks(why, len(fitted.voters))
        terminal.show(answer, _neighbours(why, top), remarks, _columns(why))


def _answer(why: "Explanation", place: str) -> RenderableType:
    answer = Text.assemble(plain(why.target), " = ", plain(why.prediction, "bold green"))
    lines: list[tuple[str, object]] = [("Row", place), ("Prediction", answer)]
    if why.probabilities is not None:
        votes = sorted(why.probabilities.items(), key=lambda vote: -vote[1])[:_MOST_LINES]
        lines.append(
            ("Votes", ", ".join(f"{name} ({share:.1%})" for name, share in votes if share))
        )
    if why.interval is not None:
        lines.append(("90 % interval", " to ".join(map(figure, why.interval))))
    if why.unfamiliar:
        doubt = "This row is unlike any in training. Do not trust its prediction."
        lines.append(("Unfamiliar", plain(doubt, "yellow")))
    return facts(lines)


def _neighbours(why: "Explanation", top: int) -> RenderableType:
    """The row and its neighbours, in as many of the most telling columns as the terminal fits."""
    found = why.neighbors
    names = list(why.column_shares)

    def lines(rows: "Neighbors", most: int, style: str = "") -> list[list[object]]:
        ids = rows.rows + 1 if rows.ids is None else rows.ids
        return [
            [
                plain(ids[at], style),
                plain(rows.labels[at], style),
                figure(rows.distances[at], 3),
                f"{rows.weights[at]:.1%}",
                *map(terminal.cell, rows.values[names].row(at)),
            ]
            for at in range(min(most, len(rows.rows)))
        ]

    own = (terminal.cell(value, "bold") for value in why.query[names].row(0))
    rows = [[plain("this row", "bold"), "", "", "", *own], *lines(found, top)]
    if len(rest := found.weights[top:]):
        rows.append([plain(f"{len(rest):,} more", "dim"), "", "", f"{rest.sum():.1%}"])
    if why.rival is not None:
        rows += [[], [plain("nearest of another class:", "dim")], *lines(why.rival, 1, "red")]
    header = ["Training row", why.target, "Distance", "Weight", *names]
    return terminal.fitted_grid(header, rows, "<<>", needed=4)


def _remarks(why: "Explanation", n_spaces: int) -> RenderableType | None:
    remarks = []
    if (why.neighbors.distances == 0).any():
        remarks.append("A training row equals this one, and has a say in its prediction.")
    if n_spaces > 1:
        remarks.append(
            "The weights come from two ways of measuring; the distances are the first's."
        )
    if (why.neighbors.weights < 0).any():
        remarks.append("The model follows the neighbours' trend, so some weights are negative.")
    return terminal.lines(remarks, "dim") if remarks else None


def _columns(why: "Explanation") -> RenderableType | None:
    shares = [(name, share) for name, share in why.column_shares.items() if share]
    rows: list[tuple[object, ...]] = [
        (name, f"{share:.1%}", bar(share / shares[0][1])) for name, share in shares[:_MOST_LINES]
    ]
    if rest := shares[_MOST_LINES:]:
        others = plain(counted(len(rest), "more column"), "dim")
        rows.append((others, f"{sum(share for _, share in rest):.1%}"))
    return grid(["Column", "Share of the distance", ""], rows, "<><") if rows else None
