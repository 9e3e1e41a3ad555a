"""The general engine: any rule, on an array for each field.

The `engine` takes a step as some stages. Phases that follow one another are one stage of `sweeping`,
which goes through the cache in `blocks`, by `scripts`. The others are `settling` for until_stable,
`turns` for asynchronous update, `transforms` for the widest sums, and `plain` calls.
"""

from lifelab._engines.lattice.engine import Lattice

__all__ = ["Lattice"]
