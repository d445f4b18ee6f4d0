"""The lessons run, and what their prose claims is what they find."""

import re
import runpy
import shlex
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from nearkin.cli import main

ROOT = Path(__file__).parent.parent


@pytest.fixture(autouse=True)
def _no_windows(monkeypatch, tmp_path):
    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "show", lambda: None)
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


def curve(figure, label):
    (line,) = (line for line in plt.figure(figure).axes[0].lines if line.get_label() == label)
    return line.get_ydata()


def test_how_knn_works(capsys):
    runpy.run_path(ROOT / "examples/how_knn_works.py")
    printed = capsys.readouterr().out
    for finding in (
        "k = 1: a flower at (3.8, 1.7) is called setosa",
        "k = 5: a flower at (3.8, 1.7) is called other",
        "p = 0: (3, 4, 0) is 2.00",
        "p = inf: (3, 4, 0) is 4.00",
        "tie_break=prior: fig",
        "tie_break=nearest: pear",
        "is called virginica",
    ):
        assert finding in printed
    validation = curve(6, "test")
    assert max(validation[0], validation[-1]) < validation.max() - 0.04


def test_thyroid_study(data, monkeypatch, capsys):
    monkeypatch.setenv("THYROID_CSV", str(data / "lessons/new-thyroid.csv"))
    runpy.run_path(ROOT / "examples/thyroid_study.py")
    printed = capsys.readouterr().out
    assert "215 patients, 5 tests" in printed
    assert "143 training and 72 test patients; best two: ['thyroxine', 'TSH response']" in printed
    assert curve(3, "test")[0] - curve(2, "test")[0] == pytest.approx(6 / 215, abs=0.001)
    assert len(re.findall(r"k = 5, p = \S+ test accuracy 95.8% ★", printed)) == 4
    assert not re.search(r"k = [01]\b.*★", printed)


def test_the_study_as_shell_commands(data, capsys):
    page = (ROOT / "docs/lessons.md").read_text(encoding="utf-8")
    commands = re.findall(r"(?m)^nearkin (.*new-thyroid\.csv.*)$", page)
    assert len(commands) == 5
    for command in commands:
        arguments = shlex.split(command)
        arguments[arguments.index("new-thyroid.csv")] = str(data / "lessons/new-thyroid.csv")
        with pytest.raises(SystemExit, match=r"^0$"):
            main(arguments)
        assert Path(arguments[-1]).stat().st_size
    assert "96.3" in capsys.readouterr().out
