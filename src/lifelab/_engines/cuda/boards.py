"""A stack of packed boards that stays on the GPU. One board is a stack of one.

A launch takes the front stack some generations on, into the back stack, and then the two swap.

Invariant: the front stack is a whole generation, even after a launch fails or is interrupted.
"""

from functools import lru_cache
from time import perf_counter

import numpy as np

from lifelab._cells import Bitmap
from lifelab._compiler import warps
from lifelab._compiler.warps import StackSize
from lifelab._engines.cuda.device import Array, Device
from lifelab._engines.dense.board import Board
from lifelab._engines.protocol import SLICE, Resources, advance
from lifelab._errors import UnavailableError
from lifelab._host.counts import ceil_div
from lifelab._rules import Automaton, rule_of

_THREADS_PER_MULTIPROCESSOR = 2048  # Launched, not resident: enough to keep each one busy.
_SHORTEST_BAND = 64  # Rows. A band also computes two rows of halo for each generation.
_WORDS_PER_COUNTER = 64
_MOST_COUNTERS = 1 << 16  # Threads that count one board.


class Boards:
    """Boards of one size."""

    def __init__(
        self, device: Device, shape: StackSize[int], automaton: Automaton, wraps: tuple[bool, bool]
    ) -> None:
        """Make room for the boards; `pack` or `upload` fills it. `wraps` is for (x, y)."""
        self.device, self.shape, self.automaton, self.wraps = device, shape, automaton, wraps
        self.generation = 0
        layout = shape.boards, automaton.planes, shape.height, shape.words // 2
        with device.active():
            self._front, self._back = (device.cupy.empty(layout, np.uint64) for _ in range(2))
        wanted = device.multiprocessors * _THREADS_PER_MULTIPROCESSOR
        bands = wanted // max(warps.advance_threads(shape, shape.height), 1) + 1
        self._band = min(max(ceil_div(shape.height, bands), _SHORTEST_BAND), shape.height)
        self._depths = warps.depths(automaton)

    def upload(self, words: np.ndarray, generation: int) -> None:
        """Take a generation from the host, as the words of Bitmaps."""
        with self.device.active():
            self._front.set(words)
        self.generation = generation

    def download(self) -> np.ndarray:
        """Return the words of each board's Bitmap."""
        with self.device.active():
            words: np.ndarray = self._front.get()
        return words

    def pack(self, states: Array, generation: int) -> None:
        """Take a generation from a C-contiguous uint8 array on the device."""
        program, shape = warps.pack_program(self.automaton.planes), self.shape
        threads = shape.boards * shape.height * shape.words
        with self.device.active():
            self.device.launch(program, threads, *shape, states, self._front)
        self.generation = generation

    def unpack(self, states: Array) -> None:
        """Write the states to such an array."""
        program = warps.unpack_program(self.automaton.planes)
        with self.device.active():
            self.device.launch(program, states.size, *self.shape, self._front, states)

    def populations(self) -> Array:
        """Return the number of cells in each board that are not in state 0, on the device."""
        program, shape = warps.count_program(self.automaton.planes), self.shape
        counters = min(ceil_div(shape.height * shape.words, _WORDS_PER_COUNTER), _MOST_COUNTERS)
        with self.device.active():
            totals = self.device.cupy.zeros(shape.boards, np.int64)
            arguments = *shape, counters, self._front, totals
            self.device.launch(program, shape.boards * counters, *arguments)
        return totals

    def work(self, target: int) -> float:
        """Work for about SLICE towards the generation `target`."""
        deadline, threads = perf_counter() + SLICE, warps.advance_threads(self.shape, self._band)
        while self.generation < target:
            depth = next(depth for depth in self._depths if depth <= target - self.generation)
            parity, later = self.generation % self.automaton.period, self.generation + depth
            program = warps.advance_program(self.automaton, depth, parity, self.wraps)
            arguments = *self.shape, self._band, self._front, self._back
            with self.device.active():
                self.device.launch(program, threads, *arguments)
            self._front, self._back, self.generation = self._back, self._front, later
            if perf_counter() > deadline:
                break
        return 0


def checked_boards(
    device: Device, shape: StackSize[int], automaton: Automaton, wraps: tuple[bool, bool]
) -> Boards:
    """Return new Boards, on a card that has agreed with the CPU for this rule and these edges."""
    _check_against_cpu(device, automaton, wraps)
    return Boards(device, shape, automaton, wraps)


@lru_cache(maxsize=256)
def _check_against_cpu(device: Device, automaton: Automaton, wraps: tuple[bool, bool]) -> None:
    """Take a few small soups through every kernel: enough of them to span two warps."""
    shape, steps = StackSize(7, 11, 70), warps.depths(automaton)[0] + 1
    random = np.random.default_rng(0)
    start = random.integers(2, size=shape, dtype=np.uint8)
    start[0] = random.integers(automaton.states, size=shape[1:])
    expected = np.empty_like(start)
    for board, later in zip(start, expected, strict=True):
        bitmap = Bitmap.from_states(board, automaton.planes)
        edges = ["wrap" if each else "dead" for each in wraps]
        on_cpu = Board(bitmap, edges, rule_of(automaton), 0, Resources(1, None))
        advance(on_cpu, steps)
        on_cpu.view().to_states(out=later)
    boards = Boards(device, shape, automaton, wraps)
    with device.active():
        states = device.cupy.asarray(start)
        boards.pack(states, 0)
        advance(boards, steps)
        boards.unpack(states)
        same_cells, populations = np.array_equal(states.get(), expected), boards.populations().get()
    if not (same_cells and np.array_equal(populations, np.count_nonzero(expected, (1, 2)))):
        raise UnavailableError(
            f"the GPU disagrees with the CPU on a test board under {automaton.text}, so it will "
            "not be used; choose another engine, and please report your card and driver"
        )
