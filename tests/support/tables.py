"""Random rule tables, and what they mean by Golly's manual: try every line in every way."""

import random
import re
from itertools import permutations, product

import numpy as np

COMPASS = {"N": (0, -1), "E": (1, 0), "S": (0, 1), "W": (-1, 0)}
RINGS = {
    "vonNeumann": ["N", "E", "S", "W"],
    "Moore": ["N", "NE", "E", "SE", "S", "SW", "W", "NW"],
    "hexagonal": ["N", "E", "SE", "S", "W", "NW"],
    "oneDimensional": ["W", "E"],
}
SQUARE = ["none", "permute", "reflect_horizontal", "rotate4", "rotate4reflect"]
SYMMETRIES = {
    "vonNeumann": SQUARE,
    "Moore": [*SQUARE, "rotate8", "rotate8reflect"],
    "hexagonal": ["none", "permute", "rotate2", "rotate3", "rotate6", "rotate6reflect"],
    "oneDimensional": ["none", "permute", "reflect"],
}
KINDS = [(shape, symmetry) for shape in SYMMETRIES for symmetry in SYMMETRIES[shape]]


class RandomTable:
    """A table of four states that keeps empty space empty, with bound variables of every use."""

    def __init__(self, shape, symmetry, seed=0):
        source, size = random.Random(f"{shape}{symmetry}{seed}"), len(RINGS[shape])
        self.shape, self.symmetry = shape, symmetry
        self.variables = {"z": [3, 1], "b": [2, 3, 1], "m": [1, 2]}
        self.variables |= {f"any{place}": [0, 1, 2, 3] for place in range(size + 1)}
        self.lines = [[0] * (size + 2)]
        for _ in range(12):
            line = [f"any{place}" for place in range(size + 1)]
            for place in source.sample(range(size + 1), min(size, source.randint(2, 5))):
                line[place] = source.choice([0, 1, 2, 3, "z", "b", "b", "m"])
            self.lines.append([*line, source.choice([0, 1, 2, 3, *line[:4]])])

    def text(self, name="Random", states=4):
        lines = [f"@RULE {name}", "@TABLE", f"n_states:{states}", f"neighborhood:{self.shape}"]
        lines.append(f"symmetries:{self.symmetry}")
        lines += [f"var {v}={{{','.join(map(str, s))}}}" for v, s in self.variables.items()]
        return "\n".join([*lines, *(",".join(map(str, line)) for line in self.lines), ""])

    def step(self, board):
        """One generation on a torus."""
        ways = [np.sum([COMPASS[letter] for letter in way], axis=0) for way in RINGS[self.shape]]
        ring = np.stack([np.roll(board, (-dy, -dx), (0, 1)) for dx, dy in ways], axis=-1)
        result, undecided = board.copy(), np.ones(board.shape, bool)
        for line in self.lines:
            # The variable that is first in the alphabet goes through its values the fastest.
            bound = sorted({w for w in line if w in self.variables and line.count(w) > 1})[::-1]
            for values in product(*map(self.variables.get, bound)):
                given = dict(zip(bound, values, strict=True))
                centre, *around, output = (self._states(given.get(word, word)) for word in line)
                fits = {states: np.isin(ring, states) for states in around}
                matches = np.zeros(board.shape, bool)
                for order in self._arrangements(around):
                    matches |= np.all([fits[s][..., at] for at, s in enumerate(order)], axis=0)
                matches &= np.isin(board, centre) & undecided
                result[matches], undecided[matches] = output[0], False
        return result

    def _states(self, word):
        return tuple(self.variables.get(word, [word]))

    def _arrangements(self, ring):
        if self.symmetry == "permute":
            return set(permutations(ring))
        if self.symmetry == "reflect":
            return [ring, ring[::-1]]
        turns = int(re.sub(r"\D", "", self.symmetry) or 1)
        turned = [ring[n:] + ring[:n] for n in range(0, len(ring), len(ring) // turns)]
        return turned + [r[:1] + r[:0:-1] for r in turned if "reflect" in self.symmetry]
