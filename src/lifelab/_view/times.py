"""Which generations of a run `render` draws."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

from lifelab._cells.text import number_text
from lifelab._errors import InputError, TooLargeError, quoted, whole_number
from lifelab._host.counts import ceil_div

MOST_FRAMES = 10_000
_DEFAULT_STEPS = 100


class Times(NamedTuple):
    """Either `steps` and `every`, or some rising `generations`, counted from the start."""

    animated: bool | None  # None leaves it to the source: a run is animated.
    steps: int | None
    every: int
    generations: Sequence[int] | None

    @classmethod
    def checked(cls, animated: bool | None, steps: Any, every: Any, generations: Any) -> "Times":
        steps = None if steps is None else whole_number(steps, "steps")
        every = whole_number(every, "every", least=1)
        if generations is None:
            return cls(animated, steps, every, None)
        if steps is not None or every != 1:
            raise InputError("give either generations, or steps and every")
        if isinstance(generations, str) or not isinstance(generations, Iterable):
            raise InputError(f"generations is a list such as [0, 10], not {quoted(generations)}")
        listed = sorted({whole_number(step, "a generation") for step in at_most(generations)})
        if not listed:
            raise InputError("there are no generations to draw")
        return cls(animated, None, 1, listed)

    def animates_a_run(self) -> bool:
        return bool(self.steps) if self.animated is None else self.animated

    def chosen(self, *, whole_run: bool, most: int = MOST_FRAMES) -> Sequence[int]:
        """Return the steps at which to draw a run: all along it, or only at its end."""
        if self.generations:
            return self.generations
        steps = _DEFAULT_STEPS * whole_run if self.steps is None else self.steps
        if not whole_run:
            return [steps]
        if (count := 1 + ceil_div(steps, self.every)) > most:
            raise TooLargeError(
                f"that is {number_text(count)} frames, and the limit is {most:,}; "
                "use fewer steps or a larger `every`"
            )
        return [*range(0, steps, self.every), steps]

    def picked(self, count: int) -> list[int]:
        """Return which to draw of so many frames that the caller has made already."""
        if self.steps is not None:
            raise InputError("steps is for one board or Pattern, and this is a whole run already")
        if not count:
            raise InputError("there are no frames to draw")
        if not self.generations:
            return [*range(0, count - 1, self.every), count - 1]
        if (last := self.generations[-1]) >= count:
            raise InputError(f"the run has frames 0 to {count - 1:,}, not {quoted(last)}")
        return list(self.generations)


def at_most(frames: Iterable[Any]) -> list[Any]:
    listed = list(islice(frames, MOST_FRAMES + 1))
    if len(listed) > MOST_FRAMES:
        raise TooLargeError(f"the limit is {MOST_FRAMES:,} frames; give fewer")
    return listed
