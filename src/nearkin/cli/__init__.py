"""The command line. Commands parse, call and print.

A command's module imports what is heavy inside the command, so that `--help` stays quick.
"""

from nearkin.cli.app import main

__all__ = ["main"]
