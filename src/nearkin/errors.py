"""The errors that users' data, settings and installation can cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A problem with data, files or settings. The message names the place and the remedy."""


class NoRowsError(InputError):
    """A table has a header and nothing else, which is no fault in one part of many."""


class MissingExtraError(ModuleNotFoundError):
    """An optional part of nearkin is not installed. The message names the command."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Have the imports in the block say how to install what they lack."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs the {extra} extra, as {error.name} is not installed. "
            f'In the nearkin folder, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error
