"""The Numba code that runs a pattern until it is proved to have settled. Read it in order:

`tiling` draws cells on the tile engine's pool, and `universe` carries lone ships beside it.
`clusters` cuts a pattern into pieces, `shapes` tells what each does alone, and `contacts` whether
any two can meet. `survey` makes a proof of those three, and `settling` decides when to try it.
Python comes in through `entry`.
"""
