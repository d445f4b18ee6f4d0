"""The `nearkin` command: its subcommands, and how it ends."""

import atexit
import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from nearkin import __version__
from nearkin.cli.options import spread_groups
from nearkin.cli.terminal import notice
from nearkin.errors import InputError, MissingExtraError

# Each is a function of that name in the module of that name, beside its EXAMPLES.
COMMANDS = (
    "fit",
    "predict",
    "evaluate",
    "explain",
    "neighbors",
    "tune",
    "audit",
    "plot",
    "explore",
    "impute",
)

EXAMPLES = """
nearkin fit example:iris -o iris.nearkin
nearkin predict iris.nearkin flowers.xlsx -o answers.xlsx
nearkin explain iris.nearkin flowers.xlsx --row 3
"""


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run a command. The exit status is 0, 1 for a problem with data or files, 2 for bad usage."""
    if arguments is None:
        # Imports make a million lasting objects. Searching them for cycles again and again, and
        # once more at exit, would take a quarter of a short run.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        # Ending by an exception removes half-written files, as Ctrl-C does.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: notice(str(message))
            _app()(arguments, prog_name="nearkin")
    except (InputError, MissingExtraError) as error:
        notice(str(error), "red")
    except MemoryError:
        notice("Out of memory. Use fewer rows or columns, or a smaller --k.", "red")
    except OSError as error:
        notice(f"{error.filename or 'Cannot write the output'}: {error.strerror}.", "red")
        # What is still buffered would fail again, with a traceback, as Python exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(1)


def _app() -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(epilog=_epilog(EXAMPLES))(_nearkin)
    for name in COMMANDS:
        module = import_module(f"nearkin.cli.{name}")
        app.command(name, epilog=_epilog(module.EXAMPLES))(spread_groups(getattr(module, name)))
    return app


def _epilog(examples: str) -> str:
    lines = (f"[dim]$[/dim] {line}" for line in examples.strip().splitlines())
    return "\n".join(["[bold]Examples[/bold]", *lines])


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"nearkin {__version__}")
        raise typer.Exit


def _nearkin(
    version: Annotated[
        bool,
        typer.Option(
            "--version",
            metavar=" ",
            callback=_print_version,
            is_eager=True,
            help="Show the version.",
        ),
    ] = False,
) -> None:
    """Predict from a table by its nearest rows, and see why."""
