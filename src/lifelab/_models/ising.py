"""Ising model: a magnet's spins line up, below a temperature of 2.269.

Each spin flips by Metropolis's rule. Neighbours must not flip together, so the black squares of a
checkerboard go first, and then the white. Onsager and Yang found the magnetisation exactly.
"""

import math

import numpy as np

import lifelab


@lifelab.rule(neighbourhood="von-neumann", update="checkerboard", names=["down", "up"])
def ising(up, neighbours, random, *, temperature=2.269):
    cost = 2 * (2 * up - 1) * (2 * sum(neighbours) - 4)
    return 1 - up if random.random() < math.exp(-cost / temperature) else up


def start(seed=None):
    spins = np.random.default_rng(seed).integers(2, size=(256, 256))
    return lifelab.Simulation(spins, rule=ising, seed=seed)


if __name__ == "__main__":
    temperatures = [2.0, 2.269, 3.0]
    rules = [ising.with_parameters(temperature=each) for each in temperatures]
    labels = [f"T = {each}" for each in temperatures]
    lifelab.render(start(seed=1).board, "ising.png", steps=1000, rule=rules, seed=1, labels=labels)

    ups = lifelab.populations(np.ones((256, 256), int), 2000, rule=rules[0], seed=1)[500:].mean()
    exact = (1 - math.sinh(2 / temperatures[0]) ** -4) ** (1 / 8)
    print(f"Magnetisation at T = 2: {2 * ups / 256**2 - 1:.4f}; in theory {exact:.4f}")
