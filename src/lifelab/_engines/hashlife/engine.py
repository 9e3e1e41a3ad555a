"""Run the unbounded plane in steps that double, each of which may be paused or given up.

A step is as long as all those before it. That costs little more than one giant step, since the
same squares are met at the same times, and generations are gained from the start.

Invariant: `_universe` is one whole generation, and is only ever replaced whole.
"""

import weakref
from functools import lru_cache, partial, reduce
from itertools import count
from typing import NamedTuple

import numpy as np

from lifelab._cells import Box, Cells, tree_of
from lifelab._cells.algebra import combined, union
from lifelab._compiler.leaf import has_leaf_kernel, leaf_kernel
from lifelab._compiler.targets import host_target
from lifelab._compiler.wide_leaf import wide_kernel
from lifelab._engines.hashlife import batches, measures, solver, trees
from lifelab._engines.hashlife.hash_table import RESULT, Refs, interned
from lifelab._engines.hashlife.solver import SHORT, Step
from lifelab._engines.hashlife.store import Chore, Store
from lifelab._engines.hashlife.streams import Motion
from lifelab._engines.hashlife.tasks import BATCH
from lifelab._engines.hashlife.traffic import share_in_passing
from lifelab._engines.hashlife.trees import Square
from lifelab._engines.hashlife.workers import Workers
from lifelab._engines.protocol import SLICE, Resources
from lifelab._host.loading import working_clock
from lifelab._rules import Rule, automaton_of

_WORKERS_SHARE = 16  # One part in this many of the budget is the workers'.
_SCRATCH_SHARE = 32  # And one in this many is for NumPy's temporaries.
_OVERHEAD = 50_000  # Bytes of small objects.

_unused_tags = count(256)  # Lower tags are the questions' own numbers.


@lru_cache(maxsize=4096)
def _tag(steps: int, parity: int) -> int:
    """Return a name for a short step, of any size, that no other step has."""
    return next(_unused_tags)


class _Universe(NamedTuple):
    """All the cells: those of some nodes that have one place, and no cell in common."""

    layers: tuple[int, ...]
    level: int
    x: int
    y: int
    generation: int

    @property
    def squares(self) -> list[Square]:
        return [Square(node, self.level, self.x, self.y) for node in self.layers]


class _InHand(NamedTuple):
    """The step that the workers are on."""

    start: _Universe
    steps: int
    plan: Step


class HashLife:
    """The engine for patterns that repeat themselves in space or time."""

    name = "hashlife"
    _rows_per_batch = solver.ROWS_PER_BATCH
    _scratch_leaves = BATCH
    _layer_count = 1
    _motion: Motion | None = None

    def __init__(self, cells: Cells, rule: Rule, generation: int, resources: Resources) -> None:
        automaton, tree = automaton_of(rule), tree_of(cells)
        self._first_generation = generation
        if has_leaf_kernel(automaton):
            self._kernel, self._period = leaf_kernel(automaton, host_target()), automaton.period
        else:
            corner = (0, 0) if automaton.uniform else (tree.x % 2, tree.y % 2)
            self._kernel, self._period = wide_kernel(automaton, host_target(), corner), 2
        shape, budget = self._kernel.shape, resources.budget
        self._base_level = shape.level + 1
        self._least_level = max(self._base_level + 2, 4)  # A root's grandchildren are nodes.
        scratch = self._scratch_leaves, shape.size // 4
        self._workers = Workers(resources.threads, scratch, budget // _WORKERS_SHARE)

        level = max(tree.level, self._least_level)
        for_tables = budget - self._workers.most_bytes - budget // _SCRATCH_SHARE - _OVERHEAD
        room = trees.room_for(tree, level, shape)
        self._store = Store(shape, self._workers.count, for_tables, budget, room)
        self._room = self._store.room_for(self._rows_per_batch)
        root = trees.plant(self._store, tree, level)
        self._universe = _Universe(
            (root, 0)[: self._layer_count], level, tree.x, tree.y, generation
        )
        self._step: _InHand | None = None
        self._chore: Chore | None = None

    @property
    def generation(self) -> int:
        return self._universe.generation

    def work(self, target: int) -> float:
        """Work for about SLICE towards `target`; return the share of the rest that is in hand."""
        deadline = working_clock() + SLICE
        while self.generation < target:
            step = self._step
            if step and (step.start is not self._universe or step.steps > target - self.generation):
                step = self._step = None
            if not any(self._universe.layers):
                self._universe = self._universe._replace(generation=target)
            elif not self._store.has(self._room):
                self._make_room()
            elif step:
                self._continue(step)
            else:
                self._begin(self._stride(target))
            if working_clock() > deadline:
                break
        if self._step is None or self.generation == target:
            return 0.0
        return self._workers.progress(self._step.plan) * (
            self._step.steps / (target - self.generation)
        )

    def population(self) -> int:
        """Return the number of cells that are not in state 0."""
        return sum(measures.population(self._store, square) for square in self._universe.squares)

    def bounding_box(self) -> Box | None:
        """Return the smallest box that holds those cells, or None."""
        boxes = [measures.bounding_box(self._store, square) for square in self._universe.squares]
        return reduce(Box.union, filter(None, boxes)) if any(boxes) else None

    def cells(self) -> Cells:
        """Return the present generation."""
        layers: list[Cells] = [trees.quadtree(self._store, s) for s in self._universe.squares]
        return reduce(lambda one, other: combined(one, other, union), layers)

    # What `auto` asks.

    def squares(self, level: int) -> int:
        """Return about how many squares of a level have cells."""
        store = self._store
        return max(measures.count(store, square, level) for square in self._universe.squares)

    def copy_bytes(self) -> int:
        """Return about the most memory that `cells` takes."""
        squares = self._universe.squares
        return len(squares) * sum(trees.copy_bytes(self._store, square) for square in squares)

    def share_in_passing(self) -> float:
        """Return the share of the latest work that was on streams passing each other."""
        return share_in_passing(self._store, self._kernel.advance)

    # What another solver changes.

    def _question(self, plan: Step) -> tuple[int, int]:
        """Return the row whose result is the universe after a step, and what to ask of it."""
        (root,) = self._universe.layers
        key = np.array([solver.tagged_key(root, 0, int(plan.levels["tag"][-1]))], np.int32)
        return int(interned(self._store.nodes, key)[0]), SHORT

    def _layers(self, result: int) -> tuple[int, ...]:
        return (result,)

    # Steps.

    def _parity(self) -> int:
        return self.generation % self._period

    def _stride(self, target: int) -> int:
        """Return the length of the next step."""
        if self._parity():  # Under a rule of two steps, whole steps start at even generations.
            return 1
        age = max(self.generation - self._first_generation, 16)
        return min(1 << (age.bit_length() - 1), target - self.generation)

    def _begin(self, steps: int) -> None:
        """Start a step, or widen the universe if the cells might outrun its root's result."""
        universe, parity = self._universe, self._parity()
        whole_steps = self._kernel.whole_steps
        reach = steps * (self._kernel.shape.side // 2 // whole_steps)
        if universe.level < self._least_level or 8 * reach > 1 << universe.level or self._spread():
            self._widen()
            return
        depth = universe.level - self._base_level
        plan = solver.plan_step(
            self._kernel.advance.address,
            whole_steps,
            depth,
            steps,
            parity,
            lambda part: _tag(part, parity),
        )
        if not self._workers.can_reach(depth):
            raise self._store.too_large()
        row, question = self._question(plan)
        self._workers.begin(self._store.nodes, row, depth, question)
        self._step = _InHand(universe, steps, plan)

    def _continue(self, step: _InHand) -> None:
        nodes, leaves = self._store.tables
        solve = partial(batches.solve, nodes, leaves, self._room, step.plan, self._motion)
        result = self._workers.run(nodes, solve, credits=self._store.full_grown)
        if result is not None:
            _, level, x, y, generation = step.start
            inset = 1 << (level - 2)
            self._universe = _Universe(
                self._layers(result), level - 1, x + inset, y + inset, generation + step.steps
            )
            self._step = None

    def _children(self, node: int) -> list[int]:
        return self._store.nodes.rows[node, :RESULT].tolist()  # type: ignore[no-any-return]

    def _spread(self) -> bool:
        """Return whether any cell lies outside the middle quarter of the universe's side."""
        for root in self._universe.layers:
            for quadrant, node in enumerate(self._children(root)):
                for _ in range(2):
                    children = self._children(node)
                    node = children.pop(3 - quadrant)
                    if any(children):
                        return True
        return False

    def _widen(self) -> None:
        """Put the universe in the middle of one twice as wide."""
        layers, level, x, y, generation = self._universe
        keys = [
            [[0, 0, 0, nw], [0, 0, ne, 0], [0, sw, 0, 0], [se, 0, 0, 0]]
            for nw, ne, sw, se in map(self._children, layers)
        ]
        quadrants = interned(self._store.nodes, np.array(keys, np.int32).reshape(-1, 4))
        roots = interned(self._store.nodes, quadrants.reshape(-1, 4)).tolist()
        margin = 1 << (level - 1)
        self._universe = _Universe(tuple(roots), level + 1, x - margin, y - margin, generation)

    # Memory.

    def _make_room(self) -> None:
        """Do one piece of growing or collecting. If an exception ends it, it is begun afresh."""
        chore, self._chore = self._chore, None
        # A paused chore must not keep the engine alive: another may need its memory at once.
        roots = partial(HashLife._roots, weakref.proxy(self))
        chore = chore or self._store.make_room(self._room, roots)
        for _ in chore:
            self._chore = chore
            break

    def _roots(self) -> Refs:
        if self._step is None:
            self._workers.abandon(self._store.nodes)
        return np.append(self._workers.needed(), np.array(self._universe.layers, np.int32))
