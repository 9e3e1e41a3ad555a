"""Run-length text, such as bo$2bo$3o!, to cells and back, with no Python loop over the runs.

A token is an optional count, an optional prefix letter and a symbol. The text goes a chunk at a
time, so the temporaries stay in cache and the memory needed is that of the cells.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._cells import Cells, Quadtree, cells_from_runs, runs_of
from lifelab._cells.algebra import combined
from lifelab._cells.nodes import Indices, Integers, offset, widened
from lifelab._errors import InputError, TooLargeError, quoted
from lifelab._formats.limits import LONGEST_RUN, MOST_CELLS, MOST_DIGITS
from lifelab._formats.source import Source
from lifelab._rules import automaton_of
from lifelab._rules.rule import no_such_state

CHUNK = 1 << 17  # Characters.
LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWX"  # States 1 to 24; each prefix adds 24 more.
RLE_PREFIXES = "pqrstuvwxy"

_ROW_END, _UNKNOWN = -1, 1000  # In place of a state.
_ZERO = np.uint8(ord("0"))
_INT64_DIGITS = 18


class Dialect(NamedTuple):
    """The symbols of one format."""

    dead: str
    live: str
    prefixes: str  # Of states past 24.
    coloured: bool = False  # Whether a state that the rule lacks is only a colour of state 1.


class _Tokens(NamedTuple):
    ends: Indices  # The index of each token's symbol.
    counts: Integers
    states: NDArray[np.int16]


class _BadTokenError(Exception):
    """Holds the index in its chunk of what is wrong, and the cause."""


def decode(source: Source, body: str, start: int, dialect: Dialect) -> Cells:
    """Return the cells of `body`, the first at (0, 0). It stands at `start` in the source."""
    parts: list[tuple[int, Cells]] = []  # Each with the number of chunks that it holds.
    x = y = population = 0
    for place, chunk in _chunks(body, dialect):
        squeezed = "".join(chunk.replace("\n", "").split())
        try:
            tokens = _tokenise(squeezed, dialect, source)
            population += _live_cells(tokens, population)
        except _BadTokenError as bad:
            raise _located(source, start + place, chunk, *bad.args) from None
        if len(tokens.ends):
            cells, x, y = _lay_out(tokens, x, y, automaton_of(source.rule).planes)
            # Joining parts of equal size keeps the copying near linear.
            size = 1
            while parts and parts[-1][0] == size:
                size, cells = 2 * size, combined(parts.pop()[1], cells, np.bitwise_or)
            parts.append((size, cells))
    cells = parts.pop()[1] if parts else Quadtree.empty(automaton_of(source.rule).planes)
    for _, part in reversed(parts):
        cells = combined(part, cells, np.bitwise_or)
    return cells


def _chunks(body: str, dialect: Dialect) -> Iterator[tuple[int, str]]:
    """Cut the body between tokens; yield each piece with its place."""
    # No count or prefix can come last in a chunk, unless as a whole token before another prefix.
    boundary = re.compile(rf"[^0-9\s{dialect.prefixes}]")
    place = 0
    while place < len(body):
        last = boundary.search(body, place + CHUNK)
        end = last.end() if last else len(body)
        yield place, body[place:end]
        place = end


@cache
def _meanings(dialect: Dialect) -> tuple[NDArray[np.int16], NDArray[np.int16]]:
    """Return, for every byte, its state as a symbol and what it adds as a prefix."""
    states, extras = np.full(256, _UNKNOWN, np.int16), np.zeros(256, np.int16)
    states[list(LETTERS.encode())] = range(1, 25)
    extras[list(dialect.prefixes.encode())] = range(24, 241, 24)
    for symbols, state in (dialect.dead, 0), (dialect.live, 1), ("$", _ROW_END):
        states[list(symbols.encode())] = state
    return states, extras


def _tokenise(text: str, dialect: Dialect, source: Source) -> _Tokens:
    """Split a chunk that has no spaces, and check its symbols."""
    # The extra byte is no digit. It is seen from both ends, since index -1 is the last.
    codes = np.frombuffer(text.encode("ascii", "replace") + b"\0", np.uint8)
    meanings, extras = _meanings(dialect)
    digits = codes - _ZERO
    is_symbol = digits[:-1] > 9
    if text and not is_symbol[-1]:
        raise _BadTokenError(len(text) - 1, "a count has no cell after it; is the file cut short?")

    is_prefix = None
    if any(prefix in text for prefix in dialect.prefixes):
        is_prefix = extras.take(codes) > 0
        is_prefix[:-1] &= codes[1:] - np.uint8(ord("A")) < len(LETTERS)
        is_symbol &= ~is_prefix[:-1]
    starts = ends = np.flatnonzero(is_symbol)
    states = meanings.take(codes.take(ends))
    if is_prefix is not None:
        starts = ends - is_prefix[ends - 1]
        states += extras[codes[starts]] * (starts < ends)

    if dialect.coloured:
        states[(states >= source.rule.states) & (states < _UNKNOWN)] = 1
    if states.max(initial=0) >= source.rule.states:
        token = int(np.argmax(states >= source.rule.states))
        index, state = int(ends[token]), int(states[token])
        unknown = f"{quoted(text[index])} is not a cell"
        cause = unknown if state == _UNKNOWN else no_such_state(source.rule, state)
        raise _BadTokenError(index, cause)
    return _Tokens(ends, _counts(text, digits, starts), states)


def _counts(text: str, digits: NDArray[np.uint8], starts: Indices) -> Integers:
    """Return the number written before each start, or 1. Each pass reads one more digit."""
    units = digits.take(starts - 1)
    has_count = units < 10
    counts: Integers = (units * has_count).astype(np.int64)
    longer = np.flatnonzero(has_count & (digits.take(starts - 2) < 10))
    for power in range(1, _INT64_DIGITS):
        if not len(longer):
            break
        counts[longer] += digits[starts[longer] - 1 - power] * np.int64(10**power)
        longer = longer[digits[starts[longer] - 2 - power] < 10]
    if len(longer):
        counts = counts.astype(object)
        for token, end in zip(longer.tolist(), starts[longer].tolist(), strict=True):
            before = text[max(0, end - MOST_DIGITS - 1) : end]
            count = before[len(before.rstrip("0123456789")) :]
            if len(count) > MOST_DIGITS:
                raise _BadTokenError(end, f"a count has more than {MOST_DIGITS:,} digits")
            counts[token] = int(count)
    return np.maximum(counts, 1, out=counts)  # Golly reads a count of 0 as 1.


def _live_cells(tokens: _Tokens, so_far: int) -> int:
    """Count the cells that the tokens would make, and refuse too many."""
    lengths = tokens.counts * (tokens.states > 0)
    if lengths.max(initial=0) > LONGEST_RUN:
        index = tokens.ends[np.argmax(lengths > LONGEST_RUN)]
        raise _BadTokenError(index, f"a run has more than {LONGEST_RUN:,} live cells")
    if so_far + (total := int(lengths.sum())) > MOST_CELLS:
        index = tokens.ends[np.argmax(lengths.cumsum() > MOST_CELLS - so_far)]
        raise _BadTokenError(index, f"the pattern has more than {MOST_CELLS:,} live cells")
    return total


def _lay_out(tokens: _Tokens, x: int, y: int, planes: int) -> tuple[Cells, int, int]:
    """Return the cells of tokens that start at (x, y), and where the next token starts."""
    _, counts, states = tokens
    counts = widened(counts, int(counts.max()) * len(counts) + x)
    breaks, live = np.flatnonzero(states == _ROW_END), np.flatnonzero(states > 0)
    reach = counts.cumsum()  # Where each token ends, were they all on one row.
    row_starts = np.concatenate([np.array([-x], counts.dtype), reach[breaks]])
    row_ys = np.concatenate([np.array([0], counts.dtype), counts[breaks].cumsum()])
    per_row = np.diff(np.searchsorted(live, breaks), prepend=0, append=len(live))
    lengths = counts.take(live)
    xs = reach.take(live) - lengths - row_starts.repeat(per_row)
    cells = cells_from_runs(xs, row_ys.repeat(per_row), lengths, states.take(live), planes, 0, y)
    return cells, int(reach[-1] - row_starts[-1]), y + int(row_ys[-1])


def _located(source: Source, place: int, chunk: str, index: int, cause: str) -> InputError:
    """Return the error for character `index` of a chunk, counted as it was without its spaces."""
    for word in re.finditer(r"\S+", chunk):
        if index < len(word[0]):
            place += word.start()
            break
        index -= len(word[0])
    return source.error(place + int(index), cause, column=True)


def encode(cells: Cells, states: int, left: int = 0, top: int = 0) -> Iterator[bytes]:
    """Yield the RLE body of the cells' bounding box and a margin, in lines of 70 characters."""
    line = b""
    for text in _tokens_text(cells, states, left, top):
        *full, line = re.findall(rb".{0,69}[$!.boA-X]|[0-9p-y]+.", line + text)
        yield b"\n".join([*full, b""])
    yield line + b"\n"


def _tokens_text(cells: Cells, states: int, left: int, top: int) -> Iterator[bytes]:
    """Yield the tokens unbroken. Each run is a record of fixed width whose padding is dropped."""
    letters = [prefix + letter for prefix in ("", *RLE_PREFIXES) for letter in LETTERS]
    symbols = np.array(["b", "o"] if states == 2 else [".", *letters[: states - 1]], np.bytes_)
    y = -top
    for xs, ys, lengths, run_states in runs_of(cells):
        if lengths.max() > LONGEST_RUN:
            raise TooLargeError(f"a run has more than {LONGEST_RUN:,} cells; save this as .mc")
        rows, gaps = offset(ys, -y), xs.copy()
        rows[1:] = ys[1:] - ys[:-1]
        gaps[1:] -= (xs[:-1] + lengths[:-1]) * (rows[1:] == 0)
        if left:
            gaps += np.append(True, rows[1:] != 0) * left
        columns = [_spelt(rows, b"$"), _spelt(gaps, symbols[0]), _spelt(lengths, b"")]
        columns.append(symbols.take(run_states))
        records = np.empty(len(xs), [("", column.dtype) for column in columns])
        for name, column in zip(records.dtype.names or (), columns, strict=True):
            records[name] = column
        yield records.tobytes().translate(None, b"\0")
        y = int(ys[-1])
    yield b"!"


def _spelt(counts: Integers, symbol: bytes) -> NDArray[Any]:
    """Return each count as text before the symbol: '' for 0, 'b' for 1, '2b' for 2."""
    if (most := int(counts.max())) < 100:
        values, indices = list(range(most + 1)), counts.astype(np.intp, copy=False)
    else:
        distinct, indices = np.unique(counts, return_inverse=True)
        values = distinct.tolist()
    texts = [b"%d%b" % (count, symbol) if count > 1 else symbol * count for count in values]
    # NumPy copies items fastest when their size is a power of two.
    width = 1 << (max(1, *map(len, texts)) - 1).bit_length()
    return np.array(texts, f"S{width}").take(indices)
