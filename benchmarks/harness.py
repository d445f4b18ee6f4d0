"""Timing contenders side by side, and writing the results into the docs."""

import gc
import os
import re
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

DOCS = Path(__file__).parent.parent / "docs"


class Table(NamedTuple):
    """Goes between `<!-- bench:KEY -->` and `<!-- /bench -->` in a docs page."""

    key: str
    header: list[str]
    rows: list[list[str]]

    def markdown(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def data_folder() -> Path:
    if "NEARKIN_DATA" not in os.environ:
        raise SystemExit("Set NEARKIN_DATA to the folder of public data sets.")
    return Path(os.environ["NEARKIN_DATA"])


def race(contenders: Mapping[str, Callable[[], object]], rounds: int = 5) -> dict[str, float]:
    """Each contender's best time in seconds, over rounds in which they take turns.

    Warm up anything that compiles first. A contender stops early once it has had 3 seconds.
    """
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            if sum(times[name]) < 3:
                gc.collect()
                time.sleep(0.03)  # The last contender's threads spin for a while.
                start = time.perf_counter()
                contender()
                times[name].append(time.perf_counter() - start)
    return {name: min(taken) for name, taken in times.items()}


def duration(seconds: float) -> str:
    unit, size = ("s", 1) if seconds >= 10 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{seconds / size:,.{0 if seconds / size >= 100 else 1}f} {unit}"


def ratio(peer: float, ours: float) -> str:
    return f"{peer / ours:,.1f}x"


def publish(table: Table) -> None:
    block = re.compile(rf"(<!-- bench:{re.escape(table.key)} -->\n).*?(<!-- /bench -->)", re.DOTALL)
    for page in DOCS.glob("*.md"):
        text = page.read_text(encoding="utf-8")
        if block.search(text):
            text = block.sub(lambda found: f"{found[1]}{table.markdown()}\n{found[2]}", text)
            page.write_text(text, encoding="utf-8")
