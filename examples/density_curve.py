"""How does Life's final density depend on its starting density? Arrays in, a curve out.

Prints the curve, and draws it in density.png.
"""

import matplotlib.pyplot as plt
import numpy as np

import lifelab

SIDE, STEPS, REPEATS = 64, 1000, 50

densities = np.linspace(0, 1, 41)
chances = densities.repeat(REPEATS)[:, None, None]
boards = np.random.default_rng(0).random((len(chances), SIDE, SIDE)) < chances  # [board, y, x]

counts = lifelab.populations(boards, STEPS, boundary="wrap")  # [board, generation]
final = counts[:, -1].reshape(len(densities), REPEATS) / SIDE**2
mean, error = final.mean(axis=1), final.std(axis=1, ddof=1) / REPEATS**0.5

print("start  final")
for start, end in zip(densities[::4], mean[::4], strict=True):
    print(f"{start:5.1f}  {end:.3f}")

plt.errorbar(densities, mean, error, marker=".")
plt.xlabel("starting density")
plt.ylabel(f"density after {STEPS} generations")
plt.title(f"Life on a {SIDE} x {SIDE} torus: {REPEATS} boards a point")
plt.savefig("density.png")
print("wrote density.png")
