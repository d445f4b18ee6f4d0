"""The explorer as users call it."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from nearkin.auto.columns import take_column
from nearkin.auto.target import as_target
from nearkin.errors import InputError, needs_extra
from nearkin.explorer.session import Session, Settings, warm_up
from nearkin.plots.reading import Features, read_rows
from nearkin.plots.rows import Rows
from nearkin.tables.encoding import as_frame
from nearkin.tables.reading import read_table

if TYPE_CHECKING:
    from nearkin.explorer.page import Page


def explore(
    table: Any, target: Any = None, *, features: Features = None, task: str | None = None
) -> "Explorer":
    """A live picture of kNN on a table, for a notebook's cell or for `.serve()`.

    `table` is a frame, an array, or a file as `read_table` takes it. `target` is a column's name,
    by default the last column, or else a value for each row. `features` limits the columns on
    offer. `task` is "classification" or "regression", by default whichever the target suggests.
    """
    frame = read_table(table) if isinstance(table, str | os.PathLike) else as_frame(table)
    if target is None:
        target = frame.columns[-1]
    elif not isinstance(target, str):
        target = as_target(target, frame.height)
    frame, target = take_column(frame, target, "target")
    return Explorer(read_rows(frame, target, features=features, task=task))


class Explorer:
    """A table to explore. Each display and each browser tab edits a copy of its own."""

    def __init__(self, rows: Rows) -> None:
        first = rows.for_predictions()
        if len(first) < 2:
            raise InputError("Exploring takes at least 2 rows without gaps. Add rows.")
        x, y = [*map(rows.columns.index, first.columns), len(rows.columns)][:2]
        self._rows, self._settings = rows, Settings(x, y, k=min(5, len(first) - 1))
        warm_up(first)

    def __repr__(self) -> str:
        return f"<Explorer of {len(self._rows):,} rows: show it in a notebook, or call .serve()>"

    def page(self) -> "Page":
        from nearkin.explorer.page import Page

        return Page(Session(self._rows), self._settings)

    def serve(self, port: int = 0, *, open_browser: bool = True) -> None:
        """Serve the explorer to this computer alone, until Ctrl-C. Port 0 is any free one."""
        with needs_extra("explore"):
            from nearkin.explorer import server

        server.serve(server.listen(port), self.page, open_browser)

    def _ipython_display_(self) -> None:
        with needs_extra("explore"):
            panel = import_module("panel")
        panel.extension(inline=True)  # The scripts come with the notebook, not from the internet.
        import_module("IPython.display").display(panel.pane.Bokeh(self.page().root))
