"""`nearkin plot`."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, BadParameter, Option

from nearkin.cli import options, terminal
from nearkin.cli.options import Seed, TableArgument
from nearkin.errors import InputError
from nearkin.tables.options import ReadOptions, Roles
from nearkin.tables.wording import counted, quoted

if TYPE_CHECKING:
    from nearkin.auto.dataset import Labelled
    from nearkin.plots.rows import Rows

EXAMPLES = """
nearkin plot classes example:wine -o classes.png
nearkin plot voronoi example:iris --features petal_length,petal_width -o cells.svg
nearkin plot regions example:wine --k 0,1,5,15 --p 0.5,1,2,inf -o grid.pdf
"""


def plot(
    kind: Annotated[
        Literal["classes", "features", "voronoi", "regions"],
        Argument(metavar="KIND", help="classes, features, voronoi or regions."),
    ],
    table: TableArgument,
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE", help="A .png, .svg or .pdf file.")
    ],
    roles: Roles,
    reading: ReadOptions,
    k: Annotated[
        str | None,
        Option("--k", "-k", metavar="LIST", help="Several make a grid; 0 is all rows. Default: 5."),
    ] = None,
    p: Annotated[str, Option("--p", metavar="LIST", help="Orders of the distance.")] = "2",
    scale: Annotated[str, Option(metavar="NAME", help=", ".join(options.SCALES))] = "standard",
    weights: Annotated[str, Option(metavar="NAME", help=", ".join(options.WEIGHTS))] = "uniform",
    holdout: Annotated[
        bool, Option(metavar=" ", help="Whether a third of the rows test the regions.")
    ] = True,
    seed: Seed = 0,
) -> None:
    """Draw the classes, the columns' ranking, Voronoi cells or decision regions."""
    ks, ps = [] if k is None else options.parse_ks(k), options.parse_ps(p)
    scaling = options.only(options.parse_scales(scale), "--scale")
    weighting = options.only(options.parse_weights(weights), "--weights")
    is_grid = max(len(ks), len(ps)) > 1
    if is_grid and not holdout:
        raise BadParameter("a grid compares test scores.", param_hint="--no-holdout")
    check_picture(output, table)
    from nearkin import plots
    from nearkin.auto.dataset import read_labelled
    from nearkin.plots import grid, maps
    from nearkin.voting import make_rule

    data = read_labelled(table, reading, roles, terminal.notice)
    with terminal.working("Drawing"):
        if kind == "classes":
            if data.task == "regression":
                raise InputError(
                    f"{data.table.name}: {quoted(data.target.name)} holds numbers, not classes. "
                    "Choose another --target, or add --task classification."
                )
            return plots.save(plots.classes(data.target), output)
        if kind == "features":
            return plots.save(
                plots.feature_ranking(data.features, data.target, task=data.task), output
            )
        rows = rows_of(data, roles)
        if kind == "voronoi":
            return plots.save(maps.draw_cells(rows, scaling), output)
        if holdout and (is_grid or len(rows) > 2):
            rows = rows.holding_out_a_third(seed)
        rows = rows.best_two()
        rules = [make_rule(each, weighting) for each in _checked_ks(ks, len(rows.train))]
        if is_grid:
            return plots.save(grid.draw_grid(rows, rules, ps, scaling), output)
        return plots.save(maps.draw_predictions(rows, rules[0], ps[0], scaling), output)


def _checked_ks(ks: list[int], n_rows: int) -> list[int]:
    """The values of k that were asked for, or else a default that the rows are enough for."""
    if max(ks, default=0) > n_rows:
        raise InputError(
            f"--k {max(ks)} is more than the {counted(n_rows, 'training row')}. Lower --k."
        )
    return ks or [min(5, n_rows)]


def check_picture(output: str, table: str) -> None:
    """Refuse a picture that cannot be written, and have Matplotlib open no window."""
    import matplotlib

    from nearkin.plots.canvas import file_format
    from nearkin.tables.atomic import check_output

    matplotlib.use("agg")
    check_output(output, [table])
    file_format(output)


def rows_of(data: "Labelled", roles: Roles) -> "Rows":
    """The rows to draw. A column named in --features is never silently left out."""
    from nearkin.plots.reading import read_rows

    features = data.features.columns if roles.features else None
    labelled = data.target.is_not_null()
    table, target = data.features.filter(labelled), data.target.filter(labelled)
    return read_rows(table, target, features=features, task=data.task)
