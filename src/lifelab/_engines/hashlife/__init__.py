"""HashLife: store each distinct square of cells once, and remember what becomes of it.

| `hash_table`, `store`, `collector` | distinct rows; nodes and leaves in a budget; freeing rows |
| `tasks`, `team` | who waits for what; sharing that out |
| `batches`, `workers` | one worker's loop, for both engines; running them all from Python |
| `solver`, `streams` | the stages of HashLife's recursion; what StreamLife adds to them |
| `trees`, `measures`, `traffic` | copying cells in and out; counting them; sampling the work |
| `engine`, `streamlife` | the two engines, which steer |
| `hints` | what the kernels tell LLVM |
"""

from lifelab._engines.hashlife.engine import HashLife

__all__ = ["HashLife"]
