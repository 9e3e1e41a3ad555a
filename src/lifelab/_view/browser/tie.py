"""Keeps a user's Simulation and a page's board the same: each takes what the other has changed.

The page runs an engine of its own, so stopping it never leaves the user's in the middle of a step.
"""

import weakref

import numpy as np

from lifelab._pattern import Pattern
from lifelab._simulation import Simulation, restore
from lifelab._view.browser.session import Session
from lifelab._view.starts import present_of
from lifelab._view.stills import Still, arrays_of


class Tie:
    def __init__(self, simulation: Simulation, session: Session) -> None:
        self._simulation, self._session = weakref.ref(simulation), session
        self._agreed, self._metadata = session.now.shown, session.now.metadata

    def to_simulation(self) -> None:
        """Give the simulation what is on show, if the page has changed that."""
        self._session.settle()
        now, simulation = self._session.now, self._simulation()
        if simulation and (now.shown is not self._agreed or now.metadata != self._metadata):
            restore(simulation, now.described, now.seed)
            self._agreed, self._metadata = now.shown, now.metadata

    def to_page(self) -> bool:
        """Show the simulation if Python has changed it, and tell whether it has."""
        simulation = self._simulation()
        if not simulation or isinstance(simulation.rule, list):
            return False
        present, now = present_of(simulation), self._session.now
        if _same(present.still, self._agreed):
            return False
        self._session.replace(present._replace(name=now.metadata.name, field=now.field))
        self._agreed, self._metadata = present.still, self._session.now.metadata
        return True


def _same(one: Still, other: Still) -> bool:
    if (one.generation, one.rule) != (other.generation, other.rule):
        return False
    if isinstance(one, Pattern) or isinstance(other, Pattern):
        return isinstance(one, Pattern) and isinstance(other, Pattern) and one == other
    return all(map(np.array_equal, arrays_of(one), arrays_of(other)))
