"""HashLife: store each distinct square of cells once, and remember what becomes of it.

| `table`, `store`, `collector` | distinct rows; nodes and leaves within a budget; freeing rows |
| `tasks`, `team` | who waits for what; sharing that out |
| `batches`, `workers` | one worker's loop; running them all from Python |
| `solver`, `streams` | HashLife's recursion and StreamLife's, as the stages of tasks |
| `trees`, `measures`, `traffic` | copying cells in and out; counting them; sampling the work |
| `engine`, `streamlife` | the two engines, which steer |
| `hints` | what the kernels tell LLVM |
"""

from lifelab._engines.hashlife.engine import HashLife

__all__ = ["HashLife"]
