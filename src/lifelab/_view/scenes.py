"""Whatever `render` is given becomes a Scene: some boards at some times, and what is known of them.

Every run is a Simulation's. An array is drawn as it stands, with its first cell at (0, 0).
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from functools import cache, reduce
from itertools import chain, islice
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from lifelab._cells import Box
from lifelab._cells.states import as_array
from lifelab._cells.tally import highest_state
from lifelab._errors import InputError, TooLargeError, quoted
from lifelab._pattern import Pattern, document_of
from lifelab._pictures.picture import frame_of
from lifelab._pictures.viewport import is_bounded
from lifelab._rules import Automaton, Rule, automaton_of
from lifelab._rules.chance import Seed
from lifelab._simulation import Simulation
from lifelab._simulation.arguments import checked_rules, each_rule
from lifelab._simulation.boards import fields_of, on_gpu
from lifelab._view.captions import Caption, captions_of, names_of
from lifelab._view.fields import (
    Fields,
    Key,
    Shot,
    Style,
    each_field,
    extent_of,
    in_memory,
    is_record,
    shape_of,
    states_key,
)
from lifelab._view.reruns import Run
from lifelab._view.times import MOST_FRAMES, Times, at_most

MOST_PANELS = 100
_MOST_KEPT_CELLS = 1 << 26  # To find the range of more, the run is made twice.


class Scene(NamedTuple):
    """What is to be drawn."""

    shots: Callable[[], Iterable[Shot]]  # Time by time, and board by board. Each call is alike.
    captions: Sequence[Caption]  # One for each shot.
    find_keys: Callable[[], Sequence[Key]]  # One for each field. It may take a run.
    box: Box | None  # Where every frame lies, if that is known beforehand.
    animated: bool
    boards: int = 1  # How many there are at each time.


class SceneOptions(NamedTuple):
    """The options of `render` that say what to run and to draw."""

    times: Times
    boundary: Any
    seed: Seed
    style: Style
    progress: bool


def scene_of(source: Any, rule: Any, options: SceneOptions) -> Scene:
    """Return the scene of a Simulation, a Pattern, a board, a space-time diagram, or frames."""
    if isinstance(source, Simulation):
        if any(each is not None for each in (rule, options.boundary, options.seed)):
            raise InputError("a Simulation has its own rule, boundary and seed")
        return _scene_of_run(Run.of_simulation(source), options)
    rules = [] if rule is None else each_rule(checked_rules(rule))
    if isinstance(source, Pattern):
        if len(rules) > 1 or options.boundary is not None:
            raise InputError("a Pattern has one rule, which gives its edges; see with_rule")
        pattern = source.with_rule(*rules) if rules else source
        return _scene_of_run(Run.of_pattern(pattern, options.seed), options)
    is_fields = isinstance(source, Mapping) or (
        type(source) is tuple and not any(map(is_record, source))
    )
    if is_fields and rules and (layout := automaton_of(rules[0]).layout).record:
        source = layout.joined(fields_of(source, layout, rules[0].dimensions)[0])
    if isinstance(source, str | bytes | Set | Mapping) or not np.iterable(source):
        raise InputError(
            "render takes a Pattern, a board, a Simulation or a sequence of Patterns or boards, "
            f"not {quoted(source)}; see lifelab.load and lifelab.named"
        )
    axes = rules[0].dimensions if rules else 2
    if not (hasattr(source, "shape") or is_record(source)):
        rest = iter(source)
        first = list(islice(rest, 1))
        if first and (isinstance(first[0], Pattern) or _axes(first[0]) >= max(axes, 2)):
            return _given_frames(chain(first, rest), rules, options)
        source = [*first, *rest]
        if first and is_record(first[0]):  # Rows of a diagram.
            source = first[0]._make(zip(*map(in_memory, source), strict=True))
    return _scene_of_array(source, rules, options)


def _scene_of_array(source: Any, rules: list[Rule], options: SceneOptions) -> Scene:
    """An extra first axis is time or, if there are steps to take, a stack."""
    board, times, axes = in_memory(source), options.times, rules[0].dimensions if rules else 2
    has_more = len(shape_of(board)) == axes + 1
    if has_more and times.steps is None and len(rules) < 2:
        if axes > 1:
            return _given_frames(board, rules, options)
        chosen = times.picked(shape_of(board)[0])
        rows = each_field(_checked(board, rules, 2), itemgetter(np.s_[None, chosen]))
        return _diagram(rows, [Caption()] * (len(chosen) if times.animated else 1), rules, options)
    if not rules and times.chosen(whole_run=times.animates_a_run())[-1]:
        rules = [Rule()]
    _checked(board, rules, axes + has_more)
    run = Run.of_array(source if on_gpu(source) else board, rules, options.boundary, options.seed)
    return _scene_of_run(run, options)


def _scene_of_run(run: Run, options: SceneOptions) -> Scene:
    if isinstance(run.start, Pattern):
        return _run_of_pattern(run, options)
    axes, shape = run.rules[0].dimensions if run.rules else 2, shape_of(run.start)
    is_stack = len(shape) > axes
    names = names_of(run.rules) if len(run.rules) > 1 else [""] * (shape[0] if is_stack else 1)
    if len(names) > MOST_PANELS:
        raise TooLargeError(f"a figure has at most {MOST_PANELS} boards, not {len(names):,}")
    animated = options.times.animates_a_run()
    if axes == 1:
        chosen = options.times.chosen(whole_run=True, most=100 * MOST_FRAMES)
        rows = run.diagram(chosen, options.progress)
        rows = rows if is_stack else each_field(rows, itemgetter(None))
        ends = [run.generation + step for step in chosen] if options.times.animated else [None]
        captions = [Caption(name, end) for end in ends for name in names]
        return _diagram(rows, captions, run.rules, options)
    chosen = options.times.chosen(whole_run=animated)
    captions = [Caption(name, run.generation + step) for step in chosen for name in names]
    fields = Fields(run.start, _widest(run.rules), options.style)

    def shots() -> Iterator[Shot]:
        boards = run.at(chosen, options.progress)
        boards = chain.from_iterable(map(_unstacked, boards)) if is_stack else boards
        for board, caption in zip(boards, captions, strict=True):
            yield fields.shot(board, _title(run.rules, caption))

    is_few = not fields.are_settled and math.prod(shape) * len(chosen) <= _MOST_KEPT_CELLS
    kept = cache(lambda: list(shots())) if is_few else shots

    def keys() -> list[Key]:
        for _ in () if fields.are_settled else kept():
            pass
        return fields.keys()

    box = extent_of(shape[-axes:])
    return Scene(kept, captions, keys, box, animated, len(names))


def _run_of_pattern(run: Run, options: SceneOptions) -> Scene:
    animated, (rule,) = options.times.animates_a_run(), run.rules
    chosen = options.times.chosen(whole_run=animated)
    key = states_key(automaton_of(rule), options.style)

    def shots() -> Iterator[Shot]:
        return ([frame_of(document_of(each))] for each in run.at(chosen, options.progress))

    kept = shots if animated else cache(lambda: list(shots()))  # A few are worth keeping.
    box = document_of(run.start).frame if is_bounded(rule) else None
    captions = [Caption("", run.generation + step) for step in chosen]
    return Scene(kept, captions, lambda: [key], box, animated)


def _diagram(
    rows: Any, captions: Sequence[Caption], rules: Sequence[Rule], options: SceneOptions
) -> Scene:
    """Return the scene of rows [board, time, x], with time going down."""
    boards, length, width = shape_of(rows)
    fields = Fields(rows, _widest(rules), options.style)
    heights = range(1, length + 1) if options.times.animated else [length]

    def shots(heights: Iterable[int] = heights) -> Iterator[Shot]:  # A film draws it row by row.
        for height in heights:
            for board in range(boards):
                part = each_field(rows, itemgetter(np.s_[board, :height]))
                yield fields.shot(part, _title(rules, Caption()))

    whole = list(shots([length]))
    return Scene(
        shots if options.times.animated else lambda: whole,
        captions,
        fields.keys,
        Box(0, 0, width, length),
        bool(options.times.animated),
        boards,
    )


def _given_frames(items: Any, rules: Sequence[Rule], options: SceneOptions) -> Scene:
    if len(rules) > 1:
        raise InputError("frames have one rule; to sweep several, give a board and steps")
    fields: Fields | None = None
    met, is_open, times = set[Rule](), False, options.times

    def shot(item: Any) -> tuple[Shot, tuple[str, int] | None]:
        nonlocal fields, is_open
        if not isinstance(item, Pattern):
            board = _checked(in_memory(item), rules, rules[0].dimensions if rules else 2)
            fields = fields or Fields(board, _widest(rules), options.style)
            return fields.shot(board, _title(rules, Caption())), None
        item = item.with_rule(*rules) if rules else item
        met.add(item.rule)
        is_open |= not is_bounded(item.rule)
        return [frame_of(document_of(item))], (item.name, item.generation)

    if isinstance(items, np.ndarray) or is_record(items):
        chosen = at_most(times.picked(shape_of(items)[0]))
        made = [shot(each_field(items, itemgetter(step))) for step in chosen]
    else:  # Each is packed as it comes, since the next may be the same array, changed.
        made = at_most(map(shot, items))
        made = [made[step] for step in times.picked(len(made))]
    shots, frames = [each for each, _ in made], [frame for each, _ in made for frame in each]
    cells = [frame.cells for frame in frames if not isinstance(frame.cells, np.ndarray)]
    if fields and not met:
        keys = fields.keys()
    elif not len(cells) == len(frames) == len(shots):
        raise InputError("Patterns can be drawn only beside boards of states")
    else:
        states = max(2, *(highest_state(each) + 1 for each in cells))
        known = [*rules] or [each for each in met if each.states >= states]
        keys = [states_key(automaton_of(min(known, key=str)) if known else states, options.style)]
    box = None if is_open else reduce(Box.union, (frame.extent for frame in frames))
    animated = times.generations is None if times.animated is None else times.animated
    captions = captions_of([each for _, each in made])
    return Scene(lambda: shots, captions, lambda: keys, box, animated)


def _checked(board: Any, rules: Sequence[Rule], axes: int) -> Any:
    if len(shape := shape_of(board)) != axes or not all(shape):
        hint = "" if rules else "; give the rule of a board that has 1 or 3"
        raise InputError(f"a board here has {axes} dimensions and a cell, not shape {shape}{hint}")
    return board


def _axes(board: Any) -> int:
    if is_record(board):
        return max(map(_axes, board))
    return len(board.shape) if hasattr(board, "shape") else as_array(board).ndim


def _unstacked(stack: Any) -> Iterator[Any]:
    return (each_field(stack, itemgetter(index)) for index in range(shape_of(stack)[0]))


def _widest(rules: Sequence[Rule]) -> Automaton | None:
    """Return the automaton that has a colour for every state of some rules."""
    return max(map(automaton_of, rules), key=lambda each: each.layout.states, default=None)


def _title(rules: Sequence[Rule], caption: Caption) -> str:
    return ", ".join(filter(None, [str(rules[0]) if len(rules) == 1 else "", str(caption)]))
