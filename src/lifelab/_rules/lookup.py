"""A rule as a table of next states, indexed by a weighted total of the neighbourhood.

Wolfram's lists are written in this way. With the powers of the number of states as weights, the
total spells the whole neighbourhood, so any deterministic rule can be.
"""

import hashlib
from itertools import product
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lifelab._rules.automaton import Automaton
from lifelab._rules.diagram import HERE, Diagram, DiagramBuilder, Numbers, Sum
from lifelab._rules.digested import Digested
from lifelab._rules.program import Cases
from lifelab._rules.tree import Neighbourhoods

WideStates: TypeAlias = NDArray[np.unsignedinteger[Any]]  # A Wolfram list may have over 256.


class Lookup(Digested):
    """The semantics of a rule whose next state is `entries[total]`, or 0 past their end."""

    def __init__(self, states: int, weights: Numbers, entries: NDArray[Any]) -> None:
        """`weights` lie over the neighbourhood, unmirrored, and none is negative."""
        self.states = states
        used = len(entries) - int((entries[::-1] != 0).argmax()) if entries.any() else 0
        self.entries: WideStates = np.zeros(used + 1, np.min_scalar_type(states - 1))
        self.entries[:used] = entries[:used]
        self.weights = np.minimum(weights, used)  # A higher one would select the same last 0.
        numbers = np.concatenate([[states, *weights.shape], self.weights.ravel()], dtype=np.int64)
        self._digest = hashlib.sha256(numbers.tobytes() + self.entries.tobytes()).hexdigest()

    @property
    def ranges(self) -> tuple[int, ...]:
        """How far a cell sees along each axis of an array."""
        return tuple(side // 2 for side in self.weights.shape)

    @property
    def size(self) -> int:
        return len(self.entries)

    def next_states(self, cells: Neighbourhoods) -> WideStates:
        """Return the next state of each of some neighbourhoods of 3 x 3 cells."""
        dy, dx = self.ranges
        total = sum(w * cells[x - dx, y - dy] for (y, x), w in np.ndenumerate(self.weights))
        return self.entries.take(np.asarray(total), mode="clip")

    def diagrams(self) -> tuple[Diagram, ...]:
        builder = DiagramBuilder(self.states)
        firsts = np.flatnonzero(np.diff(self.entries.astype(np.int16), prepend=-1))
        ranges = zip(firsts.tolist(), self.entries[firsts].tolist(), strict=True)
        root = builder.branch(Sum.weighted(self.weights, np.arange(self.states)), ranges)
        return (builder.diagram(root),)


def next_states(automaton: Automaton) -> NDArray[np.uint8]:
    """Return the table of a `uniform` rule of radius 1, with an axis for each cell that it sees.

    The axes are in reading order, and the states are true ones, whatever the background.
    """
    states, dimensions = automaton.states, automaton.dimensions
    shape = (states,) * 3**dimensions
    if automaton.table is not None:
        octets = np.frombuffer(automaton.table.to_bytes(64, "little"), np.uint8)
        return np.unpackbits(octets, bitorder="little").reshape(shape)
    places = product((-1, 0, 1), repeat=dimensions)
    offsets = [(*place[::-1], 0, 0)[:3] for place in places]
    cells = dict(zip(offsets, np.indices(shape, np.uint8).reshape(len(shape), -1), strict=True))
    if automaton.program and not automaton.diagrams:
        (phase,) = automaton.program.phases
        assert phase.calls is not None
        seen = np.stack([cells[offset] for offset in phase.cells], axis=1)
        origins = np.zeros((len(seen), dimensions), np.int64)
        cases = Cases([seen], origins, 0, max, automaton.parameters)
        return phase.calls.results(cases)[0].reshape(shape)
    before = automaton.background(0)
    held = automaton.diagrams[0].next_states(len(cells[HERE]), lambda at, i: cells[at][i] ^ before)
    return held.reshape(shape) ^ np.uint8(automaton.background(1))
