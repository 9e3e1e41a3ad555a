"""Tell when cells come back, and skip the whole turns of the cycle that they are then in.

Boards are the same if their SHA-256 is, so none is ever copied.
"""

import hashlib
from collections.abc import Callable, Hashable, Iterator
from typing import Any, Generic, TypeVar

from lifelab._cells import Bitmap, Cells
from lifelab._cells.bitmap import bands
from lifelab._engines.dense import Dense
from lifelab._engines.protocol import Engine, Samples, record, record_by_stopping
from lifelab._host.interrupts import interrupts_allowed
from lifelab._rules import Automaton

T = TypeVar("T")

# A whole number of passes of any depth. It is even, so a flashing background is in step too.
_STRIDE = 960
WORTH_WATCHING = 8 * _STRIDE
_REMEMBERED = 1024  # Looks at a board that is to be skipped.


def may_repeat(automaton: Automaton) -> bool:
    """Tell whether a board that comes back is sure to go the same way again."""
    return automaton.deterministic and not automaton.reads_generation


class Sightings(Generic[T]):
    """When each of some boards was first seen.

    After the first `most`, only the boards at doubling intervals are remembered. That is Brent's
    method: it still finds any cycle, but not its first turn.
    """

    def __init__(self, most: int) -> None:
        self._most, self._looks = most, 0
        self._first: dict[Hashable, T] = {}

    def earlier(self, key: Hashable, when: T) -> T | None:
        """Note a board, and return when it was seen before, if it was."""
        first, self._looks = self._first.get(key), self._looks + 1
        if first is None and (self._looks <= self._most or self._looks.bit_count() == 1):
            self._first[key] = when
        return first


def digest(cells: Bitmap, *setting: object) -> bytes:
    """Return the key of a board's cells, wherever they lie, and of what else sways their future."""
    whole = hashlib.sha256(repr((cells.box[2:], setting)).encode())
    for plane in cells.words:
        for rows in bands(*plane.shape):
            whole.update(plane[rows].tobytes())
    return whole.digest()


def _keys_of_bitmap(engine: Dense) -> Iterator[Hashable]:
    board = engine.view()
    yield int(board.words.sum())
    yield digest(board, board.box)


class CycleSkipper:
    """A dense engine, with the generations that it was spared added on.

    It looks at the board every `_STRIDE` generations. A sum of its words is far quicker than its
    digest, so that is taken only of a board whose sum has come back. `keys` yields those two.
    """

    def __init__(
        self, engine: Any, keys: Callable[[Any], Iterator[Hashable]] = _keys_of_bitmap
    ) -> None:
        self.name = engine.name
        self._engine: Engine = engine
        self._keys = keys
        self._skipped = self._period = 0
        self._sums: Sightings[int] = Sightings(_REMEMBERED)  # Subscripts are slow to call.
        self._digests: Sightings[int] = Sightings(_REMEMBERED)

    @property
    def generation(self) -> int:
        return self._engine.generation + self._skipped

    def work(self, target: int) -> float:
        if self._period:
            self._skipped += (target - self.generation) // self._period * self._period
        engine, target = self._engine, target - self._skipped
        if target == engine.generation:
            return 0
        if self._period or target - engine.generation < WORTH_WATCHING:
            return engine.work(target)
        next_look = engine.generation // _STRIDE * _STRIDE + _STRIDE
        engine.work(next_look)
        if engine.generation == next_look:
            self._look()
        return 0

    def record(self, target: int, samples: Samples) -> float:
        if samples.every >= WORTH_WATCHING:
            return record_by_stopping(self, target, samples)
        unskipped = samples._replace(start=samples.start - self._skipped)
        return record(self._engine, target - self._skipped, unskipped)

    def population(self) -> int:
        return self._engine.population()

    def cells(self) -> Cells:
        return self._engine.cells()

    def _look(self) -> None:
        now = self._engine.generation
        with interrupts_allowed():
            keys = self._keys(self._engine)
            if self._sums.earlier(next(keys), now) is not None:
                since = self._digests.earlier(next(keys), now)
                self._period = 0 if since is None else now - since
