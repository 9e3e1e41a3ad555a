"""A rule's `random` argument. Plain calls run these methods, and the evaluator reads them.

Invariant: how each method turns draws into its result never changes, so a seed keeps its run.
"""

import math
import operator
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, TypeVar

from lifelab._rules.graph.nodes import DRAW_BITS

T = TypeVar("T")

_DRAWS = 1 << DRAW_BITS


class Random:
    """Some methods of `random.Random`. `draw(i)` is the cell's i-th number, of 32 bits."""

    __slots__ = "_draw", "drawn"

    def __init__(self, draw: Callable[[int], int]) -> None:
        self._draw, self.drawn = draw, 0

    def random(self) -> float:
        """Return a number from 0 up to, but not including, 1."""
        return self._next() / _DRAWS

    def uniform(self, a: float, b: float) -> float:
        """Return a number between a and b."""
        return a + (b - a) * self.random()

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        """Return a number from range(stop), range(start, stop) or range(start, stop, step)."""
        if stop is None:
            start, stop = 0, start
        start, stop, step = operator.index(start), operator.index(stop), operator.index(step)
        count = -((start - stop) // step) if step != 1 else stop - start
        if count <= 0:
            raise ValueError("cannot choose from an empty range")
        return start + step * self._below(count)

    def randint(self, a: int, b: int) -> int:
        """Return a whole number from a to b, both included."""
        return self.randrange(a, b + 1)

    def choice(self, seq: Sequence[T]) -> T:
        """Return an item of a sequence."""
        if not len(seq):
            raise IndexError("cannot choose from an empty sequence")
        return seq[self._below(len(seq))]

    def choices(
        self, population: Sequence[T], weights: Any = None, *, cum_weights: Any = None, k: int = 1
    ) -> list[T]:
        """Return k items, each as likely as its weight says."""
        if weights is None and cum_weights is None:
            return [self.choice(population) for _ in range(k)]
        if weights is not None and cum_weights is not None:
            raise TypeError("give weights or cum_weights, and not both")
        ends = list(cum_weights if weights is None else accumulate(weights))
        if len(ends) != len(population):
            raise ValueError("there must be one weight for each item")
        total = ends.pop()
        if not total > 0:
            raise ValueError("the weights must add up to more than zero")
        points = [self.random() * total for _ in range(k)]
        return [population[sum(1 for end in ends if end <= point)] for point in points]

    def shuffle(self, x: list[Any]) -> None:
        """Put the items of a list in a random order."""
        for last in range(1, len(x)):
            other = self._below(last + 1)
            x[last], x[other] = x[other], x[last]

    def sample(self, population: Sequence[T], k: int) -> list[T]:
        """Return k items from different places in a sequence."""
        pool = list(population)
        if not 0 <= k <= len(pool):
            raise ValueError("the sample is larger than the population, or is negative")
        for first in range(k):
            other = first + self._below(len(pool) - first)
            pool[first], pool[other] = pool[other], pool[first]
        return pool[:k]

    def gauss(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        """Return a normal deviate, by Box and Muller's method."""
        size = math.sqrt(2 * self.expovariate())
        return mu + sigma * (size * math.cos(math.tau * self.random()))

    normalvariate = gauss

    def expovariate(self, lambd: float = 1.0) -> float:
        """Return a waiting time, whose mean is 1 / lambd."""
        return abs(math.log((self._next() + 1) / _DRAWS)) / lambd

    def binomialvariate(self, n: int = 1, p: float = 0.5) -> int:
        """Return the successes in n trials, each of which takes a draw."""
        if n < 0 or not 0 <= p <= 1:
            raise ValueError("n must not be negative, and p must be from 0 to 1")
        return sum(self.random() < p for _ in range(n))

    def _below(self, count: int) -> int:
        return self._next() * count >> DRAW_BITS

    def _next(self) -> int:
        self.drawn += 1
        return self._draw(self.drawn - 1)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"a rule's random has {_METHODS}, and not {name}")


_METHODS = ", ".join(name for name in vars(Random) if name[0] != "_" and name != "drawn")
