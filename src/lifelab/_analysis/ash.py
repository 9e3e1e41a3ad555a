"""Periodic clusters in their places, which say by arithmetic what they are at any generation."""

from collections import defaultdict
from math import lcm
from typing import NamedTuple

import numpy as np

from lifelab._analysis.compiled.lists import Integers
from lifelab._analysis.names import objects_in
from lifelab._analysis.objects import Cycle
from lifelab._analysis.packed import box_of, unpacked
from lifelab._cells import Box


class Copies(NamedTuple):
    """All the clusters of one shape."""

    cycle: Cycle
    origins: Integers


class Ash:
    """Clusters that are in their first form at `generation`, and run on or back from there."""

    def __init__(self, copies: list[Copies], generation: int) -> None:
        self.copies, self.generation = copies, generation
        # Those that share a period and a velocity are joined, so that many shapes cost no more.
        members = defaultdict(list)
        for (forms, shift), origins in copies:
            members[len(forms), shift].append([np.add.outer(origins, p).ravel() for p in forms])
        self._fleets = [
            ([np.concatenate(form) for form in zip(*fleet, strict=True)], shift)
            for (_, shift), fleet in members.items()
        ]

    @property
    def period(self) -> int:
        """The generations after which every cluster is in the same form again."""
        return lcm(*(len(forms) for forms, _ in self._fleets))

    @property
    def shifts(self) -> set[int]:
        """How far the clusters move in that time."""
        return {shift * (self.period // len(forms)) for forms, shift in self._fleets}

    def cells(self, generation: int) -> Integers:
        """Return the cells, in no particular order."""
        pieces = [np.zeros(0, np.int64)]
        for forms, shift in self._fleets:
            laps, form = divmod(generation - self.generation, len(forms))
            pieces.append(forms[form] + laps * shift)
        return np.concatenate(pieces)

    def populations(self, generations: Integers) -> Integers:
        total = np.zeros_like(generations)
        for forms, _ in self._fleets:
            total += np.array(list(map(len, forms)))[(generations - self.generation) % len(forms)]
        return total

    def places(self, generation: int, table: int) -> dict[str, list[Box]]:
        """Return the bounding box of every object at a generation, by apgcode."""
        places: dict[str, list[Box]] = defaultdict(list)
        for cluster, origins in self.copies:
            for code, (forms, shift) in objects_in(cluster, table):
                laps, form = divmod(generation - self.generation, len(forms))
                x, y, width, height = box_of(np.array(forms[form]) + laps * shift)
                xs, ys = unpacked(origins)
                corners = zip((xs + x).tolist(), (ys + y).tolist(), strict=True)
                places[code] += [Box(*corner, width, height) for corner in corners]
        return places
