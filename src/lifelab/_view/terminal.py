"""A pattern or a model, running in the terminal.

One loop reads keys, works and draws. Work comes in the player's short slices, so keys are
answered however long a step takes.
"""

import os
import shutil
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifelab._cells import Box
from lifelab._cells.text import number_text
from lifelab._pattern import Pattern, document_of
from lifelab._pictures.palette import THEMES, scheme_for
from lifelab._pictures.scales import scale_for
from lifelab._pictures.viewport import is_bounded, natural_box
from lifelab._rules import automaton_of
from lifelab._simulation import Snapshot
from lifelab._view import screen
from lifelab._view.player import Player
from lifelab._view.stills import Still, arrays_of, diagram_rows, fields_of, states_in
from lifelab._view.text import CLOSEST_LEVEL, TextView, as_text
from lifelab._view.timeline import Opening, Timeline

KEYS = "space pause  n b step  arrows pan  + - zoom  [ ] speed  f follow  r reset  q quit"

_MOST_FPS = 32  # Faster than this, a frame is several generations.
_IDLE = 0.1  # Seconds between looks at the terminal's size.
_PANS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_PANS |= dict(zip("hlkj", _PANS.values(), strict=True))


class Terminal:
    """What the terminal shows, and what each key does to it."""

    def __init__(self, opening: Opening, *, speed: int, paused: bool) -> None:
        self.following = False
        self.x = self.y = 0  # The cell at the centre.
        self.level = 0  # As in a TextView.
        self._player = Player(Timeline(opening))
        self._field = _first_field(opening)
        self._set_speed(speed)
        self._fit()
        if not paused:
            self._player.play(delay=1 / self._player.rate)

    @property
    def shown(self) -> Still:
        return self._player.timeline.shown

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
                box = self.following and isinstance(self.shown, Pattern) and self.shown.bounding_box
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
            case "v":
                self._field = (self._field + 1) % len(fields_of(self.shown))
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
        shown, (columns, rows) = self.shown, _picture_size()
        if isinstance(shown, Pattern):
            box, is_whole = natural_box(document_of(shown)), is_bounded(shown.rule)
            self.level = TextView.fitting(box, columns, rows).level
        else:
            box, is_whole = _box_of(shown), True
            self.level = TextView.in_blocks(box, columns, rows).level
        self.x, self.y = box.x + box.width // 2, box.y + box.height // 2
        if 2 * box.width <= columns and box.height <= rows and is_whole:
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
        now, colour = self._player.timeline.now, not os.environ.get("NO_COLOR")
        if isinstance(now.shown, Pattern):
            lines = view.lines(now.shown, colour=colour)
            about = f"population {number_text(now.shown.population)}"
        else:
            lines, about = _of_arrays([*now.trail, now.shown], self._field, view, colour)
        hints = KEYS.replace("f follow", "v field") if len(fields_of(now.shown)) > 1 else KEYS
        status, keys = (text[:columns].ljust(columns) for text in (self._status(about), hints))
        return [*lines, f"\x1b[7m{status}\x1b[0m", f"\x1b[2m{keys}\x1b[0m"]

    def _status(self, about: str) -> str:
        parts = [
            f" generation {number_text(self.shown.generation)}",
            about,
            f"{number_text(self.speed)}/s" if self._player.playing else "paused",
            "following" if self.following else "",
            f"1:{number_text(1 << (self.level - 1))}" if self.level > 1 else "",
            f"at ({number_text(self.x)}, {number_text(self.y)})",
            str(self.shown.rule),
        ]
        return "  ".join(filter(None, parts))


def one_frame(opening: Opening) -> str:
    """Return the board as plain text that fits the terminal, with a line about it."""
    still, size = opening.still, shutil.get_terminal_size()
    if isinstance(still, Pattern):
        return f"{as_text(still, *size)}\n{document_of(still).summary}\n"
    box = Box(0, 0, *_sheet([still], 0).shape[::-1])
    lines, about = _of_arrays([still], _first_field(opening), TextView.in_blocks(box, *size), False)
    summary = f"{about}, {still.rule}, generation {number_text(still.generation)}"
    return "".join(f"{line.rstrip()}\n" for line in [*lines, summary])


def _first_field(opening: Opening) -> int:
    names = [field.name for field in fields_of(opening.still)]
    return names.index(opening.field) if opening.field in names else 0


def _box_of(snapshot: Snapshot) -> Box:
    height, width = _sheet([snapshot], 0).shape
    return Box(0, 0, width, diagram_rows(snapshot) or height)


def _sheet(recent: Sequence[Any], field: int) -> NDArray[Any]:
    """Return a 1-D rule's recent rows, or else the latest board: of a solid, its middle layer."""
    axes = min(recent[-1].rule.dimensions, 2)
    layers = [arrays_of(each)[field] for each in (recent if axes == 1 else recent[-1:])]
    layers = [each.reshape(-1, *each.shape[-axes:]) for each in layers]
    return np.vstack([each[len(each) // 2] for each in layers])


def _of_arrays(
    recent: Sequence[Any], index: int, view: TextView, colour: bool
) -> tuple[list[str], str]:
    """Return a field's lines, and some words that serve as its key."""
    automaton, values = automaton_of(recent[-1].rule), _sheet(recent, index)
    field = automaton.layout.fields[index]
    name = f"{field.name}: " if automaton.layout.record else ""
    if states := states_in(field):
        colours = scheme_for(automaton if automaton.layout.states else states, "dark").states
        places: NDArray[Any] = values.view(np.uint8)
        shares: NDArray[Any] = values != 0
        about = f"population {np.count_nonzero(arrays_of(recent[-1])[index]):,}"
    else:
        low, high = float(values.min()), float(values.max())
        scale = scale_for(low, high, field.kind is int, None, THEMES["dark"])
        colours, places = scale.colours, scale.levels(values)
        shares, about = places / max(len(colours) - 1, 1), f"{low:.3g} to {high:.3g}"
    lines = view.coloured(colours.take(places, axis=0)) if colour else view.shaded(shares)
    return lines, name + about


def _picture_size() -> tuple[int, int]:
    """Return the columns and rows that are left above the status and the keys."""
    columns, rows = shutil.get_terminal_size()
    return columns, max(rows - 2, 1)
