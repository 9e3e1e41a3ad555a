"""A board in motion, with its engine kept warm, and the checks of what users ask of one."""

from lifelab._simulation.runs import Snapshot
from lifelab._simulation.simulation import Simulation, restore, seed_of, slices, snapshot_of

__all__ = ["Simulation", "Snapshot", "restore", "seed_of", "slices", "snapshot_of"]
