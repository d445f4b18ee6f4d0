"""`nearkin impute`."""

from typing import Annotated

from typer import Option

from nearkin.cli import options, terminal
from nearkin.cli.options import Json, Output, TableArgument, only
from nearkin.cli.results import check_table_output, emit
from nearkin.errors import InputError
from nearkin.tables.options import ReadOptions, Roles
from nearkin.tables.wording import counted, quoted

EXAMPLES = """
nearkin impute survey.csv -o filled.csv
nearkin impute survey.xlsx -o filled.xlsx --k 10 --target outcome --category postcode
"""

_USUAL_K = 5


def impute(
    table: TableArgument,
    roles: Roles,
    reading: ReadOptions,
    k: Annotated[
        str | None, Option("--k", "-k", metavar="K", help="Rows a gap is filled from. Default: 5.")
    ] = None,
    weights: Annotated[str, Option(metavar="NAME", help=", ".join(options.WEIGHTS))] = "uniform",
    output: Output = None,
    as_json: Json = False,
) -> None:
    """Fill gaps from the nearest rows. A --target is neither compared nor filled."""
    count = None if k is None else only(options.parse_ks(k), "--k")
    weighting = only(options.parse_weights(weights), "--weights")
    check_table_output(output, [table])
    from nearkin.auto.dataset import read_dataset
    from nearkin.auto.imputation import impute_table
    from nearkin.voting import make_rule

    data = read_dataset(table, reading, roles, terminal.notice)
    rows = data.features.height
    if count is not None and count > rows:
        raise InputError(f"{data.table.name} has {counted(rows, 'row')}. Lower --k from {count}.")
    rule = make_rule(min(_USUAL_K, rows) if count is None else count, weighting)
    with terminal.working("Filling gaps") as progress:
        keep = data.table.columns(roles.features)
        done = impute_table(data.table.cells, data.features, rule, keep, progress)

    for name, reason in done.ignored.items():
        if gaps := data.features[name].null_count():
            terminal.notice(f"Left {counted(gaps, 'gap')} in {quoted(name)}: {reason}.")
    if output not in (None, "-") or not as_json:
        emit([done.cells], output)
    if as_json:
        terminal.show_json({"rows": rows, "filled": done.filled, "ignored": done.ignored})
    else:
        total, columns = sum(done.filled.values()), len(done.filled)
        terminal.notice(f"Filled {counted(total, 'gap')} in {counted(columns, 'column')}.")
