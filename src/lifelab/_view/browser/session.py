"""One board being watched and edited: a request goes in and its reply comes out.

A session knows nothing of its transport. Requests and replies are JSON objects with a payload of
bytes beside them. It never speaks first, and opens no file: boards arrive and leave as bytes.
"""

import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from lifelab._errors import ChoiceError, InputError, LifelabError, warn, warnings_gathered
from lifelab._host.counts import parse_coordinate, parse_count
from lifelab._pattern import Pattern
from lifelab._rules import Rule, automaton_of
from lifelab._sources import named
from lifelab._view import starts
from lifelab._view.browser import frames, opening, rules
from lifelab._view.browser.editor import TURNS, Editor
from lifelab._view.browser.identification import Identification
from lifelab._view.browser.requests import (
    JsonObject,
    answers,
    box_or_none,
    not_understood,
    place,
    stroke,
    within,
)
from lifelab._view.browser.sheets import sheet_of
from lifelab._view.player import Player
from lifelab._view.stills import arrays_of, with_arrays
from lifelab._view.timeline import Metadata, Moment, Opening, Timeline, fresh_seed

_COMMENT_CHARACTERS = 500_000
_MOST_CHOICES = 1000
_PATIENCE = 0.5  # Seconds.
_LONGEST_FIRST_STRIDE = 64  # Up to here, the speed slider has a stop at each power of two.
# Cells that were lifted are put down before these requests, which take the board as it looks.
_SETTLING = {"toggle", "play", "step", "go", "reset", "rule", "tune", "save", "identify", "census"}
_SETTLING |= {"select", "all", "copy", "cut", "delete", "paste", "draw"}
_EDITS = {"select", "all", "delete", "turn", "lift", "move", "place", "cancel"}

Reply = tuple[JsonObject, bytes]


class Session:
    """Answers the front end. Several pages may share one, from any threads.

    The first page is shown the `notices`. One that the session ends with asks before it closes.
    """

    def __init__(
        self,
        first: Opening,
        *,
        largest_file: int = 64_000_000,
        notices: Sequence[str] = (),
        ends_with_page: bool = False,
    ) -> None:
        self.largest_file = largest_file
        self._notices = notices
        self._ends_with_page = ends_with_page
        self._saved = {0}  # The revisions that the user has a copy of.
        self._models: dict[str, Rule] = {}  # The Python rules that have been on show, by name.
        self._timeline = Timeline(first)
        self._player = Player(self._timeline)
        self._editor = Editor(self._player)
        self._identification: Identification | None = None
        self._identifications = 0
        self._is_paced = False  # Whether the speed is a model's, which the next board is spared.
        self._lock = threading.Lock()
        self._begin(first)

    @property
    def now(self) -> Moment:
        """What is on show. It is a value, so this does not wait for a request."""
        return self._timeline.now

    def settle(self) -> None:
        """Put down any lifted cells that fit, as a command would. Never wait for a long request."""
        if self._lock.acquire(timeout=_PATIENCE):
            try:
                with suppress(InputError):
                    self._editor.settle()
            finally:
                self._lock.release()

    def replace(self, other: Opening) -> None:
        """Show another board, which Python has made."""
        with self._lock:
            self._open(other)

    def answer(self, request: Any, payload: bytes = b"") -> Reply:
        """Return the reply and its payload. A refusal has an "error" and changes no pattern.

        Whatever lifelab warns of meanwhile is the reply's "notice".
        """
        identity = {"id": request.get("id") if isinstance(request, dict) else None}
        try:
            with self._lock, warnings_gathered() as notices:
                reply, data = self._dispatch(request, payload)
        except ChoiceError as error:
            choice = {"option": error.option, "values": error.values[:_MOST_CHOICES]}
            return identity | {"error": error.doubt, "choice": choice}, b""
        except (LifelabError, MemoryError) as error:
            return identity | {"error": _cause(error)}, b""
        if notices:
            reply["notice"] = "\n".join(dict.fromkeys(notices))
        return identity | reply, data

    def _dispatch(self, request: Any, payload: bytes) -> Reply:
        match request:
            case {"do": str(action)} if action in _SETTLING:
                self._editor.settle()
        match request:
            case {"do": "frame"}:
                return self._frame(request)
            case {"do": "save", "suffix": ".rle" | ".mc" | ".npz" as suffix}:
                return {}, self._save(suffix)
            case {"do": "copy" | "cut" as action}:
                text = self._editor.copy()
                if action == "cut":
                    self._editor.delete()
                return {}, text
            case {"do": "about" | "code" | "library" | "position" | "finding"}:
                return self._tell(request), b""
            case {"do": "identify" | "census" as question}:
                self._identification = Identification(question, self._editor.subject)
                self._identifications += 1
                return {"number": self._identifications}, b""
            case {"do": "hello"}:
                pass
            case {"do": "forget"}:
                self._identification = None
            case {"do": "describe"}:
                self._describe(request, payload)
            case {"do": "open" | "named" | "model" | "soup" | "alone"}:
                self._open(self._opening(request, payload))
            case {"do": "clear"}:
                self._clear()
            case {"do": "paste"}:
                return self._paste(request, payload), b""
            case {"do": str(action)} if action in _EDITS:
                self._edit(request)
            case {"do": "draw"}:
                return {"changed": self._draw(request)}, b""
            case {"do": "rule", "text": str(text)}:
                return self._change_rule(text, live=bool(request.get("live"))), b""
            case {"do": "reset"}:
                self._reset()
            case _:
                self._control(request)
        return {}, b""

    def _frame(self, request: JsonObject) -> Reply:
        """Do a slice of work and show the result."""
        try:
            self._player.work()
        except (LifelabError, MemoryError) as error:
            self._player.release()
            warn(_cause(error))
        reply, payload = frames.frame(self._player, self._editor, request)
        reply["status"]["unsaved"] = self._ends_with_page and self._has_unsaved_edits
        return reply, payload

    @property
    def _has_unsaved_edits(self) -> bool:
        piece = self._editor.piece
        is_moved = piece is not None and piece.hole is not None
        return is_moved or self._timeline.now.revision not in self._saved

    def _save(self, suffix: str) -> bytes:
        now = self.now
        if suffix == ".npz":
            data = opening.archive_of(now.described, now.seed)
        else:
            data = opening.file_of(now.described, suffix)
        self._saved.add(now.revision)
        if self._editor.piece:
            warn("What floats is not in the file, since it has not been placed.")
        return data

    def _tell(self, request: JsonObject) -> JsonObject:
        match request:
            case {"do": "about"}:
                name, author, lines = self._timeline.now.metadata
                comments = "\n".join(lines)
                shown = comments[:_COMMENT_CHARACTERS]
                omitted = len(comments) - len(shown)
                return {"name": name, "author": author, "comments": shown, "omitted": omitted}
            case {"do": "library"}:
                for notice in self._notices:
                    warn(notice)
                self._notices = ()
                models = [[name, it.title, it.summary] for name, it in starts.library().items()]
                patterns = opening.catalogue()
                return {"models": models, "patterns": patterns, "largestFile": self.largest_file}
            case {"do": "code"}:
                return {"code": self.now.code}
            case {"do": "position", "x": str(x), "y": str(y)}:
                return {"cell": frames.hexadecimal(map(parse_coordinate, (x, y)))}
            case {"do": "finding", "number": self._identifications} if self._identification:
                return {"finding": self._identification.finding}
            case {"do": "finding"}:
                raise InputError("another tab has taken this question's place")
        raise not_understood()

    def _control(self, request: Any) -> None:
        player, timeline = self._player, self._timeline
        match request:
            case {"do": "toggle"}:
                player.toggle()
            case {"do": "play"}:
                player.play()
            case {"do": "step", "forward": bool(forward)}:
                player.step(player.stride if forward else -player.stride)
            case {"do": "go", "text": str(text)}:
                player.go(parse_count(text))
            case {"do": "speed"}:
                stride = 2 ** within(request, "exponent", 0, 64)
                player.set_speed(within(request, "rate", 1, 60), stride)
            case {"do": "tune", "name": str(name), "value": int() | float() as value}:
                rule = rules.tuned(timeline.shown.rule, name, value)
                player.tune(rule, continues=bool(request.get("continues")))
            case {"do": "undo"}:
                player.release()
                timeline.undo()
            case {"do": "redo"}:
                player.release()
                timeline.redo()
            case _:
                raise not_understood()

    def _edit(self, request: JsonObject) -> None:
        editor = self._editor
        match request:
            case {"do": "select", "box": box}:
                editor.select(box_or_none(box))
            case {"do": "all"}:
                editor.select(self._timeline.pattern.bounding_box)
            case {"do": "delete"}:
                editor.delete()
            case {"do": "turn", "how": str(how)} if how in TURNS:
                editor.turn(TURNS[how])
            case {"do": "lift"}:
                editor.lift()
            case {"do": "move"}:
                editor.move(*place(request))
            case {"do": "place"}:
                editor.move(*place(request))
                editor.place()
            case {"do": "cancel"}:
                editor.hold(None)
            case _:
                raise not_understood()

    def _draw(self, request: JsonObject) -> bool:
        after = sheet_of(self.now, request).drawn(stroke(request))
        self._player.release()
        if after is not None:
            self._timeline.edit(after, continues=bool(request.get("continues")))
        return after is not None

    def _clear(self) -> None:
        if isinstance(still := self.now.shown, Pattern):
            self._open(Opening(Pattern.from_numpy([[0]], rule=still.rule)))
        else:
            self._player.release()
            self._timeline.edit(with_arrays(still, list(map(np.zeros_like, arrays_of(still)))))

    def _describe(self, request: JsonObject, payload: bytes) -> None:
        """Only what was typed in comes. Comments come as the payload, since they may be long."""
        name, author, comments = self._timeline.now.metadata
        if isinstance(request.get("name"), str):
            name = request["name"].strip()
        if isinstance(request.get("author"), str):
            author = request["author"].strip()
        if request.get("comments"):
            comments = tuple(payload.decode(errors="replace").splitlines())
        self._timeline.describe(Metadata(name, author, comments))

    def _change_rule(self, text: str, *, live: bool) -> JsonObject:
        still = self.now.shown
        rule = rules.typed_rule(text, still.rule, self._models)
        if not rules.has_like_cells(still.rule, rule):
            self._open(starts.suited_to(rule, self.now.seed))
        elif rules.has_spare_states(still, rule) and not live:
            return {"error": f"{rule} lacks some of this pattern's states.", "offer": "live"}
        elif rule != still.rule:
            changed = rules.carried_over(still, rule)
            self._player.release(keep_playing=True)
            self._timeline.edit(changed)
            if self.now.selection:
                self._editor.select(self.now.selection)
        return {}

    def _reset(self) -> None:
        """Go back to the first generation, under the present rule if it can be."""
        start, rule = self.now.start, self.now.shown.rule
        if start.rule is not rule:
            try:
                start = rules.carried_over(start, rule)
            except InputError as error:
                warn(f"The rule is {start.rule} again, because {error}.")
        self._player.release()
        self._timeline.reset(start)

    def _paste(self, request: JsonObject, payload: bytes) -> JsonObject:
        match request:
            case {"named": str(name)}:
                pattern = named(name)
            case _:
                pattern = opening.pasted(self._upload(request, payload), self._timeline.shown.rule)
        self._editor.paste(pattern)
        return {"size": frames.hexadecimal(self._editor.held().box[2:])}

    def _opening(self, request: JsonObject, payload: bytes) -> Opening:
        rule = self.now.shown.rule
        match request:
            case {"do": "open", "pasted": True}:
                return Opening(opening.pasted(self._upload(request, payload), rule))
            case {"do": "open"}:
                return opening.reopened(
                    self._upload(request, payload), [rule, *self._models.values()]
                )
            case {"do": "named", "name": str(name)}:
                return Opening(named(name))
            case {"do": "model", "name": str(name)}:
                return starts.library_model(name, fresh_seed())
            case {"do": "soup", "side": side, "percent": int() | float() as percent}:
                return opening.new_soup(side, percent, rule, torus=bool(request.get("torus")))
            case {"do": "alone"}:
                return Opening(self._editor.held().source)
        raise not_understood()

    def _open(self, other: Opening) -> None:
        self._player.release()
        self._editor.hold(None)
        self._timeline.open(other)
        self._begin(other)

    def _begin(self, other: Opening) -> None:
        automaton = automaton_of(other.still.rule)
        if automaton.model or not automaton.built_in:
            name = automaton.model.name if automaton.model else automaton.text
            self._models[name] = other.still.rule
        if other.every or self._is_paced:
            stride = min(1 << (other.every or 1).bit_length() - 1, _LONGEST_FIRST_STRIDE)
            self._player.set_speed(60 if stride > 1 else 30, stride)
        self._is_paced = other.every > 1
        if other.every:
            self._player.play()

    def _upload(self, request: JsonObject, payload: bytes) -> opening.Upload:
        if not isinstance(name := request.get("name"), str):
            raise not_understood()
        if len(payload) > self.largest_file:
            raise InputError(f"{name} is over {self.largest_file / 1e6:g} MB")
        return opening.Upload(payload, name, answers(request))


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, LifelabError) else "there is not enough memory for that"
