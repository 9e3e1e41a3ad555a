"""What happens in one step of any rule: its phases, in order, each with the graph of one call."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple, Protocol, TypeAlias

from numpy.typing import NDArray

from lifelab._errors import InputError
from lifelab._rules.graph.build import FALSE, made
from lifelab._rules.graph.nodes import HERE, Node, Offset, Op, ordered
from lifelab._rules.layout import Layout


class Update(Enum):
    """When the cells of a phase take their turns."""

    SYNCHRONOUS = "synchronous"
    CHECKERBOARD = "checkerboard"
    ASYNCHRONOUS = "asynchronous"
    BLOCKS = "margolus"


def block_corners(dimensions: int) -> tuple[Offset, ...]:
    """Return the cells of a Margolus block, from its first, in reading order."""
    return tuple((*each[::-1], 0, 0)[:3] for each in product((0, 1), repeat=dimensions))  # type: ignore[misc]


@dataclass(frozen=True)
class Graph:
    """One call of a phase's function.

    `results[i][f]` is the new value of field f of the phase's i-th cell, in the field's kind. There
    is one row for the cell itself; or one for each cell of a block; or, under asynchronous update,
    one for the cell and each neighbour, with `written[i]` saying whether the call wrote to it.

    `fault` holds wherever the call might raise, or give an integer that does not fit its field. A
    plain call then decides. So it does where a float result is not finite, or an integer on the way
    needs over 64 bits: a kernel watches for those by itself.
    """

    results: tuple[tuple[Node, ...], ...]
    fault: Node = FALSE
    written: tuple[Node, ...] = ()

    @property
    def roots(self) -> list[Node]:
        return [*(node for row in self.results for node in row), *self.written, self.fault]

    def with_roots(self, roots: Sequence[Node]) -> "Graph":
        """Return a graph of the same shape, with these in the places of its `roots`."""
        given = iter(roots)
        results = tuple(tuple(next(given) for _ in row) for row in self.results)
        *written, fault = given
        return Graph(results, fault, tuple(written))

    @cached_property
    def operations(self) -> frozenset[Op]:
        return frozenset(node.op for node in ordered(self.roots))

    @cached_property
    def _listing(self) -> tuple[Any, ...]:
        """The graph as plain data, with a node's arguments given by their places in the list."""
        places = {node: place for place, node in enumerate(ordered(self.roots))}
        nodes = [(n.op, [places[each] for each in n.args], n.data, n.kind) for n in places]
        roots = [places[root] for root in self.roots]
        return nodes, roots, len(self.results), len(self.results[0])

    def __repr__(self) -> str:
        return f"<Graph {hashlib.sha256(repr(self._listing).encode()).hexdigest()}>"

    def __reduce__(self) -> tuple[object, ...]:
        return _from_listing, self._listing


def _from_listing(listed: list[Any], roots: list[int], cells: int, fields: int) -> Graph:
    nodes: list[Node] = []
    for op, args, data, kind in listed:
        nodes.append(made(op, [nodes[place] for place in args], data, kind))
    return Graph(((FALSE,) * fields,) * cells).with_roots([nodes[place] for place in roots])


class Cases(NamedTuple):
    """Some calls of a phase's function, all in one generation and with the same parameters."""

    cells: list[NDArray[Any]]  # for each field, [case, cell], with the cells of `Phase.cells`
    positions: NDArray[Any]  # [case, axis]: x, then any y and z
    generation: int
    draw: Callable[[int, int], int]  # (case, index) to 32 bits
    parameters: Mapping[str, float]
    where: str = ""  # For a message, as in " of board 3".


# From the fields of a turn's cells, its position and its draws, to the cells that it writes: each
# with its place among them, and the cell itself last.
Caller: TypeAlias = Callable[[Any, tuple[int, ...], Callable[[int], int]], list[tuple[int, Any]]]


class Calls(Protocol):
    """A phase's function, called on plain Python values."""

    @property
    def extras(self) -> tuple[str, ...]:
        """Which of random, position and generation it takes."""

    @property
    def draws(self) -> bool:
        """Whether it may use chance."""

    def results(self, cases: Cases) -> list[NDArray[Any]]:
        """Return each field as [case, cell], with the cells of `Graph.results`.

        Raise an InputError, with the generation, place, field and line, at the first that fails.
        """

    def caller(self, generation: int, parameters: Mapping[str, float], where: str) -> Caller:
        """Return what takes one asynchronous turn."""

    def checked(
        self,
        generation: int | None,
        parameters: Mapping[str, float],
        where: str,
        cells: Sequence[Sequence[Any]],
        position: tuple[int, ...],
        draw: Callable[[int], int],
    ) -> list[Sequence[Any]]:
        """Return the fields of each cell that one call gives. The generation is None in a trial."""


@dataclass(frozen=True)
class Phase:
    """One function, applied to every cell or block."""

    cells: tuple[Offset, ...]  # HERE and then the neighbours, or a block's corners
    graph: Graph | None  # None if only plain calls can run it.
    update: Update = Update.SYNCHRONOUS
    calls: Calls | None = field(default=None, compare=False, repr=False)  # None if it cannot fail.
    code: str = ""  # A digest of the function, if the graph leaves some true results to its calls.

    @property
    def draws(self) -> bool:
        if self.update is Update.ASYNCHRONOUS:
            return True
        if self.graph:
            return Op.DRAW in self.graph.operations
        return bool(self.calls and self.calls.draws)

    @cached_property
    def reach(self) -> Offset:
        """How far, along x, y and z, a cell's influence goes in this phase."""
        turns = 2 if self.update is Update.CHECKERBOARD else 1
        x, y, z = (turns * max(map(abs, steps)) for steps in zip(HERE, *self.cells, strict=True))
        return x, y, z


@dataclass(frozen=True)
class UntilStable:
    """Some stages, repeated until a pass through them changes no cell."""

    stages: tuple["Stage", ...]


Stage: TypeAlias = Phase | UntilStable


def phases_in(stages: Sequence[Stage]) -> Iterator[Phase]:
    """Yield the phases in order. A phase's place among them is its number, for its draws."""
    for stage in stages:
        yield from phases_in(stage.stages) if isinstance(stage, UntilStable) else [stage]


@dataclass(frozen=True)
class Program:
    """One step. The values of float parameters are no part of it, so rules may share one."""

    layout: Layout
    dimensions: int
    stages: tuple[Stage, ...]

    @cached_property
    def phases(self) -> tuple[Phase, ...]:
        return tuple(phases_in(self.stages))

    @property
    def draws(self) -> bool:
        return any(phase.draws for phase in self.phases)

    @property
    def reach(self) -> Offset:
        """How far a cell's influence goes, if each phase acts once."""
        x, y, z = map(sum, zip(*(phase.reach for phase in self.phases), strict=True))
        return x, y, z

    @property
    def bounded_reach(self) -> bool:
        """Whether a cell's influence goes no farther than `reach` in a step."""
        return all(
            isinstance(s, Phase) and s.update is not Update.ASYNCHRONOUS for s in self.stages
        )

    @property
    def has_blocks(self) -> bool:
        return any(phase.update is Update.BLOCKS for phase in self.phases)

    @property
    def is_one_sweep(self) -> bool:
        """Whether a step is one synchronous phase."""
        first, *others = self.stages
        return not others and isinstance(first, Phase) and first.update is Update.SYNCHRONOUS

    def require_even(self, sides: Sequence[int], wraps: Sequence[bool]) -> None:
        """Refuse a board, given along x, y and z, round which colours or blocks would not match."""
        if any(phase.update in (Update.CHECKERBOARD, Update.BLOCKS) for phase in self.phases):
            for name, side, wrap in zip("xyz"[: self.dimensions], sides, wraps, strict=False):
                if side % 2 and wrap:
                    raise InputError(
                        "checkerboards and blocks need even sides where they wrap, and this board "
                        f"has {side} cells along {name}"
                    )

    def takes(self, extra: str) -> bool:
        """Tell whether any function takes `random`, `position` or `generation`."""
        return any(phase.calls and extra in phase.calls.extras for phase in self.phases)
