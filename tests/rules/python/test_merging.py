"""A diagram that is derived from a graph gives the graph's values, and keeps its sums whole."""

import random
from functools import reduce

import numpy as np
import pytest

from lifelab._rules.behaviour import behaviour_of
from lifelab._rules.diagram import HERE, Draw, Parity
from lifelab._rules.graph import build
from lifelab._rules.graph.nodes import Op
from lifelab._rules.graph.values import values
from lifelab._rules.layout import Layout
from lifelab._rules.merging import Counterexample, diagrams_of
from lifelab._rules.notation import behaviour_text
from lifelab._rules.program import Graph

MOORE = [(x, y, 0) for y in (-1, 0, 1) for x in (-1, 0, 1) if x or y]
WIDE = [(x, y, 0) for y in range(-2, 3) for x in range(-2, 3) if x or y]


def cells(states, offsets):
    return [build.read(Layout.counted(states), 0, offset) for offset in (HERE, *offsets)]


def total(nodes):
    return reduce(build.add, nodes)


def uniform(index):
    return build.divide(build.draw(index), 2**32)


def derived(node, states, fault=build.FALSE, **parameters):
    return diagrams_of(Graph(((build.as_int(node),),), fault), states, parameters)


def value(node, states_at, draws, position, **parameters):
    def given(node, shift, arguments):
        if node.op is Op.READ:
            return states_at.get(tuple(map(sum, zip(node.data.offset, shift, strict=True))), 0)
        if node.op is Op.DRAW:
            return draws.get(arguments[0], 0)
        return position[node.data[0]] if node.op is Op.POSITION else parameters[node.data]

    return values([node], given)[0]


def check(node, states, offsets, **parameters):
    (diagram,) = derived(node, states, **parameters)
    source = random.Random(0)
    bounds = [b for each in diagram.branches if isinstance(each.test, Draw) for b in each.bounds]
    for _ in range(60):
        common = source.sample(range(states), source.choice([2, states]))
        states_at = {offset: source.choice(common) for offset in (HERE, *offsets)}
        near = [*bounds, *(bound - 1 for bound in bounds), source.getrandbits(32)]
        draws = {index: source.choice(near) for index in range(16)}
        position, at = [source.randrange(-9, 9) for _ in range(3)], diagram.root
        while at >= states:
            test = (branch := diagram.branches[at - states]).test
            if isinstance(test, Draw):
                at = branch.child(draws[test.index])
            elif isinstance(test, Parity):
                at = branch.child(np.dot(test.axes, position) % 2)
            else:
                at = branch.child(test.total(states_at.get))
        assert at == value(node, states_at, draws, position, **parameters)
    return diagram


def generated(source, states, offsets):
    own, *near = cells(states, offsets)

    def number(depth):
        state, small = source.randrange(states), source.randrange(1, 5)
        if not depth:
            return source.choice(
                [
                    own,
                    source.choice(near),
                    total(near),
                    total(build.equal(each, source.choice([state] * 20 + [own])) for each in near),
                    build.window(build.less(state, own), offsets, range(-1, len(offsets) - 1)),
                    build.shift_right(build.multiply(build.draw(state % 2), small), 32),
                    build.modulo(build.add(build.position(0), build.position(small % 3)), 2),
                ]
            )
        a, b = number(depth - 1), number(source.randrange(depth))
        binary = build.add, build.subtract, build.multiply, build.xor, build.and_, build.minimum
        return source.choice(
            [
                source.choice(binary)(a, b),
                source.choice([*binary, build.floor_divide, build.modulo])(a, small),
                build.select(condition(depth - 1), a, b),
                build.as_int(build.function("rint", build.divide(a, 3))),
                build.look_up([3, 1, 4], build.modulo(a, 3)),
            ]
        )

    def condition(depth):
        chance = build.divide(build.parameter("p"), build.add(1, build.absolute(number(0))))
        chain = source.choice([build.or_, build.and_, build.xor])
        wanted = source.choice([own, 1, 1])
        return source.choice(
            [
                source.choice([build.less, build.at_most, build.equal])(number(depth), number(0)),
                reduce(chain, (build.equal(each, wanted) for each in near)),
                build.less(uniform(build.modulo(own, 2)), chance),
            ]
        )

    return build.modulo(build.select(condition(1), number(2), number(1)), states)


@pytest.mark.parametrize("seed", range(32))
def test_generated_graphs(seed):
    source = random.Random(seed)
    states, offsets = source.choice([2, 3, 5]), source.choice([MOORE[:2], MOORE[:4], MOORE])
    check(generated(source, states, offsets), states, offsets, p=0.7)


def test_life_is_recognised_even_if_counted_by_a_loop_of_choices():
    own, *near = cells(2, MOORE)
    stepwise = build.constant(0)
    for each in near:
        stepwise = build.select(each, build.minimum(build.add(stepwise, 1), 4), stepwise)
    for count in total(near), stepwise:
        life = build.or_(build.equal(count, 3), build.and_(build.equal(count, 2), build.truth(own)))
        assert behaviour_text(behaviour_of((check(life, 2, MOORE),), (0,))) == "B3/S23"


def test_a_search_of_many_cells_is_one_sum():
    own, *near = cells(3, WIDE)
    diagram = check(build.any_of(build.equal(each, 2) for each in near), 3, WIDE)
    assert [test.size for test in diagram.sums] == [24]
    alike = build.less(9, total(build.equal(each, own) for each in near))
    assert sorted(test.size for test in check(alike, 3, WIDE).sums) == [1, 24, 24, 24]


def test_a_loop_is_unrolled():
    number, turns = build.carried(0, 0, int), build.carried(0, 1, int)
    following = build.floor_divide(number, 2), build.add(turns, 1)
    _, digits = build.loop(number, [number, turns], [total(cells(5, WIDE)), 0], following)
    assert len(check(build.modulo(digits, 5), 5, WIDE).branches) == 1


def test_a_fault_gets_a_counterexample_only_if_some_cells_give_it():
    own, *near = cells(3, WIDE)
    ones, twos = (total(build.equal(each, state) for each in near) for state in (1, 2))
    rare = build.less(uniform(1), 1e-7)

    def fault(least):
        return build.and_(build.and_(build.less(least, ones), build.less(12, twos)), rare)

    assert isinstance(derived(own, 3, fault(11))[0].root, int)
    counterexample = derived(own, 3, fault(10))
    assert isinstance(counterexample, Counterexample)
    assert value(fault(10), *counterexample)


def test_arithmetic_that_raises_gets_a_counterexample_unless_its_branch_is_not_taken():
    own, *near = cells(2, MOORE)
    large = build.less(9, build.function("exp", build.multiply(total(near), 100)))
    assert sum(derived(large, 2).cells.values()) == 8
    check(build.select(build.less(total(near), 8), large, own), 2, MOORE)


def test_a_graph_with_no_small_diagram_is_declined():
    own, *near = cells(50, WIDE)
    assert derived(build.modulo(reduce(build.multiply, near, own), 47), 50) is None
    assert derived(build.modulo(build.generation(), 2), 2) is None
