"""Sandpile: grains fall one by one, and set off avalanches of every size.

After Bak, Tang and Wiesenfeld. A cell with four grains gives one to each neighbour, and grains
that cross the edge are lost. Far from the edge, the mean height settles at exactly 17/8.
"""

import numpy as np

import lifelab

pile = lifelab.rule(states=np.int8, neighbourhood="von-neumann")


@pile
def drop(grains, neighbours, random, *, rain=1e-4):
    return grains + (random.random() < rain)


@pile
def topple(grains, neighbours):
    return grains % 4 + sum(n // 4 for n in neighbours)


sandpile = drop.then(topple.until_stable())  # An avalanche runs its whole course within a step.


def start(seed=None):
    return lifelab.Simulation(np.full((128, 128), 3), rule=sandpile, boundary="dead", seed=seed)


if __name__ == "__main__":
    table = start(seed=1)
    lifelab.render(table, "sandpile.png", steps=20, colours="cividis")
    table.rule = sandpile.with_parameters(rain=0.02)
    table.advance(100)
    heights = [board[32:-32, 32:-32].mean() for board in table.frames(100)]
    print(f"Mean height in the middle: {np.mean(heights):.3f}; in theory {17 / 8:.3f}")
