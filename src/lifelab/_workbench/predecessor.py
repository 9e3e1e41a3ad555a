"""Run a pattern backwards by one generation, with a SAT solver.

The parent's cells in a box are unknown, and all others are dead. Each cell that can see an unknown
one must come out as it is in the child.
"""

import math
import time
from collections.abc import Callable, Iterator
from itertools import chain
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from lifelab._cells import Bitmap, Box, state_counts
from lifelab._cells.box import grown
from lifelab._cells.grids import holds, spanning
from lifelab._cells.text import number_text
from lifelab._errors import (
    InputError,
    LifelabError,
    TooLargeError,
    import_extra,
    quoted,
    whole_number,
)
from lifelab._formats import Document
from lifelab._host.loading import preload
from lifelab._host.threads import Threads
from lifelab._rules import Grid, automaton_of
from lifelab._rules.grid import glued_cells
from lifelab._workbench.clauses import Clause, Encoding, Template, encoding_of

MARGIN = 4  # A wider one is no slower to search: it leaves the solver more room.
MOST_CLAUSES = 10_000_000
_CONFLICTS = 5000  # Between looks at the clock and at Ctrl-C.


class TimeLimitError(LifelabError, TimeoutError):
    """A search ran out of time before it had an answer."""


def predecessor(child: Document, *, margin: int | None, timeout: float | None) -> Document | None:
    automaton, grid = automaton_of(child.rule), child.rule.grid
    if not automaton.deterministic or automaton.radius > 1:
        cause = f"radius {automaton.radius}" if automaton.deterministic else "chance"
        raise InputError(f"a predecessor needs a rule of radius 1 without chance, not with {cause}")
    if not automaton.uniform or automaton.alternates:
        raise InputError(
            f"a predecessor needs a rule that is the same in every place and generation, "
            f"unlike {child.rule}"
        )
    if not (automaton.keeps_empty or (grid and grid.finite)):
        raise InputError(f"{child.rule} fills empty space, so it needs a grid, such as :T64,64")
    check_time = _time_limit(timeout)
    # No generation is below 0. There, the parent's only has to have the right background.
    generation = child.generation - 1 if child.generation else automaton.period - 1
    encoding = encoding_of(automaton, generation)
    for box in _boxes(child, margin):
        states = _parent_in(box, child, encoding, check_time)
        if states is not None:
            cells = Bitmap.from_states(states, automaton.planes, box.x, box.y)
            return Document(cells, child.rule, generation)
    return None


def _time_limit(timeout: float | None) -> Callable[[], None]:
    """Return a function that raises once so many seconds have passed."""
    if timeout is not None and not (isinstance(timeout, Real) and timeout > 0):
        raise InputError(f"timeout must be a number of seconds above 0, not {quoted(timeout)}")
    start = time.monotonic()

    def check() -> None:
        if time.monotonic() - start >= (timeout or math.inf):
            raise TimeLimitError(
                f"no answer after {timeout:g} s, so there may still be a parent; raise the timeout"
            )

    return check


def _boxes(child: Document, margin: int | None) -> list[Box]:
    """Return the boxes to look in, one after another."""
    grid = child.rule.grid
    reach = MARGIN if margin is None else whole_number(margin, "margin")
    box = grown(child.cells.bounding_box or Box(0, 0, 1, 1), reach)
    if grid is None:
        return [box]
    whole = spanning(box, grid)
    crosses_a_seam = grid.kind != "P" and not holds(grid, grown(box, 1))
    if crosses_a_seam or not automaton_of(child.rule).keeps_empty:
        return [whole]
    box = box.intersection(whole) or whole
    return [box, whole] if margin is None and grid.finite and box != whole else [box]


def _parent_in(
    box: Box, child: Document, encoding: Encoding, check_time: Callable[[], None]
) -> NDArray[np.uint8] | None:
    """Return the states in `box` of a parent that has no cell outside it, if there is one."""
    grid, watched = child.rule.grid, grown(box, 1)
    watched = watched.intersection(spanning(watched, grid)) or watched
    counts = state_counts(child.cells)
    counts = {0: watched.width * watched.height - child.cells.population} | counts
    templates = {state: encoding.leading_to(state) for state in counts}
    size = sum((len(templates[state].clauses) + 9) * count for state, count in counts.items())
    if size > MOST_CLAUSES:
        raise TooLargeError(
            f"a search of {number_text(box.width)} x {number_text(box.height)} cells needs "
            f"{number_text(size)} clauses, and the limit is {MOST_CLAUSES:,}; "
            "give a smaller margin, or a smaller pattern"
        )
    cells = 1 + box.width * box.height  # The first stands for all those outside the box.
    variables = 1 + np.arange(cells * encoding.width).reshape(cells, -1)
    dead = [literal for cell in variables.tolist() for literal in encoding.dead(cell)]
    wanted = child.cells.bitmap(watched).to_states()
    batches = chain(
        [[[literal] for literal in dead[: encoding.width]]],
        map(encoding.in_some_state, variables.tolist()),
        _steps(variables, _numbered(box, watched, grid), wanted, templates),
    )
    solution = _solved(batches, dead, check_time)
    if solution is None:
        return None
    return encoding.states(np.isin(variables[1:], solution)).reshape(box.height, box.width)


def _numbered(box: Box, watched: Box, grid: Grid | None) -> NDArray[np.int64]:
    """Return the cell read at each place in and around `watched`: 0 if dead, from 1 if in `box`."""
    y, x = np.mgrid[-1 : watched.height + 1, -1 : watched.width + 1]
    x, y = x + (watched.x - box.x), y + (watched.y - box.y)
    if grid and grid.kind != "P" and box == spanning(box, grid):
        if grid.finite:
            is_outside = (x % box.width != x) | (y % box.height != y)
            x[is_outside], y[is_outside] = glued_cells(grid, x[is_outside], y[is_outside])
        else:
            x, y = (x % box.width, y) if grid.width else (x, y % box.height)
    return np.where((x % box.width == x) & (y % box.height == y), 1 + y * box.width + x, 0)


def _steps(
    variables: NDArray[np.int64],
    numbers: NDArray[np.int64],
    child: NDArray[np.uint8],
    templates: dict[int, Template],
) -> Iterator[list[Clause]]:
    """Yield each child cell's template, on its own neighbours' variables and on fresh ones."""
    used = variables.size
    for (y, x), state in np.ndenumerate(child):
        clauses, others = templates[int(state)]
        own = variables[numbers[y : y + 3, x : x + 3]].ravel().tolist()
        own += range(used + 1, used + others + 1)
        used += others
        literals = [0, *own, *(-variable for variable in reversed(own))]  # Indexed by a literal.
        yield [[literals[literal] for literal in clause] for clause in clauses]


def _solved(
    batches: Iterator[list[Clause]], wishes: list[int], check_time: Callable[[], None]
) -> list[int] | None:
    """Return literals that let every clause hold, or None. The `wishes` are tried first."""
    preload("pysat.solvers")
    solvers = import_extra("pysat.solvers", "sat")
    # On the main thread, PySAT would take Ctrl-C over and jump out of the solver.
    with solvers.Cadical195() as solver, Threads(1, "lifelab-sat") as thread:
        for batch in batches:
            check_time()
            solver.append_formula(batch)
        solver.set_phases(wishes)
        verdict = None
        while verdict is None:
            check_time()
            solver.conf_budget(_CONFLICTS)
            verdict = thread.submit(solver.solve_limited).result()
        return list(solver.get_model()) if verdict else None
