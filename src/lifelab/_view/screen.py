"""The whole terminal, borrowed: keys arrive one by one, and drawing leaves the scrollback alone.

Invariant: the terminal is given back as it was found, on a return, an exception, a signal that
ends the process, or Ctrl-Z.
"""

import os
import re
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from lifelab._host.progress import is_terminal

# Waits at most so many seconds, and returns the keys pressed: characters, "up", "left" and so on.
Keyboard = Callable[[float], list[str]]

_ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l"  # The alternate screen, no cursor, no line wrapping.
_LEAVE = "\x1b[0m\x1b[?7h\x1b[?25h\x1b[?1049l"


def is_screen() -> bool:
    """Tell whether standard output is a terminal that can move its cursor."""
    return is_terminal(sys.stdout) and os.environ.get("TERM") != "dumb"


def write(text: str) -> None:
    """Send text at once. A character that the output's encoding lacks becomes a question mark."""
    encoding = (sys.stdout and sys.stdout.encoding) or "utf-8"
    print(text.encode(encoding, errors="replace").decode(encoding), end="", flush=True)


def draw(lines: list[str]) -> None:
    """Fill the screen with lines that are each as wide as it is."""
    write("".join(f"\x1b[{row};1H{line}" for row, line in enumerate(lines, start=1)))


@contextmanager
def full_screen() -> Iterator[Keyboard]:
    """Borrow the terminal, and give the function that reads its keys."""
    with ExitStack() as stack:
        for name in ("SIGTERM", "SIGHUP", "SIGQUIT"):
            if hasattr(signal, name):
                _handle(stack, getattr(signal, name), lambda number, _: sys.exit(128 + number))
        yield _borrow(stack)


def _handle(stack: ExitStack, number: int, handler: Callable[[int, object], None]) -> None:
    stack.callback(signal.signal, number, signal.signal(number, handler))


if sys.platform == "win32":
    import msvcrt
    import time

    _ARROWS = {"H": "up", "P": "down", "M": "right", "K": "left"}

    def allow_escapes() -> None:
        """Make the console obey ANSI sequences, as running any shell command in it does."""
        os.system("")

    def _borrow(stack: ExitStack) -> Keyboard:
        allow_escapes()
        stack.callback(write, _LEAVE)
        write(_ENTER)

        def keys(seconds: float) -> list[str]:
            deadline = time.monotonic() + seconds
            while not msvcrt.kbhit():
                if time.monotonic() >= deadline:
                    return []
                time.sleep(0.005)
            key = msvcrt.getwch()
            return [_ARROWS.get(msvcrt.getwch(), "") if key in "\x00\xe0" else key]

        return keys

else:
    import select
    import termios
    import tty

    _ARROWS = {"A": "up", "B": "down", "C": "right", "D": "left"}
    _KEY = re.compile(r"\x1b[\[O][0-9;]*(.)|(.)", re.DOTALL)

    def allow_escapes() -> None:
        """Do nothing: these terminals always obey ANSI sequences."""

    def _borrow(stack: ExitStack) -> Keyboard:
        # Standard input may be the pipe that the pattern came from, but a terminal is two-way.
        device = (sys.stdin if sys.stdin and sys.stdin.isatty() else sys.stdout).fileno()
        settings = termios.tcgetattr(device)

        def enter() -> None:
            tty.setcbreak(device)
            os.write(sys.stdout.fileno(), _ENTER.encode())

        def leave() -> None:
            with suppress(OSError, termios.error):  # The terminal may be gone.
                termios.tcsetattr(device, termios.TCSAFLUSH, settings)
                os.write(sys.stdout.fileno(), _LEAVE.encode())

        def suspend(*_: object) -> None:
            leave()
            signal.raise_signal(signal.SIGSTOP)
            enter()

        def keys(seconds: float) -> list[str]:
            if not select.select([device], [], [], seconds)[0]:
                return []
            typed = os.read(device, 1024).decode(errors="replace") or "q"
            return [key or _ARROWS.get(final, "") for final, key in _KEY.findall(typed)]

        stack.callback(leave)
        _handle(stack, signal.SIGTSTP, suspend)
        enter()
        return keys
