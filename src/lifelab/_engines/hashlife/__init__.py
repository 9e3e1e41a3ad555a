"""HashLife: store each distinct square of cells once, and remember what becomes of it.

`table` stores distinct rows. `store` holds a table of nodes and one of leaves within a budget,
and `collector` frees rows when they are full. `solver` finds the futures of nodes, `trees` converts
to and from plain cells, and `engine` steers.
"""

from lifelab._engines.hashlife.engine import HashLife

__all__ = ["HashLife"]
