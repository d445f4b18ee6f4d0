"""`nearkin neighbors`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from nearkin.cli import options, terminal
from nearkin.cli.options import Json, Output, TableArgument, only
from nearkin.cli.results import check_table_output, emit, emit_json
from nearkin.errors import InputError
from nearkin.tables.options import ReadOptions, Roles
from nearkin.tables.wording import counted, quoted

if TYPE_CHECKING:
    import polars as pl

    from nearkin.auto.dataset import Dataset

EXAMPLES = """
nearkin neighbors example:iris --k 3
nearkin neighbors shops.csv homes.csv --k 1 --features x,y --scale none --id name
"""


def neighbors(
    table: TableArgument,
    roles: Roles,
    reading: ReadOptions,
    queries: Annotated[
        str | None,
        Argument(metavar="[QUERIES]", help="Rows to look up. Default: each row of TABLE."),
    ] = None,
    k: Annotated[str, Option("--k", "-k", metavar="K", help="How many; 0 for all.")] = "5",
    p: Annotated[str, Option("--p", metavar="P", help="The distance's order.")] = "2",
    scale: Annotated[str, Option(metavar="NAME", help=", ".join(options.SCALES))] = "standard",
    no_target: Annotated[
        bool, Option("--no-target", metavar=" ", help="Compare rows by the last column too.")
    ] = False,
    output: Output = None,
    as_json: Json = False,
) -> None:
    """List the nearest rows and their distances."""
    count, order = only(options.parse_ks(k), "--k"), only(options.parse_ps(p), "--p")
    scaling = only(options.parse_scales(scale), "--scale")
    check_table_output(output, [table, queries or table])
    import polars as pl

    from nearkin.auto.dataset import read_dataset
    from nearkin.auto.lookup import Lookup
    from nearkin.tables.matching import Expected, read_matched
    from nearkin.tables.units import units_in

    data = read_dataset(table, reading, roles, terminal.notice, last_is_target=not no_target)
    if data.target_name is not None and roles.target is None and not roles.features:
        terminal.notice(
            f"The last column, {quoted(data.target_name)}, is the target: shown, but not compared. "
            "Give --no-target to compare it too."
        )
    if count > (most := data.features.height - (queries is None)):
        others = "" if queries else " besides each row itself"
        raise InputError(f"{data.table.name} has {counted(most, 'row')}{others}. Lower --k.")
    lookup = Lookup.of(data.features, keep=data.kept)
    for name, reason in lookup.ignored.items():
        terminal.notice(f"Left out {quoted(name)}: {reason}.")
    asked, own_ids = None, data.ids
    if queries is not None:
        cells = data.table.cells
        units = units_in(cells[[c.name for c in lookup.columns if c.kind == "number"]])
        expected = Expected.of(
            lookup.columns, lookup.values, cells.columns, data.target_name, units
        )
        batches = list(read_matched(queries, reading, expected, terminal.notice))
        asked = pl.concat([typed for _, typed in batches], how="vertical_relaxed")
        own_ids = None if data.ids is None else _ids([t.cells for t, _ in batches], data.ids.name)
    with terminal.working("Searching"):
        found = _with_names(lookup.nearest(asked, count, order, scaling), data, own_ids)
    if as_json:
        emit_json("neighbors", found)
    if output is not None or not as_json:
        emit([found], output)


def _ids(batches: "list[pl.DataFrame]", name: str) -> "pl.Series | None":
    import polars as pl

    from nearkin.tables.encoding import find_column

    own = find_column(name, batches[0].columns)
    return None if own is None else pl.concat([batch[own] for batch in batches])


def _with_names(
    found: "pl.DataFrame", data: "Dataset", own_ids: "pl.Series | None"
) -> "pl.DataFrame":
    """Add the queries' identifiers, and the neighbours' identifiers and targets."""
    from nearkin.tables.columns import as_text

    labels = None if data.target_name is None else data.table.cells[data.target_name]
    if labels is not None and not labels.dtype.is_numeric():
        labels = as_text(labels).str.strip_chars()
    extras = [("row", "id", own_ids), ("neighbor", "id", data.ids), ("neighbor", "target", labels)]
    return found.with_columns(
        cells.gather(found[whose] - 1).alias(f"{whose}_{what}")
        for whose, what, cells in extras
        if cells is not None
    )
