"""The loop that moves on an engine which is kept, as a Simulation's is.

Invariant: however the loop ends, the engine is at a whole generation and can go on.
"""

from collections.abc import Iterator
from dataclasses import replace

from lifelab._engines.protocol import Advancing, Resources
from lifelab._engines.registry import open_engine
from lifelab._formats import Document
from lifelab._host.interrupts import interrupts_held
from lifelab._host.memory import memory_errors
from lifelab._host.progress import progress_bar


def slices(engine: Advancing, steps: int) -> Iterator[float]:
    """Advance a slice of time at a go, yielding the fraction done. It may be dropped."""
    target = engine.generation + steps
    while engine.generation < target:
        with interrupts_held(), memory_errors():
            in_hand = engine.work(target)
        yield 1 - (target - engine.generation) / steps * (1 - in_hand)


def watch(fractions: Iterator[float], progress: bool) -> None:
    """Go through some slices, with a progress bar if one is wanted."""
    with progress_bar("Evolving", enabled=progress) as report:
        for fraction in fractions:
            report(fraction)


@memory_errors()
def evolved(
    document: Document, steps: int, engine: str, resources: Resources, progress: bool = False
) -> Document:
    """Return a document some generations later."""
    running = open_engine(engine, document.cells, document.rule, document.generation, resources)
    watch(slices(running, steps), progress)
    return replace(document, cells=running.cells(), generation=running.generation)
