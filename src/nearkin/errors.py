"""The error that users' data and settings can cause."""


class InputError(ValueError):
    """A problem with data, files or settings. The message names the place and the remedy."""
