"""The library of models, each a file for users to read and copy, so it uses only public names.

A file's first line is "Title: what it shows." Its `start(seed=None)` returns a Simulation. It may
give `EVERY`, the generations between frames, and `FIELD`, the field to show first. Run as a
program, it draws its picture. `examples/` links to each.
"""
