"""StreamLife's solver: advance two layers of cells apart wherever they cannot meet.

Two streams of gliders that pass each other show HashLife every one of their alignments. So a square
is held as a *pair* of nodes whose union it is: ships that head south or due west in the second, and
all else in the first. If both nodes only move along one axis, on lanes that are clear of each
other, each goes to HashLife's solver alone. Any other pair takes HashLife's stages in both layers,
down to the leaves. There the layers are merged, advanced, and split anew.

That is exact. A square that has only moved after four generations goes on doing so for as long as
its cells settle anything, so it keeps to its lanes. And where no cell has neighbours in both
layers, the future of the union is the union of the futures. The method is Adam P. Goucher's.

A pair is a row keyed by its two nodes and a tag. Its result is another pair.
"""

from typing import NamedTuple

import numpy as np

from lifelab._engines.hashlife.hash_table import NODE, Handle, intern, intern_nodes
from lifelab._engines.hashlife.solver import (
    JOIN,
    QUARTER,
    STILL_BASE,
    TAG,
    WHOLE,
    Step,
    half_step,
    set_tagged_key,
)
from lifelab._engines.hashlife.tasks import (
    BATCH,
    READY,
    Nodes,
    Task,
    Tasks,
    Worker,
    ask,
    finish,
    push,
    stages,
)
from lifelab._host.jit import call, inlined
from lifelab._host.pointers import Pointer, prefetch, view

PAIRS, WHOLE_LEAVES, SHORT_LEAVES, REUNITE, SURVEY_LEAVES, SURVEY_JOIN = range(
    STILL_BASE + 1, STILL_BASE + 7
)
# The questions to a pair are HashLife's three, plus this.
_OF_PAIR = PAIRS - READY
WHOLE_PAIR, SHORT_PAIR, STILL_PAIR, SURVEY, COMPARE, QUARTER_PAIR, JOIN_PAIR = stages(PAIRS, 7)
PAIR_TAGS = 1 << 57  # Added to a short step's tag, since a node has a row with the tag itself.

ROWS_PER_PAIR_BATCH = 19 * BATCH, 2 * BATCH  # The most nodes and leaves that one adds.
SCRATCH_LEAVES = 6 * BATCH
# The layout of a survey, which `_compiler.motion` describes.
_AXES, _LANE_WORDS, _NEITHER_WAY = 4, 7, 0b11
_AXIS = np.dtype([("lanes", np.int32, (_LANE_WORDS,)), ("ways", np.int32)])
_LEAF_WORDS = _AXES * (_LANE_WORDS + 1)
_LEAF = np.dtype([("words", np.int32, (_LEAF_WORDS,))])


class Motion(NamedTuple):
    """The addresses of the rule's `motion_kernels`."""

    survey: int
    split: int


@inlined
def finish_streams(
    nodes: Handle,
    leaves: Handle,
    tasks: Tasks,
    worker: Worker,
    scratch: Pointer,
    step: Step,
    queue: int,
    motion: Motion,
) -> None:
    """Take a batch from one of the queues after PAIRS through its last stage."""
    rows, scratch = view(nodes.rows, NODE), view(scratch, _LEAF)
    if queue >= SURVEY_LEAVES:
        _finish_surveys(rows, leaves, tasks, worker, scratch, queue, motion.survey)
    elif queue > PAIRS:
        if queue != REUNITE:
            _advance_leaves(rows, leaves, tasks, worker, scratch, step, queue, motion.split)
        for job in range(worker.size):
            layers = tasks[worker.batch[job]].parts
            set_tagged_key(worker, job, layers[0], layers[1], WHOLE_PAIR)
        intern_nodes(nodes, worker, worker.size)
        for job in range(worker.size):
            finish(rows, tasks, worker, worker.batch[job], worker.numbers[job])


@inlined
def route_pairs(nodes: Handle, surveys: Handle, tasks: Tasks, worker: Worker, parity: int) -> int:
    """Keep in the batch the pairs that take one of HashLife's stages now, and count them."""
    size = 0
    for job in range(worker.size):
        number = worker.batch[job]
        if _route(nodes, view(surveys.rows, _LEAF), tasks, worker, number, parity):
            worker.batch[size] = number
            size += 1
    return size


@inlined
def _route(
    nodes: Handle, leaves: Pointer, tasks: Tasks, worker: Worker, number: int, parity: int
) -> bool:
    """Send a task elsewhere if that is its next move. Else give it HashLife's stage: True."""
    rows, task = view(nodes.rows, NODE), tasks[number]
    if task.stage == QUARTER_PAIR or task.stage == JOIN_PAIR:
        for part in range(task.size):
            prefetch(rows[task.parts[part]])
        task.stage = QUARTER if task.stage == QUARTER_PAIR else JOIN
        return True

    first, second = rows[task.row].children[0], rows[task.row].children[1]
    if task.stage == COMPARE:
        apart = _keep_apart(leaves[-task.parts[0]], leaves[-task.parts[1]])
        worker.passings += apart and task.depth > 1
    else:
        apart = task.stage == STILL_PAIR or not first  # The second layer is split already.
    # Surveys hold only from an even generation, if the background flashes.
    if apart or (second and task.stage < SURVEY and not parity):
        task.parts[0], task.parts[1], task.size, task.descent = first, second, 2, 0
        task.part_question = task.question - _OF_PAIR if apart else SURVEY
        task.stage = REUNITE if apart else COMPARE
        if task.part_question == WHOLE:
            ask(nodes, tasks, worker, number)
        else:
            task.after_tag, task.stage = task.stage, TAG
            push(tasks, worker, TAG, number)
        return False
    if not task.depth:
        queue = WHOLE_LEAVES if task.question == WHOLE_PAIR else SHORT_LEAVES
        push(tasks, worker, SURVEY_LEAVES if task.question == SURVEY else queue, number)
        return False
    task.stage = WHOLE  # Whatever the question, it is cut into ninths.
    for quadrant in range(4):
        prefetch(rows[rows[first].children[quadrant]])
        prefetch(rows[rows[second].children[quadrant]])
    return True


@inlined
def _keep_apart(one: Pointer, other: Pointer) -> bool:
    """Tell whether two surveys show only movement along one axis, with no lane in common."""
    for axis in range(_AXES):
        first, second = view(one, _AXIS)[axis], view(other, _AXIS)[axis]
        if first.ways != _NEITHER_WAY and second.ways != _NEITHER_WAY:
            shared = 0
            for word in range(_LANE_WORDS):
                shared |= first.lanes[word] & second.lanes[word]
            if not shared:
                return True
    return False


@inlined
def layer_of(rows: Nodes, task: Task, worker: Worker, layer: int) -> Pointer:
    """Return the squares that a pair's stage works on, in one of its layers."""
    if task.stage == WHOLE:
        return rows[rows[task.row].children[layer]].children
    for part in range(task.size):
        worker.ninths[part] = rows[task.parts[part]].children[layer]
    return worker.ninths


@inlined
def pair_up(nodes: Handle, tasks: Tasks, worker: Worker, size: int, levels: Pointer) -> None:
    """Replace the nodes that were found in two layers by their pairs, tagged with what is asked."""
    rows, numbers = view(nodes.rows, NODE), worker.numbers
    found = key = 0
    for job in range(size):
        task, tag, count = tasks[worker.batch[job]], WHOLE_PAIR, 1
        if task.stage != JOIN:
            tag, count = _asked_of_pairs(task, half_step(task, levels)), 4
            tag = PAIR_TAGS + levels[task.depth - 1].tag if tag == SHORT_PAIR else tag
        if task.stage == WHOLE:
            first, second = layer_of(rows, task, worker, 0), layer_of(rows, task, worker, 1)
            for corner in range(4):
                set_tagged_key(worker, key + corner, first[corner], second[corner], tag)
            key, count = key + 4, 5
        for part in range(found, found + count):
            set_tagged_key(worker, key, numbers[part], numbers[part + count], tag)
            key += 1
        found += 2 * count
    intern_nodes(nodes, worker, key)


@inlined
def _asked_of_pairs(task: Task, question: int) -> int:
    """Return the question for a pair's parts, where HashLife would ask this one."""
    return SURVEY if task.question == SURVEY else question + _OF_PAIR


@inlined
def stay_paired(task: Task) -> None:
    """Turn the next question and stage, which are HashLife's, into those of a pair."""
    task.part_question = _asked_of_pairs(task, task.part_question)
    following = QUARTER_PAIR if task.stage == QUARTER else JOIN_PAIR
    task.stage = SURVEY_JOIN if task.question == SURVEY else following


@inlined
def _advance_leaves(
    rows: Nodes,
    leaves: Handle,
    tasks: Tasks,
    worker: Worker,
    scratch: Pointer,
    step: Step,
    queue: int,
    split: int,
) -> None:
    """Merge each pair's leaves and advance them into its parts. A whole step splits them anew."""
    size = worker.size
    merged, middles = scratch + 2 * BATCH, scratch
    for job in range(size):
        pair = rows[tasks[worker.batch[job]].row].children
        for quadrant in range(4):
            first = view(leaves.rows, _LEAF)[-rows[pair[0]].children[quadrant]]
            second = view(leaves.rows, _LEAF)[-rows[pair[1]].children[quadrant]]
            worker.keys[job][quadrant] = leaf = 4 * job + quadrant
            for word in range(_LEAF_WORDS):
                merged[leaf].words[word] = first.words[word] | second.words[word]
    if queue == WHOLE_LEAVES:
        call(split, merged, worker.keys, size, middles)
    else:
        call(step.kernel, merged, worker.keys, size, middles, step.short_steps, step.parity)
        for word in range(size * _LEAF_WORDS):
            middles[size].words[word] = 0
    worker.effort -= 12 * size

    intern(leaves, middles.words, 2 * size, worker.numbers)
    for job in range(size):
        layers = tasks[worker.batch[job]].parts
        layers[0], layers[1] = -worker.numbers[job], -worker.numbers[size + job]


@inlined
def _finish_surveys(
    rows: Nodes,
    leaves: Handle,
    tasks: Tasks,
    worker: Worker,
    surveys: Pointer,
    queue: int,
    survey: int,
) -> None:
    """Find each node's survey, from its leaves or its ninths' surveys, and keep it as a leaf."""
    size = worker.size
    for job in range(size):
        task = tasks[worker.batch[job]]
        if queue == SURVEY_JOIN:
            _join_surveys(view(leaves.rows, _LEAF), task, surveys[job])
        else:
            for quadrant in range(4):
                worker.keys[job][quadrant] = -rows[rows[task.row].children[0]].children[quadrant]
    if queue == SURVEY_LEAVES:
        call(survey, leaves.rows, worker.keys, size, surveys)
    worker.effort -= 4 * size
    intern(leaves, surveys.words, size, worker.numbers)
    for job in range(size):
        finish(rows, tasks, worker, worker.batch[job], -worker.numbers[job])


@inlined
def _join_surveys(leaves: Pointer, task: Task, survey: Pointer) -> None:
    """Write the survey of a node whose parts are the surveys of its ninths."""
    apart = 1 << (task.depth - 1) % 3  # The words of lanes between two ninths, modulo 7.
    for word in range(_LEAF_WORDS):
        survey.words[word] = 0
    for axis in range(_AXES):
        whole = view(survey, _AXIS)[axis]
        for part in range(9):
            whole.ways |= view(leaves[-task.parts[part]], _AXIS)[axis].ways
        for part in range(9 if whole.ways != _NEITHER_WAY else 0):
            if task.parts[part]:
                down, across = part // 3, part % 3
                shift = apart * (across - down + _LANE_WORDS, across + down, down, across)[axis]
                lanes = view(leaves[-task.parts[part]], _AXIS)[axis].lanes
                for word in range(_LANE_WORDS):
                    whole.lanes[(word + shift) % _LANE_WORDS] |= lanes[word]
