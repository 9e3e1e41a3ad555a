"""Whatever `render` is given becomes a Scene: some frames, and the colours to draw them in.

An array is run as `evolve` runs it, and drawn as it stands, with its first cell at (0, 0).
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cache, reduce
from itertools import chain, islice, starmap
from typing import Any, NamedTuple

import numpy as np

from lifelab._cells import Bitmap, Box, checked_states
from lifelab._cells.states import States, as_array
from lifelab._cells.tally import highest_state
from lifelab._cells.text import number_text
from lifelab._errors import InputError, TooLargeError, quoted, whole_number
from lifelab._host.counts import ceil_div
from lifelab._host.memory import require_memory
from lifelab._host.progress import progress_bar
from lifelab._pattern import Pattern, document_of
from lifelab._pictures.palette import ColourScheme, scheme_for
from lifelab._pictures.picture import Frame, frame_of
from lifelab._pictures.viewport import is_bounded
from lifelab._rules import Rule, automaton_of
from lifelab._rules.chance import Seed, checked_seed
from lifelab._simulation import Simulation, slices

MOST_FRAMES = 10_000
_DEFAULT_STEPS = 100


class Scene(NamedTuple):
    """What is to be drawn."""

    frames: Callable[[], Iterable[Frame]]  # Each call gives the same ones.
    length: int
    scheme: ColourScheme
    box: Box | None  # Where every frame lies, if that is known beforehand.
    animated: bool


@dataclass(frozen=True)
class SceneOptions:
    """The options of `render` that say which generations to draw, and how."""

    animated: bool | None  # None leaves it to the source: a run is animated.
    steps: int | None
    every: int
    generations: Iterable[int] | None
    seed: Seed
    theme: str
    colours: object
    progress: bool

    def animates_a_run(self) -> bool:
        return bool(self.steps) if self.animated is None else self.animated

    def chosen(self, *, whole_run: bool, most: int = MOST_FRAMES) -> Sequence[int]:
        """Return the steps at which to draw a run: all along it, or only at its end."""
        if self.generations is not None:
            if self.steps is not None or self.every != 1:
                raise InputError("give either generations, or steps and every")
            if isinstance(self.generations, str) or not isinstance(self.generations, Iterable):
                raise InputError(
                    f"generations is a list such as [0, 10], not {quoted(self.generations)}"
                )
            listed = _at_most(self.generations)
            if not listed:
                raise InputError("there are no generations to draw")
            return sorted({whole_number(step, "a generation") for step in listed})
        steps = _DEFAULT_STEPS * whole_run if self.steps is None else self.steps
        if not whole_run:
            return [steps]
        if (count := 1 + ceil_div(steps, self.every)) > most:
            raise TooLargeError(
                f"that is {number_text(count)} frames, and the limit is {most:,}; "
                "use fewer steps or a larger `every`"
            )
        return [*range(0, steps, self.every), steps]

    def scheme(self, rule: Rule | int) -> ColourScheme:
        subject = automaton_of(rule) if isinstance(rule, Rule) else rule
        return scheme_for(subject, self.theme, self.colours)


def scene_of(source: Any, rule: Rule | None, options: SceneOptions) -> Scene:
    """Return the scene of a Pattern, a board, a space-time diagram, or frames of either kind."""
    if isinstance(source, Scene):  # Laid out already, by another part of lifelab.
        return source
    if isinstance(source, Pattern):
        return _run_of_pattern(source.with_rule(rule) if rule else source, options)
    if isinstance(source, str | bytes | Set | Mapping) or not np.iterable(source):
        raise InputError(
            f"render takes a Pattern, an array or a sequence of either, not {quoted(source)}; "
            "see lifelab.load and lifelab.named"
        )
    axes = rule.dimensions if rule else 2
    if not hasattr(source, "shape"):
        rest = iter(source)
        first = list(islice(rest, 1))
        if first and (isinstance(first[0], Pattern) or as_array(first[0]).ndim >= max(axes, 2)):
            return _given_frames(chain(first, rest), rule, options)
        source = [*first, *rest]
    board = as_array(source)
    if rule and axes == 1:
        return _diagram(_checked(board, rule, 1 if board.ndim < 2 else 2), rule, options)
    if board.ndim == axes + 1:
        return _given_frames(board, rule, options)
    return _run_of_board(board, rule, options)


def _run_of_pattern(pattern: Pattern, options: SceneOptions) -> Scene:
    animated = options.animates_a_run()
    chosen, seed = options.chosen(whole_run=animated), options.seed
    if not automaton_of(pattern.rule).deterministic:
        seed = checked_seed(seed)  # The dry run must go as the run does.

    def run() -> Iterator[Frame]:
        if not chosen[-1]:
            yield frame_of(document_of(pattern))
            return
        running = Simulation(pattern, seed=seed)
        with progress_bar("Evolving", enabled=options.progress) as report:
            for step in chosen:
                done = running.generation - pattern.generation
                for fraction in slices(running, step - done):
                    report(done / chosen[-1] + fraction * ((step - done) / chosen[-1]))
                yield frame_of(document_of(running.pattern))

    frames = run if animated else cache(lambda: list(run()))  # A few are worth keeping.
    box = document_of(pattern).frame if is_bounded(pattern.rule) else None
    return Scene(frames, len(chosen), options.scheme(pattern.rule), box, animated)


def _run_of_board(board: Any, rule: Rule | None, options: SceneOptions) -> Scene:
    animated = options.animates_a_run()
    chosen = options.chosen(whole_run=animated)
    rule = rule or (Rule() if chosen[-1] else None)
    start = _checked(board, rule, rule.dimensions if rule else 2)

    def frames() -> Iterator[Frame]:
        boards = _boards(start, chosen, rule, options)
        return (_frame(board, step, rule) for board, step in zip(boards, chosen, strict=True))

    scheme = _with_gap(options.scheme(rule or max(int(start.max()) + 1, 2)), rule)
    return Scene(frames, len(chosen), scheme, _frame(start, 0, rule).extent, animated)


def _diagram(rows: States, rule: Rule, options: SceneOptions) -> Scene:
    """Return a row's run, with time going down, or a diagram that was made already."""
    if rows.ndim == 1:
        chosen = options.chosen(whole_run=True, most=100 * MOST_FRAMES)
        require_memory(rows.size * len(chosen), "this diagram", "use a larger `every`")
        rows = np.stack(list(_boards(rows, chosen, rule, options)))
    else:
        rows = rows[_picked(len(rows), options)]
    whole = _frame(rows, len(rows) - 1, rule)
    heights = range(1, len(rows) + 1) if options.animated else [len(rows)]

    def frames() -> Iterator[Frame]:  # An animation draws it row by row.
        return (whole._replace(cells=_frame(rows[:height], 0, rule).cells) for height in heights)

    return Scene(frames, len(heights), options.scheme(rule), whole.extent, bool(options.animated))


def _given_frames(items: Iterable[Any], rule: Rule | None, options: SceneOptions) -> Scene:
    rules, is_open, names = {rule} - {None}, False, dict[int, str]()

    def frame(step: int, item: Any) -> Frame:
        nonlocal is_open
        if not isinstance(item, Pattern):
            return _frame(_checked(item, rule, rule.dimensions if rule else 2), step, rule)
        item = item.with_rule(rule) if rule else item
        rules.add(item.rule)
        is_open |= not is_bounded(item.rule)
        names[step] = item.name
        return frame_of(document_of(item))

    if isinstance(items, np.ndarray):
        frames = [frame(step, items[step]) for step in _picked(len(items), options)]
    else:  # Each is packed as it comes, since the next may be the same array, changed.
        frames = _at_most(starmap(frame, enumerate(items)))
        if len(set(names.values())) > 1:  # These are different patterns, not one run.
            frames = [
                each._replace(label=names.get(i) or each.label) for i, each in enumerate(frames)
            ]
        frames = [frames[step] for step in _picked(len(frames), options)]
    states = max(2, *(highest_state(frame.cells) + 1 for frame in frames))
    known = [each for each in rules if each and (each is rule or each.states >= states)]
    scheme = _with_gap(options.scheme(min(known, key=str) if known else states), rule)
    box = None if is_open else reduce(Box.union, (frame.extent for frame in frames))
    animated = options.generations is None if options.animated is None else options.animated
    return Scene(lambda: frames, len(frames), scheme, box, animated)


def _picked(count: int, options: SceneOptions) -> list[int]:
    """Return which to draw of so many generations that the caller has run already."""
    if options.steps is not None:
        raise InputError("steps is for one board or Pattern, and this is a whole run already")
    if not count:
        raise InputError("there are no frames to draw")
    if options.generations is None:
        return [*range(0, count - 1, options.every), count - 1]
    chosen = options.chosen(whole_run=False)
    if chosen[-1] >= count:
        raise InputError(f"the run has generations 0 to {count - 1:,}, not {quoted(chosen[-1])}")
    return list(chosen)


def _at_most(items: Iterable[Any]) -> list[Any]:
    listed = list(islice(items, MOST_FRAMES + 1))
    if len(listed) > MOST_FRAMES:
        raise TooLargeError(f"the limit is {MOST_FRAMES:,} frames; give fewer")
    return listed


def _checked(board: Any, rule: Rule | None, axes: int) -> States:
    states = checked_states(board, rule.states if rule else 256)
    if states.ndim != axes or not states.size:
        hint = "" if rule else "; give the rule of a board that has 1 or 3"
        raise InputError(
            f"a board here has {axes} dimensions and a cell, not shape {states.shape}{hint}"
        )
    return states


def _boards(
    start: States, chosen: Sequence[int], rule: Rule | None, options: SceneOptions
) -> Iterator[States]:
    if rule is None or not chosen[-1]:
        return iter([start])
    running = Simulation(start, rule=rule, seed=options.seed)

    def at(generation: int) -> States:
        running.advance(generation - running.generation)
        board: States = running.board
        return board

    return map(at, chosen)


def _frame(board: States, step: int, rule: Rule | None) -> Frame:
    """Return a board as a frame. One of three dimensions shows its layers in reading order."""
    if rule and board.ndim == 3:
        depth, height, width = board.shape
        columns = math.isqrt(depth - 1) + 1
        room = [(0, -depth % columns), (0, 1), (0, 1)]
        layers = np.pad(board, room, constant_values=rule.states % 256)
        rows = layers.reshape(-1, columns, height + 1, width + 1).swapaxes(1, 2)
        board = rows.reshape(-1, columns * (width + 1))[:-1, :-1]
    cells = Bitmap.from_states(board, max(int(board.max()), 1).bit_length())
    label = f"generation {number_text(step)}"
    return Frame(cells, None, cells.box, label, lambda: f"{rule}, {label}" if rule else "")


def _with_gap(scheme: ColourScheme, rule: Rule | None) -> ColourScheme:
    """Return the scheme with one more state, if it is needed for the gaps between layers."""
    if not (rule and rule.dimensions == 3 and rule.states < 256):
        return scheme
    states = np.vstack([scheme.states, np.array(scheme.theme.outside, np.uint8)])
    return scheme._replace(states=states, tinted=True)
