"""A frame as the front end reads it: the status as plain JSON values, and the picture as bytes.

JSON's numbers are doubles in a browser, so an integer that may be large is hexadecimal text.
"""

from collections.abc import Iterable
from typing import Any

from lifelab._cells import Box
from lifelab._cells.window import in_pixels
from lifelab._pictures.viewport import Viewport
from lifelab._rules import automaton_of
from lifelab._view.browser import curves
from lifelab._view.browser.editor import Editor
from lifelab._view.browser.requests import JsonObject, place, within
from lifelab._view.browser.rules import adjustable
from lifelab._view.browser.sheets import PatternSheet, Sheet, sheet_of
from lifelab._view.player import Player
from lifelab._view.timeline import Timeline

_LONGEST_TITLE = 300
_LONGEST_SIDE = 8192  # Pixels of a frame.
_FARTHEST_ZOOM = 65536


def frame(player: Player, editor: Editor, request: JsonObject) -> tuple[JsonObject, bytes]:
    """Return the status, and the picture unless the page knows that already."""
    zoom = within(request, "zoom", 0, _FARTHEST_ZOOM)
    size = [within(request, side, 1, _LONGEST_SIDE) for side in ("width", "height")]

    def view_from(corner: Any) -> Viewport:
        x, y = place(corner)
        return Viewport(Box(x >> zoom, y >> zoom, *size), zoom)

    view, sheet = view_from(request), sheet_of(player.timeline.now, request)
    followed = sheet.followed if request.get("follow") is not None else None
    status = _status(player, editor, sheet)
    status["followed"] = followed and hexadecimal(followed)
    status["reading"] = sheet.reading(*place(request["probe"])) if request.get("probe") else []
    reply: JsonObject = {"status": status, "wait": player.wait}
    if request.get("known") == status["version"]:
        return reply, b""

    if followed:
        view = _centred_view(view, followed, within(request, "follow", 0, 2 * _FARTHEST_ZOOM))
    reply["picture"], payload = sheet.picture(view)
    if (piece := editor.piece) and request.get("piece") and isinstance(sheet, PatternSheet):
        view = view_from(request["piece"])  # In the piece's own frame, so its cells need not move.
        reply["piece"], more = sheet.picture_of(piece.cells, automaton_of(piece.rule), view)
        payload += more
    if request.get("legend"):
        reply["legend"] = _legend(player.timeline, sheet)
    return reply, payload


def hexadecimal(numbers: Iterable[int]) -> list[str]:
    return [f"{number:x}" for number in numbers]


def _status(player: Player, editor: Editor, sheet: Sheet) -> JsonObject:
    """Return everything that the controls and readouts show."""
    timeline, piece = player.timeline, editor.piece
    now, shown, automaton = timeline.now, timeline.shown, automaton_of(timeline.shown.rule)
    return sheet.facts | {
        "opened": now.opened,
        "version": f"{now.opened}.{timeline.version}.{editor.version}",
        "edition": timeline.edition,
        "name": now.metadata.name[:_LONGEST_TITLE],
        "author": now.metadata.author[:_LONGEST_TITLE],
        "generation": f"{shown.generation:x}",
        "box": sheet.box and hexadecimal(sheet.box),
        "grid": sheet.grid and hexadecimal(sheet.grid),
        "wraps": sheet.wraps,
        "selection": now.selection and hexadecimal(now.selection),
        "floating": piece and hexadecimal(piece.box),
        "hole": piece and piece.hole and hexadecimal(piece.hole),
        "rule": str(shown.rule),
        "states": sheet.states,
        "named": bool(automaton.about.names),
        "parameters": {
            name: {"value": value, "kind": type(value).__name__}
            for name, value in adjustable(shown.rule).items()
        },
        "seed": None if automaton.deterministic and not now.code else f"{now.seed:x}",
        "hasCode": bool(now.code),
        "playing": player.playing,
        "seeking": player.target is not None and not player.playing,
        "progress": player.progress,
        "rate": player.rate,
        "exponent": player.stride.bit_length() - 1,
        "engine": player.engine,
        "axis": curves.axis(timeline.samples),
        "total": curves.of_field(timeline.samples, sheet.field),
        "can": {
            "undo": bool(timeline.undoable),
            "redo": bool(timeline.redoable),
            "back": shown.generation > now.edited.generation,
            "reset": shown.generation > now.start.generation,
        },
    }


def _legend(timeline: Timeline, sheet: Sheet) -> JsonObject:
    """Return each field's curve, and the name, colour and curve of each state of that on show."""
    samples, fields = timeline.samples, range(len(timeline.samples[-1].tallies))
    legend: JsonObject = {"names": [], "colours": [], "curves": []}
    if sheet.states:
        legend = {"names": sheet.names, "colours": sheet.scheme.states.tolist()}
        legend["curves"] = curves.of_states(samples, sheet.field, sheet.states, sheet.area)
    return legend | {"fields": [curves.of_field(samples, field) for field in fields]}


def _centred_view(view: Viewport, box: Box, screens: int) -> Viewport:
    """Return a view of the same size on the middle of a box, which spans at most 2^`screens` views.

    A page that follows cannot know where a step will take the pattern, so it leaves this to us.
    """
    _, _, width, height = view.box
    zoom = max(view.zoom, Viewport.fitting(box, width, height).zoom - screens)
    x, y, across, down = in_pixels(box, zoom)
    return Viewport(Box(x + (across - width) // 2, y + (down - height) // 2, width, height), zoom)
