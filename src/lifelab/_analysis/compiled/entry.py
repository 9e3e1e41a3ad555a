"""The one kernel through which Python runs patterns and surveys them.

A kernel is optimised together with everything that it calls. These jobs share most of their
helpers, so a kernel for each would make the first use wait for the same code several times.
"""

from lifelab._analysis.compiled.clusters import REACH
from lifelab._analysis.compiled.lists import Integers, Records
from lifelab._analysis.compiled.settling import settle_all
from lifelab._analysis.compiled.survey import take_survey
from lifelab._analysis.compiled.universe import list_all, run, start
from lifelab._host.jit import kernel
from lifelab._host.pointers import pointer

NOTHING, SETTLE, SURVEY, START, RUN, LIST = range(6)


@kernel
def do_job(job: int, array: Integers, amount: int, worklist: Records) -> int:
    """Do one job. Its helper tells what `array`, `amount` and the result mean."""
    work, numbers, count = pointer(worklist), pointer(array), len(array)
    if job == SETTLE:
        return settle_all(work)
    if job == SURVEY:
        return take_survey(work.survey, numbers, count, amount, REACH, True)
    if job == RUN:
        return run(work.universe, numbers, count)
    if job == START:
        start(work.universe, numbers, count, amount)
    if job == LIST:
        list_all(work.universe, numbers)
    return 0
