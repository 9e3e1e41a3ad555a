"""`lifelab.rule`'s kinds of cell and update, `then`, `until_stable`, and help with first tries."""

import enum
import inspect
import math
import pickle
import subprocess
import sys
import types
import warnings
from typing import NamedTuple

import numpy as np
import pytest
from further_models import MODELS
from numpy.testing import assert_allclose, assert_array_equal
from plain_calls import check_graphs

import lifelab
from lifelab import LifelabError, Rule
from lifelab._rules import automaton_of
from lifelab._rules.graph import build
from lifelab._rules.graph.nodes import Op
from lifelab._rules.python.random import Random

pytestmark = pytest.mark.filterwarnings("error")

CROSS = {"neighbourhood": "von-neumann"}
ONES = np.ones((4, 6))
RATE = 0.25


class Pair(NamedTuple):
    u: float
    count: np.int8


class Plain(enum.Enum):
    EMPTY, FIRE = range(2)


class Cell(enum.IntEnum):
    EMPTY, TREE, FIRE = range(3)


def heat(value, neighbours, *, rate=0.2):
    return value + rate * (sum(neighbours) - 4 * value)


def keep(state, neighbours):
    return state


def program_of(rule):
    return automaton_of(rule).program


@pytest.mark.parametrize(("function", "options"), MODELS, ids=[f.__name__ for f, _ in MODELS])
def test_well_known_models_compile_and_run_as_plain_calls_do(function, options, monkeypatch):
    rule, generator = lifelab.rule(**options)(function), np.random.default_rng(0)
    check_graphs(rule, 15)
    layout, shape = automaton_of(rule).layout, [(70,), (8, 8), (4, 4, 6)][rule.dimensions - 1]

    def filled(field):
        limit = field.states or (2 if field.kind is bool else 5)
        return (
            generator.random(shape)
            if field.kind is float
            else generator.integers(limit, size=shape)
        )

    board = layout.joined([*map(filled, layout.fields)])
    monkeypatch.setattr("lifelab._rules.python.function.agrees", lambda *_: False)
    with pytest.warns(UserWarning, match="plain Python"):
        plain = lifelab.rule(**options)(function)
    runs = (lifelab.evolve(board, 2, rule=each, seed=1) for each in (rule, plain))
    assert_allclose(*(np.array(each, float) for each in runs), atol=1e-3)


def test_a_float_parameter_is_data():
    rule = lifelab.rule(states=float, **CROSS)(heat)
    for rate in 0.1, 1, np.float64(0.3):
        other = rule.with_parameters(rate=rate)
        assert program_of(other).phases[0] is program_of(rule).phases[0]
        assert (other != rule, automaton_of(other).parameters) == (True, {"rate": rate})


def test_a_float_that_is_needed_as_such_is_built_in():
    rule = lifelab.rule(states=float)(lambda v, n, *, a=3.0, b=1.0: v * math.gamma(a) + b)
    assert automaton_of(rule).parameters == {"b": 1.0}
    assert_allclose(lifelab.evolve(ONES, rule=rule.with_parameters(a=4.0, b=0.5)), 6.5)


def test_a_field_that_is_left_alone_is_its_read():
    def step(cell, neighbours):
        return cell if cell.u > 1 else Pair(cell.u + 1, int(cell.count))

    program = program_of(lifelab.rule(states=Pair)(step))
    assert program.phases[0].graph.results[0][1] is build.read(program.layout, 1)


def test_a_wide_sum_is_one_window():
    weights = np.random.default_rng(0).random(41**2 - 1)
    rule = lifelab.rule(states=float, radius=20)(lambda v, n: np.dot(weights, n) - sum(n))
    assert program_of(rule).phases[0].graph.operations <= {
        Op.READ,
        Op.WINDOW,
        Op.SUBTRACT,
        Op.CONSTANT,
    }
    check_graphs(rule, 2)


@pytest.mark.parametrize("kind", [np.float32, float])
def test_a_window_of_floats_sees_the_old_board(kind):
    disc = np.hypot(*np.mgrid[-6:7, -6:7]) <= 6
    board = np.random.default_rng(0).random((20, 40)).astype(kind)
    rule = lifelab.rule(states=kind, neighbourhood=disc)(lambda v, n: sum(n) / len(n))
    shifted = [np.roll(board, at, (0, 1)) for at in np.argwhere(disc) - 6]
    assert_allclose(lifelab.evolve(board, rule=rule), np.mean(shifted, axis=0), rtol=1e-5)


def test_phases_share_their_parameters():
    scale = lifelab.rule(states=float)(lambda v, n, *, rate=0.2, shift=0.0: v * rate + shift)
    rule = scale.then(lifelab.rule(states=float, **CROSS)(heat).with_parameters(rate=0.5)).then(
        scale
    )
    assert dict(rule.parameters) == {"rate": 0.5, "shift": 0.0}
    assert_allclose(lifelab.evolve(ONES, rule=rule.with_parameters(shift=1)), 1.75)
    with pytest.raises(LifelabError, match=r"rate is 0\.1 in lambda and 0\.3 in lambda"):
        scale.with_parameters(rate=0.1).then(scale.with_parameters(rate=0.3))
    with pytest.raises(
        LifelabError, match="share their states, but lambda has float64 and keep has 2"
    ):
        scale.then(keep)
    with pytest.raises(LifelabError, match="share their dimensions"):
        Rule("Rule 30").then("Life")


@pytest.mark.parametrize("text", ["B3/S23", "B017/S1", "R2,C2,S6-9,B7-8"])
def test_a_notation_can_be_a_phase(text):
    board = np.random.default_rng(0).integers(2, size=(20, 30))
    rule = Rule(text).then(lambda state, neighbours: 1 - state)
    once = 1 - lifelab.evolve(board, rule=text)
    assert_array_equal(lifelab.evolve(board, 2, rule=rule), 1 - lifelab.evolve(once, rule=text))


def test_the_facts_about_a_program():
    def facts(rule):
        each = automaton_of(rule)
        return each.deterministic, each.uniform, each.keeps_empty, each.reach, each.bounded_reach

    grow = Rule(lambda state, neighbours: max(neighbours))
    noise = Rule(lambda state, neighbours, random, *, p=0.1: state or random.random() < p)
    assert facts(grow.then(grow)) == (True, True, True, (2, 2, 0), True)
    assert facts(grow.then(noise)) == (False, False, False, (2, 2, 0), True)
    assert facts(grow.then(grow).until_stable()) == (True, False, True, (2, 2, 0), False)
    assert facts(noise.with_parameters(p=0)) == (True, True, True, (1, 1, 0), True)
    assert facts(Rule(lambda s, n, generation: s or generation == 5))[:3] == (True, False, False)
    assert facts(Rule(lambda s, n, position: s and position[0] > 5))[:3] == (True, False, True)
    assert facts(lifelab.rule(update="checkerboard", **CROSS)(keep))[1:4] == (
        False,
        True,
        (2, 2, 0),
    )


def test_spellings_that_people_try():
    cross = lifelab.rule(states=3, **CROSS)(lambda s, n: n[1])
    marks = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    for given in marks, np.array(marks, bool), "von Neumann":
        rule = lifelab.rule(neighborhood=given, names="a b c".split(), colors=["red"] * 3)  # noqa: SIM905
        assert rule(lambda s, n: n[1]) == cross
    assert automaton_of(lifelab.rule(states=Cell)(keep)).about.names == ("EMPTY", "TREE", "FIRE")


def writes(state, neighbours):
    neighbours[0] = state
    return 0


def sets_a_field(cell, neighbours):
    cell.u = 0
    return cell


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (lambda neighbours, state: state, {}, "the cell comes first"),
        (lambda cells, me: sum(cells) > 2, {}, "not iterable; the cell comes first"),
        (lambda s, n, x, y: s, {}, "take an argument named position"),
        (lambda s, n, t: s, {}, "take an argument named generation"),
        (lambda s, n, rng: s, {}, "take an argument named random"),
        (lambda s, random: s, {}, "random comes after neighbours"),
        (lambda s, n: n.sum(), {"states": float}, r"write sum\(neighbours\)"),
        (lambda s, n: (sum(n.u), 0), {"states": Pair}, r"\[n.u for n in neighbours\]"),
        (lambda s, n: 2 * s, {}, "the states are 0 to 1, unless you give states=3"),
        (lambda s, n: s.u, {"states": Pair}, "a cell is a Pair, with 2 fields"),
        (lambda s, n: s == "fire", {"names": ["tree", "fire"]}, r"line \d+: .*'fire'.* which is 1"),
        (lambda s, n: s in ("a", "b"), {}, "never equals 'a'"),
        (lambda s, n: {"a": 1}.get(s, 0), {}, "never equals 'a'"),
        (lambda s, n: Plain.FIRE in n, {}, "make Plain an IntEnum"),
        (lambda s, n: n.count(Plain.FIRE) > 1, {}, "make Plain an IntEnum"),
        (lambda s, n: s is Cell.FIRE, {"states": 3}, "compare with =="),
        (lambda s, n: np.any(n == 2), {"states": 3}, "write 2 in neighbours"),
        (lambda s, n: n == [0] * 8, {}, "never equals a list"),
        (lambda s, n: (0, n.count(1)), {"states": Pair}, "compare one, as in cell.u"),
        (eval("lambda s, n: s == 'fire'"), {}, "never equals 'fire'"),
        (writes, {}, 'update="asynchronous"'),
        (writes, {"states": float, "update": "checkerboard", **CROSS}, 'update="asynchronous"'),
        (sets_a_field, {"states": Pair}, r"cell._replace\(u="),
        (keep, {"update": "checkerboard"}, "its own colour.*von-neumann"),
        (keep, {"update": "margolus"}, 'neighbourhood="margolus"'),
        (keep, {"neighbourhood": "margolus"}, r"def rule\(block\)"),
        (lambda block: block[:3], {"neighbourhood": "margolus"}, "a block has 4 cells"),
        (keep, {"neighbourhood": "margolus", "update": "asynchronous"}, "no update"),
        (keep, {"neighbourhood": np.full((3, 3), 0.5)}, r"np.dot\(weights"),
        (keep, {"neighbourhood": np.ones((4, 4))}, "odd sides"),
        (keep, {"neighbourhood": np.ones((2, 2))}, "odd sides"),
        (keep, {"states": Plain}, "make Plain an IntEnum"),
        (keep, {"states": enum.IntEnum("Late", "A B")}, "0, 1, 2 and so on"),
        (keep, {"states": complex}, "not complex"),
        (keep, {"states": np.float16}, "np.float32, but not float16"),
        (keep, {"states": ["a", "b"]}, "names="),
        (keep, {"states": float, "names": ["a", "b"]}, "for a count of states"),
        (keep, {"dimension": 1}, "did you mean dimensions"),
        (keep, {"boundary": "dead"}, "goes to evolve"),
    ],
)
def test_a_first_try_is_pointed_to_the_right_spelling(function, options, message):
    with pytest.raises(LifelabError, match=message) as caught:
        lifelab.rule(**options)(function)
    assert "\n" not in str(caught.value)


def test_an_error_in_a_run_gives_the_generation_place_field_and_line():
    def step(cell, neighbours, position):
        if position == (4, 1):
            return Pair(cell.u, cell.count + 50)
        return cell

    line = inspect.getsourcelines(step)[1] + 2
    with pytest.raises(
        LifelabError, match=f"generation 2, at x=4, y=1.* 150 for count on line {line};"
    ):
        lifelab.evolve(Pair(ONES, 0), 9, rule=lifelab.rule(states=Pair)(step))


@pytest.mark.parametrize(
    "make",
    [
        lambda rule: lifelab.named("glider", rule=rule),
        lambda rule: lifelab.named("glider").with_rule(rule),
        lambda rule: lifelab.soup(8, 8, rule=rule),
        lambda rule: lifelab.Pattern.from_numpy([[0]], rule=rule),
    ],
)
def test_a_pattern_holds_only_states(make):
    with pytest.raises(LifelabError, match="array"):
        make(lifelab.rule(states=float)(keep))


def test_the_last_digits_of_a_sum_and_numpys_truths_are_pythons():
    weights = [0.0, 0.1, 0.7, 0.1]

    def compensated(state, neighbours):
        return sum(w * neighbours.count(s) for s, w in enumerate(weights)) >= 5

    cells = [1] * 2 + [2] * 6 + [3] * 6 + [0] * 10
    board = np.insert(cells, 12, 0).reshape(5, 5)
    rule = lifelab.rule(states=4, radius=2)(compensated)
    assert lifelab.evolve(board, rule=rule)[2, 2] == compensated(0, cells)
    rule = lifelab.rule(states=8)(lambda s, n: int((np.sum(n) == 40) + (s == 7)))
    assert lifelab.evolve([[5, 5, 5], [5, 7, 5], [5, 5, 5]], rule=rule)[1, 1] == 1


def test_a_flag_is_left_whole():
    flags = enum.IntFlag("Flags", "A B")
    rule = lifelab.rule(states=4)(lambda state, neighbours: flags.B in flags(state))
    assert lifelab.evolve([[0, 1, 2, 3]], rule=rule).tolist() == [[0, 0, 1, 1]]
    assert [flags(3), *flags] == [3, 1, 2]


@pytest.mark.parametrize("hide", ["sorted", "lambda n: sorted(bytes(n))"])
@pytest.mark.parametrize(
    "holder", ["class P(enum.IntEnum): RANK = {}", "class P(NamedTuple):\n a: int\n RANK = {}"]
)
def test_a_rule_is_all_that_it_reads(holder, hide):
    def make(rank):
        names = {"enum": enum, "NamedTuple": NamedTuple, "__name__": __name__}
        exec(f"{holder.format(rank)}\nf = lambda s, n: ({hide})(n)[P.RANK]", names)
        with warnings.catch_warnings(action="ignore"):
            return lifelab.rule(states=5)(names["f"])

    first, second = make(1), make(6)
    assert first == make(1) != second
    assert automaton_of(first).digest != automaton_of(second).digest
    board = [[0, 0, 1], [1, 0, 2], [2, 3, 3]]
    assert [lifelab.evolve(board, rule=each)[1, 1] for each in (first, second)] == [0, 3]


def test_two_lambdas_of_an_installed_module_differ():
    module = types.ModuleType("installed")
    text = "rules = lambda s, n: min(bytes(n)), lambda s, n: max(bytes(n))"
    exec(compile(text, "/site-packages/installed.py", "exec"), vars(module))
    with pytest.warns(UserWarning, match="plain Python"):
        first, second = map(lifelab.rule(states=9), module.rules)
    assert first != second


def test_an_edited_file_does_not_mislead(tmp_path):
    path, names = tmp_path / "model.py", {}
    path.write_text("def step(state, neighbours):\n    return state\n")
    exec(compile("def step(state, neighbours):\n    return 1 - state\n", path, "exec"), names)
    assert lifelab.evolve([[0, 1]], rule=names["step"]).tolist() == [[1, 0]]


def test_a_global_that_has_changed_gets_one_warning(monkeypatch):
    rule = lifelab.rule(states=float)(lambda value, neighbours: value * RATE)
    monkeypatch.setitem(globals(), "RATE", 1 / 4)
    lifelab.evolve(ONES, rule=rule)
    monkeypatch.setitem(globals(), "RATE", 0.5)
    with pytest.warns(UserWarning, match="keeps the value that RATE had"):
        assert_allclose(lifelab.evolve(ONES, rule=rule), 0.25)
    lifelab.evolve(ONES, rule=rule)


@pytest.mark.parametrize(
    ("setting", "read", "edit"),
    [
        ("np.array([0.25, np.nan])", "S[0]", "S[0] = 1"),
        ("[[0.25], np.random.default_rng()]", "S[0][0]", "S[0][0] = 1"),
        ("{'rate': 0.25}", "S['rate']", "S['rate'] = 1"),
        ("{'map': np.full(2, 0.25)}", "S['map'][1]", "S['map'] *= 2"),
        ("{1}", "len(S) / 4", "S.add(2)"),
        ("types.SimpleNamespace(rate=0.25)", "S.rate", "S.rate = 1"),
        ("Settings", "S.rate", "S.rate = 1"),
        ("Settings()", "S.own", "S.own = 1"),
    ],
)
def test_a_global_that_is_edited_in_place_gets_one_warning(setting, read, edit):
    class Settings:
        rate = 0.25

        def __init__(self):
            self.own, self.me = 0.25, self

    names = {"np": np, "types": types, "Settings": Settings, "__name__": __name__}
    exec(f"S = {setting}\ndef scale(value, neighbours): return value * {read}", names)
    rule = lifelab.rule(states=float)(names["scale"])
    lifelab.evolve(ONES, rule=rule)
    exec(edit, names)
    with pytest.warns(UserWarning, match="keeps the value that S had"):
        assert_allclose(lifelab.evolve(ONES, rule=rule), 0.25)
    lifelab.evolve(ONES, rule=rule)


def test_a_rule_takes_its_modules_classes_to_a_worker(tmp_path):
    rules = [
        lifelab.rule(states=Cell)(lambda s, n, *, by=1: Cell((s + by) % 3)),
        lifelab.rule(states=Pair)(lambda c, n, *, by=1: Pair(c.u, by + Cell.TREE + int(c.u))),
    ]
    program = """
import pickle, sys, lifelab, numpy as np
first, second = (each.with_parameters(by=2) for each in pickle.load(sys.stdin.buffer))
record = lifelab._rules.automaton_of(second).layout.record
print(lifelab.evolve([[0]], rule=first), lifelab.evolve(record([[0.0]], 0), rule=second).count)
"""
    command = [sys.executable, "-W", "error", "-c", program]
    assert (
        subprocess.check_output(command, input=pickle.dumps(rules), cwd=tmp_path)
        == b"[[2]] [[3]]\n"
    )
    assert pickle.loads(pickle.dumps(rules)) == rules


def test_the_methods_of_random_have_the_right_distributions():
    draws = iter(np.random.default_rng(0).integers(2**32, size=400_000).tolist())
    random = Random(lambda index: next(draws))

    def shuffled():
        random.shuffle(items := [0, 1, 2])
        return 3 * items[0] + items[1]

    for sample, mean, variance in [
        (lambda: random.uniform(2, 8), 5, 3),
        (lambda: random.randint(1, 6), 3.5, 35 / 12),
        (lambda: random.randrange(10, 0, -4), 6, 32 / 3),
        (lambda: random.gauss(1, 2), 1, 4),
        (lambda: random.expovariate(0.5), 2, 4),
        (lambda: random.choices([0, 5, 1], [1, 0, 3])[0], 0.75, 3 / 16),
        (lambda: sum(random.sample([0, 1, 2], 2)), 2, 2 / 3),
        (shuffled, 4, 14 / 3),
    ]:
        found = np.array([sample() for _ in range(20_000)])
        assert_allclose([found.mean(), found.var()], [mean, variance], rtol=0.05)
