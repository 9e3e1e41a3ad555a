"""Find the very generation at which a pattern settled, by running it again beside its ash.

The lifespan is the generation after the last at which the pattern differs from its ash run
backwards. The populations that were kept rule out all but the last few generations.
"""

import numpy as np

from lifelab._analysis.ash import Ash
from lifelab._analysis.compiled.lists import Integers
from lifelab._analysis.compiled.pool import STRIDE
from lifelab._analysis.workspace import Workspace


def lifespan_of(cells: Integers, ash: Ash, workspace: Workspace) -> int:
    """Return the lifespan of some cells, which have just settled in the workspace."""
    history = workspace.history()
    generations = ash.generation - STRIDE * np.arange(len(history))[::-1]
    first = int(generations[history != ash.populations(generations)].max(initial=0))
    while (found := _replay(cells, first, ash, workspace)) is None:
        room = workspace.room._replace(tiles=2 * workspace.room.tiles)
        workspace = Workspace(workspace.rule, room)
    return found


def _replay(cells: Integers, first: int, ash: Ash, workspace: Workspace) -> int | None:
    """Compare each generation from `first` on. None means that the workspace is too small."""
    workspace.restart(cells, STRIDE)
    if workspace.run(first // STRIDE) is None:
        return None
    workspace.restart(workspace.cells(), 1)
    lifespan = first
    for generation in range(first, ash.generation):
        if not np.array_equal(np.sort(workspace.cells()), np.sort(ash.cells(generation))):
            lifespan = generation + 1
        if workspace.run(1) is None:
            return None
    return lifespan
