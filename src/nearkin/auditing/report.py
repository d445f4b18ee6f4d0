"""What an audit found."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from nearkin.model.display import Block, Grid, Readable
from nearkin.model.explanation import for_json
from nearkin.tables.wording import counted, figure

_SHOWN_ROWS = 10


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Readable):
    """Frames of rows, worst first. Each has `row` (counting from 0), `id` if given, and `label`."""

    target: str
    task: str
    ignored: Mapping[str, str]
    """The reason for each column that was left out."""
    ranking: pl.DataFrame
    """Every row with a target, the most suspect first.

    `suggested` is what its neighbours would answer. For classes, `disagreement` is the share of
    them with another label, and `value` is the row's kNN-Shapley value, negative if it misleads.
    For numbers, `disagreement` is the row's error over the spread of its neighbours.
    """
    mislabelled: pl.DataFrame
    """The rows of `ranking` that look wrong."""
    isolated: pl.DataFrame
    """Rows far from all others. `isolation` is how many times as far as the median row."""
    duplicates: pl.DataFrame
    """Rows that are equal in all used columns, by `group`; `conflicting` if the labels differ."""

    def to_dict(self, first_row: int = 0) -> dict[str, Any]:
        """The findings, ready for JSON. Rows are numbered from `first_row`."""
        findings = {
            name: rows.with_columns(pl.col("row") + first_row).to_dicts()
            for name, rows in self._findings.items()
        }
        facts = {"rows": self.ranking.height, "target": self.target, "task": self.task}
        return {**facts, "ignored": dict(self.ignored), **for_json(findings)}

    @property
    def _findings(self) -> dict[str, pl.DataFrame]:
        return {name: getattr(self, name) for name in ("mislabelled", "isolated", "duplicates")}

    def _blocks(self) -> list[Block]:
        blocks: list[Block] = [f"Audit of {counted(self.ranking.height, 'row')}: {self.target}"]
        for name, rows in self._findings.items():
            cut = f", the first {_SHOWN_ROWS} shown" if rows.height > _SHOWN_ROWS else ""
            blocks += ["", f"{name}: {counted(rows.height, 'row')}{cut}"]
            if lines := rows.head(_SHOWN_ROWS).rows():
                cells = [[figure(v) if isinstance(v, float) else v for v in line] for line in lines]
                blocks.append(Grid(rows.columns, cells))
        return blocks
