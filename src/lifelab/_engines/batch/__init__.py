"""Many boards of one size at once, or just one.

A `run` says what is to be done to a stack, and `sharing` does it, some boards at a time. Small
boards go side by side in the `lanes` of a vector, if some `grouping` makes that the faster way. Any
others go to the `dense` engine.
"""

from lifelab._engines.batch.grouping import Grouping
from lifelab._engines.batch.run import Record, Run, result_array
from lifelab._engines.batch.sharing import perform

__all__ = ["Grouping", "Record", "Run", "perform", "result_array"]
