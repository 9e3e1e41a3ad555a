"""Gaylord and Nishidate's forest fire: lightning burns a whole run of trees within one step.

On a ring of 8 cells, the exact mean density of trees is 0.334128.
"""

import numpy as np

import lifelab

EMPTY, TREE, FIRE = range(3)
line = lifelab.rule(states=3, dimensions=1, colours=["white", "#2e7d3a", "#ffb02e"])


@line
def grow(state, neighbours, random, *, sprouting=0.3, lightning=0.2):
    if state == EMPTY:
        return TREE if random.random() < sprouting else EMPTY
    return FIRE if random.random() < lightning else TREE


@line
def spread(state, neighbours):
    return FIRE if state == TREE and FIRE in neighbours else state


@line
def clear(state, neighbours):
    return EMPTY if state == FIRE else state


fire = grow.then(spread.until_stable()).then(clear)

if __name__ == "__main__":
    calm = fire.with_parameters(sprouting=0.05, lightning=0.0005)
    lifelab.render(np.zeros(400, int), "gaylord_fire.png", steps=250, rule=calm, seed=1)
    rings = lifelab.evolve(np.zeros((50_000, 8), int), 60, rule=fire, seed=1)
    print(f"Density of trees: {rings.mean():.3f}; in theory 0.334")
