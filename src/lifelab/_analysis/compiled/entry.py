"""The one kernel through which Python runs patterns and surveys them.

A kernel is optimised together with everything that it calls. These jobs share most of their
helpers, so a kernel for each would make the first use wait for the same code several times.
"""

from lifelab._analysis.compiled.clusters import REACH
from lifelab._analysis.compiled.lists import Integers
from lifelab._analysis.compiled.settling import Worklist, settle_all
from lifelab._analysis.compiled.survey import Survey, take_survey
from lifelab._analysis.compiled.universe import Universe, list_all, run, start
from lifelab._host.jit import kernel

NOTHING, SETTLE, SURVEY, START, RUN, LIST = range(6)


@kernel
def do_job(
    job: int, numbers: Integers, amount: int, work: Worklist, universe: Universe, survey: Survey
) -> int:
    """Do one job. Its helper tells what `numbers`, `amount` and the result mean."""
    if job == SETTLE:
        return settle_all(work, universe, survey)
    if job == SURVEY:
        return take_survey(survey, numbers, amount, REACH, True)
    if job == RUN:
        return run(universe, numbers)
    if job == START:
        start(universe, numbers, amount)
    if job == LIST:
        list_all(universe, numbers)
    return 0
