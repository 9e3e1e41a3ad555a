"""What a viewer remembers of a pattern: its edits, and enough of its run to go back.

Life cannot run backwards, so an earlier generation is found by running forwards from a checkpoint.

Invariant: every checkpoint, and the pattern on show, evolved from the latest edit, under the rules
that the schedule gives for the generations between.
"""

import secrets
from bisect import bisect_right
from collections import deque
from itertools import count
from typing import NamedTuple

from lifelab._cells import Bitmap, Box, state_counts
from lifelab._cells.text import number_text
from lifelab._errors import InputError
from lifelab._pattern import Pattern, cells_of
from lifelab._rules import Rule
from lifelab._sources import named
from lifelab._sources.catalogue import CATALOGUE

_UNDO_STEPS = 200
_CHECKPOINTS = 64
_MEMORY = 128 << 20  # Bytes for the checkpoints, and as many again for undoing.
_SAMPLES = 240


class Metadata(NamedTuple):
    """What is written about a pattern. It holds for every generation."""

    name: str
    author: str
    comments: tuple[str, ...]


class Snapshot(NamedTuple):
    """All that undo brings back."""

    opened: str  # Changes when another pattern is opened, but not when this one is edited.
    metadata: Metadata
    start: Pattern  # Where reset goes.
    edited: Pattern  # The latest edit, or else the start.
    shown: Pattern
    schedule: tuple[tuple[int, Rule], ...] = ()  # From which generation each new parameter holds.
    selection: Box | None = None
    revision: int = 0  # Names the user's latest change to what was opened, if there is one.


class Counts(NamedTuple):
    """The counts of a generation that was on show."""

    generation: int
    population: int
    states: dict[int, int]


class Timeline:
    """A pattern with its past. A run of steps is undone as one, apart from the edit before it."""

    def __init__(self, pattern: Pattern) -> None:
        self.undoable: deque[Snapshot] = deque(maxlen=_UNDO_STEPS)
        self.redoable: list[Snapshot] = []
        self.samples: deque[Counts] = deque(maxlen=_SAMPLES)
        self.version = 0  # Changes whenever the pattern on show does.
        self.edition = 0  # Likewise, but not when the pattern merely runs.
        self._revisions = count(1)
        self._checkpoints: list[Pattern] = []
        self._running = False  # Whether the latest thing to undo is a run of steps.
        self.now = _opening(pattern)
        self._enter(self.now)

    @property
    def shown(self) -> Pattern:
        return self.now.shown

    def open(self, pattern: Pattern) -> None:
        """Replace everything with another pattern."""
        self._keep_for_undo()
        self._enter(_opening(pattern))

    def edit(self, pattern: Pattern, *, continues: bool = False) -> None:
        """Replace the present generation. An edit that `continues` is undone with the last one."""
        if not continues:
            self._keep_for_undo()
        if pattern.population != self.shown.population and _is_built_in(self.now.metadata):
            self.now = self.now._replace(metadata=Metadata("", "", ()))
        start = pattern if pattern.generation == self.now.start.generation else self.now.start
        self.now = self.now._replace(start=start, revision=next(self._revisions))
        self._enter(self.now._replace(edited=pattern, shown=pattern, schedule=()))

    def describe(self, metadata: Metadata) -> None:
        if metadata != self.now.metadata:
            self._keep_for_undo()
            self.now = self.now._replace(metadata=metadata, revision=next(self._revisions))

    def select(self, box: Box | None) -> None:
        self.now = self.now._replace(selection=box)

    def tune(self, rule: Rule, *, continues: bool = False) -> None:
        """Go on from here with other parameters. Earlier generations stay as they are."""
        tuned, here = self.shown.with_rule(rule), self.shown.generation
        if not continues:
            self._keep_for_undo()
        earlier = (change for change in self.now.schedule if change[0] < here)
        self.now = self.now._replace(schedule=(*earlier, (here, rule)))
        self._checkpoints = [each for each in self._checkpoints if each.generation < here]
        self.edition += 1
        self._display(tuned)
        self.keep_checkpoint()

    def rule_at(self, generation: int) -> tuple[Rule, int | None]:
        """Return the rule of the step from a generation, and where the next one takes over."""
        schedule = self.now.schedule
        index = bisect_right(schedule, generation, key=lambda change: change[0])
        rule = schedule[index - 1][1] if index else self.now.edited.rule
        return rule, schedule[index][0] if index < len(schedule) else None

    def reset(self, start: Pattern) -> None:
        """Return to the first generation, which `start` holds. Undo comes back from there."""
        if start is not self.shown:
            self._keep_for_undo()
            self._enter(self.now._replace(start=start, edited=start, shown=start, schedule=()))

    def undo(self) -> None:
        if self.undoable:
            self.redoable.append(self.now)
            self._enter(self.undoable.pop())

    def redo(self) -> None:
        if self.redoable:
            self.undoable.append(self.now)
            self._enter(self.redoable.pop())

    def show(self, pattern: Pattern) -> None:
        """Show another generation of the same run."""
        if pattern.generation == self.shown.generation:
            return
        if not self._running:
            self._keep_for_undo()
        self._running = pattern.generation != self.undoable[-1].shown.generation
        if not self._running:  # The run has come back to where it began.
            self.undoable.pop()
        self._display(pattern)

    def keep_checkpoint(self) -> None:
        """Keep the generation on show. Older checkpoints thin out to make room."""
        kept = self._checkpoints
        kept.append(self.shown)
        while len(kept) > 1 and (len(kept) > _CHECKPOINTS or sum(map(bytes_in, kept)) > _MEMORY):
            del kept[-2::-2]

    def rewind(self, generation: int) -> Pattern:
        """Return the latest pattern in hand that is not after `generation`."""
        edited = self.now.edited
        if generation < edited.generation:
            first = number_text(edited.generation)
            if edited.generation == self.now.start.generation:
                raise InputError(f"this pattern starts at generation {first}")
            raise InputError(f"the pattern was edited at generation {first}; undo or reset first")
        self._checkpoints = [each for each in self._checkpoints if each.generation <= generation]
        return self._checkpoints[-1] if self._checkpoints else edited

    def _keep_for_undo(self) -> None:
        self._running = False
        self.redoable.clear()
        self.undoable.append(self.now)
        while len(self.undoable) > 1 and _total_bytes(self.undoable) > _MEMORY:
            self.undoable.popleft()

    def _enter(self, snapshot: Snapshot) -> None:
        self.now, self._running = snapshot, False
        self.edition += 1
        self._checkpoints.clear()
        self.samples.clear()
        self._display(snapshot.shown)

    def _display(self, pattern: Pattern) -> None:
        self.now = self.now._replace(shown=pattern)
        self.version += 1
        while self.samples and self.samples[-1].generation >= pattern.generation:
            self.samples.pop()
        counts = state_counts(cells_of(pattern))
        self.samples.append(Counts(pattern.generation, pattern.population, counts))


def bytes_in(pattern: Pattern) -> int:
    """Return the size of a pattern's cells as they are held."""
    cells = cells_of(pattern)
    if isinstance(cells, Bitmap):
        return cells.words.nbytes
    return cells.leaves.nbytes + sum(nodes.nbytes for nodes in cells.levels)


def _is_built_in(metadata: Metadata) -> bool:
    """Tell whether these are the catalogue's words, which an edit makes untrue. A user's stay."""
    names = (name for name, entry in CATALOGUE.items() if entry.title == metadata.name)
    return any(_opening(named(name)).metadata == metadata for name in names)


def _opening(pattern: Pattern) -> Snapshot:
    metadata = Metadata(pattern.name, pattern.author, pattern.comments)
    return Snapshot(secrets.token_hex(8), metadata, pattern, pattern, pattern)


def _total_bytes(snapshots: deque[Snapshot]) -> int:
    """Return the bytes that the snapshots hold, counting cells once however many share them."""
    patterns = (each for it in snapshots for each in (it.start, it.edited, it.shown))
    return sum(map(bytes_in, {id(cells_of(each)): each for each in patterns}.values()))
