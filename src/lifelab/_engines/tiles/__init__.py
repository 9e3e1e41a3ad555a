"""The sparse engine for the unbounded plane: compute only the tiles in which something changes."""

from lifelab._engines.tiles.engine import Tiles

__all__ = ["Tiles"]
