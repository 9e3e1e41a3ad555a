"""Where an evaluation stands: the cells that have come this way, and what their variables hold.

Invariant: a store is never changed, only replaced, so keeping one costs nothing.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any, NamedTuple, NoReturn

from lifelab._rules.graph.build import FALSE, TRUE, and_, not_, or_
from lifelab._rules.graph.nodes import Node, Op

_MOST_FACTS = 200
_PLACES = count()


class Path:
    """Some cells: those of the parent path for which a condition holds."""

    __slots__ = "_children", "condition", "depth", "facts", "kept", "parent"

    def __init__(self, parent: "Path | None" = None, condition: Node = TRUE) -> None:
        self.parent: Path = parent or self
        self.condition = condition
        self.depth: int = parent.depth + 1 if parent else 0
        self.kept = None if parent else TRUE  # `whole`, once it has been asked for.
        self._children: dict[Node, Path] = {}
        known = parent.facts if parent and len(parent.facts) < _MOST_FACTS else {}
        self.facts: dict[Node, Node] = known | _implied(condition)

    def given(self, condition: Node) -> "Path":
        if condition is TRUE:
            return self
        if condition not in self._children:
            self._children[condition] = Path(self, condition)
        return self._children[condition]

    def settled(self, condition: Node) -> Node:
        """Return TRUE or FALSE if the way here has settled a condition, or else the condition."""
        if condition.op is Op.NOT:
            known = self.facts.get(condition.args[0])
            return condition if known is None else not_(known)
        return self.facts.get(condition, condition)

    def steps(self, ancestor: "Path") -> list["Path"]:
        """Return the paths after an ancestor, down to this one."""
        steps, path = [], self
        while path.depth > ancestor.depth:
            steps.append(path)
            path = path.parent
        return steps[::-1]

    def since(self, ancestor: "Path") -> Node:
        """Return the condition for a cell of an ancestor to be on this path."""
        return all_of(step.condition for step in self.steps(ancestor))

    def common(self, other: "Path") -> "Path":
        """Return the last path that two have in common."""
        path = self
        while path is not other:
            path, other = (path.parent, other) if path.depth > other.depth else (path, other.parent)
        return path

    @property
    def whole(self) -> Node:
        """The condition for any cell to be on this path."""
        known = self
        while known.kept is None:
            known = known.parent
        whole = known.kept
        for step in self.steps(known):
            whole = step.kept = and_(whole, step.condition)
        return whole


def _implied(condition: Node) -> dict[Node, Node]:
    facts, waiting = dict[Node, Node](), [(condition, TRUE)]
    while waiting and len(facts) < 16:
        node, value = waiting.pop()
        if node.op is Op.NOT:
            waiting.append((node.args[0], FALSE if value is TRUE else TRUE))
        elif node.op is not Op.CONSTANT:
            facts[node] = value
            if node.op is (Op.AND if value is TRUE else Op.OR):
                waiting += [(each, value) for each in node.args]
    return facts


def all_of(conditions: Iterable[Node]) -> Node:
    whole = TRUE
    for condition in conditions:
        whole = condition if whole is TRUE else and_(whole, condition)
    return whole


class Place:
    """A variable, or the inside of a container. It holds `first`, unless the store has more."""

    __slots__ = "birth", "first", "number"

    def __init__(self, first: Any) -> None:
        self.first, self.birth, self.number = first, now.path, next(_PLACES)

    def get(self) -> Any:
        return now.store.get(self, self.first)

    def set(self, value: Any) -> None:
        now.store = {**now.store, self: value}


class Outcome(NamedTuple):
    """How some cells come out of a piece of code."""

    path: Path
    store: dict[Place, Any]
    value: Any


Line = tuple[str, int]  # A file, and a number.


class Now(threading.local):
    """The evaluation that this thread is making."""

    path: Path
    store: dict[Place, Any]
    fault: Node
    exits: list[tuple[object, Outcome]]  # Cells that have left for the end of some block.
    emitted: list[tuple[object, Node, Any]]  # Items on their way into some container.
    handlers: tuple[tuple[Any, object], ...]  # For each `except`: its classes, and its block.
    loops: int  # How many of the graph's loops lie round this point.
    line: Line
    forks: Any  # The `native.Forks` of the real code that is running, if any is.

    rounds: bool  # Floats need agree with plain calls only up to rounding.
    doubted: bool  # The fault also holds for some cells where nothing is raised.
    rounded: dict[Node, Node]  # Sums whose last digits are unknown, each with its greatest error.
    aliases: bool  # Containers are changed after they meet, so they must be kept apart.
    mixed: bool  # An operand is just one of the things that its variable may hold.
    outside: set[int]  # The ids of the values that the function reads from outside itself.
    names: tuple[str, ...]  # Of the states.
    most_turns: int  # Of a `while` that is written out.
    work_left: int
    memory: dict[Any, Any]  # What need not be worked out twice.
    stands_in: bool  # Real code has been given stand-ins, and so may hold them anywhere.
    call: Callable[..., Any]  # What the operators of a stand-in call.
    interpreter: Callable[[Any], Any]  # From a function to its Routine, or None if it has no text.

    def save(self) -> Callable[[], None]:
        """Return a function that undoes all that is evaluated from here on."""
        kept = self.path, self.store, self.fault, self.handlers, self.loops, self.forks
        exits, emitted, rounded = len(self.exits), len(self.emitted), dict(self.rounded)

        def restore() -> None:
            self.path, self.store, self.fault, self.handlers, self.loops, self.forks = kept
            del self.exits[exits:], self.emitted[emitted:]
            self.rounded = dict(rounded)

        return restore

    @contextmanager
    def using(self, **settings: Any) -> Iterator[None]:
        """Change some attributes within a block."""
        before = {name: getattr(self, name, None) for name in settings}
        vars(self).update(settings)
        try:
            yield
        finally:
            vars(self).update(before)


now = Now()


# These are no Exceptions, so that a function which is really running does not catch them.
class NoCellsError(BaseException):
    """No cell goes on from here: each has returned, left a loop or raised."""


class StuckError(BaseException):
    """The code cannot be compiled, unless perhaps with the values of some parameters."""

    def __init__(self, why: str, parameters: Iterable[str] = ()) -> None:
        self.why, self.line, self.parameters = why, now.line, frozenset(parameters)


class AliasError(BaseException):
    """A container that was merged with another is being changed."""


class MistakeError(BaseException):
    """The code cannot mean what its author meant."""

    def __init__(self, why: str) -> None:
        self.why, self.line = why, now.line


def spend(work: int = 1) -> None:
    now.work_left -= work
    if now.work_left < 0:
        raise StuckError("it does too much work for one cell")


def fail(condition: Node, error: type[BaseException]) -> None:
    """Note that Python raises an error here, for just those cells where a condition holds."""
    if condition is FALSE or (condition := now.path.settled(condition)) is FALSE:
        return
    block = next((block for kinds, block in now.handlers if issubclass(error, kinds)), None)
    if block is None:
        now.fault = or_(now.fault, and_(now.path.whole, condition))
    else:
        now.exits.append((block, Outcome(now.path.given(condition), now.store, None)))
        now.path = now.path.given(not_(condition))
    if condition is TRUE:
        raise NoCellsError


def throw(error: type[BaseException]) -> NoReturn:
    """Note that Python raises an error here, for every cell that comes."""
    fail(TRUE, error)
    raise AssertionError


def doubt(condition: Node = TRUE) -> None:
    """Leave to a plain call the cells that come here and meet a condition."""
    if condition is not FALSE and (condition := now.path.settled(condition)) is not FALSE:
        now.fault, now.doubted = or_(now.fault, and_(now.path.whole, condition)), True
