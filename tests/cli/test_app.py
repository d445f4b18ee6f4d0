"""What holds for every command."""

import os
import subprocess
import sys

import pytest

from nearkin import __version__
from nearkin.cli.app import COMMANDS


def loaded_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "nearkin", *map(str, arguments)]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    return {line.split("|")[-1].strip() for line in run.stderr.splitlines()}


def test_help_and_predict_import_only_what_they_need(kinds, shop):
    assert loaded_by("--help") & {"typer", "numpy", "polars", "numba"} == {"typer"}
    assert loaded_by("predict", kinds, shop) & {"numba", "sklearn", "pandas"} == {"numba"}


def test_version(nearkin):
    assert nearkin("--version").out == f"nearkin {__version__}\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples(nearkin, command):
    assert f"$ nearkin {command} " in nearkin(command, "--help").out


@pytest.mark.parametrize(
    "arguments",
    [
        "fit",
        "fit t.csv --k x",
        "fit t.csv --k 1,2",
        "fit t.csv --p -1",
        "fit t.csv --scale big",
        "fit t.csv --separator ab",
        "tune t.csv --k 5:1",
        "tune t.csv --k 1:99999999999",
        "tune t.csv --cv 1",
        "predict m t.csv --coverage 90",
        "explain m t.csv --row 0",
    ],
)
def test_bad_usage_is_status_2(nearkin, arguments):
    run = nearkin(*arguments.split())
    assert (run.status, run.out) == (2, "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit nowhere.csv", "Cannot read nowhere.csv"),
        ("fit example:cats", "example:iris"),
        ("fit TABLE --target colour", 'no column "colour"'),
        ("fit TABLE --target day", "holds dates"),
        ("fit TABLE --drop kind", "--target"),
        ("fit TABLE --k 61", "60 training rows"),
        ("fit TABLE -o TABLE", "would replace the input"),
        ("predict MODEL TABLE -o MODEL", "would replace the input"),
        ("predict MODEL TABLE -o TABLE", "would replace the input"),
        ("neighbors TABLE -o TABLE", "would replace the input"),
        ("predict TABLE MODEL", "shop.csv"),
    ],
)
def test_a_problem_with_files_is_status_1(nearkin, shop, kinds, arguments, message):
    before = shop.read_bytes(), kinds.read_bytes()
    run = nearkin(*({"TABLE": shop, "MODEL": kinds}.get(word, word) for word in arguments.split()))
    assert (run.status, run.out) == (1, "")
    assert message in run.err
    assert len(run.err.splitlines()) <= 2
    assert (shop.read_bytes(), kinds.read_bytes()) == before


def test_an_output_that_is_standard_input_is_refused(nearkin, kinds, shop, monkeypatch):
    with shop.open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert "would replace" in nearkin("predict", kinds, "-", "-o", shop).err


def test_users_text_stays_text(nearkin, file, tmp_path):
    labels = "[red]a[/]:smile:", "=1+1\x1b[2J"
    rows = [f"{n % 2 + n / 99},{labels[n % 2]}" for n in range(30)]
    table, model = file("\n".join(["[/b]\x1b]0;x\x07,[link=x]y", *rows])), tmp_path / "m"
    for arguments in (
        ("fit", table, "-o", model),
        ("evaluate", model, table),
        ("explain", model, table),
    ):
        run = nearkin(*arguments)
        assert "\x1b" not in run.out + run.err
        assert all(text in run.out for text in (labels[0], "=1+1\\x1b[2J", "[link=x]y"))
    assert nearkin("predict", model, table).rows[1]["prediction"] == "'" + labels[1]


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="needs a full device")
def test_a_full_disk_is_one_line(kinds, shop):
    command = [sys.executable, "-m", "nearkin", "predict", kinds, shop]
    with open("/dev/full", "w") as full:  # noqa: PTH123
        run = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (run.returncode, len(run.stderr.splitlines())) == (1, 1)


def test_a_terminated_run_leaves_no_copy_of_its_input(kinds, tmp_path):
    command = sys.executable, "-m", "nearkin", "predict", kinds, "-", "-o", tmp_path / "out.csv"
    variables = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=variables) as process:
        process.stdin.write(b"size\n" * 100_000)  # more than a pipe holds, so it is being read
        process.terminate()
    assert process.returncode == 143
    assert not list(tmp_path.iterdir())
