"""A file says what was written in it: whole, in its own encoding, and as Golly takes it."""

from contextlib import nullcontext, suppress
from pathlib import Path

import numpy as np
import pytest

from lifelab import LifelabError, Pattern, Rule, evolve, load, loads, named, soup
from lifelab._rules import automaton_of

pytestmark = pytest.mark.filterwarnings("error")

GLIDER = "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n"
HEAD = "n_states:3\nneighborhood:vonNeumann\nsymmetries:none\n"
RIPEN = HEAD + "1,0,0,0,0,2\n"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def text_of(pattern, suffix):
    pattern.save(f"saved{suffix}")
    return Path(f"saved{suffix}").read_text()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_text_is_read_in_its_own_encoding(encoding):
    author, mark = "Zoë \u201cŠmid\u201d", "\ufeff" * (encoding == "utf-16-be")
    text = f"{mark}#O {author}\nx = 1, y = 1, rule = Ripen\nA!".replace("\n", "\r\n")
    Path("a.rle").write_bytes(text.encode(encoding))
    Path("Ripen.rule").write_bytes(f"{mark}@TABLE\n{RIPEN}@NAMES\n2 mûr".encode(encoding))
    pattern = load("a.rle")
    assert (pattern.author, pattern.evolve().to_numpy().item()) == (author, 2)
    assert automaton_of(pattern.rule).about.names[2] == "mûr"


@pytest.mark.parametrize("rule", ["Life", "/2/3"])
@pytest.mark.parametrize("name", ["glider", "Gosper glider gun"])
def test_a_macrocell_cut_anywhere_among_its_nodes_is_refused(name, rule):
    text = text_of(named(name, rule=rule).with_metadata(name="", author=""), ".mc")
    for end in range(text.index("\n"), len(text) - 2):
        with pytest.raises(LifelabError):
            loads(text[:end])


def test_a_macrocell_with_unused_nodes_is_refused_whoever_wrote_it():
    for nodes in "*$\n**$\n4 1 0 0 0\n", "*$\n**$\n4 1 0 0 0\n5 3 0 0 0\n":
        with pytest.raises(LifelabError, match="others unused"):
            loads("[M2] (golly 4.2)\n" + nodes)
    with pytest.raises(LifelabError, match="no end mark"):
        loads("#CXRLE Pos=0,0\n" + GLIDER[:-4] + "o")


@pytest.mark.parametrize("second", [GLIDER, "#N Block\n2o$2o!", "3o!"])
def test_a_second_rle_is_named(second):
    with pytest.warns(UserWarning, match="<text>:[34]: a second pattern"):
        assert loads(GLIDER + second) == loads(GLIDER)
    assert loads(GLIDER + "Wow!\nCOOL!\nIt has 5 cells!") == loads(GLIDER)


@pytest.mark.parametrize("suffix", [".mc", ".lif", ".cells"])
def test_two_files_are_not_joined(suffix):
    with pytest.raises(LifelabError, match="a second pattern"):
        loads(2 * text_of(loads(GLIDER), suffix))
    with pytest.raises(LifelabError, match="3: a second pattern"):
        loads(2 * "#MCell 4.00\n#L 3A\n")


@pytest.mark.parametrize(
    "text",
    [
        "#Life 1.03\n1 0\n0 1\n1 1\n",
        "#Life 1.05b\n#N\n1 0\n0 1\n1 1\n\x1a",
        "#Life 1.05\nFound by hand\n#P 0 0\n.*\n**\n",
        "x=2, y=2, h=-1, v=0\nbo$2o!",
        "x = 2, y = 2, skip = 10, rule = B3/S23, fps = 20\nbo$2o!",
        "#CXRLE Pos=0,0\n#C From an older file:\n#CXRLE Pos=7,7\nx = 2, y = 2\nbo$2o!",
    ],
    ids=range(6),
)
def test_what_golly_reads(text):
    assert set(loads(text).cells()) == {(1, 0), (0, 1), (1, 1)}


def test_a_rule_is_not_passed_over_or_mistaken():
    assert loads("x=1, y=1, h=0, rule=B2/S\no!").rule == Rule("Seeds")
    for header in "rul = 23", "rules = B36/S23", "law = B36/S23":
        with pytest.raises(LifelabError, match="the header should be"):
            loads(f"x = 1, y = 1, {header}\no!")
    for name in "Conway--", "Life-", "-Seeds", "WireWorld_":
        with suppress(LifelabError):
            assert Rule(name) != Rule(name.strip("-_"))


@pytest.mark.parametrize(
    ("table", "doubt"),
    [
        (HEAD + "var a={1]\na,0,0,0,0,2", None),
        (HEAD.replace("3", "3;") + "var a={1\nsymmetries:none\na,0,0,0,0,2.", None),
        (HEAD + "100002//ripen", None),
        (HEAD + "1,0,0,0,0,2,1", "only the first 6 count"),
        (HEAD + "1,0,0,0x,0,2", "'0x' is no variable"),
        (RIPEN.replace("none", "permute") + "symmetries:none", "the last symmetries line"),
    ],
    ids=range(6),
)
def test_a_table_is_read_as_golly_reads_it(table, doubt):
    Path("Clean.table").write_text(RIPEN)
    Path("Loose.table").write_text(table)
    for _ in range(2):  # The second comes from a cache.
        warned = pytest.warns(UserWarning, match=f"Loose.table:[45]: .*{doubt}")
        with warned if doubt else nullcontext():
            loose = Rule(Path("Loose.table"))
        assert loose == Rule(Path("Clean.table"))
    assert loads(text_of(loads("A!", rule=loose), ".rle")).rule == loose


def test_a_file_of_colours_does_not_hide_its_table(monkeypatch):
    Path("library").mkdir()
    Path("library/Ripen.tree").write_text("ignored, since a table is preferred")
    Path("library/Ripen.table").write_text(RIPEN)
    Path("Ripen.rule").write_text("@RULE Ripen\n@COLORS\n1 9 8 7")
    Path("a.rle").write_text("x = 1, y = 1, rule = Ripen\nA!")
    monkeypatch.setenv("LIFELAB_RULES", "library")
    patterns = [load("a.rle"), loads("A!", rule=Path("Ripen.rule"))]
    monkeypatch.delenv("LIFELAB_RULES")
    for pattern in *patterns, loads(text_of(patterns[0], ".rle")):
        assert pattern.evolve().to_numpy().item() == 2
        assert automaton_of(pattern.rule).about.colours[1] == (9, 8, 7)


@pytest.mark.parametrize("name", ["Langtons-Loops", "WireWorld"])
def test_an_edited_table_loses_the_name_of_gollys_own(name):
    edited = loads(f"x = 1, y = 1, rule = {name}\nA!\n@RULE {name}\n@TABLE\n{RIPEN}")
    text = text_of(edited, ".rle")
    assert "rule = Lifelab-" in text
    assert loads(text) == edited


def test_gollys_own_table_keeps_its_name():
    if not (file := Path("/usr/share/golly/Rules/Langtons-Loops.rule")).exists():
        pytest.skip("Golly is not installed")
    assert "rule = Langtons-Loops\n" in text_of(loads("A!", rule=file), ".rle")


@pytest.mark.parametrize("states", [3, 4])
def test_a_random_table_comes_back_equal(states):
    table = np.random.default_rng(states).integers(states, size=[states] * 9)
    table.flat[0] = 0
    pattern = loads("AB!", rule=Rule(table=table))
    back = loads(text_of(pattern, ".rle"))
    assert (back, hash(back.rule)) == (pattern, hash(pattern.rule))
    assert np.array_equal(back.rule.table, table)
    table.flat[-1] = (table.flat[-1] + 1) % states
    assert back.rule != Rule(table=table)


@pytest.mark.parametrize("suffix", [".lif", ".cells", ".mc", ".rle"])
def test_an_empty_pattern_keeps_its_table(suffix):
    Path("Fade.table").write_text(HEAD.replace("3", "2") + "1,1,0,0,0,0")
    empty = Pattern.from_numpy([[0]], rule=Path("Fade.table"))
    assert loads(text_of(empty, suffix)) == empty


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("R2,C0,M1,S0..9,B6..9,NM", "R2,C0,M1,S1..9,B6..9,NM"),
        ("2,6,9,0,9", "R2,C0,M1,S1..9,B6..9,NM"),
        ("R2,C0,M1,S0..0,B6..25,NM", "R2,C2,S,B6-24,NM"),
        ("R2,C2,S,3,,5-6,B7,", "R2,C2,S3-3,5-6,B7-7"),
        ("R2,C0,M0,S0..9,B6..9,NM", "R2,C0,M0,S0..9,B6..9,NM"),
        ("R2,C2,S6-14,B7-12,NL:T6,6", "R2,C2,S6-14,B7-12,NL:T8,8"),
    ],
)
def test_larger_than_life_is_saved_as_golly_takes_it(typed, written):
    start = soup(6, 6, seed=1, rule=typed)
    text = text_of(start, ".rle")
    assert f"rule = {written}\n" in text
    board = start.to_numpy((-4, -4, 12, 12))
    back = loads(text).rule.with_grid(None)
    assert np.array_equal(evolve(board, 2, rule=back), evolve(board, 2, rule=typed.split(":")[0]))
