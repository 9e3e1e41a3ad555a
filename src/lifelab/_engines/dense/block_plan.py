"""Cut a board into blocks for the 3 x 3 kernel, and choose the generations in a pass.

A deeper pass loads and stores the board less often, but spends more on halos.
"""

import math
from itertools import product

from lifelab._compiler.block_layout import Arrangement
from lifelab._compiler.blocks import block_kernel
from lifelab._compiler.circuit import circuits
from lifelab._compiler.geometry import Layout, Variant
from lifelab._compiler.targets import Target
from lifelab._engines.dense.extent import Extent, Triple
from lifelab._engines.dense.kernel_plan import KernelPlan, layout_of
from lifelab._rules import Automaton
from lifelab._rules.stages import in_halo

_BLOCK_BITS = 1 << 24  # It streams through the caches once for each wave of generations.
_UNCACHED_CELLS = 1 << 28  # So large a board is slow to load, so it gets blocks twice as large.
_BLOCK_WIDTH = 8192
_TALLEST_BLOCK = 4096  # A wave's columns then stay in a second-level cache of 1 MB.
_DEPTHS = (240, 120, 96, 80, 64, 60, 48, 40, 32, 24, 16, 12, 8)
_GATES_PER_PASS = 9 << 30  # Times the cells of a block, for each lane: Ctrl-C waits for so many.
_CELLS_PER_THREAD = 1 << 20  # With fewer, waking a thread costs as much as it saves.
_GATES_PER_CALL = 9 << 27  # Times the cells that they are for; a few milliseconds.

# In units of what the gates take for one generation.
_SHIFT_COST = 0.3  # The shifts, where words are not interleaved.
_PASS_COST = 6  # Loading and storing.


def block_plan(
    automaton: Automaton, target: Target, extent: Extent, threads: int, variant: Variant
) -> KernelPlan:
    """Return the plan with the least estimated work."""
    (width, height, _), (wrap_x, wrap_y, _) = extent.sides, extent.wraps
    workers = max(1, min(threads, width * height // _CELLS_PER_THREAD))
    bits = _BLOCK_BITS if width * height < _UNCACHED_CELLS else 2 * _BLOCK_BITS
    block = _block_size(extent, bits // automaton.planes, workers)
    block_width, block_rows = min(width, block[0] * 64), block[1]

    def layout(arrangement: Arrangement) -> Layout[int]:
        halo_x = not (wrap_x and block_width == width and _fills(width, 64 * arrangement.strands))
        halo_y = not (wrap_y and block_rows == height and _fills(height, arrangement.lanes))
        return layout_of(extent, block, halos=(halo_x, halo_y))

    def cost(arrangement: Arrangement, depth: int) -> float:
        groups, band = arrangement.extent(layouts[arrangement], block_width, block_rows, depth)
        each = 1 + _SHIFT_COST / arrangement.strands + _PASS_COST / depth
        return groups * arrangement.strands * (band + 2) * each

    layouts = {
        arrangement: layout(arrangement) for arrangement in Arrangement.choices(automaton, target)
    }
    gates = circuits(automaton, ternary=target.ternary)[0].size()
    deepest = _GATES_PER_PASS * target.lanes // (gates * block_width * block_rows)
    if any(variant.reflects):
        deepest *= all(in_halo(diagram, extent.seams) for diagram in automaton.diagrams)
    depths = [depth for depth in _DEPTHS if depth <= deepest] or [1]
    arrangement, depth = min(product(layouts, depths), key=lambda choice: cost(*choice))
    scratch_words = arrangement.scratch_words(layouts[arrangement], depth)
    return KernelPlan(
        kernel=block_kernel(automaton, target, arrangement, variant),
        layout=layouts[arrangement]._replace(scratch_words=scratch_words),
        blocks=extent.blocks(block),
        depth=depth,
        workers=workers,
        passes_per_call=_GATES_PER_CALL // ((width + 128) * (height + 128) * depth * gates) + 1,
    )


def _block_size(extent: Extent, area: int, workers: int) -> Triple:
    """Return the size of blocks of about so many cells, or fewer."""
    width, height, _ = extent.sides
    across = math.ceil(width / max(_BLOCK_WIDTH, area // (height + 64)))
    down = math.ceil(height / min(_TALLEST_BLOCK, area / (width // across + 64)))
    return extent.cut((across, down, 1), int(down > 1 or height >= width // across), workers)


def _fills(side: int, unit: int) -> bool:
    """Tell whether whole turns of a wrapped side exactly fill the units that hold it."""
    return -side % unit % side == 0
