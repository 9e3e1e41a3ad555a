"""A pattern running in the terminal.

One loop reads keys, works and draws. Work comes in the player's short slices, so keys are
answered however long a step takes.
"""

import os
import shutil
import time

from lifelab._cells import Box
from lifelab._cells.text import number_text
from lifelab._pattern import Pattern, document_of
from lifelab._pictures.viewport import is_bounded, natural_box
from lifelab._view import screen
from lifelab._view.player import Player
from lifelab._view.text import CLOSEST_LEVEL, TextView
from lifelab._view.timeline import Opening, Timeline

KEYS = "space pause  n b step  arrows pan  + - zoom  [ ] speed  f follow  r reset  q quit"

_MOST_FPS = 32  # Faster than this, a frame is several generations.
_IDLE = 0.1  # Seconds between looks at the terminal's size.
_PANS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_PANS |= dict(zip("hlkj", _PANS.values(), strict=True))


class Terminal:
    """What the terminal shows, and what each key does to it."""

    def __init__(
        self, pattern: Pattern, *, speed: int, paused: bool, seed: int | None = None
    ) -> None:
        self.following = False
        self.x = self.y = 0  # The cell at the centre.
        self.level = 0  # As in a TextView.
        self._player = Player(Timeline(Opening(pattern, seed)))
        self._set_speed(speed)
        self._fit()
        if not paused:
            self._player.play(delay=1 / self._player.rate)

    @property
    def pattern(self) -> Pattern:
        return self._player.timeline.pattern

    def play(self) -> None:
        """Run until the user quits."""
        with screen.full_screen() as read_keys:
            shown, shown_at = None, 0.0
            while True:
                # An unchanged frame is drawn again now and then: Ctrl-Z wipes the screen.
                if (frame := self._frame()) != shown or time.monotonic() > shown_at + 1:
                    screen.draw(frame)
                    shown, shown_at = frame, time.monotonic()
                wait = self._player.wait
                for key in read_keys(_IDLE if wait is None else min(wait, _IDLE)):
                    if key in ("q", "Q", "\x1b"):
                        return
                    self._press(key)
                self._player.work()
                box = self.following and self.pattern.bounding_box
                if box and box.intersection(self._box()) != box:
                    self._fit()

    def _press(self, key: str) -> None:
        player = self._player
        match key:
            case " " | "p":
                player.toggle()
            case "n" | ".":
                player.step(1)
            case "b" | ",":
                player.step(-1)
            case "+" | "=" | "-" | "_":
                self.level = max(self.level + (1 if key in "-_" else -1), CLOSEST_LEVEL)
                self.following = False
            case "[" | "]":
                self._set_speed(2 * self.speed if key == "]" else max(self.speed // 2, 1))
            case "f":
                self.following = not self.following
                self._fit()
            case "r":
                player.release()
                player.timeline.reset(player.timeline.now.start)
                self._fit()
            case _ if key in _PANS:
                (dx, dy), box = _PANS[key], self._box()
                self.x += dx * max(box.width // 8, 1)
                self.y += dy * max(box.height // 8, 1)
                self.following = False

    def _set_speed(self, speed: int) -> None:
        self.speed = speed  # Generations a second.
        stride = max(speed // _MOST_FPS, 1)
        self._player.set_speed(speed / stride, stride)

    def _fit(self) -> None:
        """Centre the pattern, as large as it goes."""
        box = natural_box(document_of(self.pattern))
        columns, rows = _picture_size()
        self.x, self.y = box.x + box.width // 2, box.y + box.height // 2
        self.level = TextView.fitting(box, columns, rows).level
        if 2 * box.width <= columns and box.height <= rows and is_bounded(self.pattern.rule):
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
            f"{number_text(self.speed)}/s" if self._player.playing else "paused",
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
