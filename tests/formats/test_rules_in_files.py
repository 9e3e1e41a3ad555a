"""A file finds the rule that it names, and carries any rule that can be carried."""

import zipfile
from pathlib import Path

import pytest
from reference import random_states

import lifelab
from lifelab import LifelabError, Pattern, Rule, load, loads
from lifelab._sources.reading import pattern_in

pytestmark = pytest.mark.filterwarnings("error")


def table(name, result):
    """Return a table under which a lone cell in state 1 takes the state `result`."""
    head = "n_states:4\nneighborhood:vonNeumann\nsymmetries:none"
    return f"@RULE {name}\n@TABLE\n{head}\n1,0,0,0,0,{result}\n"


def lone_cell(name):
    return f"x = 1, y = 1, rule = {name}\nA!\n"


def next_state(pattern):
    return pattern.evolve().to_numpy().item()


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["Foo", "Seeds"])
def test_a_files_own_table_comes_first_and_then_the_one_beside_it(name):
    Path("in").mkdir()
    Path(f"in/{name}.rule").write_text(table(name, 2))
    Path("in/a.rle").write_text(lone_cell(name))
    Path("in/b.rle").write_text(lone_cell(name) + "A note\n" + table(name, 3))
    assert (next_state(load("in/a.rle")), next_state(load("in/b.rle"))) == (2, 3)
    assert load("in/b.rle").comments == ("A note",)


def test_the_nearest_table_in_a_zip_archive_wins():
    Path("Foo.rule").write_text(table("Foo", 1))
    with zipfile.ZipFile("all.zip", "w") as archive:
        archive.writestr("a/Foo.rule", table("Foo", 2))
        archive.writestr("b/Foo.rule", table("Foo", 3))
        archive.writestr("b/deep/cell.rle", lone_cell("Foo"))
    assert next_state(load("all.zip")) == 3


def test_an_unknown_name_says_where_lifelab_looked():
    Path("patterns").mkdir()
    Path("patterns/a.rle").write_text(lone_cell("Foo") + table("Bar", 2))
    with pytest.raises(LifelabError, match=r"a.rle:1: .*looked.*patterns.*LIFELAB_RULES"):
        load("patterns/a.rle")


def test_a_broken_table_gives_its_line_in_the_pattern_file():
    with pytest.raises(LifelabError, match="<text>:8: "):
        loads(lone_cell("Foo, I think") + table("Foo", 9))
    with pytest.raises(LifelabError, match="a table, not a pattern"):
        loads(table("Foo", 2))


def test_a_table_in_a_forum_post_ends_at_its_tag():
    post = f"[code]{lone_cell('Foo')}[/code]\nThe rule:\n[code]{table('Foo', 2)}[/code]\nThanks\n"
    assert next_state(loads(post)) == 2


def test_odd_line_ends_in_a_tables_comment_are_carried():
    pattern = loads(lone_cell("Foo") + table("Foo", 2) + "# a\x0cb\x85c\u2028d\n")
    pattern.save("a.mc")
    assert load("a.mc") == pattern


def test_a_name_in_a_file_is_never_a_path(tmp_path):
    Path("in").mkdir()
    Path("Foo.rule").write_text(table("Foo", 2))
    for name in "../Foo", "../Foo.rule", "Foo.rule", tmp_path / "Foo", tmp_path / "Foo.rule":
        Path("in/a.rle").write_text(lone_cell(name))
        with pytest.raises(LifelabError):
            load("in/a.rle")
    with pytest.raises(LifelabError):  # As the viewer opens what its page sends.
        pattern_in(lone_cell("Foo").encode(), str(tmp_path / "a.rle"))


def life(state, neighbours):
    return sum(neighbours) == 3 or (state and sum(neighbours) == 2)


@lifelab.rule(states=3)
def seeds(state, neighbours):
    return (state + 1) % 3 if neighbours.count(1) == 2 else state


def wireworld(state, neighbours, random):
    return random.random() < 0.5


def sample(rule):
    rule = Rule(rule).with_grid("T12,9")
    return Pattern.from_numpy(random_states((9, 12), f"/2/{max(rule.states, 2)}"), rule=rule)


def test_a_python_rule_that_has_a_notation_is_saved_as_that():
    assert "rule = B3/S23:T12,9\n" in sample(life).to_rle()


@pytest.mark.parametrize("suffix", [".rle", ".mc.gz"])
def test_a_saved_pattern_carries_its_table(suffix):
    for rule in seeds, loads(lone_cell("Life") + table("Life", 2)).rule:
        pattern = sample(rule).with_metadata(comments=["@RULE Other", "@ @RULE Other"])
        pattern.save(f"a{suffix}")
        load(f"a{suffix}").save(f"b{suffix}")
        for again in load(f"b{suffix}"), load(f"a{suffix}", rule=rule):
            assert (again, again.comments) == (pattern, pattern.comments)


@pytest.mark.parametrize("suffix", [".cells", ".lif"])
def test_the_two_state_formats_carry_a_table_too(suffix):
    two_states = table("Foo", 0).replace("states:4", "states:2")
    pattern = sample(loads(lone_cell("Foo") + two_states).rule)
    pattern.save(f"a{suffix}")
    assert (load(f"a{suffix}"), load(f"a{suffix}").comments) == (pattern, ())


@pytest.mark.parametrize("suffix", [".rle", ".mc", ".cells", ".lif"])
def test_any_other_python_rule_must_be_given_again(suffix):
    sample(wireworld).save(f"a{suffix}")
    with pytest.raises(LifelabError, match=r"function 'wireworld'.*give it again"):
        load(f"a{suffix}")
    assert load(f"a{suffix}", rule=wireworld) == sample(wireworld)


@pytest.mark.parametrize(
    "text",
    [
        "R5,C0,M1,S34..58,B34..45,NM:T20,20",
        "R5, C2, S33-57, B34-45, NM : T20,20",
        "5,34,45,34,58:T20,20,",
    ],
)
def test_a_rule_in_a_header_may_have_commas(text):
    assert loads(f"x = 3, y = 1, rule = {text}\n3o!").rule == Rule("Bosco:T20,20")


WIRES = (
    "1,0,0,0,0,0,0,0,0,0,0,0,0,2,2,2,2,2,2,2,2,2,0,3,3,3,3,3,3,3,3,3,\n#RULE 0,3,1,1,3,3,3,3,3,3"
)
HISTORY = "1,0,1,0,0,0,1,0,0,0,0,0,0,2,2,1,1,2,2,2,2,2,0,2,2,2,1,2,2,2,2,2"


@pytest.mark.parametrize(
    ("game", "text", "rule", "states"),
    [
        ("Larger than Life", "R5,C0,M1,S34..58,B34..45,NM", "Bosco", [1, 1, 1]),
        ("Special rules", "WireWorld", "WireWorld", [1, 2, 3]),
        ("Rules table", WIRES, "WireWorld", [1, 2, 3]),
        ("Rules table", "1,0,0,0,0,0,1,0,0,0,0,0,0,0,0,1,1", "Life", [1, 1, 1]),
        ("Rules table", "1,0,0,0,0,1,0,0,0,0,0,0,0,2,2,2,2,2,2,2,2,2", "/2/3", [1, 2, 1]),
        ("Rules table", HISTORY, "LifeHistory", [1, 2, 3]),
        ("Rules table", HISTORY + ",0,4", "LifeHistory", [1, 2, 5]),
    ],
)
def test_mcells_other_games(game, text, rule, states):
    pattern = loads(f"#MCell 4\n#GAME {game}\n#RULE {text}\n#BOARD 20x20\n#WRAP 1\n#L ABC")
    assert pattern.rule == Rule(f"{rule}:T20,20")
    assert pattern.to_numpy(pattern.bounding_box).tolist() == [states]
