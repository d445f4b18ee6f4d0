"""`nearkin predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option

from nearkin.cli import terminal
from nearkin.cli.options import ModelArgument, Output, TableArgument
from nearkin.cli.results import check_table_output, emit
from nearkin.errors import InputError
from nearkin.tables.options import ReadOptions
from nearkin.tables.wording import counted

if TYPE_CHECKING:
    import polars as pl

EXAMPLES = """
nearkin predict patients.nearkin new.csv
nearkin predict houses.nearkin offers.xlsx -o priced.xlsx --coverage 0.8
nearkin predict houses.nearkin offers/ --scheduler local -o priced/
"""


def predict(
    model: ModelArgument,
    table: TableArgument,
    reading: ReadOptions,
    output: Output = None,
    coverage: Annotated[
        float, Option(metavar="SHARE", help="How often low to high should hold a predicted number.")
    ] = 0.9,
    scheduler: Annotated[
        str | None,
        Option(
            metavar="ADDRESS",
            help="Run on this Dask cluster, or on one started here (local). "
            "TABLE and OUT are then folders.",
        ),
    ] = None,
) -> None:
    """Add a prediction, and how sure it is, to each row."""
    if not 0 < coverage < 1:
        raise BadParameter("give a share between 0 and 1, such as 0.9.", param_hint="--coverage")
    if scheduler is not None:
        _predict_on_cluster(model, table, reading, output, coverage, scheduler)
        return
    if Path(table).is_dir():
        raise InputError(f"{table} is a folder. Give a file, or add --scheduler local -o FOLDER.")
    check_table_output(output, [model, table])
    from nearkin.model.files import read_for, with_predictions
    from nearkin.model.saving import load_model

    fitted = load_model(model)
    rows = unfamiliar = 0

    def tallied(frame: "pl.DataFrame") -> "pl.DataFrame":
        nonlocal rows, unfamiliar
        rows, unfamiliar = rows + frame.height, unfamiliar + int(frame["unfamiliar"].sum())
        return frame

    with terminal.working("Predicting", prints=output is None) as progress:
        batches = read_for(fitted, table, reading, terminal.notice, progress)
        emit(map(tallied, with_predictions(fitted, batches, coverage, terminal.notice)), output)
    if output not in (None, "-"):
        terminal.notice(f"Wrote {counted(rows, 'row')} to {output}.", "")
    if unfamiliar:
        terminal.notice(
            f"Marked {counted(unfamiliar, 'row')} as unfamiliar: unlike any in training, so that "
            "the prediction is a guess."
        )


def _predict_on_cluster(
    model: str, folder: str, reading: ReadOptions, output: str | None, coverage: float, address: str
) -> None:
    if output is None or output == "-":
        raise BadParameter("give a folder for the output with -o.", param_hint="--scheduler")
    from nearkin.dask.folders import Predictor, predict_folder
    from nearkin.model.saving import load_model

    predictor = Predictor(load_model(model), reading, coverage)
    with terminal.working("Predicting") as progress:
        rows, parts = predict_folder(predictor, folder, output, address, terminal.notice, progress)
    terminal.notice(f"Wrote {counted(rows, 'row')} in {counted(parts, 'part')} to {output}.", "")
