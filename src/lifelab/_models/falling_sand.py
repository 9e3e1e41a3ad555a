"""Falling sand: an hourglass runs, and no grain is lost.

The rule rearranges a block of 2 x 2 cells, and the blocks shift at each step (Margolus's scheme).
"""

from enum import IntEnum

import numpy as np

import lifelab

EVERY = 2


class Stuff(IntEnum):
    AIR = 0
    SAND = 1
    STONE = 2


@lifelab.rule(states=Stuff, neighbourhood="margolus", colours=["#fbf7ef", "#d99a2b", "#4a4f5a"])
def sand(block, random, *, friction=0.2):
    cells = list(block)  # Top left, top right, bottom left, bottom right.
    slides = random.random() >= friction
    for above, under, may in [(0, 2, True), (1, 3, True), (0, 3, slides), (1, 2, slides)]:
        if may and cells[above] == Stuff.SAND and cells[under] == Stuff.AIR:
            cells[above], cells[under] = Stuff.AIR, Stuff.SAND
    return cells


def start(seed=None):
    y, x = np.mgrid[-80:80, -60:60]
    inside = abs(x + 0.5) < np.minimum(2 + 0.8 * abs(y), 56)
    board = np.where(inside, np.where((y > -70) & (y < 0), Stuff.SAND, Stuff.AIR), Stuff.STONE)
    return lifelab.Simulation(board, rule=sand, boundary="reflect", seed=seed)


if __name__ == "__main__":
    glass = start(seed=1)
    lifelab.render(glass, "falling_sand.png", generations=[0, 600, 1800], legend=True)
    before = (glass.board == Stuff.SAND).sum()
    glass.advance(5000)
    print(f"Grains at the end: {(glass.board == Stuff.SAND).sum()}; in theory {before}")
