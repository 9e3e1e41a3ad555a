"""Run a Python function on values that are not known yet, and so find the graph of one call.

`statements` and `expressions` walk its syntax tree. Both sides of a branch are taken, and their
`values` are merged with selects, so the cost follows the length of the code and not its paths.
Every operator is a call, and `calling` finds each call's implementation: in the `library`, in the
callee's own source, or else by really calling it (`native`). `evaluation` is the way in.

Invariant: an operation is compiled only where what it does is known. For any cell where Python
might do something else, or raise, the graph's fault holds.
"""
