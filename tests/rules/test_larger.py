"""Larger than Life, against its definition. The oracle takes a rule's parts, never its text."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lifelab
from lifelab import LifelabError, Pattern, Rule

INSIDE = {
    "M": lambda x, y, r: True,
    "N": lambda x, y, r: abs(x) + abs(y) <= r,
    "C": lambda x, y, r: np.hypot(x, y) < r + 0.5,
    "2": lambda x, y, r: np.hypot(x, y) <= r,
    "B": lambda x, y, r: x % 2 != y % 2,
    "D": lambda x, y, r: x % 2 == y % 2,
    "+": lambda x, y, r: 0 in (x, y),
    "X": lambda x, y, r: x in (y, -y),
    "*": lambda x, y, r: 0 in (x, y) or x in (y, -y),
    "#": lambda x, y, r: 1 in (abs(x), abs(y)),
    "H": lambda x, y, r: -r <= x - y <= r,
    "A": lambda x, y, r: 0 in (x, y) or x == y,
    "3": lambda x, y, r: x == 0 > y or y == 0 > x or x == y > 0,
}


def square(r):
    return [(x, y) for y in range(-r, r + 1) for x in range(-r, r + 1)]


def shape(letter, r):
    return {at: 1 for at in square(r) if at != (0, 0) and INSIDE[letter](*at, r)}


def oracle(board, steps, weights, born, survives, states=2, values=None, flips=False):
    """Run on a torus. `weights` is by (x, y); with `flips`, odd cells take them upside down."""
    for _ in range(steps):
        counted = np.array(values)[board] if values else (board == 1) * 1
        upright, flipped = (
            sum(w * np.roll(counted, (-y * way, -x), (0, 1)) for (x, y), w in weights.items())
            for way in (1, -1)
        )
        total = np.where(flips * np.indices(board.shape).sum(0) % 2, flipped, upright)
        lives = (board == 0) & np.isin(total, born) | (board == 1) & np.isin(total, survives)
        board = np.where(lives, 1, (board > 0) * (board.astype(int) + 1) % states)
    return board


def soup(size=(41, 76), states=2):
    generator = np.random.default_rng(states)
    return generator.integers(states, size=size) * (generator.random(size) < 0.3) | (
        (states == 2) & (generator.random(size) < 0.2)
    )


def check(text, *parts, states=2, size=(41, 76), steps=3, **options):
    board = soup(size, states)
    expected = oracle(board, steps, *parts, states, **options)
    assert 0 < np.count_nonzero(expected) < expected.size
    assert_array_equal(lifelab.evolve(board, steps, rule=text), expected)


@pytest.mark.parametrize("letter", INSIDE)
@pytest.mark.parametrize("r", [2, 13])
def test_every_shape(letter, r):
    weights = shape(letter, r)
    low, high = len(weights) // 4, len(weights) // 3
    text = f"R{r},C2,S{low}-{2 * high},B{low}-{high},N{letter}"
    check(text, weights, range(low, high + 1), range(low, 2 * high + 1), steps=2)


def test_the_three_spellings_and_the_names_agree():
    texts = "R5,C0,M1,S34..58,B34..45,NM", "5,34,45,34,58", "r5, c2, s33-40,41-57, b34-45", "Bosco"
    assert len({Rule(text) for text in texts}) == 1
    assert str(Rule("5,34,45,34,58")) == str(Rule("Bugs")) == texts[0]
    check(texts[0], shape("M", 5), range(34, 46), range(33, 58))


@pytest.mark.parametrize("survives", [[2, 5], [3, 16]])
@pytest.mark.parametrize("steps", [3, 4])
def test_range_one_with_weights_and_b0(survives, steps):
    weights = dict(zip(square(1), [1, 2, 1, 4, 0, 3, 2, 1, 2], strict=True))
    text = f"R1,C2,S{survives[0]},{survives[1]},B0,4,NW121403212"
    assert str(Rule(text)).startswith("MAP")
    check(text, weights, [0, 4], survives, steps=steps)


def test_range_one_is_the_familiar_rule():
    assert Rule("R1,C0,M0,S2..3,B3..3,NM") == Rule("1,3,3,3,4") == Rule("Life")
    assert Rule("R1,C2,S2-3,B0,3") == Rule("B03/S23")
    assert Rule("R1,C2,S2,8,B0,3") == Rule("B03/S28")
    assert Rule("R1,C2,S1,B0,2,NN") == Rule("B02/S1V")
    assert Rule("R1,C3,S,B2") == Rule("Brian's Brain")


def test_lists_and_decay():
    check("R2,C0,S4-7,9,B4,11-12,NB", shape("B", 2), [4, 11, 12], [4, 5, 6, 7, 9])
    check("R3,C6,S,B2-3", shape("M", 3), [2, 3], [], states=6)
    check("R9,C255,S1-3,B1,NC", shape("C", 9), [1], [1, 2, 3], states=255, size=(90, 90))


def test_given_weights():
    corners = {(-2, -2): 1, (2, -2): 1, (0, -1): 1, (-1, 0): 1, (1, 0): 1, (0, 1): 1, (2, 2): 1}
    check("R2,C0,S2-3,B3,N@891881", corners, [3], [2, 3])
    signed = dict(zip(square(1), [1, 2, -3, 4, 5, 0, -7, 2, 1], strict=True))
    check("R1,C0,S3-8,B2-4,NW12B450F21", signed, [2, 3, 4], range(3, 9))
    check("R1,C0,S3-8,B2-4,NW010283040500870201H", signed, [2, 3, 4], range(3, 9))
    check(
        "R1,C3,S3-20,B2-9,NW12B450F21,0A2",
        signed,
        range(2, 10),
        range(3, 21),
        states=3,
        values=[0, 10, 2],
    )
    bell = {(x, y): (4 - abs(x)) * (4 - abs(y)) for x, y in square(3)}
    check("R3,C2,S80-140,B70-100,NG", bell, range(70, 101), range(80, 141))


@pytest.mark.parametrize("r", [1, 9])
def test_triangles_point_up_and_down_in_turn(r):
    rows = {y: 2 * r + 1 + y if y < 0 else 2 * r - y for y in range(-r, r + 1)}
    weights = {(x, y): 1 for y, half in rows.items() for x in range(-half, half + 1) if x or y}
    low, high = len(weights) // 4, len(weights) // 3
    span = range(low, high + 1)
    check(f"R{r},C2,S{low}-{high},B{low}-{high},NL", weights, span, span, flips=True, steps=2)


@pytest.mark.parametrize("survives", [(3, 6), (8, 24)], ids=["flashing", "steady"])
def test_b0(survives):
    text = f"R2,C2,S{survives[0]}-{survives[1]},B0-5"
    parts = shape("M", 2), range(6), range(survives[0], survives[1] + 1)
    check(text, *parts)
    start, rule = soup((9, 9)), Rule(text)
    true = oracle(np.pad(start, 8) ^ rule.background(0), 3, *parts)
    later = Pattern.from_numpy(start, rule=rule).evolve(3)
    assert_array_equal(later.to_numpy((-8, -8, 25, 25)) ^ later.background, true)


def test_the_plane_keeps_up_with_an_explosion():
    start, parts = soup((5, 5)), (shape("N", 12), [1, 2], [0, 1])
    later = Pattern.from_numpy(start, rule="R12,C2,S0-1,B1-2,NN").evolve(9)
    assert_array_equal(
        later.to_numpy((-108, -108, 221, 221)), oracle(np.pad(start, 108), 9, *parts)
    )


@pytest.mark.parametrize("corner", [(0, 0), (60, 400), (95, 1090)])
def test_empty_space_is_skipped_without_loss(corner):
    board = np.roll(np.pad(soup((18, 18)) | soup((18, 18)).T, [(0, 92), (0, 1082)]), corner, (0, 1))
    expected = oracle(board, 7, shape("M", 5), range(8, 46), range(13, 58))
    assert_array_equal(lifelab.evolve(board, 7, rule="R5,C2,S13-57,B8-45"), expected)


def test_the_longest_range():
    later = Pattern.from_numpy([[1]], rule="R500,C2,S,B1").evolve(1)
    assert (later.population, later.bounding_box) == (1001**2 - 1, (-500, -500, 1001, 1001))


def test_a_grid_is_widened_as_golly_does():
    assert str(Rule("R5,C2,S3,B3:T4,0").grid) == "T10,10"
    with pytest.raises(LifelabError, match="would mean :T10,10"):
        Pattern.from_numpy(np.ones((8, 9)), rule="Bosco:T")


def test_a_twisted_grid_reads_back():
    pattern = lifelab.soup(30, 30, rule=Rule("Bosco").with_grid("K30*,30"))
    assert lifelab.loads(pattern.to_rle()) == pattern


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("R501,C2,S3,B3", "from 1 to 500"),
        ("R0,C2,S3,B3", "from 1 to 500"),
        ("R51,C2,S3,B3,NG", "from 1 to 50"),
        ("R2,C257,S3,B3", "at most 256 states"),
        ("R2,C3,S3,B0", "cannot have B0"),
        ("R2,C2,S25,B3", "from 0 to 24"),
        ("R2,C2,S5-3,B3", "5-3 is not a range"),
        ("R2,C2,S3,B3,NZ", "no neighbourhood 'Z'"),
        ("R2,C2,S3,B3,N@12", "takes 6 hexadecimal"),
        ("R1,C2,S3,B3,NW12", "9 or 18"),
        ("R1,C3,S3,B3,NW111101111,01", "each of the 3 states"),
        ("R2,C2,B3", "is written"),
    ],
)
def test_a_bad_rule_gets_its_cause(text, cause):
    with pytest.raises(LifelabError, match=cause):
        Rule(text)
