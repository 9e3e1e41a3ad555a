"""Random graphs, and what they mean: `values`, asked cell by cell on a padded array."""

import random
from functools import partial, reduce

import numpy as np

from lifelab._rules.chance import Chance, draws, sweep_key
from lifelab._rules.graph import build
from lifelab._rules.graph.nodes import Op
from lifelab._rules.graph.values import values
from lifelab._rules.layout import Field, Layout

PADS = {"wrap": "wrap", "dead": "constant", "reflect": "symmetric"}


def layout_of(*kinds):
    fields = (
        Field(
            f"f{place}",
            np.dtype(np.uint8 if isinstance(kind, int) else kind),
            kind * 1 if isinstance(kind, int) else 0,
        )
        for place, kind in enumerate(kinds)
    )
    return Layout(tuple(fields), lambda *each: each)


def random_boards(layout, shape, seed):
    generator = np.random.default_rng(seed)
    return [
        generator.normal(0, 3, shape).astype(field.dtype)
        if field.kind is float
        else generator.integers(
            max(field.limits[0], -(10**12)), min(field.limits[1], 10**12) + 1, shape
        ).astype(field.dtype)
        for field in layout.fields
    ]


def random_results(layout, offsets, seed, size=25):
    """Return a result for each field, in which nothing raises and no integer passes 64 bits."""
    source = random.Random(seed)
    pool = [build.read(layout, f, at) for f in range(len(layout.fields)) for at in offsets]
    pool += [build.position(0), build.generation(), build.parameter("p")]

    def some(*kinds):
        if source.random() < 0.2:
            return source.choice(
                [-7, -1, 0, 1, 2, 3, 4, 100, 255, 70000] + [0.1, -2.5] * (float in kinds)
            )
        return source.choice(
            [each for each in pool[-40:] + pool[:8] + pool[-3:] if each.kind in (bool, *kinds)]
            or [1]
        )

    def nonzero(node):
        return build.select(build.equal(node, 0), 5, node)

    def tame(node):
        if node.kind is float:
            return (
                build.maximum(build.minimum(node, 1e6), -1e6)
                if not -1e6 <= node.low <= node.high <= 1e6
                else node
            )
        return node if node.low > -(2**45) and node.high < 2**45 else build.modulo(node, 1000003)

    def halvings():
        number, count = (build.carried(0, place, int) for place in (0, 1))
        start = build.absolute(some(int))
        return build.loop(
            build.less(1, number),
            [number, count],
            [start, 0],
            [build.floor_divide(number, 3), build.add(count, 1)],
        )[1]

    number, whole = partial(some, int, float), partial(some, int)
    small = lambda: build.modulo(whole(), 7)  # noqa: E731
    makers = [
        *(
            lambda op=op: op(number(), number())
            for op in (
                build.add,
                build.subtract,
                build.minimum,
                build.maximum,
                build.less,
                build.at_most,
                build.equal,
            )
        ),
        *(lambda op=op: op(whole(), whole()) for op in (build.and_, build.or_, build.xor)),
        *(
            lambda op=op: op(number(), nonzero(number()))
            for op in (build.floor_divide, build.modulo, build.divide)
        ),
        *(lambda op=op: op(whole(), small()) for op in (build.shift_left, build.shift_right)),
        lambda: build.multiply(number(), build.modulo(whole(), -300)),
        lambda: build.power(build.subtract(small(), 3), small()),
        lambda: build.select(number(), number(), number()),
        lambda: build.absolute(number()),
        lambda: build.bit_count(whole()),
        lambda: build.as_int(tame(build.constant(number()))),
        lambda: build.look_up(
            np.array([source.randrange(-500, 500) for _ in range(30)]),
            build.modulo(whole(), source.choice([5, 30])),
        ),
        lambda: build.function(
            source.choice(["sin", "cos", "tanh", "floor", "rint", "atan"]), number()
        ),
        lambda: build.function("exp", build.multiply(small(), build.parameter("p"))),
        lambda: build.function("log", build.add(build.absolute(number()), 0.5)),
        lambda: build.draw(build.modulo(whole(), 3)),
        halvings,
    ]
    pool[:] = map(tame, pool)
    for _ in range(size):
        pool.append(tame(source.choice(makers)()))

    def fitted(field):
        chosen = source.sample(pool[-size:], 6)
        if field.kind is float:
            return build.as_float(reduce(build.add, chosen))
        total = reduce(build.add, (build.as_int(build.multiply(each, 16)) for each in chosen))
        low, high = max(field.limits[0], -(10**9)), min(field.limits[1], 10**9)
        return build.as_kind(build.add(build.modulo(total, high - low + 1), low), field.kind)

    return tuple(map(fitted, layout.fields))


def swept(results, arrays, edges, generation=0, parameters=None, seed=0):
    """Return some arrays [board, ...] after one synchronous sweep."""
    far, axes = 30, arrays[0].ndim - 1
    padded = list(arrays)
    for axis, edge in enumerate(edges[:axes]):
        widths = [(far, far) if each == axes - axis else (0, 0) for each in range(axes + 1)]
        padded = [np.pad(each, widths, PADS[edge]) for each in padded]

    def given(index, node, shift, arguments):
        if node.op is Op.READ:
            steps = np.add(node.data.offset, shift)[:axes][::-1]
            return padded[node.data.number][(index[0], *(index[1:] + steps + far))].item()
        if node.op is Op.POSITION:
            return (*index[::-1], 0, 0)[node.data[0]]
        if node.op is Op.DRAW:
            count, _, x, y, z = arguments
            key = sweep_key(Chance(seed, index[0] * (axes == 3)).key(), generation)
            column, row = np.uint64([x // 64]), np.uint64([y + (z << 32)])
            return int(draws(key, column, row, count, by_digit=False)[0, x % 64])
        return generation if node.op is Op.GENERATION else parameters[node.data]

    later = [np.empty_like(each) for each in arrays]
    for index in np.ndindex(arrays[0].shape):
        for array, value in zip(later, values(results, partial(given, index)), strict=True):
            array[index] = value
    return later
