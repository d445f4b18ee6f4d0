"""`nearkin predict`."""

from typing import Annotated

from typer import BadParameter, Option

from nearkin.cli import terminal
from nearkin.cli.options import ModelArgument, Output, TableArgument
from nearkin.cli.results import check_table_output, emit
from nearkin.tables.options import ReadOptions

EXAMPLES = """
nearkin predict patients.nearkin new.csv
nearkin predict houses.nearkin offers.xlsx -o priced.xlsx --coverage 0.8
"""


def predict(
    model: ModelArgument,
    table: TableArgument,
    reading: ReadOptions,
    output: Output = None,
    coverage: Annotated[
        float, Option(metavar="SHARE", help="How often low to high should hold a predicted number.")
    ] = 0.9,
) -> None:
    """Add a prediction, and how sure it is, to each row."""
    if not 0 < coverage < 1:
        raise BadParameter("give a share between 0 and 1, such as 0.9.", param_hint="--coverage")
    check_table_output(output, [model, table])
    from nearkin.model.files import read_for, with_predictions
    from nearkin.model.saving import load_model

    fitted = load_model(model)
    with terminal.working("Predicting", prints=output is None) as progress:
        batches = read_for(fitted, table, reading, terminal.notice, progress)
        emit(with_predictions(fitted, batches, coverage, terminal.notice), output)
