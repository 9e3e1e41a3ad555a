"""A pattern running in the terminal.

One loop reads keys, works and draws. Work comes in the simulation's short slices, so keys are
answered however long a step takes.
"""

import os
import shutil
import time
from collections.abc import Iterator

from lifelab._cells import Box
from lifelab._cells.text import number_text
from lifelab._pattern import Pattern
from lifelab._simulation import Simulation
from lifelab._view import screen
from lifelab._view.text import CLOSEST_LEVEL, TextView
from lifelab._view.viewport import is_bounded, with_margin

KEYS = "space pause  n step  arrows pan  + - zoom  [ ] speed  f follow  r reset  q quit"

_MOST_FPS = 32  # Faster than this, a frame is several generations.
_IDLE = 0.1  # Seconds between looks at the terminal's size.
_PANS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_PANS |= dict(zip("hlkj", _PANS.values(), strict=True))


class Player:
    """What the terminal shows, and what each key does to it."""

    def __init__(self, pattern: Pattern, *, speed: int, paused: bool) -> None:
        self.start = self.pattern = pattern
        self.speed = speed  # Generations a second.
        self.paused = paused
        self.following = False
        self.x = self.y = 0  # The cell at the centre.
        self.level = 0  # As in a TextView.
        self._simulation = Simulation(pattern)
        self._work: Iterator[float] | None = None  # The step that is under way.
        self._target = pattern.generation
        self._due = time.monotonic() + 1 / min(speed, _MOST_FPS)
        self._fit()

    def play(self) -> None:
        """Run until the user quits."""
        with screen.full_screen() as read_keys:
            shown, shown_at = None, 0.0
            while True:
                # An unchanged frame is drawn again now and then: Ctrl-Z wipes the screen.
                if (frame := self._frame()) != shown or time.monotonic() > shown_at + 1:
                    screen.draw(frame)
                    shown, shown_at = frame, time.monotonic()
                for key in read_keys(self._patience()):
                    if key in ("q", "Q", "\x1b"):
                        return
                    self._press(key)
                self._advance()

    def _patience(self) -> float:
        """Return how long the loop may wait for a key."""
        if self._work:
            return 0
        return _IDLE if self.paused else min(max(self._due - time.monotonic(), 0), _IDLE)

    def _advance(self) -> None:
        now = time.monotonic()
        if not (self._work or self.paused) and now >= self._due:
            steps = max(self.speed // _MOST_FPS, 1)
            self._work = self._simulation._slices(steps)
            self._target = self._simulation.generation + steps
            self._due = max(self._due + steps / self.speed, now)
        if self._work:
            next(self._work)
            if self._simulation.generation == self._target:
                self._settle()

    def _settle(self) -> None:
        """Drop the step under way, and show the generation that has been reached."""
        self._work = None
        self.pattern = self._simulation.pattern
        box = self.pattern.bounding_box
        if self.following and box and box.intersection(self._box()) != box:
            self._fit()

    def _press(self, key: str) -> None:
        match key:
            case " " | "p":
                self.paused = not self.paused
                self._settle()
            case "n" | ".":
                self.paused = True
                self._simulation.advance(1)
                self._settle()
            case "+" | "=" | "-" | "_":
                self.level = max(self.level + (1 if key in "-_" else -1), CLOSEST_LEVEL)
                self.following = False
            case "[" | "]":
                self.speed = 2 * self.speed if key == "]" else max(self.speed // 2, 1)
                self._due = 0
                self._settle()
            case "f":
                self.following = not self.following
                self._fit()
            case "r":
                self._simulation = Simulation(self.start)
                self._settle()
                self._fit()
            case _ if key in _PANS:
                (dx, dy), box = _PANS[key], self._box()
                self.x += dx * max(box.width // 8, 1)
                self.y += dy * max(box.height // 8, 1)
                self.following = False

    def _fit(self) -> None:
        """Centre the pattern, as large as it goes."""
        box = self.pattern._frame if is_bounded(self.pattern) else with_margin(self.pattern._frame)
        columns, rows = _picture_size()
        self.x, self.y = box.x + box.width // 2, box.y + box.height // 2
        self.level = TextView.fitting(box, columns, rows).level
        if 2 * box.width <= columns and box.height <= rows and is_bounded(self.pattern):
            self.level = -1

    def _box(self) -> Box:
        """Return the cells in view."""
        columns, rows = _picture_size()
        shift = self.level - CLOSEST_LEVEL
        width, height = ((side << shift) >> -CLOSEST_LEVEL for side in (columns, 2 * rows))
        return Box(self.x - width // 2, self.y - height // 2, width, height)

    def _frame(self) -> list[str]:
        columns, rows = _picture_size()
        box = self._box()
        view = TextView(box.x, box.y, columns, rows, self.level)
        lines = view.lines(self.pattern, colour=not os.environ.get("NO_COLOR"))
        status, keys = (text[:columns].ljust(columns) for text in (self._status(), KEYS))
        return [*lines, f"\x1b[7m{status}\x1b[0m", f"\x1b[2m{keys}\x1b[0m"]

    def _status(self) -> str:
        parts = [
            f" generation {number_text(self.pattern.generation)}",
            f"population {number_text(self.pattern.population)}",
            "paused" if self.paused else f"{number_text(self.speed)}/s",
            "following" if self.following else "",
            f"1:{number_text(1 << (self.level - 1))}" if self.level > 1 else "",
            f"at ({number_text(self.x)}, {number_text(self.y)})",
            str(self.pattern.rule),
        ]
        return "  ".join(filter(None, parts))


def _picture_size() -> tuple[int, int]:
    """Return the columns and rows that are left above the status and the keys."""
    columns, rows = shutil.get_terminal_size()
    return columns, max(rows - 2, 1)
