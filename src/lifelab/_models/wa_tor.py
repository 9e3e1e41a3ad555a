"""Wa-Tor: sharks hunt fish, and the numbers of both rise and fall (after Dewdney)."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

import lifelab

Animal = IntEnum("Animal", ["WATER", "FISH", "SHARK"], start=0)


class Sea(NamedTuple):
    animal: Animal
    hunger: np.int16


WATER = Sea(Animal.WATER, 0)


@lifelab.rule(states=Sea, neighbourhood="von-neumann", update="asynchronous")
def wa_tor(cell, neighbours, random, *, fish_births=0.25, shark_births=0.1, starvation=4):
    if cell.animal == Animal.WATER or cell.hunger > starvation:
        return WATER
    is_shark = cell.animal == Animal.SHARK
    prey = [i for i, n in enumerate(neighbours) if is_shark and n.animal == Animal.FISH]
    room = [i for i, n in enumerate(neighbours) if n.animal == Animal.WATER]
    cell = cell._replace(hunger=0 if prey else cell.hunger + is_shark)
    if not prey and not room:
        return cell
    neighbours[random.choice(prey) if prey else random.choice(room)] = cell  # It swims there,
    births = shark_births if is_shark else fish_births
    return cell if random.random() < births else WATER  # and may leave a child behind.


def start(seed=None):
    animals = np.random.default_rng(seed).choice(3, size=(192, 256), p=[0.7, 0.28, 0.02])
    return lifelab.Simulation(Sea(animals, hunger=0), rule=wa_tor, seed=seed)


if __name__ == "__main__":
    lifelab.render(start(seed=1), "wa_tor.png", steps=300, field="animal")
