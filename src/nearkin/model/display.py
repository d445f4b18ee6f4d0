"""Results that print as text in a terminal and as HTML in a notebook, from one description."""

import html
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from nearkin.tables.wording import printable

_WIDEST_CELL = 32


class Grid(NamedTuple):
    header: Sequence[str]
    lines: Sequence[Sequence[Any]]


Block: TypeAlias = str | Grid


class Readable:
    """Shows its `_blocks`. No text in them can act as markup or as a terminal escape."""

    def _blocks(self) -> list[Block]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n".join(map(_as_text, self._blocks()))

    def _repr_html_(self) -> str:
        # The classes keep a notebook from reading two dollar signs as a formula.
        body = "".join(map(_as_html, self._blocks()))
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def _as_text(block: Block) -> str:
    if isinstance(block, str):
        return _one_line(block)
    lines = [[_cell(value) for value in line] for line in (block.header, *block.lines)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]).rstrip()
        for line in lines
    )


def _as_html(block: Block) -> str:
    def line(tag: str, values: Sequence[Any]) -> str:
        cells = (f"<{tag}>{html.escape(_cell(value))}</{tag}>" for value in values)
        return f"<tr>{''.join(cells)}</tr>"

    if isinstance(block, str):
        return f"<p>{html.escape(_one_line(block))}</p>"
    body = "".join(line("td", values) for values in block.lines)
    return f"<table><thead>{line('th', block.header)}</thead><tbody>{body}</tbody></table>"


def _cell(value: Any) -> str:
    text = "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)
    return _one_line(text if len(text) <= _WIDEST_CELL else text[: _WIDEST_CELL - 3] + "...")


def _one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")
