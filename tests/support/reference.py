"""Life and its relatives, straight from their definitions: slow, and too simple to be wrong.

Arrays are uint8, indexed [y, x], and hold true states. A rule is read from its text by
`notations`. The product gives only its grid, and the text of a Rule or of a name such as HighLife.
"""

import numpy as np
from notations import read_notation

from lifelab import Rule

TWO_STATE_RULES = [
    "B3/S23",
    "B36/S23",
    "B3678/S34678",
    "B2/S",
    "B13/S012V",
    "B245/S3H",
    "B2-a/S12",
    "B2ci3ai4c8/S02ae3eijkq4iz5ar6i7e",
    "MAPGEttiaPaeXygkrttUgGxTuQuzBPDkZyd/OXYOQNNYjgvgkAlkqm6s0M3SNVN+uiWHcPAfue2SqIjdP7PJq+4xA",
    "W30",
]
B0_RULES = ["B0123478/S01234678", "B03/S23", "B0124-k/S1c25"]
MULTI_STATE_RULES = ["/2/3", "345/2/4", "34/24/5H", "12-a/2ce3/9", "23/3/256", "LifeHistory"]
SAMPLE_RULES = TWO_STATE_RULES + B0_RULES + MULTI_STATE_RULES

SAMPLE_GRIDS = [
    *("P13,9", "T13,9", "T13+4,9", "T13,9-2", "K13*,9", "K13,9*", "K12*+1,9", "K13,10*+1"),
    *("C13,9", "S11", "P13,0", "P0,9", "T13,0", "T0,9"),
]


def life_step(cells, born=(3,), survives=(2, 3), boundary="wrap"):
    """One generation of a B/S rule. `boundary` is "wrap", "dead" or a pair for (rows, columns)."""
    height, width = cells.shape
    padded = _padded(cells, boundary, 0)
    count = sum(padded[y : y + height, x : x + width] for y in range(3) for x in range(3)) - cells
    return np.where(cells, np.isin(count, survives), np.isin(count, born)).astype(np.uint8)


def reference_step(states, rule="B3/S23", boundary=None, generation=0, outside=False):
    """One generation of any rule, from `generation`.

    With no `boundary`, the edges are those of the rule's grid, or wrapped if it has none.
    Cells past a dead edge are 0. Past a :P grid, or with `outside`, they are the background.
    """
    table, count, history = _notation(rule)
    states = np.asarray(states, np.uint8)
    height, width = states.shape
    grid = Rule(rule).grid
    if boundary is None and grid and grid.finite and grid.kind != "P":
        padded = _joined(states, grid)
    else:
        boundary = boundary or ("dead" if grid and grid.kind == "P" else "wrap")
        padded = _padded(states, boundary, background(rule, generation) if outside or grid else 0)
    near = [padded[y : y + height, x : x + width] for y in range(3) for x in range(3)]

    index = np.zeros(states.shape, int)
    for cells in near:
        index = 2 * index + (cells % 2 if history else cells == 1)
    lives = table[index]

    if history:
        killed = (states % 2 == 1) & np.any([cells == 6 for cells in near], axis=0)
        if_live, if_dead = np.uint8([1, 1, 1, 3, 3, 5, 6]), np.uint8([0, 2, 2, 4, 4, 4, 6])
        return np.where(lives & ~killed, if_live[states], if_dead[states])
    older = np.where(states == 0, 0, (states.astype(int) + 1) % count)
    return np.where(lives & (states <= 1), 1, older).astype(np.uint8)


def reference_evolve(states, steps, rule="B3/S23", boundary=None, generation=0, outside=False):
    """`steps` generations of reference_step."""
    for step in range(steps):
        states = reference_step(states, rule, boundary, generation + step, outside)
    return np.asarray(states, np.uint8)


def reference_pattern(pattern, steps):
    """What a Pattern on any grid, or none, becomes: its bounding box and the states in that box.

    The box is (x, y, width, height), or None if nothing is left. As in a Pattern, the states are
    those that differ from the background.
    """
    rule, grid, start = pattern.rule, pattern.rule.grid, pattern.generation
    x, y, width, height = pattern.bounding_box or (0, 0, 1, 1)
    x, y, width, height = x - steps, y - steps, width + 2 * steps, height + 2 * steps
    if grid and grid.width:
        x, width = -(grid.width // 2), grid.width
    if grid and grid.height:
        y, height = -(grid.height // 2), grid.height
    tube = grid and grid.kind == "T"
    edges = tuple("wrap" if tube and side else "dead" for side in _sides(grid))

    states = pattern.to_numpy(box=(x, y, width, height)) ^ background(rule, start)
    edges = None if grid and grid.finite else edges
    states = reference_evolve(states, steps, rule, edges, start, outside=True)
    states = states ^ background(rule, start + steps)

    rows, columns = np.nonzero(states)
    if not len(rows):
        return None, np.zeros((0, 0), np.uint8)
    states = states[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    return (x + int(columns.min()), y + int(rows.min()), *states.shape[::-1]), states


def assert_evolved(actual, start, steps):
    """Check that the Pattern `actual` is `start` after `steps`: cells, position and generation."""
    box, states = reference_pattern(start, steps)
    assert actual.bounding_box == box
    assert actual.generation == start.generation + steps
    assert actual.population == np.count_nonzero(states)
    if box:
        np.testing.assert_array_equal(actual.to_numpy(box=box), states)


def random_states(shape, rule="B3/S23", seed=0, density=0.4):
    """A seeded soup in which every state of the rule may occur, state 1 most often."""
    rng = np.random.default_rng(seed)
    any_state = rng.integers(1, Rule(rule).states, shape)
    states = np.where(rng.random(shape) < 0.7, 1, any_state)
    return np.where(rng.random(shape) < density, states, 0).astype(np.uint8)


def background(rule, generation):
    """The state of the cells far away."""
    born_from_nothing, *_, survives_when_full = _notation(rule).lives.tolist()
    return int(born_from_nothing and (survives_when_full or generation % 2))


def _notation(rule):
    text = str(rule).partition(":")[0]
    return read_notation(text) or read_notation(str(Rule(rule)).partition(":")[0])


def _sides(grid):
    return (grid.height, grid.width) if grid else (0, 0)


def _padded(states, boundary, outside):
    """The board inside a ring of one cell."""
    edges = (boundary, boundary) if isinstance(boundary, str) else boundary
    for edge, ring in zip(edges, ([(1, 1), (0, 0)], [(0, 0), (1, 1)]), strict=True):
        if edge == "wrap":
            states = np.pad(states, ring, mode="wrap")
        else:
            states = np.pad(states, ring, constant_values=outside)
    return states


def _joined(states, grid):
    """The board inside a ring of one cell, each read from where the grid's edges lead."""
    height, width = states.shape
    assert (width, height) == (grid.width, grid.height)
    padded = np.pad(states, 1)
    ring = [(x, y) for x in range(-1, width + 1) for y in (-1, height)]
    ring += [(x, y) for x in (-1, width) for y in range(height)]
    for x, y in ring:
        source_x, source_y = _source(x, y, grid)
        padded[y + 1, x + 1] = states[source_y % height, source_x % width]
    return padded


def _source(x, y, grid):
    width, height = grid.width, grid.height
    left, right, above, below = x < 0, x >= width, y < 0, y >= height
    clamped = min(max(x, 0), width - 1), min(max(y, 0), height - 1)
    if grid.kind == "T":
        return x + (below - above) * grid.shift_x, y + (right - left) * grid.shift_y
    if grid.kind == "K" and grid.twist_x:
        return (width - 1 - x - grid.shift_x if above or below else x), y
    if grid.kind == "K":
        return x, (height - 1 - y - grid.shift_y if left or right else y)
    if (left or right) and (above or below):
        return clamped
    if grid.kind == "C":
        return (width - 1 - x, y) if above or below else (x, height - 1 - y)
    return clamped[::-1]
