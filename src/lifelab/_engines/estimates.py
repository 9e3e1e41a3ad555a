"""What `auto` can tell of an engine without running it: how fast it would be, and its cost to try.

Tiles and the dense engine are *predictable*: their time follows the cells that they hold. That of
HashLife follows how much the pattern repeats itself, which only a trial shows. StreamLife is
HashLife at a few times the price, less its work on streams that pass, which can be sampled.
"""

import math
import sys
from functools import lru_cache
from typing import TYPE_CHECKING, cast

from lifelab._cells import Bitmap, Box, Cells
from lifelab._compiler.circuit import circuits, has_circuits
from lifelab._compiler.targets import host_target
from lifelab._engines.protocol import Engine, Samples
from lifelab._rules import Automaton

if TYPE_CHECKING:
    from lifelab._engines.hashlife import HashLife
    from lifelab._engines.hashlife.streamlife import StreamLife

PREDICTABLE = "tiles", "dense"
ENDLESS = 10**200  # Counts stop here, so that they fit in floats.

# Times on a slow machine, in seconds.
_CELL = 5e-11  # A generation of one cell on the dense engine, under Life.
_LIFE_GATES = 24  # Rules with up to this many gates are about as quick.
_CELL_WITHOUT_CIRCUITS = 4e-9
_SQUARE = 6e-8  # A generation of 64 x 64 cells that are awake, on tiles, under Life.
_HANDOVER = 2e-7  # For each live cell, to HashLife and back.
_LOADING, _OPENING = 0.4, 0.001  # Before the first work on tiles or HashLife, and before any later.
_LOADING_OTHER = 0.1  # For the second of those two.
_CLIMB = 0.003  # For HashLife's steps to double up to a long one, however simple the pattern.
SAMPLE_SECONDS = 1e-4  # On the dense engine, with a share in compiling the kernels that count.
_STOP = 5e-4  # For HashLife to stop and be counted.

MARGINS = 256  # Cells that the dense engine adds to each side's length, as it runs for that long.
_SQUARE_LEVEL = 6
_IDLE_SQUARES = 10  # What tiles takes for a generation of nothing.
_PAIR_PRICE = 2.5  # What StreamLife takes for a result, in HashLife's.
_LEARNING = 8192  # Generations of a soup on tiles that take as long as HashLife does to finish it.
_SOUP_WEIGHT = 1 << 10  # The least population times density.
_SOUP_SPARSEST = 50  # Cells of the bounding box to each live one.
_PART = 5  # The level at which most of a soup's squares differ.
_LEAF_BYTES, _PLANE_BYTES = 110, 40  # At the peak of making a quadtree, for each of its leaves.
_LEAVES_PER_TILE = 36


def dense_seconds(automaton: Automaton, box: Box | None) -> float:
    """Return the time of a generation on the dense engine."""
    _, _, width, height = box or Box(0, 0, 0, 0)
    return min((width + MARGINS) * (height + MARGINS), ENDLESS) * _CELL * _price(automaton)


@lru_cache(maxsize=256)
def _price(automaton: Automaton) -> float:
    """Return what a cell costs, in cells of Life."""
    if not automaton.local:
        from lifelab._compiler.wide_leaf import wide_logic

        if steps := wide_logic(automaton):
            return max(1, steps[0].size / _LIFE_GATES)
    if not has_circuits(automaton):
        return _CELL_WITHOUT_CIRCUITS / _CELL
    gates = circuits(automaton, ternary=host_target().ternary)[0].size()
    return max(1, gates / _LIFE_GATES)


def starting_seconds() -> float:
    """Return the time that any engine but the dense one would take to start."""
    loaded = {"lifelab._engines.hashlife", "lifelab._engines.tiles"} & sys.modules.keys()
    return _OPENING if loaded else _LOADING


def is_soup(cells: Cells) -> bool:
    """Tell whether cells are many and crowded, with no sign that their parts repeat."""
    _, _, width, height = cells.bounding_box or Box(0, 0, 0, 0)
    area, population = width * height, cells.population
    if population * _SOUP_SPARSEST <= area or population**2 <= _SOUP_WEIGHT * area:
        return False
    return isinstance(cells, Bitmap) or 2 * len(cells.children(_PART)) > cells.count(_PART)


def generation_seconds(name: str, cells: Cells, automaton: Automaton) -> float:
    """Estimate the time of a generation on a predictable engine, before any has run.

    A bitmap is cheap to put on tiles, where its pace is soon seen, so it is taken to be asleep.
    """
    box = cells.bounding_box or Box(0, 0, 0, 0)
    if name == "dense":
        return dense_seconds(automaton, box)
    squares = min(cells.population, box.width * box.height >> 2 * _SQUARE_LEVEL, ENDLESS)
    awake = 0 if isinstance(cells, Bitmap) else squares
    return (awake + _IDLE_SQUARES) * _SQUARE * _price(automaton)


def hashlife_seconds(handover: float = 0, soup_rate: float = math.inf) -> float:
    """Estimate the least time in which HashLife could show its worth, given a soup's on tiles."""
    return _CLIMB + handover + _LEARNING / soup_rate


def loading_seconds(name: str) -> float:
    """Return the time to load an engine's code, beside what any would take."""
    return 0 if name == "dense" or f"lifelab._engines.{name}" in sys.modules else _LOADING_OTHER


def stopping_seconds(steps: int, samples: Samples | None) -> float:
    """Return the time that HashLife would spend on being counted, over so many generations."""
    return min(steps // samples.every, ENDLESS) * _STOP if samples else 0


def speed_up(other: str, engine: Engine, automaton: Automaton, rate: float) -> float | None:
    """Estimate how many times as fast another would be, or return None if only a trial can tell.

    The engine now gains `rate` generations a second.
    """
    if engine.name in PREDICTABLE:
        return None if other == "hashlife" else 0
    tree = cast("HashLife", engine)
    if other == "dense":
        return 1 / (rate * dense_seconds(automaton, tree.bounding_box()))
    if other == "tiles":
        square = rate * _SQUARE * _price(automaton)
        if square * _IDLE_SQUARES > 1:
            return 0
        return 1 / (square * min(tree.squares(_SQUARE_LEVEL) + _IDLE_SQUARES, ENDLESS))
    if other == "streamlife":
        return 1 / (_PAIR_PRICE * max(1 - tree.share_in_passing(), 0.01))
    return 0 if cast("StreamLife", engine).still_passing() else _PAIR_PRICE


def handover_seconds(engine: Engine) -> float:
    """Estimate the time to move an engine's cells to another."""
    return min(engine.population(), ENDLESS) * _HANDOVER


def handover_bytes(engine: Engine, automaton: Automaton) -> int:
    """Estimate the memory that those cells take on the way, beside either engine's own."""
    if engine.name in ("hashlife", "streamlife"):
        return cast("HashLife", engine).copy_bytes()
    leaves = min(engine.population(), _LEAVES_PER_TILE * getattr(engine, "tile_count", math.inf))
    return int(leaves) * (_LEAF_BYTES + _PLANE_BYTES * automaton.planes)
