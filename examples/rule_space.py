"""Where does Life lie among its 262,144 relatives? One soup, run under each of them.

Prints how the rules end, and maps them by density and activity in rule_space.png.
Give a number, such as 5000, to try only a random sample of so many rules.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import lifelab

SIDE, STEPS, AT_ONCE = 64, 300, 16_384
NAMED = ["Life", "Day & Night", "Seeds", "Gnarl"]


def life_like(number):
    """Bits 0 to 8 of the number are the births, and bits 9 to 17 the survivals."""
    return lifelab.Rule(
        births=[count for count in range(9) if number >> count & 1],
        survivals=[count for count in range(9) if number >> 9 + count & 1],
    )


def measured(rules):
    """Return [rule, 2]: the final density, and the share of cells that two more steps change."""
    final = lifelab.evolve(soup, STEPS, rule=rules)  # [rule, y, x]
    later = lifelab.evolve(final, 2, rule=rules)  # Two, so that blinking counts as rest.
    return np.stack([final.mean(axis=(1, 2)), (later != final).mean(axis=(1, 2))], axis=1)


generator = np.random.default_rng(0)
soup = generator.random((SIDE, SIDE)) < 0.5
numbers = generator.permutation(2**18)[: int(sys.argv[1]) if sys.argv[1:] else None].tolist()
batches = (numbers[start : start + AT_ONCE] for start in range(0, len(numbers), AT_ONCE))
density, activity = np.concatenate([measured([*map(life_like, each)]) for each in batches]).T
landmarks = dict(zip(NAMED, measured(NAMED), strict=True))

print(f"{len(numbers):,} rules")
print(f"{np.mean(activity == 0):6.1%} come to rest")
print(f"{np.mean((activity > 0) & (activity < 0.1)):6.1%} change under a tenth of their cells")
print(f"{np.mean(activity >= 0.1):6.1%} change more")
for name, (dense, active) in landmarks.items():
    print(f"{name}: density {dense:.3f}, activity {active:.3f}")

plt.hist2d(density, activity, bins=128, range=[(0, 1), (0, 1)], norm="log", cmap="GnBu")
plt.colorbar(label="rules")
for name, place in landmarks.items():
    plt.plot(*place, "r.")
    plt.annotate(name, place, (4, 4), textcoords="offset points", color="red")
plt.xlabel(f"density after {STEPS} generations")
plt.ylabel("share of cells that two more generations change")
plt.title(f"{len(numbers):,} Life-like rules, on one {SIDE} x {SIDE} soup")
plt.savefig("rule_space.png")
print("wrote rule_space.png")
