"""`lifelab.rule`: what compiles, what runs plainly, and what is a mistake."""

import functools
import math
import pickle
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
import pytest
from agreement import agrees
from cell_by_cell import history, soup
from numpy.testing import assert_array_equal
from sample_models import CROSS, cyclic, forest, life, wires

import lifelab
from lifelab import LifelabError, Pattern, Rule
from lifelab._compiler.circuit import circuits
from lifelab._rules import automaton_of

pytestmark = pytest.mark.filterwarnings("error")

WEIGHTS = np.array([0, 2, 1])


def test_a_function_that_equals_a_notation_is_that_rule():
    def brain(state, neighbours):
        return (state + 1) % 3 if state else neighbours.count(1) == 2

    def by_hand(state, neighbours):
        return len([n for n in neighbours if n]) in ((2, 3) if state else (3,))

    assert Rule(life) == Rule(by_hand) == Rule("B3/S23")
    assert hash(Rule(life)) == hash(Rule("B3/S23"))
    assert str(lifelab.rule(states=3)(brain)) == "/2/3"
    assert (
        str(lifelab.rule(dimensions=1)(lambda state, cells: (state + sum(cells)) % 2)) == "Rule 150"
    )
    gun = lifelab.named("gosper-gun", rule=life)
    assert gun.evolve(2**40, engine="hashlife") == lifelab.named("gosper-gun").evolve(2**40)
    assert lifelab.identify(lifelab.named("glider", rule=life)).period == 4


def test_wireworld_gets_as_few_gates_as_a_notation_would():
    assert circuits(automaton_of(lifelab.rule(states=4)(wires)), ternary=True)[0].size() <= 12


@pytest.mark.parametrize("engine", ["tiles", "hashlife"])
@pytest.mark.parametrize(("function", "states"), [(wires, 4), (cyclic, 14)])
def test_a_rule_of_radius_one_runs_on_the_planes_engines(function, states, engine):
    start = Pattern.from_numpy(soup((20, 20), states), rule=lifelab.rule(states=states)(function))
    assert start.evolve(70, engine=engine) == start.evolve(70, engine="dense")


def test_rules_are_equal_if_they_behave_alike():
    def longhand(state, neighbours):
        heads = len([n for n in neighbours if n == 1])
        return {0: 0, 1: 2, 2: 3, 3: 1 if heads in (1, 2) else 3}[state]

    four = lifelab.rule(states=4)
    assert len({four(longhand), four(wires)}) == 1
    trees = lifelab.rule(states=3)(forest)
    assert trees == trees.with_parameters(growth=0.1) != trees.with_parameters(growth=0.2)


@pytest.mark.parametrize("number", [0, 1, 30, 110, 255])
def test_the_elementary_rules(number):
    def bit(state, neighbours):
        return number >> 4 * neighbours[0] + 2 * state + neighbours[1] & 1

    row, rule = soup(77), Rule(f"rule {number}")
    assert (str(rule), rule.dimensions, rule.radius) == (f"Rule {number}", 1, 1)
    expected = history(bit, {"dimensions": 1}, row, 9, "dead")
    assert_array_equal(lifelab.spacetime(row, 9, rule=rule, boundary="dead"), expected)


@dataclass
class Threshold:
    least: int

    def __call__(self, state, neighbours):
        return self.helper(neighbours) % 3

    def helper(self, neighbours):
        return max(0, sum(neighbours) - self.least)


class Model(Threshold):
    """Only what the rule uses matters."""

    def __init__(self):
        super().__init__(1)
        self.generator = np.random.default_rng()

    @functools.cached_property
    def double(self):
        return 2 * self.least

    def initial(self):
        return np.random.default_rng().random(9) < self.generator.random()

    def step(self, state, neighbours):
        return super().helper(neighbours) * self.double % 3


class Dotted(dict):
    __getattr__ = dict.__getitem__


DOTTED = Dotted(most=2)
MOVES = defaultdict(int, {(0, 2): 1, (1, 3): 2})


@functools.cache
def remembered(count):
    return count % 3


@pytest.mark.parametrize(
    "function",
    [
        lambda state, neighbours: WEIGHTS[state] if sum(neighbours) > 3 else WEIGHTS[neighbours[0]],
        lambda state, neighbours: np.sum(neighbours) % 3,
        lambda state, neighbours: np.exp(-sum(neighbours) / 4) > np.float32(0.4),
        lambda state, neighbours: np.bincount(neighbours).argmax(),
        lambda state, neighbours: Counter(neighbours).most_common(1)[0][0],
        lambda state, neighbours: math.isqrt(sum(neighbours)) * 1.0,
        lambda state, neighbours: sum(n == state for n in neighbours) // 2,
        lambda state, neighbours: sorted(neighbours)[1],
        lambda state, neighbours: 1 if (state == 1) is True else isinstance(state, int) * 2,
        lambda state, neighbours: "".join(map(str, neighbours)).count("12"),
        lambda state, neighbours: divmod(sum(neighbours), 3)[1],
        lambda state, neighbours: min(2, 4 // sum(neighbours)) if sum(neighbours) else 0,
        lambda state, neighbours: neighbours.index(2) % 3 if 2 in neighbours else state,
        lambda state, neighbours: remembered(sum(neighbours)),
        lambda state, neighbours: 2,
        lambda state, neighbours, random: random.random() * 4 < sum(neighbours),
        lambda state, neighbours, random: random.choice([n for n in neighbours if n] or [0]),
        lambda state, neighbours, random: any(n and random.random() < 0.3 for n in neighbours),
        lambda state, neighbours: sum(w * n for w, n in zip(WEIGHTS, neighbours, strict=False)) % 3,
        lambda state, neighbours: (neighbours + (state,)).count(1) % 3,  # noqa: RUF005
        lambda state, neighbours: np.count_nonzero(neighbours) % 3,
        lambda state, neighbours: MOVES[state, sum(neighbours)],
        lambda state, neighbours: DOTTED.most if sum(neighbours) > DOTTED.most else state,
        lambda state, neighbours, random: (
            random.randrange(1000) < 300 or random.randrange(999) == 0
        ),
        Model().step,
        Threshold(2),
        Threshold(1).__call__,
        functools.partial(lambda by, state, neighbours: (state + by) % 3, 2),
    ],
)
def test_python_as_people_write_it_compiles(function):
    agrees(function, states=3, **CROSS)


def test_an_impossible_path_is_no_mistake():
    def crowded(state, neighbours):
        if neighbours.count(1) > 4 and neighbours.count(2) > 4:
            raise AssertionError
        return state

    agrees(crowded, states=3)


@pytest.mark.parametrize(
    ("function", "options", "advice"),
    [
        (lambda _, cells: zlib.crc32(bytes(cells)) % 2, {"radius": 2}, "what bytes does"),
        (lambda _, cells: next(iter(set(cells))), {"states": 30}, "order of a set"),
        (lambda _, cells, random: math.gamma(1 + random.random()) < 0.9, {}, "what gamma does"),
    ],
)
def test_what_cannot_be_compiled_still_runs_with_one_warning(function, options, advice):
    with pytest.warns(UserWarning, match=advice) as warned:
        rule = agrees(function, **options)
    line = function.__code__.co_firstlineno
    assert [(each.filename, each.lineno) for each in warned] == [(__file__, line)]
    assert f"line {line}" in str(warned[0].message)
    twin, board = pickle.loads(pickle.dumps(rule)), soup((5, 5), rule.states)
    assert_array_equal(*(lifelab.evolve(board, rule=each, seed=1) for each in (rule, twin)))


def no_return(state, neighbours):  # noqa: RET503
    if sum(neighbours) < 24:
        return 0


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (
            lambda s, n: sum(n),
            {},
            r"state . and neighbours \(.*1.*1.*\), .* returns [2-8] on line \d+; the states are",
        ),
        (
            no_return,
            {"radius": 2},
            r"neighbours \(1(, 1){23}\), the rule no_return returns None on line \d+; is a return",
        ),
        (lambda s, n: s / 2, {}, r"with state 1 .* returns 0.5"),
        (lambda s, n: -s, {}, "returns -1"),
        (lambda s, n: "alive", {}, "returns 'alive'"),
        (
            lambda s, n: min(1, s // sum(n)),
            {},
            r"\(0(, 0){7}\), .* raises ZeroDivisionError on line",
        ),
        (lambda s, n: n[8], {}, "raises IndexError"),
        (lambda s, n, random: 5 * (random.random() > 1 - 1e-8), {}, "after drawing 0.99999999"),
        (lambda s, n, random: random.betavariate(), {}, "has random.*not betavariate"),
        (lambda s: s, {}, "cannot be called"),
        (lambda s, n, *, rate: s, {}, "cannot be called.*rate"),
        (life, {"states": 257}, "at most 256"),
        (life, {"dimensions": 4}, "1, 2 or 3"),
        (life, {"radius": 10**9}, "at most 20,000 neighbours"),
        (life, {"neighbourhood": "round"}, "'moore'"),
        (life, {"neighbourhood": [(1, 2, 3)]}, r"\(dx, dy\)"),
        (life, {"names": ["dead"]}, "one for each state"),
        (life, {"names": ["a", "b\x1b[2J"]}, "one line of text"),
        (life, {"colours": ["red", "nope"]}, "a colour is"),
        ("B3/S23", {}, "takes a function"),
    ],
)
def test_a_mistake_gets_one_line(function, options, message):
    with pytest.raises(LifelabError, match=message) as caught:
        lifelab.rule(**options)(function)
    assert "\n" not in str(caught.value)


def test_a_rare_branch_that_looks_at_identity_is_not_lost():
    def rare(state, neighbours):
        match state == 1, neighbours.count(2) == 8:
            case True, True:
                return 5
        return state

    rule = lifelab.rule(states=6)(rare)
    assert lifelab.evolve([[2, 2, 2], [2, 1, 2], [2, 2, 2]], rule=rule)[1, 1] == 5
