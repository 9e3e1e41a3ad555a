"""Census many soups, on threads or on any executor.

Batches are sized by the clock and may finish in any order, but they are added up in the order of
their soups. So neither the result nor the file depends on the workers.
"""

import secrets
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future
from contextlib import ExitStack, closing
from functools import partial

import numpy as np

from lifelab._analysis.batch import Batch, Plan, census_soups
from lifelab._analysis.compiled.lists import Integers
from lifelab._analysis.findings import Findings
from lifelab._analysis.ledger import Ledger, Mapper
from lifelab._analysis.scope import require_objects
from lifelab._analysis.search_file import read, save
from lifelab._analysis.soups import RETIRED, as_in_version_1, checked_soup_seed, checked_symmetry
from lifelab._errors import InputError, whole_number
from lifelab._host.files import StrPath, check_writable, periodic_save
from lifelab._host.memory import memory_errors
from lifelab._host.progress import progress_bar
from lifelab._host.threads import Threads, core_count, result_of
from lifelab._rules import Rule, RuleLike, rule_from_table, table_of

_BATCH_SECONDS = 0.2
_LARGEST_BATCH = 4096
_QUEUED = 4  # Batches for each worker, so that one slow batch does not idle the others.
_CHECKPOINT_SECONDS = 2.0
_RECOUNT_SECONDS = 0.5


@memory_errors()
def search(
    soups: int,
    *,
    seed: str | None = None,
    rule: RuleLike | None = None,
    symmetry: str | None = None,
    output: StrPath | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
) -> Findings:
    """Census the soups whose seeds are `seed` followed by 0, 1, ... `soups` - 1.

    The defaults are a random `seed`, the rule B3/S23 and the symmetry C1. `output` is a JSON file
    that is kept up to date. If it exists, it gives the defaults and the search resumes from it.
    The work runs on `threads` threads, by default one for each core; or on all the workers of
    `executor`, those that join later too. `threads` is then how many to expect at first.

    >>> search(3000, seed="lifelab").objects["xs4_33"]
    19579
    """
    soups = whole_number(soups, "soups")
    workers = core_count() if threads is None else whole_number(threads, "threads", least=1)
    if executor is not None and not isinstance(executor, Executor):
        raise InputError(
            "executor must be a concurrent.futures.Executor, such as Dask's client.get_executor()"
        )
    ledger = Ledger(_starting_point(soups, seed, rule, symmetry, output))

    def checkpoint(mapper: Mapper = map) -> Findings:
        findings = ledger.close(mapper)
        if output is not None:
            save(findings, output)
        return findings

    ledger.recount_growth()
    checkpoint()  # From here on, even a random root is on record.
    with ExitStack() as stack:
        report = stack.enter_context(progress_bar("Searching", enabled=progress))
        stop = None  # Only our own threads are waited for, so only they are told to stop.
        if executor is None:
            workers, stop = min(workers, 4 * core_count()), np.zeros(1, np.int64)
            executor = stack.enter_context(Threads(workers, "lifelab-search"))
            stack.callback(stop.fill, 1)
        batches = _batches(ledger.plan, ledger.soups, soups, executor, workers, stop)
        due = time.monotonic() + _CHECKPOINT_SECONDS
        for batch in stack.enter_context(closing(batches)):
            ledger.add(batch)
            report(ledger.soups / soups)
            if time.monotonic() > due:
                with periodic_save():
                    checkpoint()
                due = time.monotonic() + _CHECKPOINT_SECONDS
        return checkpoint(partial(_mapped, executor))


def _mapped(executor: Executor, task: Callable[[int], int], numbers: Iterable[int]) -> list[int]:
    return list(map(result_of, [executor.submit(task, number) for number in numbers]))


def _starting_point(
    soups: int,
    seed: str | None,
    rule: RuleLike | None,
    symmetry: str | None,
    output: StrPath | None,
) -> Findings:
    """Return the findings to add to: the file's, if it is of the search that is asked for."""
    earlier = None
    if output is not None:
        check_writable(output)
        earlier = read(output)
    usual = earlier or Findings(root=f"{secrets.token_hex(6)}_", rule=Rule(), symmetry="C1")
    asked = Findings(
        root=usual.root if seed is None else checked_soup_seed(seed),
        rule=usual.rule if rule is None else _checked_rule(rule),
        symmetry=usual.symmetry if symmetry is None else checked_symmetry(symmetry),
    )
    if earlier is None:
        if asked.symmetry == RETIRED:
            raise InputError(f"{RETIRED} is only for reading old searches; use C2_2")
        return asked
    for setting in ("root", "rule", "symmetry"):
        held, wanted = str(getattr(earlier, setting)), str(getattr(asked, setting))
        if held not in (wanted, as_in_version_1(wanted, asked.root)):
            raise InputError(
                f"{output} holds a search whose {setting} is {held!r}, not {wanted!r}; "
                "name another file"
            )
    if earlier.soups > soups:
        raise InputError(
            f"{output} already holds {earlier.soups:,} soups; ask for at least so many"
        )
    if earlier.symmetry == RETIRED and soups > earlier.soups:
        raise InputError(
            f"{output} holds {earlier.soups:,} soups that are not Catagolue's, and takes no more; "
            "ask for so many to read it, or name another file to search under C2_2"
        )
    return earlier


def _checked_rule(asked: RuleLike) -> Rule:
    """Return a rule as its notation, which any file or worker process can hold."""
    rule = Rule(asked)
    require_objects(rule, "a search")
    if rule.grid:
        raise InputError(f"a search runs its soups on the endless plane, not on :{rule.grid}")
    return rule_from_table(table_of(rule))


def _batches(
    plan: Plan, first: int, end: int, executor: Executor, workers: int, stop: Integers | None
) -> Generator[Batch, None, None]:
    """Yield the batches from soup `first` to soup `end` - 1, in order.

    No executor tells how many workers it has. But batches that took n seconds for each second that
    passed had n workers, and the queue is always long enough for some more to show themselves.
    """
    pending: deque[Future[tuple[Batch, float]]] = deque()
    size, expected, worked, since = 1, workers, 0.0, time.monotonic()
    try:
        while pending or first < end:
            while first < end and len(pending) < _QUEUED * workers:
                # Towards the end they shrink, so that all the workers finish together.
                count = min(size, end - first, (end - first) // (2 * workers) + size // 16 + 1)
                pending.append(executor.submit(_timed_census, plan, first, count, stop))
                first += count
            batch, seconds = result_of(pending.popleft())
            fitting = int(len(batch.settled) * _BATCH_SECONDS / max(seconds, 1e-6))
            size = max(1, min(fitting, 2 * size, _LARGEST_BATCH))
            worked, elapsed = worked + seconds, time.monotonic() - since
            if elapsed > _RECOUNT_SECONDS:
                workers, worked, since = max(expected, round(worked / elapsed)), 0, since + elapsed
            yield batch
    finally:
        for future in pending:
            future.cancel()


def _timed_census(plan: Plan, first: int, count: int, stop: Integers | None) -> tuple[Batch, float]:
    start = time.perf_counter()
    return census_soups(plan, range(first, first + count), stop), time.perf_counter() - start
