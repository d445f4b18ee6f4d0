"""A table with its columns given their parts: features, target and identifier."""

from dataclasses import dataclass

import polars as pl

from nearkin.auto.target import infer_task
from nearkin.errors import InputError
from nearkin.tables.columns import ColumnReader, as_text
from nearkin.tables.options import Kind, Notify, ReadOptions, Roles, Task
from nearkin.tables.sources import Source, load
from nearkin.tables.table import Table
from nearkin.tables.wording import counted, quoted

_PLAIN_NUMBER_OR_GAP = r"^\s*([-+]?(0|[1-9]\d*)([.,]\d*)?([eE][-+]?\d+)?|\D*)\s*$"


@dataclass(frozen=True)
class Dataset:
    """Typed columns, with every row of the table, in order."""

    table: Table
    features: pl.DataFrame
    ids: pl.Series | None
    set_aside: dict[str, str]
    """The columns that the user left out, and how."""
    kept: list[str]
    """The columns that the user asked for by name."""
    target_name: str | None


@dataclass(frozen=True)
class Labelled(Dataset):
    """A dataset with a target, which is null in rows that have none."""

    target: pl.Series
    task: str


def read_dataset(
    source: Source, options: ReadOptions, roles: Roles, notify: Notify, last_is_target: bool = False
) -> Dataset:
    """A table for work that needs no target. If there is one, it is left out of the features."""
    table = load(source, options, notify)
    target = None if roles.target is None else table.column(roles.target)
    if target is None and last_is_target and table.cells.width > 1:
        last = table.cells.columns[-1]
        taken = table.columns([*roles.features, *roles.drop, *filter(None, [roles.id])])
        target = None if last in taken else last
    names, set_aside = _feature_names(table, roles, target)
    features = ColumnReader(options, notify).read(table, dict.fromkeys(names))
    return Dataset(
        table, features, _ids(table, roles), set_aside, table.columns(roles.features), target
    )


def read_labelled(source: Source, options: ReadOptions, roles: Roles, notify: Notify) -> Labelled:
    """A table to learn from. The target is the last column unless `roles` names another."""
    table = load(source, options, notify)
    name = table.cells.columns[-1] if roles.target is None else table.column(roles.target)
    names, set_aside = _feature_names(table, roles, name)
    if roles.target is None and name in set_aside:
        raise InputError(
            f"{table.name}: {quoted(name)} is the last column, and so the target, but "
            f"is {set_aside[name]}. Name the column to predict with --target."
        )
    set_aside.pop(name, None)
    reader = ColumnReader(options, notify)
    kinds: dict[Task | None, Kind] = {"classification": "category", "regression": "number"}
    features = reader.read(table, {**dict.fromkeys(names), name: kinds.get(roles.task)})
    target = features.drop_in_place(name)
    task = roles.task or _task_of(table, target)
    if task == "classification":
        # Labels such as TRUE, 01 and $10 come out as they were spelled.
        is_plain = as_text(table.cells[name]).str.contains(_PLAIN_NUMBER_OR_GAP).all()
        if target.dtype == pl.Boolean or (target.dtype.is_integer() and not is_plain):
            target = reader.read(table, {name: "category"})[name]
        target = _numbered_if_possible(target)
    if target.null_count() == len(target):
        raise InputError(f"{table.name}: {quoted(name)} is empty. Choose another --target.")
    if gaps := target.null_count():
        first = target.is_null().arg_true()[0] + 1
        notify(
            f"{table.name}: left out {counted(gaps, 'row')} without a value for {quoted(name)} "
            f"({'' if gaps == 1 else 'first: '}row {first})."
        )
    kept = table.columns(roles.features)
    return Labelled(table, features, _ids(table, roles), set_aside, kept, name, target, task)


def _task_of(table: Table, target: pl.Series) -> str:
    if target.dtype.is_temporal():
        raise InputError(
            f"{table.name}: the target {quoted(target.name)} holds dates. Choose another --target."
        )
    return infer_task(target)


def _numbered_if_possible(labels: pl.Series) -> pl.Series:
    """Labels 1, 2, 10 as numbers, so that they sort as numbers."""
    if labels.dtype == pl.String and labels.str.contains(r"^-?(0|[1-9][0-9]{0,17})(\.0)?$").all():
        return labels.str.strip_suffix(".0").cast(pl.Int64)
    return labels


def _ids(table: Table, roles: Roles) -> pl.Series | None:
    if roles.id is None:
        return None
    return as_text(table.cells[table.column(roles.id)]).str.strip_chars()


def _feature_names(
    table: Table, roles: Roles, target: str | None
) -> tuple[list[str], dict[str, str]]:
    set_aside = dict.fromkeys(table.columns(roles.drop), "left out by --drop")
    if roles.id is not None:
        set_aside[table.column(roles.id)] = "the --id"
    wanted = dict.fromkeys(table.columns(roles.features) or table.cells.columns)
    for name in table.cells.columns:
        if name not in wanted and name != target:
            set_aside.setdefault(name, "not in --features")
    names = [name for name in wanted if name not in set_aside and name != target]
    if not names:
        raise InputError(
            f"{table.name} has no column left to compare rows by. "
            "Check --features, --drop and --separator."
        )
    return names, set_aside
