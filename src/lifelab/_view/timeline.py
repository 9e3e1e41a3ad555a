"""What a viewer remembers of a board: its edits, and enough of its run to go back.

A rule cannot run backwards, so an earlier generation is found by running on from a keyframe.

Invariant: every keyframe, and the still on show, evolved from the latest edit, under the rules
that the schedule gives for the generations between.
"""

import secrets
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable
from itertools import count, takewhile
from typing import NamedTuple

from lifelab._cells import Box
from lifelab._cells.text import number_text
from lifelab._errors import InputError
from lifelab._pattern import Pattern
from lifelab._rules import Rule
from lifelab._sources import named
from lifelab._sources.catalogue import CATALOGUE
from lifelab._view.stills import (
    Still,
    Tally,
    bytes_in,
    diagram_rows,
    storage_of,
    tallies,
    with_rule,
)

_UNDO_STEPS = 200
_KEYFRAMES = 64
_MEMORY = 128 << 20  # Bytes for the keyframes, and as many again for undoing.
_SAMPLES = 240


class Opening(NamedTuple):
    """A board to open, and what its maker says of it."""

    still: Still
    seed: int | None = None  # None keeps the one that is in use.
    name: str = ""  # Unless it is a Pattern that has one.
    field: str = ""  # The one to show first.
    every: int = 0  # The generations between frames, if it is to start playing.
    code: str = ""  # The text of the model's file.


class Metadata(NamedTuple):
    """What is written about a board. It holds for every generation."""

    name: str
    author: str
    comments: tuple[str, ...]


class Moment(NamedTuple):
    """All that undo brings back."""

    opened: str  # Changes when another board is opened, but not when this one is edited.
    metadata: Metadata
    seed: int  # One for every run, so going back replays the same chance.
    field: str
    code: str
    start: Still  # Where reset goes.
    edited: Still  # The latest edit, or else the start.
    shown: Still
    trail: tuple[Still, ...] = ()  # Under a 1-D rule, the generations just before that, in order.
    schedule: tuple[tuple[int, Rule], ...] = ()  # From which generation each new parameter holds.
    selection: Box | None = None
    revision: int = 0  # Names the user's latest change to what was opened, if there is one.

    @property
    def described(self) -> Still:
        """What is on show, with what is written about it if it is a Pattern."""
        if isinstance(self.shown, Pattern):
            return self.shown.with_metadata(**self.metadata._asdict())
        return self.shown


class Sample(NamedTuple):
    """The counts of a generation that was on show."""

    generation: int
    tallies: list[Tally]  # One for each field.
    joined: bool  # It came by a step from the sample before, and not by a jump.


class Timeline:
    """A board with its past. A run of steps is undone as one, apart from the edit before it."""

    def __init__(self, opening: Opening) -> None:
        self.undoable: deque[Moment] = deque(maxlen=_UNDO_STEPS)
        self.redoable: list[Moment] = []
        self.samples: deque[Sample] = deque(maxlen=_SAMPLES)
        self.version = 0  # Changes whenever the still on show does.
        self.edition = 0  # Likewise, but not when the board merely runs.
        self._revisions = count(1)
        self._keyframes: list[Still] = []
        self._running = False  # Whether the latest thing to undo is a run of steps.
        self.now = _first_moment(opening, fresh_seed())
        self._enter(self.now)

    @property
    def shown(self) -> Still:
        return self.now.shown

    @property
    def pattern(self) -> Pattern:
        """The still on show, for what only a Pattern can do."""
        if not isinstance(self.now.shown, Pattern):
            raise InputError("that is only for a pattern, and this board is an array")
        return self.now.shown

    def open(self, opening: Opening) -> None:
        """Replace everything with another board."""
        self._keep_for_undo()
        self._enter(_first_moment(opening, self.now.seed))

    def edit(self, still: Still, *, continues: bool = False) -> None:
        """Replace the present generation. An edit that `continues` is undone with the last one."""
        if not continues:
            self._keep_for_undo()
        now = self.now._replace(revision=next(self._revisions), schedule=())
        is_other = isinstance(still, Pattern) and still.population != self.pattern.population
        if is_other and _is_built_in(now.metadata):
            now = now._replace(metadata=Metadata("", "", ()))
        if still.rule.states != self.shown.rule.states:
            now = now._replace(trail=())  # Its states may have no colour now.
        start = still if still.generation == now.start.generation else now.start
        self._enter(now._replace(start=start, edited=still, shown=still))

    def describe(self, metadata: Metadata) -> None:
        if metadata != self.now.metadata:
            self._keep_for_undo()
            self.now = self.now._replace(metadata=metadata, revision=next(self._revisions))

    def select(self, box: Box | None) -> None:
        self.now = self.now._replace(selection=box)

    def tune(self, rule: Rule, *, continues: bool = False) -> None:
        """Go on from here with other parameters. Earlier generations stay as they are."""
        tuned, here = with_rule(self.shown, rule), self.shown.generation
        if not continues:
            self._keep_for_undo()
        earlier = (change for change in self.now.schedule if change[0] < here)
        self.now = self.now._replace(schedule=(*earlier, (here, rule)))
        self._keyframes = [each for each in self._keyframes if each.generation < here]
        self.edition += 1
        self._display(tuned)
        self.keep_keyframe()

    def rule_at(self, generation: int) -> tuple[Rule, int | None]:
        """Return the rule of the step from a generation, and where the next one takes over."""
        schedule = self.now.schedule
        index = bisect_right(schedule, generation, key=lambda change: change[0])
        rule = schedule[index - 1][1] if index else self.now.edited.rule
        return rule, schedule[index][0] if index < len(schedule) else None

    def reset(self, start: Still) -> None:
        """Return to the first generation, which `start` holds. Undo comes back from there."""
        if start is not self.shown:
            self._keep_for_undo()
            fresh = self.now._replace(start=start, edited=start, shown=start, trail=(), schedule=())
            self._enter(fresh)

    def undo(self) -> None:
        if self.undoable:
            self.redoable.append(self.now)
            self._enter(self.undoable.pop())

    def redo(self) -> None:
        if self.redoable:
            self.undoable.append(self.now)
            self._enter(self.redoable.pop())

    def show(self, still: Still, passed: Iterable[Still] = (), *, joined: bool = False) -> None:
        """Show another generation of the same run, given any that a diagram needs before it."""
        if still.generation == self.shown.generation:
            return
        if not self._running:
            self._keep_for_undo()
        self._running = still.generation != self.undoable[-1].shown.generation
        if not self._running:  # The run has come back to where it began.
            self.undoable.pop()
        if rows := diagram_rows(still):
            known = {each.generation: each for each in (*self.now.trail, self.shown, *passed)}
            wanted = range(still.generation - 1, still.generation - rows, -1)
            trail = [known[generation] for generation in takewhile(known.__contains__, wanted)]
            self.now = self.now._replace(trail=tuple(reversed(trail)))
        self._display(still, joined=joined and still.generation > self.shown.generation)

    def keep_keyframe(self) -> None:
        """Keep the generation on show. Older keyframes thin out to make room."""
        kept = self._keyframes
        kept.append(self.shown)
        while len(kept) > 1 and (len(kept) > _KEYFRAMES or sum(map(bytes_in, kept)) > _MEMORY):
            del kept[-2::-2]

    def rewind(self, generation: int) -> Still:
        """Return the latest still in hand from which all that `generation` shows can be run."""
        edited = self.now.edited
        if generation < edited.generation:
            first = number_text(edited.generation)
            if edited.generation == self.now.start.generation:
                raise InputError(f"this pattern starts at generation {first}")
            raise InputError(f"the pattern was edited at generation {first}; undo or reset first")
        latest = generation - diagram_rows(edited)
        self._keyframes = [each for each in self._keyframes if each.generation <= latest]
        return self._keyframes[-1] if self._keyframes else edited

    def _keep_for_undo(self) -> None:
        self._running = False
        self.redoable.clear()
        self.undoable.append(self.now)
        while len(self.undoable) > 1 and _total_bytes(self.undoable) > _MEMORY:
            self.undoable.popleft()

    def _enter(self, moment: Moment) -> None:
        """Make a moment the present. The curves go on if it is the same board and generation."""
        if (moment.opened, moment.shown.generation) != (self.now.opened, self.shown.generation):
            self.samples.clear()
        self.now, self._running = moment, False
        self.edition += 1
        self._keyframes.clear()
        self._display(moment.shown)

    def _display(self, still: Still, *, joined: bool = False) -> None:
        self.now = self.now._replace(shown=still)
        self.version += 1
        while self.samples and self.samples[-1].generation >= still.generation:
            joined = self.samples.pop().joined
        self.samples.append(Sample(still.generation, tallies(still), joined))


def fresh_seed() -> int:
    """Return a seed that is short enough to note down."""
    return secrets.randbelow(10**9)


def _is_built_in(metadata: Metadata) -> bool:
    """Tell whether these are the catalogue's words, which an edit makes untrue. A user's stay."""
    names = (name for name, entry in CATALOGUE.items() if entry.title == metadata.name)
    return any(_metadata(Opening(named(name))) == metadata for name in names)


def _metadata(opening: Opening) -> Metadata:
    if isinstance(pattern := opening.still, Pattern):
        return Metadata(pattern.name or opening.name, pattern.author, pattern.comments)
    return Metadata(opening.name, "", ())


def _first_moment(opening: Opening, seed: int) -> Moment:
    still, seed = opening.still, seed if opening.seed is None else opening.seed
    about = _metadata(opening), seed, opening.field, opening.code
    return Moment(secrets.token_hex(8), *about, start=still, edited=still, shown=still)


def _total_bytes(moments: deque[Moment]) -> int:
    """Return the bytes that the moments hold, counting cells once however many share them."""
    stills = {
        id(storage_of(each)): each for it in moments for each in (it.start, it.edited, it.shown)
    }
    trails = {id(it.trail): len(it.trail) * bytes_in(it.shown) for it in moments}
    return sum(map(bytes_in, stills.values())) + sum(trails.values())
