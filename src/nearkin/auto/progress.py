"""A progress bar for fits that turn out to be long."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def progress_bar(title: str, patience: float = 2) -> Iterator[Callable[[int, int | None], None]]:
    """A function of (done, total) that draws a bar on a terminal or in a notebook, after a wait."""
    began, bar = time.monotonic(), None

    def advance(done: int, total: int | None) -> None:
        nonlocal bar
        if bar is None and time.monotonic() - began >= patience:
            from rich.console import Console
            from rich.progress import Progress

            console = Console(stderr=True)
            is_seen = console.is_terminal or console.is_jupyter
            bar = Progress(
                console=console, transient=True, redirect_stdout=False, disable=not is_seen
            )
            if is_seen:
                shown.enter_context(bar)
            bar.add_task(title)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done, total=total)

    with ExitStack() as shown:
        yield advance
