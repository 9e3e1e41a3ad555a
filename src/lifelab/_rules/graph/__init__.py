"""What one cell computes, as a small, typed, pure graph.

`nodes` has the closed set of operations, and `build` the functions that make and simplify them.
Each question about a graph is one walk over it: its `bounds`, its `values`, its `sums`.
"""
