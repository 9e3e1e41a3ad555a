"""Run arrays: many boards of one size at once, or just one.

A `job` is a stack with its rules and edges. `planning` cuts it into parts and gives each the engine
that suits it: small boards go side by side in the `lanes` of a vector, other small discrete rules
to the `dense` engine or the `gpu`, and the rest to the `lattice`. Each offers what a `part` does.
`running` then takes each part to the end, or keeps them all open and in step.
"""

from lifelab._engines.batch.job import Job
from lifelab._engines.batch.part import Kind, Part
from lifelab._engines.batch.running import OpenStack, final_arrays, recorded

__all__ = ["Job", "Kind", "OpenStack", "Part", "final_arrays", "recorded"]
