"""Writing to the terminal: results to standard output, everything else to standard error."""

import json
import math
import re
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate, takewhile, zip_longest

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from nearkin.tables.wording import counted, figure, listed, printable

_WIDTH_OF_A_FILE = 10_000
_USUAL_WIDTH = 200
_WIDEST_TITLE = 18
_SHARES = ("accuracy", "balanced_accuracy", "f1", "precision", "recall")
_SCORE_NAMES = {"r2": "R²", "rmse": "RMSE", "mae": "mean absolute error", "f1_macro": "macro F1"}


def plain(value: object, style: str = "") -> Text:
    """A value on one line, as text that is never taken for markup or terminal escapes."""
    shown = "" if value is None else figure(value) if isinstance(value, float) else str(value)
    return Text(printable(shown).replace("\n", "\\n"), style)


def cell(value: object, style: str = "") -> Text:
    """A value from the user's table, nearly as it was typed."""
    if value is None:
        return plain("(gap)", "dim")
    return plain(f"{value:.10g}" if isinstance(value, float) else value, style)


def score_name(metric: str, capital: bool = False) -> str:
    """A scorer's name in words."""
    words = _SCORE_NAMES.get(metric, metric.replace("_", " "))
    return words[0].upper() + words[1:] if capital else words


def score_text(metric: str, value: float) -> str:
    """A score, as a percentage if it is a share of rows."""
    if math.isnan(value) or not metric.startswith(_SHARES):
        return f"{value:z.3f}" if abs(value) <= 1 and metric == "r2" else figure(value)
    return f"{value:.1%}"


def bar(share: float, width: int = 20) -> Text:
    """A bar for a share from 0 to 1."""
    mark = "━" if (sys.stdout.encoding or "").lower().startswith("utf") else "#"
    return Text(mark * round(width * min(max(share, 0), 1)) if share == share else "", "cyan")


def grid(header: Sequence[object], rows: Iterable[Sequence[object]], align: str = "") -> Table:
    """A table. `align` has `<` or `>` for each column; its last sign goes on for the rest."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, name in enumerate(header):
        is_right = (align[place : place + 1] or align[-1:]) == ">"
        title = name if isinstance(name, Text) else plain(name)
        table.add_column(title, justify="right" if is_right else "left", overflow="fold")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else plain(cell) for cell in row))
    return table


def fitted_grid(
    header: Sequence[object], rows: Sequence[Sequence[object]], align: str, needed: int
) -> Table:
    """A table with the first `needed` columns, and as many of the others as there is room for."""
    titles = [textwrap.wrap(str(plain(name)), _WIDEST_TITLE) or [""] for name in header]
    columns = zip_longest([max(title, key=len) for title in titles], *rows)
    widths = (2 + max(len(str(plain(cell))) for cell in column) for column in columns)
    room = Console().width if sys.stdout.isatty() else _USUAL_WIDTH
    count = max(needed, len([*takewhile(lambda end: end <= room, accumulate(widths))]))
    table = grid([*map(lines, titles[:count])], (row[:count] for row in rows), align)
    if count < len(header):
        table.caption = f"{counted(len(header) - count, 'more column')} in --json"
        table.caption_justify = "right"
    return table


def facts(rows: Iterable[tuple[str, object]]) -> Table:
    """Labelled lines."""
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for label, value in rows:
        table.add_row(plain(label), value if isinstance(value, Text) else plain(value))
    return table


def ignored_columns(reasons: Mapping[str, str]) -> Table | None:
    """The columns that were left out, by reason."""
    names: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        names.setdefault(reason, []).append(name)
    texts = [f"{listed(group, 12)}: {reason}" for reason, group in names.items()]
    return facts([("Ignored", lines(texts))]) if texts else None


def lines(texts: Iterable[str], style: str = "") -> Text:
    """Texts, one below another."""
    return Text("\n").join(plain(text, style) for text in texts)


def show(*parts: RenderableType | None) -> None:
    """Print a report, with an empty line between its parts. Only a terminal wraps it."""
    width = None if sys.stdout.isatty() else _WIDTH_OF_A_FILE
    console = Console(width=width, markup=False, emoji=False, highlight=False)
    for number, part in enumerate(part for part in parts if part is not None):
        with console.capture() as captured:
            console.print(part)
        sys.stdout.write(("\n" if number else "") + re.sub(r"(?m) +$", "", captured.get()))


def show_json(report: object) -> None:
    """Print a report as strict JSON."""
    from nearkin.model.explanation import for_json

    print(json.dumps(for_json(report), indent=2, default=lambda array: for_json(array.tolist())))


def notice(message: str, style: str = "yellow") -> None:
    """Tell the user something on standard error."""
    Console(stderr=True, soft_wrap=True).print(Text(printable(message), style))


@contextmanager
def working(task: str, prints: bool = False) -> Iterator[Callable[[int, int | None], None]]:
    """Show that work is going on: by a bar on a terminal, and by a notice if it has to compile.

    Call what it yields with the steps done and the total, or with the rows done and None.
    Work that `prints` to the same terminal gets no bar.
    """
    from nearkin.kernels.jit import on_compile

    on_compile(lambda: notice("First run of this kind: compiling for this machine, once.", "dim"))
    if not sys.stderr.isatty() or (prints and sys.stdout.isatty()):
        yield lambda done, total: None
        return
    from nearkin.auto.progress import progress_bar

    with progress_bar(task, patience=0) as advance:
        advance(0, None)
        yield advance
