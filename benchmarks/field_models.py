"""Rules with floats, fields and phases, each with the same model by hand, for `models.py`."""

import math
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numba
import numpy as np
import scipy.fft
from gray_scott_peers import PEERS

import lifelab

GENERATOR = np.random.default_rng(0)
MOORE = [(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1) if y or x]


class Race(NamedTuple):
    """A rule, its board and its peers. A peer takes some more steps, and gives a field."""

    rule: Callable[[], lifelab.Rule]
    board: object
    steps: int
    peers: dict[str, tuple[Callable, int]]  # each with the steps to time
    field: int = 0  # the one that is compared
    tolerance: float = 0  # on each cell, or if it is negative, on the mean
    boundary: str = "wrap"


def stepping(step, *start, field=0):
    """Return a peer, given its function from some arrays to the next."""

    def run(steps):
        arrays[:] = arrays or start
        for _ in range(steps):
            arrays[:] = step(*arrays)
        return arrays[field]

    arrays = []
    return run


def around(board, offsets):
    """Return views of a torus, shifted by each (dy, dx)."""
    padded, (height, width) = np.pad(board, 2, "wrap"), board.shape
    return [padded[2 + y : 2 + y + height, 2 + x : 2 + x + width] for y, x in offsets]


class Chemicals(NamedTuple):
    u: np.float32
    v: np.float32


def gray_scott():
    def react(cell, neighbours, *, feed=0.035, kill=0.064):
        reaction = cell.u * cell.v**2
        u = 0.16 * (sum(n.u for n in neighbours) - 4 * cell.u) - reaction + feed * (1 - cell.u)
        v = 0.08 * (sum(n.v for n in neighbours) - 4 * cell.v) + reaction - (feed + kill) * cell.v
        return Chemicals(cell.u + u, cell.v + v)

    u, v = GENERATOR.random((2, 4096, 4096), np.float32) * np.float32([1, 0.5])[:, None, None]
    peers = {}
    for name, peer in PEERS.items():
        with suppress(ImportError):
            peers[name] = peer(u, v), 20
    rule = lifelab.rule(states=Chemicals, neighbourhood="von-neumann")
    return Race(lambda: rule(react), Chemicals(u, v), 192, peers, 1, 1e-4, "dead")


DIRECTIONS = ((0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1))
SHARES = (4 / 9, *[1 / 9] * 4, *[1 / 36] * 4)
OPPOSITE = tuple(DIRECTIONS.index((-x, -y)) for x, y in DIRECTIONS)
Fluid = NamedTuple("Fluid", [*((f"f{i}", float) for i in range(9)), ("wall", bool)])


def collide(cell, neighbours, *, tau=0.8):
    if cell.wall:
        return cell
    density = sum(cell[:9])
    ux = sum(f * x for f, (x, _) in zip(cell, DIRECTIONS, strict=False)) / density
    uy = sum(f * y for f, (_, y) in zip(cell, DIRECTIONS, strict=False)) / density
    flows = []
    for f, share, (x, y) in zip(cell, SHARES, DIRECTIONS, strict=False):
        along = x * ux + y * uy
        balance = share * density * (1 + 3 * along + 4.5 * along**2 - 1.5 * (ux**2 + uy**2))
        flows.append(f + (balance - f) / tau)
    return Fluid(*flows, False)


def stream(cell, upstream):
    if cell.wall:
        return cell
    flows = (cell[OPPOSITE[i]] if n.wall else n[i] for i, n in enumerate(upstream, 1))
    return Fluid(cell.f0, *flows, False)


def boltzmann():
    wall = np.hypot(*np.mgrid[-1024:1024, -512:1536]) < 200
    flows = np.array([share * (1 + 0.1 * GENERATOR.random(wall.shape)) for share in SHARES])
    blocked = [np.roll(wall, (y, x), (0, 1)) for x, y in DIRECTIONS]

    def by_numpy(f):
        density = f.sum(axis=0)
        ux, uy = np.tensordot(np.transpose(DIRECTIONS), f, 1) / density
        base, after = 1 - 1.5 * (ux**2 + uy**2), np.empty_like(f)
        for i, (x, y) in enumerate(DIRECTIONS):
            along = x * ux + y * uy
            after[i] = (
                f[i] + (SHARES[i] * density * (base + 3 * along + 4.5 * along**2) - f[i]) / 0.8
            )
        later = np.empty_like(f)
        for i, (x, y) in enumerate(DIRECTIONS):
            later[i] = np.where(blocked[i], after[OPPOSITE[i]], np.roll(after[i], (y, x), (0, 1)))
        later[:, wall] = f[:, wall]
        return (later,)

    @numba.njit(fastmath=True)
    def fused(f, later, wall):
        side = len(wall)
        for y in range(side):
            for x in range(side):
                if wall[y, x]:
                    continue
                density = ux = uy = 0.0
                for i in range(9):
                    density += f[i, y, x]
                    ux += f[i, y, x] * DIRECTIONS[i][0]
                    uy += f[i, y, x] * DIRECTIONS[i][1]
                ux, uy = ux / density, uy / density
                base = 1 - 1.5 * (ux * ux + uy * uy)
                for i in range(9):
                    dx, dy = DIRECTIONS[i]
                    along = dx * ux + dy * uy
                    balance = SHARES[i] * density * (base + 3 * along + 4.5 * along * along)
                    flow = f[i, y, x] + (balance - f[i, y, x]) / 0.8
                    to_y, to_x = (y + dy) & side - 1, (x + dx) & side - 1
                    if wall[to_y, to_x]:
                        later[OPPOSITE[i], y, x] = flow
                    else:
                        later[i, to_y, to_x] = flow
        return later, f, wall

    def rule():
        upstream = [(-x, -y) for x, y in DIRECTIONS[1:]]
        streaming = lifelab.rule(states=Fluid, neighbourhood=upstream)(stream)
        return lifelab.rule(states=Fluid)(collide).then(streaming)

    # Padding keeps the Numba loop's eighteen streams out of one set of the cache.
    f, later = (np.pad(flows, [(0, 0), (0, 1), (0, 8)]) for _ in range(2))
    numpy_run, numba_run = stepping(by_numpy, flows), stepping(fused, f, later, wall)
    peers = {
        "NumPy": (lambda steps: numpy_run(steps)[5], 1),
        "fused Numba": (lambda steps: numba_run(steps)[5, :2048, :2048], 4),
    }
    return Race(rule, Fluid(*flows, wall), 24, peers, 5, 1e-12)


def lenia(radius):
    distance = np.hypot(*np.mgrid[-radius : radius + 1, -radius : radius + 1]) / radius
    kernel = np.where(distance < 1, (4 * distance * (1 - distance)) ** 4, 0)
    kernel /= kernel.sum()
    ring = np.delete(kernel.ravel(), kernel.size // 2)

    def grow(value, neighbours, *, mu=0.15, sigma=0.015, dt=0.1):
        growth = 2 * math.exp(-(((np.dot(ring, neighbours) - mu) / sigma) ** 2) / 2) - 1
        return min(1.0, max(0.0, value + dt * growth))

    board = 0.3 * GENERATOR.random((1024, 1024), np.float32)
    padded = np.pad(kernel, (0, 1024 - len(kernel))).astype(np.float32)
    spectrum = scipy.fft.rfft2(np.roll(padded, (-radius, -radius), (0, 1)))

    def by_hand(board):
        sums = scipy.fft.irfft2(scipy.fft.rfft2(board) * spectrum, board.shape)
        growth = 2 * np.exp(np.square(sums - 0.15) * (-0.5 / 0.015**2)) - 1
        return (np.clip(board + 0.1 * growth, 0, 1),)

    rule = lifelab.rule(states=np.float32, radius=radius)
    return Race(
        lambda: rule(grow), board, 30, {"scipy.fft": (stepping(by_hand, board), 15)}, 0, 1e-4
    )


def hodgepodge():
    def infect(state, neighbours, *, k1=2, k2=3, g=28):
        ill = neighbours.count(100)
        infected = sum(0 < n < 100 for n in neighbours)
        if state == 0:
            return infected // k1 + ill // k2
        return (
            0 if state == 100 else min(100, (state + sum(neighbours)) // (infected + ill + 1) + g)
        )

    def by_numpy(board):
        ill = sum(around((board == 100).view(np.uint8), MOORE))
        infected = sum(around((board > 0).view(np.uint8), MOORE)) - ill
        total = board + sum(around(board.astype(np.uint16), MOORE))
        sick = np.minimum(100, total // (infected + ill + 1) + 28).astype(np.uint8)
        return (np.where(board == 0, infected // 2 + ill // 3, sick * (board < 100)),)

    @numba.njit
    def by_numba(b):
        later = np.empty((len(b) - 2, len(b) - 2), np.uint8)
        for y in range(len(later)):
            for x in range(len(later)):
                state, ill, infected, total = b[y + 1, x + 1], 0, 0, 0
                for dy in range(3):
                    for dx in range(3):
                        near = b[y + dy, x + dx]
                        ill, infected, total = (
                            ill + (near == 100),
                            infected + (0 < near < 100),
                            total + near,
                        )
                if state == 0:
                    later[y, x] = infected // 2 + ill // 3
                else:
                    later[y, x] = 0 if state == 100 else min(100, total // (infected + ill) + 28)
        return (later,)

    board = GENERATOR.integers(101, size=(2048, 2048), dtype=np.uint8)
    peers = {
        "NumPy": (stepping(by_numpy, board), 3),
        "Numba": (stepping(lambda b: by_numba(np.pad(b, 1, "wrap")), board), 3),
    }
    return Race(lambda: lifelab.rule(states=101)(infect), board, 100, peers)


class Player(NamedTuple):
    cooperates: bool
    payoff: float


def nowak_may():
    def play(cell, neighbours, *, temptation=1.875):
        partners = cell.cooperates + sum(n.cooperates for n in neighbours)
        return cell._replace(payoff=partners * (1 if cell.cooperates else temptation))

    def imitate(cell, neighbours):
        best = max((cell, *neighbours), key=lambda each: each.payoff)
        return cell._replace(cooperates=best.cooperates)

    def by_numpy(cooperates):
        partners = cooperates + sum(around(cooperates.view(np.uint8), MOORE))
        best = payoff = partners * np.where(cooperates, 1, 1.875)
        for theirs, choice in zip(around(payoff, MOORE), around(cooperates, MOORE), strict=True):
            cooperates = cooperates ^ ((cooperates ^ choice) & (theirs > best))
            best = np.maximum(best, theirs)
        return (cooperates,)

    @numba.njit
    def by_numba(c):
        payoff = np.empty((len(c) - 2, len(c) - 2))
        for y in range(len(payoff)):
            for x in range(len(payoff)):
                partners = 0
                for dy in range(3):
                    for dx in range(3):
                        partners += c[y + dy, x + dx]
                payoff[y, x] = partners * (1 if c[y + 1, x + 1] else 1.875)
        later = np.empty((len(c) - 4, len(c) - 4), np.bool_)
        for y in range(len(later)):
            for x in range(len(later)):
                best, choice = payoff[y + 1, x + 1], c[y + 2, x + 2]
                for dy in range(3):
                    for dx in range(3):
                        if payoff[y + dy, x + dx] > best:
                            best, choice = payoff[y + dy, x + dx], c[y + dy + 1, x + dx + 1]
                later[y, x] = choice
        return (later,)

    board, rule = GENERATOR.random((2048, 2048)) < 0.9, lifelab.rule(states=Player)
    peers = {
        "NumPy": (stepping(by_numpy, board), 3),
        "Numba": (stepping(lambda c: by_numba(np.pad(c, 2, "wrap")), board), 3),
    }
    return Race(lambda: rule(play).then(rule(imitate)), Player(board, 0.0), 60, peers)


def commonest():
    """As with Counter, a tie goes to the state that is met first."""
    offsets = [(y, x) for y in range(-2, 3) for x in range(-2, 3) if y or x]

    def by_numpy(board):
        views, scores = around(board, offsets), []
        for state in range(5):
            count, first = np.zeros((2, *board.shape), np.uint8)
            for place, hit in enumerate(around((board == state).view(np.uint8), offsets)):
                count += hit
                np.maximum(first, hit * np.uint8(len(views) - place), out=first)
            scores.append((count.astype(np.uint16) << 8) + (first << 3) + state)
        return ((np.maximum.reduce(scores) & 7).astype(np.uint8),)

    @numba.njit
    def by_numba(b):
        later, counts = np.empty((len(b) - 4, len(b) - 4), np.uint8), np.zeros(5, np.int64)
        for y in range(len(later)):
            for x in range(len(later)):
                counts[:] = 0
                for place in range(25):
                    counts[b[y + place // 5, x + place % 5]] += place != 12
                most = counts.max()
                for place in range(25):
                    if place != 12 and counts[b[y + place // 5, x + place % 5]] == most:
                        later[y, x] = b[y + place // 5, x + place % 5]
                        break
        return (later,)

    def vote(state, neighbours):
        return Counter(neighbours).most_common(1)[0][0]

    board = GENERATOR.integers(5, size=(2048, 2048), dtype=np.uint8)
    peers = {
        "NumPy": (stepping(by_numpy, board), 2),
        "Numba": (stepping(lambda b: by_numba(np.pad(b, 2, "wrap")), board), 2),
    }
    return Race(lambda: lifelab.rule(states=5, radius=2)(vote), board, 40, peers)


class Land(NamedTuple):
    state: np.uint8  # 0 is grown, 1 burning, and up to 7 it grows again.
    fuel: np.float32


def wildfire():
    def spread(cell, neighbours, random):
        if cell.state:
            return cell._replace(state=(cell.state + 1) % 8)
        catches = any(n.state == 1 and random.random() < cell.fuel for n in neighbours)
        return cell._replace(state=int(catches))

    def by_numpy(state, fuel):
        catches = np.zeros(state.shape, bool)
        for burning in around(state == 1, MOORE):
            catches |= burning & (GENERATOR.random(state.shape, np.float32) < fuel)
        return (state + ((state > 0) | catches)) % 8, fuel

    @numba.njit
    def by_numba(b, fuel, generator):
        later = np.zeros(fuel.shape, np.uint8)
        for y in range(len(later)):
            for x in range(len(later)):
                if b[y + 1, x + 1]:
                    later[y, x] = (b[y + 1, x + 1] + 1) % 8
                    continue
                for place in range(9):
                    if b[y + place // 3, x + place % 3] == 1 and generator.random() < fuel[y, x]:
                        later[y, x] = 1
                        break
        return later, fuel

    fuel = 0.2 + 0.6 * GENERATOR.random((2048, 2048), np.float32)
    state = GENERATOR.integers(8, size=fuel.shape, dtype=np.uint8)
    rule = lifelab.rule(states=Land)
    board = lifelab.evolve(Land(state, fuel), 50, rule=rule(spread))  # Fires burn all over it.
    peers = {
        "NumPy": (stepping(by_numpy, *board), 2),
        "Numba": (stepping(lambda b, f: by_numba(np.pad(b, 1, "wrap"), f, GENERATOR), *board), 3),
    }
    return Race(lambda: rule(spread), board, 30, peers, 0, -0.01)


RACES = {
    "gray_scott": gray_scott,
    "boltzmann": boltzmann,
    "lenia_13": lambda: lenia(13),
    "lenia_50": lambda: lenia(50),
    "hodgepodge": hodgepodge,
    "nowak_may": nowak_may,
    "commonest": commonest,
    "wildfire": wildfire,
}
