"""The notations of LifeViewer, Catagolue and MCell, each against its definition on a torus."""

import json
import pickle
import re
from contextlib import suppress
from itertools import product

import numpy as np
import pytest
from folders import FIXTURES
from numpy.testing import assert_array_equal

import lifelab
from lifelab import LifelabError, Pattern, Rule, loads
from lifelab._engines.registry import engines_for
from lifelab._rules.explain import explain
from lifelab._rules.names import POSTED_NAMES

MOORE = [(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1) if x or y]
HEXAGON = [(0, -1), (1, 0), (1, 1), (0, 1), (-1, 0), (-1, -1)]
EDGES, RAYS = [(-1, 0), (1, 0), (0, 1)], [(0, -1), (-2, 1), (2, 1)]
OUTER = [(-1, -1), (1, -1), (-2, 0), (2, 0), (-1, 1), (1, 1)]
ONE = [0, 2, 5, 3, 10, 9, 15, 6, 7, 8, 13, 12, 4, 1, 11, 14]
OTHER = [0, 9, 4, 2, 1, 12, 14, 5, 0, 2, 1, 1, 6, 7, 0, 14]
CRITTERS = [15, 14, 13, 3, 11, 5, 6, 1, 7, 9, 10, 2, 12, 4, 8, 0]
NEUMANN = "30" + "".join(str(n * n // 7 % 3) for n in range(242))

# A definition gives a cell's next state from at(dx, dy), its position and the generation.


def listed(table):
    return ",".join(map(str, table))


def decayed(state, born, survives, states=2):
    if (state == 0 and born) or (state == 1 and survives):
        return 1
    return state and (state + 1) % states


def counting(offsets, born, survives, states=2, *, triangles=False):
    def step(at, x, y, _):
        up = -1 if triangles and (x + y) % 2 == 0 else 1
        count = sum(at(dx, up * dy) == 1 for dx, dy in offsets)
        return decayed(at(0, 0), count in born, count in survives, states)

    return step


def triangles(*arguments):
    return counting(*arguments, triangles=True)


def hexagonal(born, survives, states=2):
    def step(at, *_):
        ring = "".join(str(int(at(*offset) == 1)) for offset in HEXAGON)
        twice, case = ring * 2, str(ring.count("1"))
        if case == "3":
            case += "o" if "111" in twice else "p" if "10101" in twice else "m"
        elif case in "24":
            first, second = (i for i in range(6) if ring[i] == "01"[case == "2"])
            case += "omp"[min(second - first, 6 - second + first) - 1]
        return decayed(at(0, 0), case in born.split(), case in survives.split(), states)

    return step


def blocks(table):
    def step(at, x, y, generation):
        column, row = (x + generation) % 2, (y + generation) % 2
        block = sum(at(i % 2 - column, i // 2 - row) << i for i in range(4))
        return table[block] >> 2 * row + column & 1

    return step


def in_turn(*steps):
    return lambda at, x, y, generation: steps[generation % 2](at, x, y, generation)


def partitioned(at, *_):
    north, east, south, west = at(0, -1), at(1, 0), at(0, 1), at(-1, 0)
    return ONE[4 * (north & 1) + 8 * (east >> 1 & 1) + (south >> 2 & 1) + 2 * (west >> 3)]


def bsfkl(at, *_):
    alive, destructive = (sum(at(*offset) == state for offset in MOORE) for state in (1, 2))
    if at(0, 0) == 0:
        return int(alive in (2, 3) and destructive in (0, 1, 4))
    if at(0, 0) == 1:
        return 0 if destructive in (2, 5) else 1 if alive in (1, 3) else 2
    return 0 if alive in (0, 2, 4) else 2


def weighted(weights, values, born, survives, floor=-99):
    def step(at, *_):
        cells = [at(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)]
        total = max(floor, sum(w * values[cell] for w, cell in zip(weights, cells, strict=True)))
        return decayed(at(0, 0), total in born, total in survives, len(values))

    return step


def cyclic(offsets, threshold, states, *, hastings=False):
    def step(at, *_):
        later = (at(0, 0) + 1) % states
        enough = sum(at(*offset) == later for offset in offsets) >= threshold
        return later if enough or (hastings and at(0, 0)) else at(0, 0)

    return step


def neumann(at, *_):
    cells = at(0, 0), at(0, -1), at(1, 0), at(0, 1), at(-1, 0)
    return int(NEUMANN[1 + int("".join(map(str, cells)), 3)])


RANGE_TWO = [offset for offset in product(range(-2, 3), repeat=2) if any(offset)]
DIAMOND = [(x, y) for x, y in RANGE_TWO if abs(x) + abs(y) <= 2]
DEFINITIONS = {
    "B2-m3o4o/S2p3-p4H": hexagonal("2o 2p 3o 4o", "2p 3o 3m 4o 4m 4p"),
    "13p/2m4-o/4H": hexagonal("2m 4m 4p", "1 3p", 4),
    "B1/S02HT": counting([(0, -1), (-1, 0), (1, 1)], {1}, {0, 2}),
    "B46x/S245yzL": triangles(EDGES + RAYS + OUTER, {4, 6, 10}, {2, 4, 5, 11, 12}),
    "B2/S013LE": triangles(EDGES, {2}, {0, 1, 3}),
    "B1/S03LR": triangles(RAYS, {1}, {0, 3}),
    "B2/S02LO": triangles(OUTER, {2}, {0, 2}),
    "13/2/4LI": triangles(EDGES + RAYS, {2}, {1, 3}, 4),
    "B24/S03LV": triangles(OUTER + RAYS, {2, 4}, {0, 3}),
    "B03/S12LB": triangles(EDGES + OUTER, {0, 3}, {1, 2}),
    f"M{listed(ONE)}": blocks(ONE),
    "MS,D" + listed(OTHER).replace(",", ";"): blocks(OTHER),
    "Critters": blocks(CRITTERS),
    f"M{listed(ONE)}|M{listed(OTHER)}": in_turn(blocks(ONE), blocks(OTHER)),
    "B3/S23|B2/S14": in_turn(counting(MOORE, {3}, {2, 3}), counting(MOORE, {2}, {1, 4})),
    "R2,C2,S9,B4-9|R2,C2,S5-9,B7": in_turn(
        counting(RANGE_TWO, {7}, range(5, 10)), counting(RANGE_TWO, range(4, 10), {9})
    ),
    f"2PCA4,{listed(ONE)}": partitioned,
    "B23/S13/F014/K25/L024": bsfkl,
    "g3r2b5t8s4t9": counting(RANGE_TWO, range(5, 9), range(3, 9), 3),
    "r2b000060s000f10z": counting(RANGE_TWO, {6, 7}, {0, 5, 9, 10, 11, 12}),
    "NW-1,NN2,NE5,WW0,ME3,EE1,SW1,SS-4,SE1,HI3,RS0,RS5,RB0,RB2,RB6": weighted(
        [-1, 2, 5, 0, 3, 1, 1, -4, 1], [0, 1, 0], {2, 6}, {0, 5}, floor=0
    ),
    "WeightedGen,C4,SW0;2;0;1,PW1;2;1;3;1;1;1;2,RS6;7;8;99,RB4;9": weighted(
        [1, 2, 1, 3, 0, 1, 1, 1, 2], [0, 2, 0, 1], {4, 9}, {6, 7, 8}
    ),
    "C3,NN,S3ab2ab,Bab2abb3ab": weighted(
        [0, 1, 0, 8, 0, 2, 0, 4, 0], [0, 1, 0], {1, 4, 5, 9}, {3, 6}
    ),
    "C0,NM,S64a99b,B2a40b": weighted(
        [128, 1, 2, 64, 0, 4, 32, 16, 8], [0, 1], range(2, 42), range(64, 163)
    ),
    NEUMANN: neumann,
    "R1/T2/C4/NM": cyclic(MOORE, 2, 4),
    "R2/T2/C5/NN/GH": cyclic(DIAMOND, 2, 5, hastings=True),
}
SHORT = {"ids": lambda text: text[:24]}


def stepped(cells, definition, steps):
    height, width = cells.shape
    for generation in range(steps):
        rows = cells.tolist()
        cells = np.zeros_like(cells)
        for y, x in np.ndindex(height, width):

            def at(dx, dy, x=x, y=y, rows=rows):
                return rows[(y + dy) % height][(x + dx) % width]

            cells[y, x] = definition(at, x, y, generation)
    return cells


def soup(shape, states):
    return np.random.default_rng(states).integers(states, size=shape, dtype=np.uint8)


@pytest.mark.parametrize("text", DEFINITIONS, **SHORT)
def test_a_notation_follows_its_definition(text):
    rule = Rule(text)
    cells = soup((10, 12), rule.states)
    expected = stepped(cells, DEFINITIONS[text], 5)
    assert expected.any()
    later = Pattern.from_numpy(cells, rule=rule.with_grid("T12,10")).evolve(5)
    assert_array_equal(later.to_numpy() ^ rule.background(5), expected)


@pytest.mark.parametrize("text", DEFINITIONS, **SHORT)
def test_a_saved_file_goes_on_alike(text, tmp_path):
    rule = Rule(text)
    assert Rule(str(rule)) == rule == pickle.loads(pickle.dumps(rule))
    assert json.dumps(explain(rule, text)["description"])
    start = Pattern.from_numpy(soup((5, 6), rule.states), rule=rule)
    for shift, name in product([(0, 0), (1, 0), (-3, 5)], ("a.rle", "a.mc")):
        for pattern in start.translate(*shift), start.translate(*shift).evolve(1):
            pattern.save(tmp_path / name)
            again = lifelab.load(tmp_path / name)
            assert (again, again.rule, again.generation) == (pattern, rule, pattern.generation)
            assert again.bounding_box == pattern.bounding_box


@pytest.mark.slow
@pytest.mark.parametrize("text", DEFINITIONS, **SHORT)
def test_every_engine_agrees_on_the_plane(text):
    rule = Rule(text)
    start = Pattern.from_numpy(soup((9, 7), rule.states), rule=rule).translate(-3, 8).evolve(1)
    expected = start.evolve(37, engine="dense")
    for engine in engines_for(rule):
        later = start.evolve(37, engine=engine)
        assert (later, later.bounding_box) == (expected, expected.bounding_box), engine


@pytest.mark.parametrize("text", ["BBM", "Critters", "B1/S1LE", "B1/S|B/S0"])
@pytest.mark.parametrize("head", ["Pos=1,0", "Pos=-2,3 Gen=1", "Gen=7"])
def test_a_posted_file_runs_alike_whatever_its_position_and_generation(text, head):
    plain = f"x = 3, y = 2, rule = {text}\nbo$obo!"
    expected = loads(plain).evolve(3).to_numpy()
    assert_array_equal(loads(f"#CXRLE {head}\n{plain}").evolve(3).to_numpy(), expected)


def test_plaintext_keeps_the_lattice_or_refuses(tmp_path):
    ball = loads("x = 1, y = 1, rule = BBM\no!").translate(1, 0)
    ball.save(tmp_path / "a.cells")
    assert lifelab.load(tmp_path / "a.cells") == ball
    with pytest.raises(LifelabError, match="holds no generation"):
        ball.evolve(1).save(tmp_path / "a.cells")


@pytest.mark.parametrize("rule", ["BBM", "B1/S12LE"])
@pytest.mark.parametrize("shift", [(0, 0), (1, 0), (0, 1), (1, 1)])
def test_an_array_file_keeps_the_lattice(tmp_path, rule, shift):
    pattern = loads("2o$o!", rule=rule).translate(*shift)
    pattern.save(tmp_path / "a.npy")
    again = lifelab.load(tmp_path / "a.npy", rule=rule)
    assert_array_equal(again.evolve(6).to_numpy(), pattern.evolve(6).to_numpy())


def test_blocks_in_python_need_their_generation_too(tmp_path):
    rule = lifelab.rule(neighbourhood="margolus")(lambda block: block[::-1])
    with pytest.raises(LifelabError, match="holds no generation"):
        loads("o!", rule=rule).evolve(1).save(tmp_path / "a.lif")


def test_rules_that_alternate_have_no_one_table():
    assert Rule("Life|Seeds").table is None
    with pytest.raises(LifelabError, match="two alternate"):
        list(lifelab.coarse_grain("Rule 30|Rule 90", 2))


def test_a_pattern_at_a_grids_edge_is_aligned_inwards():
    pattern = loads("#CXRLE Pos=1,-2\nx = 1, y = 1, rule = BBM:T4,4\no!")
    assert tuple(pattern.bounding_box) == (0, -2, 1, 1)


@pytest.mark.parametrize(
    ("name", "rule", "box"),
    [
        ("posted-blocks.rle", "Critters", (0, 0, 3, 2)),
        ("posted-alternating.rle", "B3/S23|B2/S14", (0, 1, 3, 3)),
        ("posted-rows.rle", "R1,W6E,Rows:T6,4", (-3, -2, 6, 3)),
        ("posted-triangles.rle", "B456/S34L", (1, -1, 3, 7)),
        ("posted-cyclic.rle", "R1/T3/C3/NM:T6,6", (-3, -3, 6, 6)),
        ("posted-partitioned.rle", "2PCA4,0,2,4,12,8,5,9,7,1,6,10,11,3,13,14,15", (0, 1, 5, 6)),
        ("posted-bsfkl.rle", "B3/S23/F0/K12/L4", (0, -1, 5, 8)),
    ],
)
def test_stored_files_still_open(name, rule, box):
    pattern = lifelab.load(FIXTURES / name)
    assert (pattern.rule, pattern.generation, tuple(pattern.bounding_box)) == (Rule(rule), 1, box)


@pytest.mark.parametrize(
    ("text", "reach", "born", "survives"),
    [
        ("4-9,12/4,6-7/5/M", 3, {4, 6, 7}, {*range(4, 10), 12}),
        ("0-3/0,1/3/VN", 1, {0, 1}, range(4)),
    ],
)
def test_three_dimensions(text, reach, born, survives):
    rule = Rule(text)
    cells = soup((4, 5, 6), rule.states)
    offsets = [at for at in product((-1, 0, 1), repeat=3) if 0 < sum(map(abs, at)) <= reach]
    counts = sum(np.roll(cells == 1, at, (0, 1, 2)).astype(int) for at in offsets)
    step = np.vectorize(lambda cell, n: decayed(int(cell), n in born, n in survives, rule.states))
    assert_array_equal(lifelab.evolve(cells, 1, rule=rule, boundary="wrap"), step(cells, counts))
    assert Rule(str(rule)) == rule


def totalistic(cells):
    count = cells.count(1)
    return decayed(cells[2], count in (0, 3), count in (1, 4), 3)


@pytest.mark.parametrize(
    ("game", "text", "definition"),
    [
        ("binary", "R2,WBC82271D", lambda c: 0xBC82271D >> int("".join(map(str, c)), 2) & 1),
        ("totalistic", "R2,C3,M1,S1,S4,B0,B3", totalistic),
    ],
)
def test_a_one_dimensional_game_draws_a_row_each_step(game, text, definition):
    rows = [[0, 0, 1, 1, 0, 1, 0, 0, 0]]
    for _ in range(7):
        rows.append([definition((rows[-1] * 3)[x + 7 : x + 12]) for x in range(9)])
    assert lifelab.spacetime(rows[0], 7, rule=text, boundary="wrap").tolist() == rows
    pattern = loads(f"#MCell 4\n#GAME 1-D {game}\n#RULE {text}\n#BOARD 9x6\n#WRAP 1\n#L 2A.A")
    marks = [pattern.rule.states - 1] * 9
    assert pattern.evolve(2).to_numpy().tolist() == [*rows[:3], marks, [0] * 9, [0] * 9]
    assert pattern.evolve(7).to_numpy().tolist() == [*rows[6:], marks, *rows[3:6]]


CROSS = [(0, -1), (-1, 0), (0, 0), (1, 0), (0, 1)]
TABLE = [0, 1, 2, 0, 1, 0, 0, 0, 0, 0, 2, 2, 1, 0, 2, 1, 0, 0, 0, 0, 0, 1, 1, 2]


@pytest.mark.parametrize(
    ("game", "text", "definition"),
    [
        ("Vote for Life", "0469", counting([*MOORE, (0, 0)], {0, 4, 6, 9}, {4, 6, 9})),
        ("Neumann binary", f"{NEUMANN[:64]}\n#RULE {NEUMANN[64:]}", neumann),
        ("Margolus", "MS,D" + listed(ONE).replace(",", ";"), blocks(ONE)),
        (
            "Rules table",
            f"2,1,0,{listed(TABLE)}",
            lambda at, *_: [*TABLE, 0, 0][10 * at(0, 0) + sum(at(*each) == 1 for each in CROSS)],
        ),
    ],
    ids=lambda value: str(value)[:14],
)
def test_mcells_files(game, text, definition):
    pattern = loads(
        f"#MCell 4\n#GAME {game}\n#RULE {text}\n#BOARD 8x6\n#WRAP 1\n#D A comment\nwrapped\n"
        "#L A2.A$.3A$2A"
    )
    start = np.pad([[1, 0, 0, 1], [0, 1, 1, 1], [1, 1, 0, 0]], [(1, 2), (2, 2)]).astype(np.uint8)
    start = np.roll(start, game == "Rules table", axis=0)  # Golly rounds the other way.
    assert_array_equal(pattern.evolve(3).to_numpy(), stepped(start, definition, 3))
    assert pattern.comments == ("A comment", "wrapped")


@pytest.mark.parametrize("tag", ["#A", "#R"])
def test_xlifes_positions_which_mcell_also_keeps(tag):
    pattern = loads(f"#C Old\n{tag}\n 11 -11\n  9  -9\n")
    assert (tuple(pattern.bounding_box), pattern.population) == ((9, -11, 3, 3), 2)


def test_what_an_mcell_file_loses_is_said():
    head = "#MCell 4\n#GAME Cyclic CA\n#RULE R1/T1/C3/NM\n#BOARD 4x4\n"
    with pytest.warns(UserWarning, match="beyond the board"):
        assert loads(head + "#L 6A").population == 4
    with pytest.warns(UserWarning, match="diversities"):
        loads(head + "#DIV #SYSTEM,act=1\n#L A")
    with pytest.raises(LifelabError, match="no state 3"):  # A wall, which must not turn to sand.
        loads("#MCell 4\n#GAME Margolus\n#RULE Sand\n#L AC")


@pytest.mark.parametrize("name", POSTED_NAMES)
def test_a_name_is_known_both_ways(name):
    assert Rule(explain(Rule(name.upper()), name)["name"]) == Rule(name)


def test_a_users_own_table_comes_before_a_posted_name(tmp_path, monkeypatch):
    table = "@TABLE\nn_states:5\nneighborhood:vonNeumann\nsymmetries:none\n"
    (tmp_path / "Sand.rule").write_text("@RULE Sand\n" + table)
    monkeypatch.setenv("LIFELAB_RULES", str(tmp_path))
    assert Rule("Sand").states == 5


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("R1,D0,S2-3,B3,NM", "deficient rules are not supported"),
        ("b2sdp", "deficient rules are not supported"),
        ("R1,I8,S2-3,B3,NM", "integer HROT rules are not supported"),
        ("R2,C2,S4,B5,NM,P50", "HROT rules with probabilities are not supported"),
        ("b3s23d0-1-1", "extended Generations rules are not supported"),
        ("BBM:T7,8", "even sides where they wrap, not 7"),
        ("B2/S1LE:K8*,8", "dead or wrap straight on"),
        ("M0,1,2", "16 numbers from 0 to 15"),
        (f"2PCA4,{listed(range(1, 17))}", "16 numbers from 0 to 15"),
        ("B4/S2LE", "only 3 neighbours, not 4"),
        ("1/0/3L", "cannot have B0"),
        ("B2a/S2H", "2a is not a neighbourhood; 2 takes omp"),
        ("B2o/S2", "2o is not a neighbourhood"),
        ("B4/S2HT", "only 3 neighbours"),
        ("B9/S/F/K/L", "only 8 neighbours"),
        ("Life|/2/3", "the same states"),
        ("Life|BBM", "the same lattice"),
        ("Life|B03/S2", "cannot have B0"),
        ("Life|Life|Life", "two rules alternate"),
        ("7/1/2/N", "from 0 to 6"),
        ("r2b0s1", "6 hexadecimal digits"),
        ("R11/T1/C3/NM", "from 1 to 10"),
        ("R1/T1/C300/NM", "at most 256 states"),
        ("R1,W100", "at most 2 hexadecimal digits"),
        ("Life,Rows", "one 1-D rule"),
        ("WeightedGen,C3,SW0;1,PW1,RS,RB", "8 weights"),
    ],
)
def test_a_refusal_names_its_cause(text, cause):
    with pytest.raises(LifelabError, match=re.escape(cause)):
        Rule(text)


def test_an_apgcode_with_layers_is_refused_by_name():
    with pytest.raises(LifelabError, match="a layer for each state"):
        loads("xq1_03_3")


@pytest.mark.parametrize(("shape", "boundary"), [((7, 8), "wrap"), ((7, 7), ("reflect", "wrap"))])
def test_an_array_that_would_break_the_lattice_is_refused(shape, boundary):
    with pytest.raises(LifelabError, match="a Margolus rule needs"):
        lifelab.evolve(np.zeros(shape, int), 1, rule="BBM", boundary=boundary)


def test_any_damaged_text_gives_a_rule_or_a_refusal():
    random = np.random.default_rng(0)
    texts = [*DEFINITIONS, "4/4-6/5/M", "R2,W6E", "R2,C3,M1,S1,B0,Rows"]
    pieces = [*"0123,;/|-BSLMHg", "", "", "99999999999", ",Rows", ":T8", "History", "\u0663"]
    for _ in range(400):
        text = texts[random.integers(len(texts))]
        at = random.integers(len(text) + 1)
        text = text[:at] + random.choice(pieces) + text[at + random.integers(3) :]
        with suppress(LifelabError):
            assert Rule(str(rule := Rule(text))) == rule, text


@pytest.mark.slow
def test_the_viewer_steps_blocks(view):
    user = view(loads("x = 1, y = 1, rule = BBM:T12,12\no!"))
    user.survey()
    user.press(*"...")
    user.shows({(3, 3)})
    user.enter("#rule", "B1/S1LE:T12,12")
    user.click("[data-action=step]")
    user.shows({(2, 3), (4, 3), (3, 2)})
