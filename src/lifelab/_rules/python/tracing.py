"""Find a function's diagram by calling it on stand-ins, once for each path through it.

The forks of the present path are kept on a stack. Each run replays them and goes on to a result,
which becomes the newest child of the last fork. A fork with all its children becomes a branch.

Sums are forked as if they were independent, so a path may be one that no cells can take. A path
that ends badly is a mistake only if `witness` finds cells for it.
"""

import sys
import traceback
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from lifelab._rules.diagram import HERE, Diagram, DiagramBuilder, Draw, Sum, Test
from lifelab._rules.python.calls import Calls, as_state
from lifelab._rules.python.changing import is_library
from lifelab._rules.python.drawn import RandomStandIn
from lifelab._rules.python.stand_ins import Neighbours, StandIn, cases_of, cell
from lifelab._rules.python.unknowns import Cases, UntraceableError, known
from lifelab._rules.python.witness import witness

# What a test may still give: a bit for each value of a sum, or a draw's range.
Values = int | range

MOST_WORK = 150_000  # Forks and the like, over all runs: a few tenths of a second.
_MOST_DRAWS = 16


class Obstacle(NamedTuple):
    """Why a function has no diagram, and where."""

    why: str
    file: str
    line: int


@dataclass
class _Fork:
    test: Test
    cases: list[tuple[Any, Values]]
    why: str
    place: tuple[str, int]
    children: list[int] = field(default_factory=list)


class Tracer:
    """The runs of one function. With `plainly`, it is called on every neighbourhood in turn."""

    def __init__(self, calls: Calls, most_work: int, *, plainly: bool = False) -> None:
        self._calls, self._work_left, self._plainly = calls, most_work, plainly
        self._builder = DiagramBuilder(calls.states)
        stand_ins = {at: cell(self, at, calls.states) for at in (HERE, *calls.offsets)}
        self._state = stand_ins[HERE]
        self._neighbours = Neighbours(stand_ins[offset] for offset in calls.offsets)
        self._forks: list[_Fork] = []
        self._depth = 0
        self._possible: dict[Test, Any] = {}

    def diagram(self) -> Diagram | Obstacle:
        """Return the diagram, or what stands in its way. Raise an InputError for a mistake."""
        try:
            # Tables have entries that no run reaches, and libraries may complain of stand-ins.
            with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
                return self._builder.diagram(self._explore())
        except UntraceableError as error:
            return self._obstacle(error)

    def _explore(self) -> int:
        while True:
            node = self._run()
            while self._forks:
                fork = self._forks[-1]
                fork.children.append(node)
                if len(fork.children) < len(fork.cases):
                    break
                node = self._branch(fork.test, [values for _, values in fork.cases], fork.children)
                self._forks.pop()
            else:
                return node

    def _run(self) -> int:
        """Call the function along the next path, and return the node that ends it."""
        self._depth, self._possible = 0, {}
        self.spend(4 + len(self._neighbours) // 2)
        state, neighbours = self._state, self._neighbours
        if self._plainly:
            state, neighbours = known(state), tuple(map(known, neighbours))  # type: ignore[assignment]
        try:
            result = self._calls.result(state, neighbours, RandomStandIn(self))
        except Exception:
            result = None
        self.spend(0)  # In case the function caught the end of its budget.
        if isinstance(result, StandIn):
            test, cases = cases_of(result)
            cases = self._remaining(test, cases)
            states = [as_state(number, self._calls.states) for (_, number), _ in cases]
            if None not in states:
                return self._branch(test, [values for _, values in cases], states)  # type: ignore[arg-type]
        next_state = as_state(known(result), self._calls.states)
        if self._depth < len(self._forks):
            raise UntraceableError("unsteady")
        return self._dead_end() if next_state is None else next_state

    def _dead_end(self) -> int:
        """Report the mistake that ended this path, or return any state if no cells can take it."""
        sums = {test: values for test, values in self._possible.items() if isinstance(test, Sum)}
        found = witness(sums, self._calls.states, self.spend)
        if found is None:
            return 0
        cells = [found.get(offset, 0) for offset in (HERE, *self._calls.offsets)]
        self._calls.next_state(cells, lambda index: self._possible.get(Draw(index), [0])[0])
        raise UntraceableError("differs")

    def _branch(self, test: Test, cases: list[Any], children: list[int]) -> int:
        if len(children) == 1:
            return children[0]
        pairs = zip(cases, children, strict=True)
        ranges = [(start, child) for values, child in pairs for start in _starts(test, values)]
        self.spend(len(ranges) // 4)
        return self._builder.branch(test, sorted(ranges))

    def fork(self, test: Test, cases: Cases, why: str) -> Any:
        if self._depth == len(self._forks):
            self._open(test, self._remaining(test, cases), why)
        return self._take(test)

    def fork_draw(self, draw: Draw, bounds: Sequence[int]) -> int:
        if draw.index >= _MOST_DRAWS:
            raise UntraceableError("draws")
        if self._depth == len(self._forks):
            possible = self._possible.get(draw, range(Draw.high + 1))
            ends = zip([0, *bounds], [*bounds, Draw.high + 1], strict=True)
            parts = (range(max(a, possible.start), min(b, possible.stop)) for a, b in ends)
            cases = [(count, part) for count, part in enumerate(parts) if part]
            self._open(draw, cases, "choice" if len(cases) > 3 else "draws")  # type: ignore[arg-type]
        return int(self._take(draw))

    def spend(self, work: int) -> None:
        self._work_left -= work
        if self._work_left < 0:
            raise UntraceableError("")

    def _remaining(self, test: Test, cases: Cases) -> list[tuple[Any, Any]]:
        possible = self._possible.get(test, -1)
        return [(outcome, left) for outcome, values in cases if (left := values & possible)]

    def _open(self, test: Test, cases: list[tuple[Any, Values]], why: str) -> None:
        place = _users_line(sys._getframe()) if len(cases) > 1 else ("", 0)
        self._forks.append(_Fork(test, cases, why, place))

    def _take(self, test: Test) -> Any:
        fork = self._forks[self._depth]
        if fork.test is not test and fork.test != test:
            raise UntraceableError("unsteady")
        self.spend(1)
        self._depth += 1
        outcome, self._possible[test] = fork.cases[len(fork.children)]
        return outcome

    def _obstacle(self, error: UntraceableError) -> Obstacle:
        """Blame the line that could not be followed, or else the one that forks the most."""
        if error.why in ("draw", "draws", "choice"):
            *_, (frame, _) = traceback.walk_tb(error.__traceback__)
            return Obstacle(error.why, *_users_line(frame))
        weights: Counter[Obstacle] = Counter()
        for fork in self._forks:
            obstacle = Obstacle(error.why or fork.why, *fork.place)
            weights[obstacle] += (len(fork.cases) - 1).bit_length()
        return next((each for each, _ in weights.most_common()), Obstacle(error.why, "", 0))


def _starts(test: Test, values: Values) -> Iterator[int]:
    """Yield the first value of each run of them."""
    if isinstance(values, range):
        yield values.start
        return
    firsts = values & ~(values << 1)
    while firsts:
        yield test.low + (firsts & -firsts).bit_length() - 1
        firsts &= firsts - 1


def _users_line(frame: FrameType | None) -> tuple[str, int]:
    """Return the file and line of the nearest caller that is not in a library."""
    while frame and is_library(frame.f_code.co_filename):
        frame = frame.f_back
    return (frame.f_code.co_filename, frame.f_lineno) if frame else ("", 0)
