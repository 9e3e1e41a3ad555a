"""Gray-Scott: two chemicals react and diffuse, and grow into coral, spots or stripes.

Fresh u is fed in, v turns u into more v, and v is taken away. Try feed=0.035, kill=0.064 for spots.
"""

from typing import NamedTuple

import numpy as np

import lifelab

EVERY, FIELD = 16, "v"


class Chemicals(NamedTuple):
    u: np.float32
    v: np.float32


@lifelab.rule(states=Chemicals, neighbourhood="von-neumann")
def gray_scott(cell, neighbours, *, feed=0.055, kill=0.062):
    reaction = cell.u * cell.v**2
    u = cell.u + 0.16 * (sum(n.u for n in neighbours) - 4 * cell.u)
    v = cell.v + 0.08 * (sum(n.v for n in neighbours) - 4 * cell.v)
    return Chemicals(u - reaction + feed * (1 - cell.u), v + reaction - (feed + kill) * cell.v)


def start(seed=None, side=256):
    drops = np.random.default_rng(seed).random((side // 8, side // 8)) < 0.02
    drops = np.kron(drops, np.ones((8, 8)))
    return lifelab.Simulation(Chemicals(u=1 - drops / 2, v=drops / 4), rule=gray_scott)


if __name__ == "__main__":
    lifelab.render(start(seed=1), "gray_scott.png", steps=8000, field="v")
