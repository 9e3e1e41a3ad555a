"""Flow past a cylinder: a lattice Boltzmann fluid sheds vortices, at a Reynolds number of 100."""

from typing import NamedTuple

import numpy as np

import lifelab

EVERY, FIELD = 16, "speed"
WAYS = [(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)]
SHARES = [4 / 9] + [1 / 9] * 4 + [1 / 36] * 4
BACK = [WAYS.index((-x, -y)) for x, y in WAYS]
MOVING = [(f"f{i}", np.float32) for i in range(9)]  # How much fluid is moving each way.
Fluid = NamedTuple("Fluid", [*MOVING, ("speed", np.float32), ("wall", bool)])


def at_ease(density, ux, uy):
    along = [x * ux + y * uy for x, y in WAYS]
    bias = [1 + 3 * u + 4.5 * u**2 - 1.5 * (ux**2 + uy**2) for u in along]
    return [density * SHARES[i] * bias[i] for i in range(9)]


@lifelab.rule(states=Fluid, neighbourhood=[(-x, -y) for x, y in WAYS[1:]])
def flow(cell, upstream, position, *, wind=0.1, viscosity=0.02):
    if cell.wall:
        return cell._replace(speed=0)
    if position[0] == 0:
        return Fluid(*at_ease(1, wind, 0), wind, False)
    f = [cell[BACK[i]] if n.wall else n[i] for i, n in enumerate((cell, *upstream))]
    ux, uy = (sum(f[i] * WAYS[i][axis] for i in range(9)) / sum(f) for axis in (0, 1))
    goal, tau = at_ease(sum(f), ux, uy), 3 * viscosity + 0.5
    return Fluid(*(f[i] + (goal[i] - f[i]) / tau for i in range(9)), np.hypot(ux, uy), False)


def start(seed=None):
    y, x = np.mgrid[:160, :480]
    wall = np.hypot(x - 100, y - 80) < 10
    nudge = 0.02 * np.sin(np.pi * x / 240)  # A wake that is exactly even stays so.
    return lifelab.Simulation(Fluid(*at_ease(1, 0.1, nudge), 0.1, wall), rule=flow)


if __name__ == "__main__":
    river = start()
    river.advance(4000)
    lifelab.render(river, "cylinder.png", field="speed")
