"""Wait for the whole of a pattern to come back, which serves for any rule and grid."""

from typing import NamedTuple

from lifelab._analysis.fate import Undecided
from lifelab._engines.cycles import Sightings, digest, may_repeat
from lifelab._errors import InputError
from lifelab._host.progress import progress_bar
from lifelab._pattern import Pattern, cells_of, document_of
from lifelab._rules import automaton_of
from lifelab._simulation import Simulation

_AREA_A_STEP = 1 << 18  # Cells that the budget allows for at each step.
_LARGEST_AREA = 1 << 28


class Recurrence(NamedTuple):
    """From `steps` generations on, a pattern comes back in each period, moved or not."""

    steps: int
    period: int
    displacement: tuple[int, int]
    dead: bool = False


def recurrence_of(pattern: Pattern, steps: int, *, progress: bool) -> Recurrence | Undecided:
    automaton = automaton_of(pattern.rule)
    if not may_repeat(automaton):
        cause = "reads the generation" if automaton.deterministic else "uses chance"
        raise InputError(
            f"{automaton.text} {cause}, so a pattern that comes back once need not do so "
            "again; it has no period to find"
        )
    lattice = 1 if automaton.uniform else 2  # Some rules tell odd rows or columns from even ones.
    seen = Sightings[tuple[int, int, int]](steps + 1)
    area = steps * _AREA_A_STEP
    with progress_bar("Settling", enabled=progress) as report:
        for age, frame in enumerate(Simulation(pattern).frames(steps)):
            if not frame and automaton.keeps_empty:
                return Recurrence(age, 1, (0, 0), dead=True)
            box = document_of(frame).frame
            area -= box.width * box.height
            if area < 0 or box.width * box.height > _LARGEST_AREA:
                return Undecided(age, "it is too large to compare generation by generation")
            place = box[:2] if automaton.reads_position else (box.x % lattice, box.y % lattice)
            key = digest(cells_of(frame).bitmap(box), place, age % automaton.beat)
            if first := seen.earlier(key, (age, box.x, box.y)):
                since, x, y = first
                return Recurrence(since, age - since, (box.x - x, box.y - y))
            report(age / steps)
    return Undecided(steps, f"the budget is {steps:,} steps")
