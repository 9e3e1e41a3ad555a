"""Lenia: Life made smooth in space, time and state.

After Bert Chan. A cell weighs a ring of its neighbours, and grows if their mean is near `mu`.
"""

import math

import numpy as np

import lifelab

RADIUS = 13
DISTANCE = np.hypot(*np.mgrid[-RADIUS : RADIUS + 1, -RADIUS : RADIUS + 1]).ravel() / RADIUS
RING = np.where(DISTANCE < 1, (4 * DISTANCE * (1 - DISTANCE)) ** 4, 0)
WEIGHTS = np.delete(RING, RING.size // 2) / RING.sum()  # The neighbours leave out the cell itself.


@lifelab.rule(states=np.float32, radius=RADIUS)
def lenia(value, neighbours, *, mu=0.15, sigma=0.017, dt=0.1):
    growth = 2 * math.exp(-(((np.dot(WEIGHTS, neighbours) - mu) / sigma) ** 2) / 2) - 1
    return min(1.0, max(0.0, value + dt * growth))


def start(seed=None):
    generator = np.random.default_rng(seed)
    patches = np.kron(generator.random((12, 16)) < 0.3, np.ones((16, 16)))
    return lifelab.Simulation(0.7 * patches * generator.random(patches.shape), rule=lenia)


if __name__ == "__main__":
    lifelab.render(start(seed=1), "lenia.png", steps=200, colours="magma")
