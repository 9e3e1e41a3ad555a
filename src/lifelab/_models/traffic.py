"""Traffic: on a ring road, jams come from nothing and travel backwards (Nagel-Schreckenberg)."""

from typing import NamedTuple

import numpy as np

import lifelab


class Road(NamedTuple):
    car: bool
    speed: np.int8


@lifelab.rule(states=Road, dimensions=1, neighbourhood=[1, 2, 3, 4, 5])
def choose_speed(cell, ahead, random, *, limit=5, dawdling=0.25):
    gap = next((i for i, other in enumerate(ahead) if other.car), len(ahead))
    speed = min(cell.speed + 1, limit, gap) - (random.random() < dawdling)
    return Road(cell.car, max(speed, 0) if cell.car else 0)


@lifelab.rule(states=Road, dimensions=1, neighbourhood=[-1, -2, -3, -4, -5])
def drive(cell, behind):
    for distance, other in enumerate((cell, *behind)):
        if other.car and other.speed == distance:
            return other
    return Road(False, 0)


traffic = choose_speed.then(drive)


def start(seed=None, length=400, density=0.18):
    cars = np.random.default_rng(seed).permutation(length) < density * length
    return lifelab.Simulation(Road(cars, speed=0), rule=traffic, seed=seed)


if __name__ == "__main__":
    lifelab.render(start(seed=1), "traffic.png", steps=250, field="car", legend=False)
    # With a limit of 1, a half-full road carries (1 - sqrt(dawdling)) / 2 cars a step.
    road, slow = start(1, 20_000, 0.5).board, traffic.with_parameters(limit=1)
    flow = lifelab.populations(road, 3000, rule=slow, seed=1).speed[2000:].mean() / 20_000
    print(f"Flow at a limit of 1: {flow:.3f}; in theory 0.250")
