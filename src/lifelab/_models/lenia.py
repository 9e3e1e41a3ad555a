"""Lenia: Life made smooth in space, time and state, with gliders of its own.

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
def lenia(value, neighbours, *, mu=0.15, sigma=0.015, dt=0.1):
    growth = 2 * math.exp(-(((np.dot(WEIGHTS, neighbours) - mu) / sigma) ** 2) / 2) - 1
    return min(1.0, max(0.0, value + dt * growth))


def egg(heading):
    """A ring with a spot on one side hatches into the glider Orbium."""
    y, x = np.mgrid[-32:32, -32:32]
    ring = np.exp(-(((np.hypot(x, y) - 3) / 3) ** 2))
    spot = np.exp(-((np.hypot(x - 4 * np.cos(heading), y - 4 * np.sin(heading)) / 3) ** 2))
    return np.minimum(0.55 * ring + 0.9 * spot, 1)


def start(seed=None):
    headings = np.random.default_rng(seed).uniform(0, 2 * np.pi, (2, 3))
    return lifelab.Simulation(np.block([[*map(egg, row)] for row in headings]), rule=lenia)


if __name__ == "__main__":
    lifelab.render(start(seed=1), "lenia.png", steps=30, colours="magma")
