"""What a pattern is, and what it leaves behind.

`laboratory` runs a pattern until it is proved to have settled, in the kernels of `compiled`.
`objects` and `names` tell what the pieces are, and `growth` proves that a pattern never settles.
`identify`, `census` and `search` put these together.
"""
