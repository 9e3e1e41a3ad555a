"""Python as people write it compiles, and its graph gives what plain calls do."""

# ruff: noqa: C4, RET, RUF005, RUF007, RUF015, SIM
import bisect
import cmath
import copy
import heapq
import itertools
import math
import operator
import statistics
from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from enum import IntEnum, IntFlag
from functools import reduce
from typing import NamedTuple

import numpy as np
import pytest
from plain_calls import check_graphs

import lifelab

pytestmark = pytest.mark.filterwarnings("error")

W = [0.0, 0.1, 0.7, 0.1, 0.3, 0.9, 0.2]
K = np.array([1, 2, 1, 0, 3, 1, 2, 1])
SOBEL = np.array([[1, 0, -1], [2, 0, -2], [1, 0, -1]])
PAYOFF = [[(3 * a + b) % 5 for b in range(7)] for a in range(7)]
ARRAY = np.array(PAYOFF) / 3
STEPS = [(1, 0), (0, 1), (-1, 0), (0, -1)]
BEATS = {state: {(state + 1) % 7, (state + 3) % 7} for state in range(7)}
NAMED = {"low": 1, "high": 4}
HUGE = 3**300


class Colour(IntEnum):
    A, B, C, D, E, F, G = range(7)

    @property
    def warm(self):
        return self in (Colour.A, Colour.C)

    def after(self):
        return Colour((self + 1) % 7)


class Way(IntFlag):
    EAST, NORTH, WEST = 1, 2, 4


class Vector(NamedTuple):
    x: float
    y: float

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    @property
    def size(self):
        return math.hypot(*self)


@dataclass
class Tally:
    total: int = 0
    seen: int = 0

    def add(self, value):
        self.total += value
        self.seen += 1


class Walker:
    def __init__(self, start):
        self.place = start if start < 5 else 0

    def step(self, by):
        if by % 2:
            self.place += by


# Each is tried with 7 states among 8 neighbours: too many cases to list.
WHOLE = [
    lambda s, n: len([x for x in n if x == 1]),
    lambda s, n: sum(0 < x < 3 for x in n),
    lambda s, n: sum(1 for x in n if x and x != s),
    lambda s, n: sum(x for x in n if x > s) // (1 + n.count(s)),
    lambda s, n: reduce(operator.xor, n),
    lambda s, n: reduce(lambda a, b: a * 3 % 11 + b, (x for x in n if x), 1),
    lambda s, n: max(n) - min(n) + max(s, 3, n[0]),
    lambda s, n: max((x for x in n if x < s), default=s),
    lambda s, n: min(range(8), key=lambda i: (n[i], -i)),
    lambda s, n: max(enumerate(n), key=operator.itemgetter(1))[0],
    lambda s, n: max(set(n), key=n.count) if max(n) < 7 else 0,
    lambda s, n: max(range(7), key=n.count),
    lambda s, n: sorted(n)[2] + sorted(n, reverse=True)[s % 8],
    lambda s, n: sorted([x for x in n if x % 2] + [s])[-1],
    lambda s, n: sorted(range(8), key=n.__getitem__)[3],
    lambda s, n: sorted(n, key=lambda x: abs(x - s), reverse=True)[1],
    lambda s, n: sum(sorted(n)[2:-2]) + sum(n[:s]) + sum(n[s:]),
    lambda s, n: len(set(n)) + len({x // 2 for x in n} - {s}) + len(set(n[:4]) & set(n[4:])),
    lambda s, n: set(n[:2]) <= set(n[2:]) or {1, 2}.isdisjoint(n),
    lambda s, n: sorted(set(n))[len(set(n)) // 2],
    lambda s, n: Counter(n).most_common(1)[0][0] + Counter(n)[s],
    lambda s, n: Counter(n).most_common()[-1][0],
    lambda s, n: sum(v * v for v in Counter(x for x in n if x).values()),
    lambda s, n: max(counts := Counter(n), key=counts.get),
    lambda s, n: statistics.mode(n) + len(statistics.multimode(n)),
    lambda s, n: statistics.median_low(n) + statistics.median_high(n) + statistics.median((s, *n)),
    lambda s, n: int(2 * statistics.median(n)) + round(statistics.mean(n)),
    lambda s, n: int(statistics.pvariance(n)) + (statistics.fmean(n) > s),
    lambda s, n: sum(PAYOFF[s][x] for x in n) + sum(ARRAY[s, x] > 1 for x in n),
    lambda s, n: sum(x in BEATS[s] for x in n),
    lambda s, n: sum(STEPS[x % 4][0] - 2 * STEPS[x % 4][1] for x in n),
    lambda s, n: {(0, 1): 3, (2, 2): 4, (5, 0): 1}.get((s, n[0]), n[1]) + sum(n),
    lambda s, n: NAMED["low" if sum(n) < 20 else "high"],
    lambda s, n: {x: i for i, x in enumerate(n)}.get(s, 9),
    lambda s, n: n.index(s) if s in n else n[::-1].index(max(n)),
    lambda s, n: next((i for i, x in enumerate(n) if x > s), -1),
    lambda s, n: any(a == b for a, b in itertools.pairwise(n)) + all(n),
    lambda s, n: sum(a < b for a, b in itertools.combinations(n, 2)),
    lambda s, n: len(list(itertools.takewhile(bool, n))) + max(itertools.accumulate(n)),
    lambda s, n: sum(a * b for a, b in zip(filter(None, n), itertools.count())),
    lambda s, n: sum(map(abs, map(operator.sub, n, n[1:] + n[:1]))),
    lambda s, n: (n[s % 8 :] + n[: s % 8])[3],
    lambda s, n: (n[:3] < n[3:6]) + (n[:2] == (1, 1)) + ([x for x in n if x > 4] == [5]),
    lambda s, n: bisect.bisect([5, 15, 25, 30], sum(n)) + heapq.nlargest(2, n)[1],
    lambda s, n: math.gcd(sum(n), 12) + math.isqrt(sum(n)) + sum(n).bit_length(),
    lambda s, n: math.prod(x + 1 for x in n[:4]) + divmod(sum(n) - 20, -3)[1],
    lambda s, n: round(sum(n) / 4) + math.floor(-sum(n) / 3) + math.ceil(s / 2),
    lambda s, n: int(round(sum(n) / 7, 1) * 10) + int(2 ** (s - 3)),
    lambda s, n: sum(w * n.count(state) for state, w in enumerate(W)) >= 2.4,
    lambda s, n: int(sum(W[x] if x else 0 for x in n) * 10),
    lambda s, n: sum(n) + (1 if (s == 1) is True else isinstance(s, int) * 2),
    lambda s, n: sum(type(x > 2 and x) is bool for x in n),
    lambda s, n: Colour(s % 7).after() + sum(Colour(x % 7).warm for x in n),
    lambda s, n: int((np.sum(n) == 24) + (s == 3)) + int(np.all(n) * np.any(n)),
    lambda s, n: (np.array(n) == s).sum() + np.count_nonzero(n) + np.dot(K, n),
    lambda s, n: abs((SOBEL * np.insert(n, 4, s).reshape(3, 3)).sum()),
    lambda s, n: np.reshape(n, (2, 4)).max(axis=0).min() + np.argmax(n) + np.sort(n)[1],
    lambda s, n: np.bincount(np.array(n) % 7).argmax() + np.bincount(np.array(n) % 3).size,
    lambda s, n: (lambda a: a[a > 2].sum() + len(a[a < 2]))(np.array(n)),
    lambda s, n: np.where(np.array(n) > s, K, -1).sum() + np.clip(sum(n), 10, 30),
    lambda s, n: int(np.mean(n) + np.median(n)) + np.isin(n, [1, 3]).sum() + np.ptp(n),
    lambda s, n: np.abs(np.diff(n)).sum() + np.cumsum(n)[3] + (np.roll(n, 1) @ K),
    lambda s, n: int(np.array(n, np.uint8).sum() + np.uint8(s) * np.uint8(3)),
    lambda s, n: int(np.float32(0.1) * sum(n) * 10),
    lambda s, n: np.argsort(n, kind="stable")[2] + np.unique(n, return_counts=True)[1].argmax(),
    lambda s, n: len(np.where(np.array(n) > s)[0]) + np.nonzero([1, *n])[0][-1] + np.unique(n)[-1],
    lambda s, n: (
        np.maximum.reduce(n) + np.add.reduce(n) + np.bitwise_xor.reduce(n) + np.inner(K, n)
    ),
    lambda s, n: int(4 * np.percentile(n, 30)) + np.digitize(np.dot(K, n) * 999, [2e4, 3e4]),
    lambda s, n: np.trace(np.reshape(n, (2, 4))) + np.cross(n[:3], n[3:6])[0] + np.allclose(n, s),
    lambda s, n: np.full(3, np.dot(K, n) * 999).sum() + sum(copy.deepcopy([x for x in n if x])),
    lambda s, n: max(len(list(run)) for _, run in itertools.groupby(n)) + (s in (x + 1 for x in n)),
    lambda s, n: sum(map(max, n, reversed(n))) + len(dict.fromkeys(n)),
    lambda s, n: (rest := iter(n), next(rest) + 2 * sum(rest))[1],
    lambda s, n: (s in (rest := iter(n))) + 2 * sum(rest) + [min, max, sum][s % 3](n),
    lambda s, n, random: random.choice([x for x in n if x != s] or [s]),
    lambda s, n, random: any(x and random.random() < 0.2 for x in n) + random.randrange(3),
    lambda s, n, random: (
        sum(random.random() < 0.5 for _ in range(s % 7)) + random.randint(1, s + 1)
    ),
    lambda s, n, random: random.choices(n, weights=[x + 1 for x in n])[0],
    lambda s, n, random: sum(random.choices(range(3), cum_weights=[0.2, 0.5, 1], k=2)),
    lambda s, n, random: operator.sub(*random.sample(n, 2)) + random.randrange(9, 0, -2),
    lambda s, n, random: int(random.gauss(s, 2) + random.expovariate(2) + random.uniform(0, 3)),
    lambda s, n, random: max(n, key=lambda x: x + random.random()),
    lambda s, n, random: random.binomialvariate(s + n[0], 0.3),
    lambda s, n, position, generation: PAYOFF[position[0] % 7][generation % 7] + sum(n),
]

# These are worked out for each value of a few small numbers.
TABULATED = [
    lambda s, n: bin(sum(n)).count("1") + math.comb(n.count(1), 2) + int(f"{s}{n[0]}"),
    lambda s, n: HUGE // 3 ** (s + sum(n)) % 3,
    lambda s, n: sum(Way.EAST in Way(x) for x in n) + (Way(s) & ~Way(n[0])),
    lambda s, n: sum(x is s for x in n),
]

FLOATS = [
    lambda v, n: max(0, min(1, sum(n) - 3)) + abs(v) ** 1.5 + (v + 1) ** -2,
    lambda v, n: math.atan2(sum(map(math.sin, n)), sum(map(math.cos, n))) % math.tau,
    lambda v, n: np.tanh(np.array(n) @ np.linspace(0, 1, 8)) + np.std(n) + np.linalg.norm(n),
    lambda v, n: np.exp(-np.array(n)).mean() + np.average(n, weights=K) + np.sign(v - 0.5),
    lambda v, n: statistics.mean(n) + statistics.stdev(n) + statistics.median(n) + math.fsum(n),
    lambda v, n: statistics.fmean([x for x in n if abs(x - v) < 0.3] + [v]),
    lambda v, n: np.mean([x for x in (v, *n) if abs(x - v) < 0.3]),
    lambda v, n: np.interp(v, [0, 0.3, 1], [1, 0, 2]) + W[int(v * 6)] + v // 0.3 + round(v, 2),
    lambda v, n: (Vector(v, 1) + Vector(*n[:2])).size + math.dist(n[:3], n[3:6]),
    lambda v, n: math.log(v) if v else math.log(2 + n[0], 3) + math.isclose(v, n[1]),
    lambda v, n: abs(sum(cmath.exp(1j * x) for x in n)) + (complex(v, 1) ** 2 / (1 + 2j)).imag,
    lambda v, n: cmath.phase((1 + 1j * v) * complex(*n[:2]).conjugate() + 3),
    lambda v, n: np.argsort(np.array(n) + np.arange(8) / 99)[0] + np.quantile(n, 0.8),
    lambda v, n: float(np.angle(np.exp(1j * v) + 2)),
    lambda v, n: abs(np.mean(np.exp(1j * np.array(n)))) + np.angle(np.dot(K, np.exp(n) + 1j)),
    lambda v, n: np.array([complex(v, x) for x in n]).imag[2] + np.abs(np.array(n) * 2j).sum(),
    lambda v, n: np.hypot(*np.gradient(np.r_[n[:4], v, n[4:]].reshape(3, 3), 0.5))[1, 1],
    lambda v, n: np.convolve(n, [1, 2, 0.5], "valid")[1] + np.einsum("ij,j", ARRAY, n[:7])[3],
    lambda v, n: np.linalg.norm(n, 1) + np.linalg.norm(n, np.inf) + np.linalg.norm(n, 3),
    lambda v, n: np.polyval([1, 2, n[0]], v) + math.modf(7 * v - 3)[0] * math.modf(3 * v)[1],
]


def early_returns(s, n):
    for place, x in enumerate(n):
        if x == 0:
            continue
        if x == s:
            break
        if x > 5:
            return place
    else:
        return 9
    return 10 + place


def matching(s, n):
    match s, n[0], [x for x in n if x > 4]:
        case (0 | 1, _, []):
            return 1
        case (a, b, [c]) if a == b or c == 5:
            return c
        case (int(), 3, [first, *rest]):
            return first + len(rest)
    match Vector(s, n[1]):
        case Vector(x=2, y=other):
            return other
    return 0


def collatz(s, n):
    x, steps = sum(n) + 1, 0
    while x != 1:
        x = 3 * x + 1 if x % 2 else x // 2
        steps += 1
        if steps > 20 + s:
            return -x
    return steps


def nested_loops(s, n):
    total = 0
    for x in range(100 + sum(n)):
        y = x
        while y % 3 == 1:
            y //= 2
            total += 1
    return total


def run_length(s, n):
    i = 0
    while i < len(n) and n[i] != s:
        i += 1
    return i


def rejection(s, n, random):
    while True:
        pair = random.randrange(8), random.randrange(8)
        if pair[0] != pair[1] and pair[0] > s % 4:
            break
    return n[pair[0]] + n[pair[1]] + random.randrange(5)


def poisson(s, n, random):
    count, product = 0, random.random()
    while product > math.exp(-1 - s % 7):
        count, product = count + 1, product * random.random()
    return count


def best_so_far(s, n, random):
    best, ties = None, []
    for place, x in enumerate(n):
        if best is None or x > best:
            best, ties = x, [place]
        elif x == best:
            ties.append(place)
    return random.choice(ties)


def least_so_far(s, n):
    least, where = math.inf, None
    for place, x in enumerate(n):
        if s <= x < least:
            least, where = x, place
    return -1 if where is None else n[where] + where


def tallies(s, n):
    by_list, by_dict, by_default, by_counter = [0] * 7, {}, defaultdict(int), Counter()
    for x in n:
        by_list[x] += 1
        by_dict[x] = by_dict.get(x, 0) + 1
        by_default[x % 3] += x
        by_counter[x // 2] += 1
    most = by_list.index(max(by_list))
    return most + max(by_dict, key=by_dict.get) + by_default[1] + by_counter.most_common(1)[0][0]


def list_methods(s, n, random):
    items = [x for x in n if x] + [s, 1]
    alias = items
    if s in items[:3]:
        alias.remove(s)
    random.shuffle(items)
    last = items.pop()
    items.extend(x + 1 for x in n[:2])
    items.sort(reverse=True)
    items.insert(1, 4)
    first, *middle, final = items
    return last + first + sum(middle[:2]) + final


def queues(s, n):
    queue, seen = deque(n), set()
    queue.rotate(2)
    while queue:
        if (x := queue.popleft()) not in seen and x != s:
            seen.add(x)
    return len(seen) + sum(seen)


def closures(s, n):
    total = 0

    def add(x, by=2, *, sign=1):
        nonlocal total
        total += sign * by * x

    def odd_ones():
        for x in n:
            if x % 2:
                yield x
        yield from n[:2]

    choose = min if s % 2 else max
    for x in odd_ones():
        add(x, sign=choose(x, s))
    return total


def recursion(s, n):
    def fold(items):
        return items[0] - fold(items[1:]) if items else 0

    return fold(n)


def catching(s, n):
    try:
        share = sum(n) // s
    except ZeroDivisionError:
        share = 5
    try:
        return share + n.index(3) + {1: 2}[n[0] % 2]
    except (ValueError, KeyError):
        return share


def objects(s, n):
    tally, walker = Tally(seen=1), Walker(s)
    for x in n:
        if x != s:
            tally.add(x)
            walker.step(x)
    return tally.total // tally.seen + walker.place


def arrays_in_place(s, n):
    counts, total = np.zeros(7, int), np.zeros(2)
    for place, x in enumerate(n):
        counts[x] += 1
        if x > s:
            total = total + np.array(STEPS[place % 4])
    counts[1:] += 2
    counts[counts > 3] = 1
    counts *= 2
    return int(counts.argmax() + counts.sum() + total[0])


def quietly(s, n):
    with np.errstate(all="ignore"):
        import math as maths

        return maths.floor(sum(n) / 3)


def changing_on_the_way(s, n):
    table, array, kept, ring = dict(enumerate(n)), np.array(n), (), deque(n)
    keys, total = table.keys(), 0
    for (key, value), item in zip(list(table.items()), n, strict=True):
        if item > 2:
            kept += (key + value,)
    for key, value in table.items():
        table[(key + 1) % 8] += value
    for place, item in enumerate(array):
        total += item
        array[place - 1 if s else -1] = s
    table[s + 5] = 1
    ring.rotate(s)
    return len(keys) + table[7] + total + sum(kept) + ring[0] + math.gcd(*n[:3])


STATEMENTS = [
    changing_on_the_way,
    *(early_returns, matching, collatz, nested_loops, run_length, rejection, poisson, best_so_far),
    *(least_so_far, list_methods, queues, closures, recursion, catching, objects, quietly),
]


def _name(function):
    return f"{function.__name__.strip('<>')}-{function.__code__.co_firstlineno}"


class Whole(NamedTuple):
    state: Colour
    result: int


def _on_states(function):
    """Return a rule that gives the function small states, and keeps its result whatever that is."""
    names = function.__code__.co_varnames[2 : function.__code__.co_argcount]

    def keep(cell, neighbours, random, position, generation):
        extras = {"random": random, "position": position, "generation": generation}
        states = tuple(int(each.state) for each in neighbours)
        return cell.state, function(int(cell.state), states, *[extras[name] for name in names])

    return lifelab.rule(states=Whole)(keep)


@pytest.mark.parametrize(
    "function", [*WHOLE, *TABULATED, *STATEMENTS, tallies, arrays_in_place], ids=_name
)
def test_on_a_few_states(function):
    check_graphs(_on_states(function))


@pytest.mark.parametrize("function", FLOATS, ids=_name)
def test_on_floats(function):
    check_graphs(lifelab.rule(states=float)(function))


@pytest.mark.parametrize("function", STATEMENTS, ids=_name)
def test_on_any_integers(function):
    check_graphs(lifelab.rule(states=int)(function))


@pytest.mark.parametrize(
    "function",
    [
        lambda s, n: int(np.dot(np.linspace(0.1, 0.8, 8), n) * 10),
        lambda s, n: np.sum(np.array(n) * 0.1) >= 2.4,
        lambda s, n: int(math.fsum(W[x] for x in n) * 10),
        lambda s, n: int(np.uint8(s * 30) + np.uint8(sum(n) * 4)),
        lambda s, n: int(np.sum(n) // np.int64(s)),
    ],
    ids=_name,
)
def test_what_only_a_library_knows_is_left_to_it(function):
    check_graphs(_on_states(function), 200, most_left=0.99)


@pytest.mark.parametrize(
    "function",
    [
        lambda s, n: sum(n) // s,
        lambda s, n: n[s + 3] + [x for x in n if x > 4][-1],
        lambda s, n: {1: 2, 3: 4, 5: 6}[s] + n.index(2),
        lambda s, n: int(math.sqrt(s - 2) + math.log(n[0]) + math.exp(200 * n[1]) % 2),
        lambda s, n: min(x for x in n if x > 5) + (1 << n[0] - 1),
        lambda s, n: s if sum(n) > 20 else None,
        lambda s, n: sum(n) / 2,
        lambda s, n: Colour(sum(n[:2])) + W[s / 1 if s > 4 else s] // 1,
    ],
    ids=_name,
)
def test_the_graph_faults_just_where_python_fails(function):
    check_graphs(_on_states(function), 200)
