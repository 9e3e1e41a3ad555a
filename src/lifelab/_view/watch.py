"""A series of boards, shown as they come: in a notebook, a Matplotlib window or the terminal."""

import shutil
import time
from collections.abc import Iterable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from lifelab._host.notebook import in_notebook
from lifelab._pattern import Pattern, document_of
from lifelab._pictures.picture import canvas_for, captioned, frame_of, png
from lifelab._view import screen
from lifelab._view.text import TextView


class _Display(Protocol):
    def show(self, board: Pattern, caption: str) -> None:
        """Put this board in the place of the last."""

    def wait(self, seconds: float) -> None:
        """Keep it there."""


def watch(boards: Iterable[NDArray[np.uint8]], *, tick: float) -> None:
    """Show every board of 0s and 1s with row 0 on top: the first at once, the rest `tick` apart."""
    display: _Display
    display = _Notebook() if in_notebook() else _Window() if _has_windows() else _Terminal()
    due = 0.0
    for generation, board in enumerate(boards):
        pattern = Pattern.from_numpy(board, rule="B3/S23:P")
        display.wait(max(due - time.monotonic(), 0))
        due = time.monotonic() + tick
        display.show(pattern, f"generation {generation:,}, population {pattern.population:,}")


def _image(board: Pattern, longest_side: int) -> Image:
    document = document_of(board)
    frame = frame_of(document)
    return canvas_for(document, frame.extent, longest_side).image(frame)


def _has_windows() -> bool:
    import matplotlib
    from matplotlib.backends.registry import backend_registry

    backend = matplotlib.get_backend()
    _, toolkit = backend_registry.resolve_backend(backend)  # type: ignore[no-untyped-call]
    return toolkit is not None


class _Notebook:
    """One output, updated in place."""

    def __init__(self) -> None:
        self._output: Any = None

    def show(self, board: Pattern, caption: str) -> None:
        from IPython.display import display

        bundle = captioned(png(_image(board, 640)), caption)
        if self._output is None:
            self._output = display(bundle, raw=True, display_id=True)
        else:
            self._output.update(bundle, raw=True)

    def wait(self, seconds: float) -> None:
        time.sleep(seconds)


class _Window:
    """A figure. If the user closes it, the rest of the boards go by unseen and at once."""

    def __init__(self) -> None:
        from matplotlib import pyplot

        self._pyplot = pyplot
        self._figure, self._axes = pyplot.subplots(layout="constrained")
        self._axes.set(xticks=[], yticks=[])
        self._image: Any = None

    @property
    def _is_open(self) -> bool:
        return self._figure.number in self._pyplot.get_fignums()

    def show(self, board: Pattern, caption: str) -> None:
        if not self._is_open:
            return
        picture = _image(board, 1024).convert("RGB")
        self._axes.set_title(caption)
        if self._image is None:
            self._image = self._axes.imshow(picture, origin="upper")
            self._figure.show()
        else:
            self._image.set_data(picture)
        self._figure.canvas.draw()
        self._figure.canvas.flush_events()

    def wait(self, seconds: float) -> None:
        if seconds > 0 and self._is_open:  # To Matplotlib, 0 means for ever.
            self._figure.canvas.start_event_loop(seconds)


class _Terminal:
    """A framed picture, drawn over the last one; in a pipe, one after another."""

    def __init__(self) -> None:
        self._height = 0
        screen.allow_escapes()

    def show(self, board: Pattern, caption: str) -> None:
        columns, rows = shutil.get_terminal_size()
        view = TextView.fitting(document_of(board).frame, columns - 2, rows - 4)
        edge = "─" * view.columns
        lines = [f"┌{edge}┐", *(f"│{line}│" for line in view.lines(board)), f"└{edge}┘"]
        text = "".join(f"{line}\n" for line in [*lines, caption[:columns]])
        if self._height and screen.is_screen():
            text = f"\x1b[{self._height}F\x1b[J{text}"
        screen.write(text)
        self._height = len(lines) + 1

    def wait(self, seconds: float) -> None:
        time.sleep(seconds)
