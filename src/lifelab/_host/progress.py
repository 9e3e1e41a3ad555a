"""Progress bars and notices. They go to standard error, and only where a person is watching."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import TextIO

from lifelab._host.notebook import in_notebook

Report = Callable[[float], None]  # Takes the fraction of a job that is done.

_NO_BAR = nullcontext[Report](lambda fraction: None)
_PATIENCE = 0.5  # Seconds before a bar appears: short jobs show none and never import Rich.


def notice(text: str) -> None:
    """Tell a person at a terminal why there is a wait."""
    if is_terminal(sys.stderr):
        print(text, file=sys.stderr, flush=True)


def progress_bar(label: str, *, enabled: bool = True) -> AbstractContextManager[Report]:
    """Give a function that takes the fraction of the job that is done, and shows it."""
    return _bar(label) if enabled and (is_terminal(sys.stderr) or in_notebook()) else _NO_BAR


@contextmanager
def _bar(label: str) -> Iterator[Report]:
    due = time.monotonic() + _PATIENCE
    show = None
    with ExitStack() as stack:

        def report(fraction: float) -> None:
            nonlocal show
            if show is None and time.monotonic() > due:
                show = _open_bar(label, stack)
            if show is not None:
                show(fraction)

        yield report


def _open_bar(label: str, stack: ExitStack) -> Report:
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = stack.enter_context(bar).add_task(label, total=1)
    return lambda fraction: bar.update(task, completed=fraction)


def is_terminal(stream: TextIO | None) -> bool:
    """Tell whether a person is watching a stream. On Windows, NUL too says that it is a tty."""
    if stream is None or not stream.isatty():
        return False
    try:
        return sys.platform != "win32" or bool(os.get_terminal_size(stream.fileno()))
    except (OSError, ValueError):
        return False
