"""The examples in the README and the docs run, and their links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from nearkin.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# Not the explorer, which waits for a visitor, nor a line that names another machine.
COMMAND = re.compile(r"^(?!.*://)(?:mkdir|(?:.*\| )?nearkin) (?!explore).*", re.MULTILINE)
RUN_ELSEWHERE = {"lessons.md"}  # by test_lessons.py, with the table that it needs


def examples(page):
    """Each block of Python, and each line of shell that calls nearkin, in order."""
    for language, code in FENCED.findall(page.read_text(encoding="utf-8")):
        parts = [code] if language == "python" else COMMAND.findall(code.replace("\\\n", " "))
        yield from ((language, part) for part in parts)


def run_command(line):
    if re.search(r"^mkdir| [|<>] ", line):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        subprocess.run(line, shell=True, check=True, env=os.environ | {"PATH": path})
        return
    with pytest.raises(SystemExit) as ended:
        main(shlex.split(line, comments=True)[1:])
    assert not ended.value.code, line


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if any(examples(p)) and p.name not in RUN_ELSEWHERE],
    ids=lambda p: p.name,
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    names = {"__name__": "__main__"}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            run_command(code)
    plt.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
