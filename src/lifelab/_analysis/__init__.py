"""What a pattern is, and what it leaves behind: `identify`, `census` and `search`.

Under a rule that has objects (`scope`), `fate` follows a pattern in a `workspace`, which runs the
kernels of `compiled` on `packed` cells. Either it settles, and its `pieces` are `ash` from some
`lifespan` on, or a `drawing` proves its endless `growth`, which has `emitters`. `objects` and
`names` tell what the pieces are. Under any other rule or on a grid, `recurrence` waits for the
whole pattern to come back, and `torus` then finds its objects.

A search makes `soups`, takes the `tally` of a `batch` at a time, and adds those in a `ledger` to
its `findings`, which are kept in a `search_file`. Every result shows through `tables`.
"""
