"""A frame as the front end reads it: the status as plain JSON values, and the picture as bytes.

JSON's numbers are doubles in a browser, so an integer that may be large is hexadecimal text.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from lifelab._cells import Box, Cells
from lifelab._cells.algebra import cropped
from lifelab._cells.window import Pixels, in_pixels
from lifelab._pattern import Pattern, cells_of
from lifelab._pictures.palette import scheme_for
from lifelab._pictures.viewport import Viewport
from lifelab._rules import Automaton, Rule, automaton_of
from lifelab._view.browser.editor import Editor
from lifelab._view.browser.requests import JsonObject
from lifelab._view.browser.rules import adjustable
from lifelab._view.player import Player
from lifelab._view.timeline import Counts, Timeline

_LONGEST_TITLE = 300
_MOST_SAMPLED = 1 << 24  # Cells in view up to which, zoomed out, the states keep their colours.


def status(player: Player, editor: Editor) -> JsonObject:
    """Return everything that the controls and readouts show."""
    timeline, piece = player.timeline, editor.piece
    now, pattern, grid = timeline.now, timeline.shown, timeline.shown.rule.grid
    return {
        "opened": now.opened,
        "version": f"{now.opened}.{timeline.version}.{editor.version}",
        "edition": timeline.edition,
        "name": now.metadata.name[:_LONGEST_TITLE],
        "author": now.metadata.author[:_LONGEST_TITLE],
        "generation": f"{pattern.generation:x}",
        "population": f"{pattern.population:x}",
        "box": pattern.bounding_box and hexadecimal(pattern.bounding_box),
        "selection": now.selection and hexadecimal(now.selection),
        "floating": piece and hexadecimal(piece.box),
        "hole": piece and piece.hole and hexadecimal(piece.hole),
        "rule": str(pattern.rule),
        "states": pattern.rule.states,
        "named": bool(automaton_of(pattern.rule).names),
        "parameters": {
            name: {"value": value, "kind": type(value).__name__}
            for name, value in adjustable(pattern.rule).items()
        },
        "inverted": bool(pattern.background),
        "grid": grid and hexadecimal([grid.left, grid.top, grid.width, grid.height]),
        "wraps": grid is not None and grid.kind != "P",
        "playing": player.playing,
        "seeking": player.target is not None and not player.playing,
        "progress": player.progress,
        "rate": player.rate,
        "exponent": player.stride.bit_length() - 1,
        "engine": player.engine,
        "plot": _plot(timeline.samples),
        "can": {
            "undo": bool(timeline.undoable),
            "redo": bool(timeline.redoable),
            "back": pattern.generation > now.edited.generation,
            "reset": pattern.generation > now.start.generation,
        },
    }


def legend(timeline: Timeline, theme: str) -> JsonObject:
    """Return each state's name, colour, count and curve. State 0 is counted only on a finite grid.

    A curve is a byte for each of the `times`, scaled to its own range, so that a rare state shows.
    """
    rule, samples = timeline.shown.rule, timeline.samples
    area = rule.grid.width * rule.grid.height if rule.grid else 0
    columns = [[area - sample.population if area else 0 for sample in samples]]
    columns += [[sample.states.get(n, 0) for sample in samples] for n in range(1, rule.states)]
    counts: list[str | None] = [f"{column[-1]:x}" for column in columns]
    return {
        "names": _names(automaton_of(rule)),
        "colours": scheme_for(automaton_of(rule), theme).states.tolist(),
        "counts": counts if area else [None, *counts[1:]],
        "times": _scaled([sample.generation for sample in samples], 4),
        "curves": [_curve(column) for column in columns],
    }


def picture(cells: Cells, rule: Rule, view: Viewport, theme: str) -> tuple[JsonObject, bytes]:
    """Return the part of a view that the cells cover.

    The bytes are 256 colours as red, green, blue and alpha, then each pixel's colour number.
    """
    box, zoom = cells.bounding_box, view.zoom
    seen = view.box.intersection(box and in_pixels(box, zoom)) or Box(0, 0, 0, 0)
    x, y = seen.x << zoom, seen.y << zoom
    scheme, part = scheme_for(automaton_of(rule), theme), Viewport(seen, zoom)
    sampled = zoom > 0 and scheme.tinted and seen.width * seen.height <= _MOST_SAMPLED >> 2 * zoom
    palette = scheme.states if sampled or zoom == 0 else scheme.shades(np.arange(256))
    colours = np.full((256, 4), 255, np.uint8)
    colours[: len(palette), :3] = palette
    payload = colours.tobytes()
    if seen.width:
        payload += (_samples(cells, rule, part) if sampled else part.pixels(cells)).tobytes()
    place = {"x": f"{x:x}", "y": f"{y:x}", "width": seen.width, "height": seen.height}
    look = scheme.theme
    return {**place, "zoom": zoom, "lines": look.lines, "outside": look.outside}, payload


def followed(pattern: Pattern) -> Box | None:
    """Return the box to keep in view. That of a small pattern across a seam runs past the edge."""
    cells, box, grid = cells_of(pattern), pattern.bounding_box, pattern.rule.grid
    if not (box and grid and grid.kind != "P"):
        return box
    edges = list(box)
    for axis, side in enumerate([grid.width, grid.height]):
        if side and 4 * box[axis + 2] > 3 * side:
            near, far = (cropped(cells, half).bounding_box for half in _halves(box, axis))
            if near and far and 4 * (span := near[axis] + near[axis + 2] + side - far[axis]) < side:
                edges[axis], edges[axis + 2] = far[axis], span
    return Box(*edges)


def _halves(box: Box, axis: int) -> tuple[Box, Box]:
    near, far = list(box), list(box)
    near[axis + 2] //= 2
    far[axis] += near[axis + 2]
    far[axis + 2] -= near[axis + 2]
    return Box(*near), Box(*far)


def centred_view(view: Viewport, box: Box, screens: int) -> Viewport:
    """Return a view of the same size on the middle of a box, which spans at most 2^`screens` views.

    A page that follows cannot know where a step will take the pattern, so it leaves this to us.
    """
    _, _, width, height = view.box
    zoom = max(view.zoom, Viewport.fitting(box, width, height).zoom - screens)
    x, y, across, down = in_pixels(box, zoom)
    return Viewport(Box(x + (across - width) // 2, y + (down - height) // 2, width, height), zoom)


def hexadecimal(numbers: Iterable[int]) -> list[str]:
    return [f"{number:x}" for number in numbers]


def _samples(cells: Cells, rule: Rule, view: Viewport) -> Pixels:
    """Return a state for each pixel. Where state 0 is not just space, it gets its fair share."""
    if automaton_of(rule).keeps_empty:
        return view.samples(cells)
    states = cells.bitmap(Box(*(edge << view.zoom for edge in view.box))).to_states()
    return states[:: 1 << view.zoom, :: 1 << view.zoom]


def _names(automaton: Automaton) -> Sequence[str]:
    if automaton.names:
        return automaton.names
    if automaton.states == 2 or (automaton.overlay and automaton.overlay.family == "Generations"):
        return ["dead", "alive", *(f"dying {age}" for age in range(1, automaton.states - 1))]
    return [f"state {state}" for state in range(automaton.states)]


def _plot(samples: Sequence[Counts]) -> JsonObject:
    """Return the population curve scaled to a unit square, with the range that it spans."""
    populations = [sample.population for sample in samples]
    low, high = min(populations), max(populations)
    points = [(0.0, 0.5), (1.0, 0.5)]
    if low < high:
        times = _scaled([sample.generation for sample in samples], 4)
        points = list(zip(times, _scaled(populations, 2), strict=True))
    return {"points": points, "low": f"{low:x}", "high": f"{high:x}"}


def _scaled(numbers: list[int], digits: int) -> list[float]:
    low, span = min(numbers), max(numbers) - min(numbers)
    return [round((number - low) / (span or 1), digits) for number in numbers]


def _curve(counts: list[int]) -> str:
    """Return counts as bytes from 0 to 255, in hexadecimal, or "" if they stay level above 0."""
    low, span = min(counts), max(counts) - min(counts)
    if low and not span:
        return ""
    return bytes(255 * (count - low) // (span or 1) for count in counts).hex()
