"""Predicting for a folder of tables on a cluster, with a model that fits each worker."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import polars as pl
import pyarrow as pa
from distributed import Client, WorkerPlugin, as_completed, get_worker
from pyarrow import parquet

from nearkin.dask.connecting import connect
from nearkin.errors import InputError, NoRowsError
from nearkin.model.files import read_for, with_predictions
from nearkin.model.table_model import TableModel
from nearkin.tables.atomic import atomic_write
from nearkin.tables.options import Notify, ReadOptions

_NOT_DATA = (".", "_", "~$")  # hidden files, markers such as _SUCCESS, and Excel's locks


class Report(NamedTuple):
    """How one part went. An error travels as text, so that no worker logs it as a crash."""

    rows: int
    notices: list[str]
    error: str | None = None


@dataclass(eq=False)
class Predictor(WorkerPlugin):
    """As a plugin, the model goes once to each worker, also to one that joins or restarts."""

    model: TableModel
    options: ReadOptions
    coverage: float

    def predict(self, source: Path, target: Path) -> Report:
        rows, notices = 0, list[str]()
        if _is_empty_parquet(source):
            return Report(rows, notices)
        try:
            batches = read_for(self.model, source, self.options, notices.append)
            frames = with_predictions(self.model, batches, self.coverage, notices.append)
            # Text stays text: were each part to find its own numbers, their types could differ.
            tables = (
                f.with_columns(pl.col(pl.String).replace("", None)).to_arrow() for f in frames
            )
            first = next(tables)
            with atomic_write(target) as file, parquet.ParquetWriter(file, first.schema) as writer:
                for table in chain([first], tables):
                    writer.write_table(table)
                    rows += len(table)
        except NoRowsError:
            notices.append(f"{source} has a header but no rows, so its output has none.")
        except InputError as error:
            return Report(rows, notices, str(error))
        return Report(rows, notices)


def predict_folder(
    predictor: Predictor,
    source: str,
    output: str,
    scheduler: str,
    notify: Notify,
    progress: Callable[[int, int], object],
) -> tuple[int, int]:
    """Write a Parquet part for each part of `source`. Returns the numbers of rows and of parts.

    The folder `output` appears only when it is complete.
    """
    parts = _parts(Path(source).absolute())
    with (
        _draft_of(output, source) as draft,
        connect(scheduler, len(parts)) as client,
        _installed(predictor, client) as plugin,
    ):
        targets = {part: draft / name for name, part in parts.items()}
        for target in targets.values():
            target.parent.mkdir(parents=True, exist_ok=True)
        if not client.nthreads():
            notify(f"The scheduler at {scheduler} has no workers yet. Waiting for one.")
        rows, told = {}, set()
        futures = client.map(_predict, [*targets], [*targets.values()], key=plugin, plugin=plugin)
        part_of = dict(zip(futures, targets, strict=True))
        for future in as_completed(futures, loop=client.loop):
            part, report = part_of[future], future.result()
            for notice in report.notices:
                if (gist := notice.replace(str(part), "")) not in told:
                    told.add(gist)
                    notify(notice)
            if report.error:
                raise InputError(report.error)
            rows[targets[part]] = report.rows
            progress(len(rows), len(parts))
        _complete(rows, source)
    return sum(rows.values()), len(parts)


@contextmanager
def _installed(predictor: Predictor, client: Client) -> Iterator[str]:
    """The name under which the workers have the predictor, until the block ends."""
    name = f"nearkin-predict-{os.urandom(8).hex()}"
    client.register_plugin(predictor, name)
    try:
        yield name
    finally:
        if client.status == "running":
            client.unregister_worker_plugin(name)


def _predict(source: Path, target: Path, plugin: str) -> Report:
    predictor = get_worker().plugins.get(plugin)
    if not isinstance(predictor, Predictor):
        return Report(0, [], "The run has been stopped.")
    return predictor.predict(source, target)


def _is_empty_parquet(path: Path) -> bool:
    with suppress(OSError, pa.ArrowException):
        return not parquet.read_metadata(path).num_rows
    return False


def _parts(source: Path) -> dict[Path, Path]:
    """Each file of data, by the relative name of its output."""
    if not source.exists():
        raise InputError(f"Cannot read {source}: there is no such folder. Check the path.")
    folder, parts = source if source.is_dir() else source.parent, dict[Path, Path]()
    for path in _files_in(source):
        name = Path(str(path.relative_to(folder)).removesuffix(".gz")).with_suffix(".parquet")
        if parts.setdefault(name, path) != path:
            raise InputError(f"{parts[name]} and {path} would both become {name}. Rename one.")
    if not parts:
        raise InputError(f"There are no tables in {source}. Check the path.")
    return parts


def _files_in(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    for child in sorted(path.iterdir()):
        if not child.name.startswith(_NOT_DATA):
            yield from _files_in(child)


def _complete(rows: dict[Path, int], source: str) -> None:
    """Give the parts without rows the columns of the others."""
    written = [target for target, count in rows.items() if count]
    if not written:
        raise InputError(f"{source} has no rows. Check that it was saved whole.")
    if not all(target.exists() for target in written):
        raise InputError("The workers wrote to another disk. Give an output folder that all share.")
    for target in rows.keys() - written:
        parquet.write_table(parquet.read_schema(written[0]).empty_table(), target)


@contextmanager
def _draft_of(output: str, source: str) -> Iterator[Path]:
    """A hidden folder that becomes `output` if the block ends without an error."""
    target = Path(output).resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{output} already exists. Give a new or empty folder.")
    if target.is_relative_to(Path(source).resolve()):
        raise InputError(f"The output {output} is inside the input {source}. Put it elsewhere.")
    draft = target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}.part")
    try:
        draft.mkdir()
    except OSError as error:
        raise InputError(
            f"Cannot write {output}: {error.strerror}. Choose another place."
        ) from error
    try:
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        for leftover in list(draft.rglob(".*.part")):  # of workers that died while writing
            leftover.unlink()
        with suppress(FileNotFoundError):
            target.rmdir()
        draft.rename(target)
    finally:
        with suppress(OSError):  # Renamed first, so that workers still at work add no file.
            shutil.rmtree(draft.rename(draft.with_suffix(".failed")), ignore_errors=True)
