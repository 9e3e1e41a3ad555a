"""A start from which `render` can make the same run again, since that beats holding every frame."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lifelab._host.memory import require_memory
from lifelab._host.progress import progress_bar
from lifelab._pattern import Pattern
from lifelab._rules import Rule, automaton_of
from lifelab._rules.chance import Seed, checked_seed
from lifelab._simulation import Simulation, slices
from lifelab._simulation.arguments import each_rule
from lifelab._view.fields import each_field, in_memory, is_record, shape_of


class Run(NamedTuple):
    """A Simulation that is opened only if there are steps to take."""

    start: Any  # A Pattern, or a board in memory.
    generation: int
    rules: Sequence[Rule]  # One, or one for each board of a stack. An array at rest needs none.
    open: Callable[[], Simulation]
    record: Callable[..., Any] | None = None  # `spacetime`, with all but its steps.

    @classmethod
    def of_simulation(cls, simulation: Simulation) -> "Run":
        rules = each_rule(simulation.rule)
        return cls(_board(simulation), simulation.generation, rules, partial(copy, simulation))

    @classmethod
    def of_pattern(cls, pattern: Pattern, seed: Seed) -> "Run":
        opener = partial(Simulation, pattern, seed=_settled(seed, [pattern.rule]))
        return cls(pattern, pattern.generation, [pattern.rule], opener)

    @classmethod
    def of_array(cls, board: Any, rules: list[Rule], boundary: Any, seed: Seed) -> "Run":
        rule = rules[0] if len(rules) == 1 else rules
        options = {"rule": rule, "boundary": boundary, "seed": _settled(seed, rules)}
        opener = partial(Simulation, board, **options)
        # A Simulation gives the fields their types, and each rule its board.
        is_as_given = len(rules) < 2 and all(rule.states for rule in rules)
        start = in_memory(board) if is_as_given else _board(opener())
        return cls(start, 0, rules, opener, partial(_spacetime, board, **options))

    def at(self, chosen: Sequence[int], progress: bool) -> Iterator[Any]:
        """Yield the board after each of some rising numbers of steps."""
        if not chosen[-1]:
            yield self.start
            return
        running = self.open()
        with progress_bar("Evolving", enabled=progress) as report:
            for step in chosen:
                done = running.generation - self.generation
                for fraction in slices(running, step - done):
                    report(done / chosen[-1] + fraction * ((step - done) / chosen[-1]))
                yield _board(running)

    def diagram(self, chosen: Sequence[int], progress: bool) -> Any:
        """Return those of a row as [time, x], or of a stack as [board, time, x]."""
        even = range(0, chosen[-1], chosen[1])[: len(chosen)] if chosen[1:] else None
        if self.record and even and chosen[:-1] == list(even):  # A step is quicker than a call.
            return self.record(chosen[-1], every=chosen[1], progress=progress)
        *stack, width = shape_of(self.start)

        def room(values: Any) -> Any:
            require_memory(values.nbytes * len(chosen), "this diagram", "use a larger `every`")
            return np.empty((*stack, len(chosen), width), values.dtype)

        rows = each_field(self.start, room)
        for time, board in enumerate(self.at(chosen, progress)):
            for whole, row in zip(rows, board, strict=True) if is_record(rows) else [(rows, board)]:
                whole[..., time, :] = row
        return rows


def _board(simulation: Simulation) -> Any:
    board = simulation.board
    return board if isinstance(board, Pattern) else in_memory(board)


def _settled(seed: Seed, rules: Sequence[Rule]) -> Seed:
    return seed if all(automaton_of(rule).deterministic for rule in rules) else checked_seed(seed)


def _spacetime(*arguments: Any, **options: Any) -> Any:
    from lifelab._arrays import spacetime

    return spacetime(*arguments, **options)
