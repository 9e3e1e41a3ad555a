"""One pool of threads for every kernel. Kernels release the GIL, so plain threads are enough.

OpenMP would kill forked children, and Numba's own pool aborts when two threads call it at once.
This pool may be used from any thread, and a forked child starts a new one.
"""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import suppress
from functools import cache, partial
from queue import SimpleQueue
from typing import Any, TypeVar

from lifelab._host.limits import cpu_quota

T = TypeVar("T")

_ITEMS_PER_THREAD = 8  # Items are quick, so a few are not worth waking a thread for.
_LONGEST_WAIT = 0.1  # Seconds.


class Threads(Executor):
    """Up to `count` threads, started as they are needed.

    Python's own pool refuses all work once the main thread has ended, though others may run on.
    """

    def __init__(self, count: int, name: str) -> None:
        self._count, self._name = count, name
        self._jobs = SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None]()
        self._idle = threading.Semaphore(0)
        self._threads: list[threading.Thread] = []

    def submit(self, function: Callable[..., T], /, *arguments: Any, **named: Any) -> Future[T]:
        if not self._idle.acquire(blocking=False) and len(self._threads) < self._count:
            thread = threading.Thread(target=self._serve, name=self._name, daemon=True)
            thread.start()
            self._threads.append(thread)
        future = Future[T]()
        self._jobs.put((future, partial(function, *arguments, **named)))
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Wait for the jobs that are not cancelled, and end the threads."""
        for _ in self._threads:
            self._jobs.put(None)
        for thread in self._threads:
            thread.join()

    def _serve(self) -> None:
        while job := self._jobs.get():
            _fulfil(*job)
            del job  # Or an idle thread would keep its last board alive.
            self._idle.release()


def _fulfil(future: Future[T], call: Callable[[], T]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)


def core_count() -> int:
    """Return the number of cores that this process may keep busy."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, math.ceil(cpu_quota() or cores or 1))


def result_of(future: Future[T]) -> T:
    """Wait for a result, in short spells: on Windows, Ctrl-C does not end a wait."""
    while not future.done():
        with suppress(TimeoutError):
            future.exception(_LONGEST_WAIT)
    return future.result()


def in_parallel(task: Callable[[int], object], workers: int) -> None:
    """Call `task(0)` to `task(workers - 1)`, the first on this thread, and wait for them all.

    The calls may run one after another when the pool is busy, so none may wait for another
    to start.
    """
    others = [_pool().submit(task, worker) for worker in range(1, workers)]
    try:
        task(0)
    finally:
        for other in others:
            other.result()


def taken_from(waiting: deque[T]) -> Iterator[T]:
    """Take items from the front until none is left. Other threads may be doing the same."""
    with suppress(IndexError):
        while True:
            yield waiting.popleft()


def for_each(task: Callable[[T], object], items: Iterable[T], threads: int) -> None:
    """Call `task` on every item, in no set order. An error or Ctrl-C drops those not begun."""
    if threads == 1:
        for item in items:
            task(item)
        return
    waiting = deque(items)

    def take_items(_: int) -> None:
        try:
            for item in taken_from(waiting):
                task(item)
        finally:
            waiting.clear()

    in_parallel(take_items, min(threads, len(waiting) // _ITEMS_PER_THREAD))


@cache
def _pool() -> Threads:
    return Threads(max(core_count(), 4), "lifelab")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
