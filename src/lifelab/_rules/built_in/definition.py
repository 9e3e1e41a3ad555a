"""A built-in rule is a Python function like a user's, which is evaluated only when it is needed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from lifelab._rules.about import About
from lifelab._rules.automaton import Automaton, Overlay
from lifelab._rules.diagram import Diagram
from lifelab._rules.layout import Layout
from lifelab._rules.tree import Order

_Step = Callable[[int, Sequence[int]], int]
Legend = Sequence[tuple[str, str]]  # Each state's name, and its colour as rrggbb or "" for any.

EIGHT_NEIGHBOURS: Order = tuple((dx, dy) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dx or dy)
_MOST_WORK = 1_000_000


@dataclass(frozen=True)
class Definition:
    """The semantics of a built-in rule, which its text settles."""

    text: str
    function: _Step = field(compare=False, repr=False)
    states: int = field(compare=False, repr=False)
    neighbours: Order = field(compare=False, repr=False)
    about: tuple[str, ...] = field(compare=False, repr=False)  # Sentences that explain it.

    def diagrams(self) -> tuple[Diagram, ...]:
        return (self._diagram,)

    @cached_property
    def _diagram(self) -> Diagram:
        from lifelab._rules.merging import Counterexample, diagrams_of
        from lifelab._rules.python.options import Options
        from lifelab._rules.symbolic.evaluation import Request, evaluate

        cells = tuple((dx, dy, 0) for dx, dy in ((0, 0), *self.neighbours))
        options = Options(Layout.counted(self.states), (int,), 2, cells)
        graph = evaluate(Request(self.function, options, (), {}, (), set(), (self.text, 0))).graph
        found = diagrams_of(graph, self.states, {}, _MOST_WORK)
        assert found, self.text
        assert not isinstance(found, Counterexample), found
        return found[0]


def defined(
    text: str,
    function: _Step,
    neighbours: Order,
    legend: Legend,
    *about: str,
    overlay: Overlay | None = None,
) -> Automaton:
    """Return the automaton of a built-in function."""
    colours = (bytes.fromhex(colour) for _, colour in legend)
    return Automaton(
        text,
        Definition(text, function, len(legend), neighbours, about),
        len(legend),
        about=About(
            tuple(name for name, _ in legend),
            tuple((rgb[0], rgb[1], rgb[2]) if rgb else None for rgb in colours),
        ),
        overlay=overlay,
    )
