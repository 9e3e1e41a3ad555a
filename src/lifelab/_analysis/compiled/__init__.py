"""The compiled code that runs a pattern until it is proved to have settled. Read it in order:

`pool` keeps small tiles, `rounds` advances them under one rule, and `tiling` draws cells on them.
`universe` carries lone ships beside them. `clusters` cuts a pattern into pieces, `shapes` tells
what each does alone, and `contacts` whether any two can meet. `survey` makes a proof of those
three, and `settling` decides when to try it. Python comes in through `entry`.

Helpers take pointers, never arrays, which would double the wait for the first census.
"""
