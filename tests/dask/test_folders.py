"""`nearkin predict --scheduler`."""

import os
import socket
import sys
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from nearkin.cli import main

rng = np.random.default_rng(0)
TABLE = pl.DataFrame({"size": rng.normal(size=60), "region": rng.choice(["north", "south"], 60)})


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    TABLE.with_columns(large=pl.col("size") > 0).write_csv(folder / "train.csv")
    with pytest.raises(SystemExit, match="0"):
        main(["fit", str(folder / "train.csv"), "--k", "3", "-o", str(folder / "model")])
    return str(folder / "model")


@pytest.fixture
def predict(model, tmp_path, monkeypatch, capsys):
    """Runs in a folder that has the table in parts under `in`. Gives the status and notices."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in/late").mkdir(parents=True)
    (tmp_path / "in/_SUCCESS").touch()
    for name, part in {"a": TABLE[:20], "b": TABLE[:0], "late/c": TABLE[20:]}.items():
        part.write_parquet(f"in/{name}.parquet")

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(["predict", model, *arguments])
        return ended.value.code, capsys.readouterr().err

    return run


def entries(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("is_local", [False, True])
def test_a_part_for_each_part_with_the_rows_of_a_plain_run(predict, cluster, tmp_path, is_local):
    address = "local" if is_local else cluster.scheduler_address
    with patch.dict(os.environ):
        status, notices = predict("in", "--scheduler", address, "-o", "out")
    assert (status, notices) == (0, "Wrote 60 rows in 3 parts to out.\n")
    assert entries(tmp_path / "out") == ["a.parquet", "b.parquet", "late/c.parquet"]
    TABLE.write_parquet("whole.parquet")
    predict("whole.parquet", "-o", "expected.parquet")
    assert_frame_equal(pl.read_parquet("out/**/*.parquet"), pl.read_parquet("expected.parquet"))


def test_text_parts_share_their_types_and_notices(predict, cluster, tmp_path):
    (tmp_path / "text").mkdir()
    for name, code in ("a", "12"), ("b", "007"):
        (tmp_path / f"text/{name}.csv").write_text(f"prediction,size,region\n{code},1,north\n")
    _, notices = predict("text", "--scheduler", cluster.scheduler_address, "-o", "out")
    assert notices.count("already has") == 1
    assert pl.read_parquet("out")["input_prediction"].to_list() == ["12", "007"]


def test_a_text_part_with_only_a_header_is_an_empty_part(predict, cluster, tmp_path):
    (tmp_path / "in/z.csv").write_text("size,region\n")
    status, notices = predict("in", "--scheduler", cluster.scheduler_address, "-o", "out")
    assert (status, pl.read_parquet("out/z.parquet").height) == (0, 0)
    assert "z.csv has a header but no rows" in notices


def test_a_failed_run_leaves_nothing_here_or_on_the_workers(predict, client, tmp_path):
    (tmp_path / "in/z.csv").write_text("size,region\n1,north\nforty,south\n")
    status, notices = predict("in", "--scheduler", client.scheduler.address, "-o", "out")
    assert status == 1
    assert "z.csv, row 2" in notices
    assert [path.name for path in tmp_path.iterdir()] == ["in"]
    plugins = client.run(lambda dask_worker: str(list(dask_worker.plugins)))
    assert "nearkin" not in str(plugins)


@pytest.mark.parametrize(("scheme", "listens"), [("tcp", False), ("tcp", True), ("no", False)])
def test_an_unreachable_scheduler(predict, tmp_path, monkeypatch, scheme, listens):
    monkeypatch.setattr("nearkin.dask.connecting._PATIENCE", 0.3)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:  # but never answers
            port.listen()
        address = f"{scheme}://127.0.0.1:{port.getsockname()[1]}"
        status, notices = predict("in", "--scheduler", address, "-o", "out")
    assert status == 1
    assert notices.startswith(f"Cannot reach a Dask scheduler at {address}.")
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_a_workers_address_is_no_scheduler(predict, client):
    status, notices = predict("in", "--scheduler", min(client.nthreads()), "-o", "out")
    assert (status, notices.startswith("Cannot reach a Dask scheduler")) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("in", 1, "add --scheduler local"),
        ("in --scheduler local", 2, "give a folder"),
        ("in --scheduler local -o in", 1, "already exists"),
        ("in --scheduler local -o in/out", 1, "inside the input"),
        ("in --scheduler local -o no/out", 1, "Cannot write no/out"),
        ("inn --scheduler local -o out", 1, "no such folder"),
    ],
)
def test_refusals_come_before_any_work(predict, tmp_path, arguments, status, message):
    before = entries(tmp_path)
    found, notices = predict(*arguments.split())
    assert (found, entries(tmp_path)) == (status, before)
    assert message in notices


def test_a_missing_extra_names_the_command(predict, monkeypatch):
    for name in "nearkin.dask", "nearkin.dask.folders":
        monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, notices = predict("in", "--scheduler", "local", "-o", "out")
    assert status == 1
    assert 'pip install ".[dask]"' in notices
