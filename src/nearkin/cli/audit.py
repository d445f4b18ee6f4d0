"""`nearkin audit`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from rich.console import Group, RenderableType
from rich.text import Text
from typer import Option

from nearkin.cli import terminal
from nearkin.cli.options import Json, TableArgument
from nearkin.cli.results import check_table_output, emit
from nearkin.cli.terminal import facts, grid, plain
from nearkin.tables.options import ReadOptions, Roles
from nearkin.tables.wording import counted

if TYPE_CHECKING:
    import polars as pl

EXAMPLES = """
nearkin audit example:digits
nearkin audit patients.xlsx --target diagnosis --id name -o suspects.xlsx
"""

_LEGENDS = {
    "classification": (
        "Disagreement: the share of the nearest rows that have another label.",
        "Value: what the row adds to the accuracy; below 0, it does harm.",
    ),
    "regression": ("Disagreement: from the nearest rows' mean, in units of their spread.",),
    "isolation": ("Isolation: the distance to the nearest rows, as a multiple of the usual one.",),
}


def audit(
    table: TableArgument,
    roles: Roles,
    reading: ReadOptions,
    k: Annotated[
        int, Option("--k", "-k", min=1, metavar="K", help="How many neighbours judge each row.")
    ] = 10,
    top: Annotated[
        int, Option(min=1, metavar="N", help="How many rows of each kind to show.")
    ] = 10,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="OUT", help="Write every row's rank, most suspect first."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Find rows that look mislabelled, isolated or duplicated."""
    check_table_output(output, [table])
    from nearkin.auditing import audit_table
    from nearkin.auto.dataset import read_labelled

    data = read_labelled(table, reading, roles, terminal.notice)
    with terminal.working("Auditing") as progress:
        found = audit_table(
            data.features,
            data.target,
            task=data.task,
            k=k,
            ids=data.ids,
            keep=data.kept,
            progress=progress,
        )
    if output is not None:
        emit([_from_one(found.ranking)], output)
    if as_json:
        terminal.show_json(found.to_dict(first_row=1))
        return
    overview = [
        ("Table", f"{data.table.name}: {counted(found.ranking.height, 'row')}"),
        ("Target", f"{found.target}: {found.task}"),
    ]
    conflicting = found.duplicates.filter("conflicting").drop("conflicting")
    agreeing = found.duplicates.height - conflicting.height
    legend = _LEGENDS[found.task]
    terminal.show(
        facts(overview),
        terminal.ignored_columns({**data.set_aside, **found.ignored}),
        _section("Mislabelled?", "at odds with the nearest rows", found.mislabelled, top, legend),
        _section("Isolated", "far from all others", found.isolated, top, _LEGENDS["isolation"]),
        _section("Duplicates", "alike but for the target", conflicting, top),
        plain(f"Exact copies, target and all: {counted(agreeing, 'row')}.", "dim")
        if agreeing
        else None,
    )


def _from_one(rows: "pl.DataFrame") -> "pl.DataFrame":
    return rows.with_columns(rows["row"] + 1)


def _section(
    title: str, meaning: str, rows: "pl.DataFrame", top: int, legend: Sequence[str] = ()
) -> RenderableType:
    if rows.is_empty():
        return Text.assemble((title, "bold"), "  none")
    heading = Text.assemble((title, "bold"), f"  {counted(rows.height, 'row')} {meaning}")
    if rows.height > top:
        heading.append(f"; the first {top} (see --top)", "dim")
    align = "".join(">" if dtype.is_numeric() else "<" for dtype in rows.dtypes)
    lines = _from_one(rows.head(top)).iter_rows()
    table = grid([name.capitalize() for name in rows.columns], lines, align)
    return Group(heading, table, *(plain(line, "dim") for line in legend))
