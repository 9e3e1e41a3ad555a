"""Forest fire: trees grow, lightning strikes, and fire spreads.

After Drossel and Schwabl. In the long run as many trees burn in a step as grow, so the cells on
fire are `growth` times the empty ones.
"""

import numpy as np

import lifelab

EMPTY, TREE, FIRE = range(3)


@lifelab.rule(
    states=3,
    neighbourhood="von-neumann",
    names=["empty", "tree", "fire"],
    colours=["#241c15", "#3f9b4b", "#ffb02e"],
)
def forest(state, neighbours, random, *, growth=0.01, lightning=1e-5):
    if state == FIRE:
        return EMPTY
    if state == TREE:
        return FIRE if FIRE in neighbours or random.random() < lightning else TREE
    return TREE if random.random() < growth else EMPTY


def start(seed=None):
    trees = np.random.default_rng(seed).random((256, 384)) < 0.4
    return lifelab.Simulation(trees, rule=forest, seed=seed)


if __name__ == "__main__":
    woods = start(seed=1)
    woods.advance(1000)
    lifelab.render(woods, "forest_fire.png", legend=True)
    counts = lifelab.populations(woods.board, 3000, rule=forest, seed=2, by_state=True).mean(axis=0)
    print(f"Trees cover {counts[TREE] / counts.sum():.0%} of the ground.")
    print(f"Fire for each empty cell: {counts[FIRE] / counts[EMPTY]:.4f}; in theory 0.0100")
