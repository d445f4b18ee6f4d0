"""The example tables, which are those that scikit-learn ships."""

import polars as pl

from nearkin.errors import InputError
from nearkin.tables.table import Table

_TARGETS = {"iris": "species", "wine": "cultivar", "digits": "digit", "diabetes": "progression"}


def example_table(source: str) -> Table:
    """The table that `example:NAME` stands for."""
    name = source.removeprefix("example:").lower()
    if name not in _TARGETS:
        choices = ", ".join(f"example:{name}" for name in _TARGETS)
        raise InputError(f"There is no {source}. Choose from {choices}.")
    from sklearn import datasets

    load = getattr(datasets, f"load_{name}")
    data = load(scaled=False) if name == "diabetes" else load()
    names = [name.removesuffix(" (cm)").replace(" ", "_") for name in data.feature_names]
    target = data.target_names[data.target] if "target_names" in data else data.target
    frame = pl.DataFrame(data.data, schema=names).with_columns(pl.Series(_TARGETS[name], target))
    cells = frame.select(pl.all().cast(pl.String).str.strip_suffix(".0"))
    return Table(f"example:{name}", cells, decimal=".")
