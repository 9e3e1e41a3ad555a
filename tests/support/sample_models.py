"""Rules in Python for the tests, each with its options, and a way to generate more."""

import math
import random as standard_random

import numpy as np

CROSS = {"neighbourhood": "von-neumann"}


def life(state, neighbours):
    return sum(neighbours) == 3 or (state and sum(neighbours) == 2)


def wires(state, neighbours):
    match state:
        case 1 | 2:
            return state + 1
        case 3 if 1 <= neighbours.count(1) <= 2:
            return 1
    return state


def cyclic(state, neighbours):
    return (state + 1) % 14 if (state + 1) % 14 in neighbours else state


def vote(state, neighbours):
    return state + sum(neighbours) > len(neighbours) / 2


def bugs(state, neighbours):
    return 34 <= state + sum(neighbours) <= (58 if state else 45)


def blur(state, neighbours):
    return (3 * state + sum(neighbours) + 7) // (len(neighbours) + 3) % 200


def scramble(state, neighbours):
    return (state * 37 + sum(n * n % 11 for n in neighbours)) ** 2 % 41


def signed(state, neighbours):
    return max(0, min(2, state + neighbours[0] - 2 * neighbours[1] + (neighbours[2] == 1)))


def fills(state, neighbours):
    return (1 + state + neighbours.count(2)) % 3


def rule_110(state, neighbours):
    return 110 >> (4 * neighbours[0] + 2 * state + neighbours[1]) & 1


def solid(state, neighbours):
    return sum(neighbours) % 3 == 1 or (state and neighbours[0])


def forest(state, neighbours, random, *, growth=0.1, lightning=0.02):
    if state == 1:
        return 2 if 2 in neighbours or random.random() < lightning else 1
    return 1 if state == 0 and random.random() < growth else 0


def contact(state, neighbours, random):
    if state:
        return random.random() > 0.3
    return random.random() < 1 - 0.7 ** sum(neighbours)


def voter(state, neighbours, random):
    return random.choice(neighbours)


def heat_bath(state, neighbours, random):
    return random.random() < 1 / (1 + math.exp((len(neighbours) / 2 - sum(neighbours)) / 8))


def two_draws(state, neighbours, random):
    first = random.random()
    if 1 - first > 0.8:
        return int(3 * random.random())
    return state if first * 2 <= np.float64(1.1) else random.randrange(1, 3)


MODELS = [
    (life, {}),
    (life, {"neighbourhood": "hexagonal", "radius": 2}),
    (wires, {"states": 4}),
    (cyclic, {"states": 14, **CROSS}),
    (vote, {"radius": 2}),
    (vote, {"radius": 4, **CROSS}),
    (bugs, {"radius": 5}),
    (blur, {"states": 200, **CROSS}),
    (scramble, {"states": 41}),
    (signed, {"states": 3, "neighbourhood": [(70, 2), (-2, 1), (0, -3)]}),
    (fills, {"states": 3}),
    (rule_110, {"dimensions": 1}),
    (vote, {"dimensions": 1, "radius": 140}),
    (solid, {"dimensions": 3}),
    (forest, {"states": 3, **CROSS}),
    (contact, {"dimensions": 1}),
    (contact, {"dimensions": 3, **CROSS}),
    (voter, {"states": 3, "neighbourhood": "hexagonal"}),
    (heat_bath, {"radius": 3}),
    (two_draws, {"states": 3, **CROSS}),
]


def generated(seed):
    """Return a random function, its options, and its text."""
    source = standard_random.Random(seed)
    states, dimensions = source.choice([2, 2, 3, 5, 17]), source.choice([1, 2, 2, 3])
    options = {"states": states, "dimensions": dimensions, **CROSS}
    options["radius"] = source.choice([1, 1, 2]) if dimensions < 3 else 1

    def number(depth):
        state, small = source.randrange(states), source.randrange(1, 5)
        if not depth:
            return source.choice(
                [
                    "state",
                    f"neighbours[{source.randrange(-2, 2)}]",
                    "sum(neighbours)",
                    f"neighbours.count({state})",
                    f"sum(n > {state} for n in neighbours[1:])",
                    f"sum(i * (n == {state}) for i, n in enumerate(neighbours))",
                    str(small),
                ]
            )
        a, b = number(depth - 1), number(source.randrange(depth))
        return source.choice(
            [
                f"({a} {source.choice('+-+-*^&')} {b})",
                f"({a} {source.choice(['//', '%', '>>', '*'])} {small})",
                f"({a} if {condition(depth - 1)} else {b})",
                f"{source.choice(['min', 'max'])}({a}, {b})",
                f"abs({a})",
                f"round({a} / 3)",
                f"(3, 1, 4)[{a} % 3]",
            ]
        )

    def condition(depth):
        comparison = source.choice(["<", "<=", "==", "!=", ">"])
        return source.choice(
            [
                f"{number(depth)} {comparison} {number(0)}",
                f"{number(depth)} in neighbours",
                f"not {number(depth)}",
                f"random.random() < 1 / (2 + abs({number(0)}))" if seed % 3 == 0 else "state",
            ]
        )

    arguments = "state, neighbours, random" if seed % 3 == 0 else "state, neighbours"
    text = f"lambda {arguments}: ({number(2)} if {condition(1)} else {number(1)}) % {states}"
    return eval(text), options, text
