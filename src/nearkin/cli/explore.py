"""`nearkin explore`."""

import signal
from importlib import import_module
from typing import Annotated

from typer import Option

from nearkin.cli import terminal
from nearkin.cli.options import TableArgument
from nearkin.cli.plot import rows_of
from nearkin.errors import needs_extra
from nearkin.tables.options import ReadOptions, Roles

EXAMPLES = """
nearkin explore example:iris
nearkin explore houses.csv --target price --port 8050 --no-browser
"""


def explore(
    table: TableArgument,
    roles: Roles,
    reading: ReadOptions,
    port: Annotated[
        int,
        Option(min=0, max=65535, metavar="N", help="Default: any free one.", show_default=False),
    ] = 0,
    browser: Annotated[bool, Option(metavar=" ", help="Whether to open the page.")] = True,
) -> None:
    """Move k, p and the rows themselves in a browser, and watch the predictions follow."""
    with needs_extra("explore"):
        import_module("bokeh")
    from nearkin.auto.dataset import read_labelled
    from nearkin.explorer import Explorer, server

    with server.listen(port) as listener:
        data = read_labelled(table, reading, roles, terminal.notice)
        with terminal.working("Preparing"):
            explorer = Explorer(rows_of(data, roles))
        # No file is being written, and the server can swallow an exception from a signal.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        server.serve(listener, explorer.page, browser)
