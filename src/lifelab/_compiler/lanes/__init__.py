"""The general back end: any graph, with a cell in each lane of a vector.

`tuning` rewrites a graph to be cheaper, `widths` gives each node a machine type, and `expressions`
writes its code, from the operations in `integers`, `floats` and `draws`. Round that go the loops:
a `sweep` over a block with its `windows`, a `tally` of one, and the `turns` of asynchronous update.
A `script` strings sweeps and copies together, so all geometry stays in Python.
"""
