"""Hold Ctrl-C back while an engine's state is in flux, and deliver it as soon as that is over."""

import _signal  # type: ignore[import-not-found]
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType

_allowed = ContextVar("allowed", default=False)
_held = ContextVar[Sequence[FrameType | None]]("held", default=())


@contextmanager
def interrupts_allowed() -> Iterator[None]:
    """Let Ctrl-C through for a long part of a held block that may safely be cut short."""
    token = _allowed.set(True)
    try:
        if _held.get():  # One came earlier in the block.
            signal.raise_signal(signal.SIGINT)
        yield
    finally:
        _allowed.reset(token)


def _within_llvm(frame: FrameType | None) -> bool:
    """Tell whether llvmlite is at work. Cut short, it may free an object that LLVM now owns."""
    while frame and not str(frame.f_globals.get("__name__")).startswith("llvmlite.binding"):
        frame = frame.f_back
    return frame is not None


@contextmanager
def interrupts_held() -> Iterator[None]:
    """Put off Ctrl-C until the block ends. It is let through within `interrupts_allowed`."""
    # The wrappers in `signal` only name the default handlers, and take most of a small step.
    on_main_thread = threading.current_thread() is threading.main_thread()
    handler = _signal.getsignal(signal.SIGINT) if on_main_thread else None
    if not callable(handler):  # No KeyboardInterrupt can be raised here.
        yield
        return
    held: list[FrameType | None] = []

    def hold(number: int, frame: FrameType | None) -> None:
        held.append(frame)  # Even if raised now, since a callback from LLVM may swallow it.
        if _allowed.get() and not _within_llvm(frame):
            handler(number, frame)

    token = _held.set(held)
    try:
        _signal.signal(signal.SIGINT, hold)
        yield
    finally:
        _held.reset(token)
        _signal.signal(signal.SIGINT, handler)
        if held:
            handler(signal.SIGINT, held[0])
