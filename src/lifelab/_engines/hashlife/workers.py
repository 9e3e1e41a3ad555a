"""The workers and their tasks, as Python sees them between one run of the solver and the next.

A worker keeps its queues from run to run. They are dealt anew when one is short of free tasks, or
when its thread did not get going and others may be waiting for what it holds.

There is a fixed number of tasks. If all of them come to wait for rows that have none, the step is
begun again with less lookahead. That loses little, since the results stay. With a lookahead of 1
the work is depth first, and a task for each level is enough.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from lifelab._engines.hashlife.hash_table import RESULT, UNKNOWN, HashTable, Refs
from lifelab._engines.hashlife.solver import SHORT, STILL, WHOLE, Step
from lifelab._engines.hashlife.tasks import (
    ASKING,
    DONE,
    FREE,
    READY,
    ROOT,
    TASK,
    WORKER,
)
from lifelab._engines.hashlife.team import Team, new_team
from lifelab._host.alignment import aligned_zeros
from lifelab._host.threads import in_parallel

TaskArray = NDArray[np.void]
# It takes the tasks, a worker's record, its scratch space and its team.
Solve = Callable[[TaskArray, np.void, NDArray[np.int32], Team | None], None]

_LOOKAHEAD = 96
_LEAST_TASKS = 128  # For each worker.
_SPARE_LEVELS = 8
_EFFORT = 80_000  # Stages in one run: about ten milliseconds.
_TEAM_EFFORT = 200_000  # More, since waking the threads takes a while.
_SOLO_EFFORT = 70_000  # A job that is smaller than this never wakes them.
_SOLO_STEP = 8_000  # Nor does a step, unless the one before was larger.


class Workers:
    """Up to `threads` workers, each with a scratch array of some shape, in about `budget` bytes."""

    def __init__(self, threads: int, scratch: tuple[int, int], budget: int) -> None:
        each = WORKER.itemsize + 4 * scratch[0] * scratch[1]
        self.count = max(1, min(threads, budget // (each + _LEAST_TASKS * TASK.itemsize)))
        self._most_tasks = max((budget - self.count * each) // TASK.itemsize, _LEAST_TASKS)
        self.most_bytes = self.count * each + self._most_tasks * TASK.itemsize
        self.records = aligned_zeros((self.count,), WORKER)
        self.records["number"] = np.arange(self.count)
        self._scratch = aligned_zeros((self.count, *scratch), np.int32)
        self._tasks: TaskArray = np.zeros(0, TASK)
        self._first = ROOT + 1 + self.count  # The first task that is neither the root nor a dummy.
        self._question: tuple[int, int, int] | None = None  # The root's row, depth and question.
        self._lookahead = _LOOKAHEAD
        self._stranded = False
        self._effort_spent = self._step_effort = self._last_step_effort = 0
        self._progress = 0.0

    def can_reach(self, depth: int) -> bool:
        """Tell whether there is room for the tasks of a tree this deep."""
        return self._first + depth + _SPARE_LEVELS < self._most_tasks

    def begin(self, nodes: HashTable, row: int, depth: int, question: int) -> None:
        """Drop any tasks, and ask a question of a row."""
        self.abandon(nodes)
        tasks_a_level = self.count * _LOOKAHEAD
        if len(self._tasks) < min(tasks_a_level * depth, self._most_tasks):
            count = min(tasks_a_level * (depth + _SPARE_LEVELS), self._most_tasks)
            self._tasks = aligned_zeros((count,), TASK)
            self._tasks["queue"] = FREE
            self._deal(1)
        self._lookahead, self._progress = min(2 * self._lookahead, _LOOKAHEAD), 0.0
        self._last_step_effort, self._step_effort = self._step_effort, 0
        self._ask(row, depth, question)

    def abandon(self, nodes: HashTable) -> None:
        """Free all the tasks. The results that were completed stay."""
        if self._question:
            nodes.rows[self._live()["row"], RESULT] = UNKNOWN
            self._tasks["queue"] = FREE
            self._deal(1)
            self._question = None

    def run(self, nodes: HashTable, solve: Solve, *, credits: bool) -> int | None:
        """Work for some milliseconds. Return the answer to the question, once it is known."""
        records, lengths = self.records, self.records["lengths"]
        count = self.count if self._worth_sharing() else 1
        free = lengths[:, FREE].tolist()
        if self._stranded or 4 * count * min(free[:count]) < sum(free):
            self._deal(count)
        records["lookahead"], records["credits"] = self._lookahead, credits

        def work(worker: int, team: Team | None) -> None:
            solve(self._tasks, records[worker], self._scratch[worker], team)

        if count == 1:
            records["effort"] = effort = _EFFORT
            work(0, None)
        else:
            records["effort"] = 0
            work(0, new_team(count))  # Any compiling is done here, where Ctrl-C can end it.
            records["effort"] = effort = _TEAM_EFFORT
            in_parallel(partial(work, team=new_team(count)), count)
        spent = effort - int(records["effort"][0])
        self._effort_spent += spent
        self._step_effort += spent

        root = self._tasks[ROOT]
        if root["queue"] == DONE:
            self._question, self._stranded = None, False
            return int(root["parts"][0])
        self._stranded = bool(lengths[records["effort"] == effort, ASKING:].any())
        if self._question and not lengths[:, FREE].any() and not lengths[:, READY:].any():
            question, self._lookahead = self._question, max(self._lookahead // 2, 1)
            self.abandon(nodes)
            self._ask(*question)
        return None

    def needed(self) -> Refs:
        """Return the references that a collection must keep."""
        if not self._question:
            return np.empty(0, np.int32)
        tasks = self._live()
        parts = tasks["parts"][np.arange(9) < tasks["size"][:, np.newaxis]]
        return np.concatenate([tasks["row"], parts, self._question[:1]], dtype=np.int32)

    def progress(self, step: Step) -> float:
        """Estimate the share of the step that is done, taking a level's tasks to be alike."""
        tasks = self._live()
        tasks = tasks[(tasks["size"] >= 4) & (tasks["question"] < STILL)]  # In one of two halves.
        depths, missed = tasks["depth"], np.maximum(tasks["missed"], 1)
        first = np.where(step.levels["tag"][depths - 1], 2 / 3, 1.0) * (
            step.levels["first_half"][depths] == WHOLE
        )
        first[tasks["question"] < SHORT] = 0.5
        before, half = np.where(tasks["size"] == 9, [0 * first, first], [first, 1 - first])
        waiting = tasks["waiting"][:, 0]
        done = before + half * (1 - waiting / missed)
        under_way = half * (waiting - np.bitwise_count(tasks["unasked"])) / missed
        share, counts = 0.0, np.bincount(depths)
        levels = zip(counts, np.bincount(depths, done), np.bincount(depths, under_way), strict=True)
        for count, level_done, level_under_way in levels:
            share = (level_done + level_under_way * share) / max(count, 1)
        self._progress = min(max(self._progress, float(share)), 1.0)
        return self._progress

    def _worth_sharing(self) -> bool:
        large_step = max(self._step_effort, self._last_step_effort) > _SOLO_STEP
        return large_step and self._effort_spent > _SOLO_EFFORT and self._lookahead > 1

    def _ask(self, row: int, depth: int, question: int) -> None:
        """Give the first worker the root task, whose one part is the row."""
        self._question = row, depth, question
        root, first = self._tasks[ROOT], self.records[0]
        root["parts"][0], root["depth"], root["part_question"] = self._question
        root["waiting"], root["unasked"], root["stage"], root["queue"] = 1, 1, DONE, ASKING
        self.records["lengths"][:, DONE] = 0
        first["heads"][ASKING], first["lengths"][ASKING] = ROOT, 1

    def _live(self) -> TaskArray:
        """Return a copy of the tasks in use, other than the root."""
        tasks = self._tasks[self._first :]
        return tasks.compress(tasks["queue"] != FREE)

    def _deal(self, count: int) -> None:
        """Share the free tasks among `count` workers, and give the first all that are queued."""
        queues = self._tasks["queue"].copy()
        self.records["lengths"].fill(0)
        free = np.flatnonzero(queues[self._first :] == FREE) + self._first
        for worker, share in enumerate(np.array_split(free, count)):
            self._fill(worker, FREE, share)
        queued = np.flatnonzero(queues >= ASKING)
        queued = queued[self._tasks["depth"][queued].argsort(kind="stable")]
        for queue in set(queues[queued].tolist()):
            self._fill(0, queue, queued[queues[queued] == queue])
        self._stranded = False

    def _fill(self, worker: int, queue: int, numbers: NDArray[np.intp]) -> None:
        if len(numbers):
            self._tasks["next"][numbers[:-1]] = numbers[1:]
            record = self.records[worker]
            record["heads"][queue], record["lengths"][queue] = numbers[0], len(numbers)
