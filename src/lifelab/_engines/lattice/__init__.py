"""The general engine: any rule, on an array for each field.

The `engine` takes a step as some `stages`. Phases in a row are one stage of `sweeping`, whose
`passes` take `blocks` through the cache by `scripts`. The others are `settling` for until_stable,
`turns` for asynchronous update, `transforms` for the widest sums, and `plain` calls.
"""

from lifelab._engines.lattice.engine import Lattice

__all__ = ["Lattice"]
