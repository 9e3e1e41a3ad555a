"""A .rule file means what Golly's manual says, is found in the right place, and travels."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from golly import RULES, bgolly, needs_bgolly
from numpy.testing import assert_array_equal
from reference import life_step
from shell import assert_refused, lifelab
from tables import KINDS, RandomTable

from lifelab import LifelabError, Pattern, Rule, evolve, load, rule
from lifelab._rules import automaton_of, places
from lifelab._rules.parsing import parse_rule
from lifelab._rules.rule_files import rule_section

BOARD = np.random.default_rng(0).integers(4, size=(40, 40), dtype=np.uint8)
HEAD = "@RULE Drift\n@TABLE\nn_states:3\nneighborhood:vonNeumann\nsymmetries:none\n"
DRIFT = HEAD + "var a={1,2}\n0,0,0,0,a,a\n1,0,0,0,0,0\n200000\n"
TIDY = DRIFT.replace("200000", "2,0,0,0,0,0")
TREE = "@RULE Drift\n@TREE\nnum_states=2\nnum_neighbors=4\nnum_nodes=5\n"
ALL_DIE = "1 0 0\n2 0 0\n3 1 1\n4 2 2\n5 3 3\n"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("LIFELAB_RULES", raising=False)


def written(text, path="Drift.rule"):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_bytes(text.encode())
    return Path(path)


def walked(tree, board):
    """One generation on a torus, by a tree alone."""
    nodes = np.full(board.shape, tree.root)
    for dx, dy in tree.offsets:
        nodes = tree.table[nodes + np.roll(board, (-dy, -dx), (0, 1))]
    return nodes


@pytest.mark.parametrize(("shape", "symmetry"), KINDS)
def test_every_symmetry_follows_the_manual(shape, symmetry):
    table = RandomTable(shape, symmetry)
    tree = automaton_of(Rule(written(table.text()))).tree
    assert_array_equal(walked(tree, BOARD), table.step(BOARD))


@needs_bgolly
@pytest.mark.parametrize("kind", [("vonNeumann", "permute"), ("hexagonal", "rotate3")])
def test_bgolly_agrees_with_the_oracle(kind, tmp_path):
    table = RandomTable(*kind)
    start = Pattern.from_numpy(
        BOARD, rule=Rule(written(table.text(), "Random.rule")).with_grid("T")
    )
    Path("in.rle").write_text(start.to_rle().partition("@RULE")[0])
    bgolly(Path("in.rle"), Path("out.rle"), start.rule, 1, "-s", f"{tmp_path}/")
    assert_array_equal(
        load("out.rle", rule=start.rule.with_grid(None)).to_numpy(), table.step(BOARD)
    )


def test_a_table_of_many_states_runs_though_most_of_them_stay():
    table = RandomTable("Moore", "none")
    wide = Rule(written(table.text(states=256)))
    assert len(automaton_of(wide).tree.offsets) == 10
    assert_array_equal(evolve(BOARD, 1, rule=wide), table.step(BOARD))
    assert_array_equal(evolve(BOARD + 200, 1, rule=wide), BOARD + 200)


def test_permute_and_wide_variables_are_not_expanded():
    variables = "".join(f"var {v}={{{','.join(map(str, range(200)))}}}\n" for v in "abcdefgh")
    head = "@TABLE\nn_states:200\nneighborhood:Moore\nsymmetries:permute\n"
    tree = automaton_of(Rule(written(head + variables + "a,1,2,3,b,c,d,e,f,7"))).tree
    ring = np.stack([np.roll(BOARD, (y - 1, x - 1), (0, 1)) for y, x in np.ndindex(3, 3)])
    has_all = np.all([(np.delete(ring, 4, 0) == state).any(axis=0) for state in (1, 2, 3)], axis=0)
    assert_array_equal(walked(tree, BOARD), np.where(has_all, 7, BOARD))


def test_a_rule_past_the_limit_is_refused():
    variables = "".join(f"var {v}={{{','.join(map(str, range(256)))}}}\n" for v in "abcd")
    head = "@TABLE\nn_states:256\nneighborhood:Moore\nsymmetries:none\n"
    nodes = TREE.replace("=5", "=9999999")
    for text in head + variables + "0,a,b,c,d,a,b,c,d,1", nodes:
        with pytest.raises(LifelabError, match=r"Drift.rule:\d: the rule is too large"):
            Rule(written(text))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + DRIFT.replace("\n", "\r\n"),
        DRIFT.replace("\n", "\r"),
        "\n# From the forum\n" + DRIFT.replace("\n", "  \n\xa0   "),
        DRIFT.replace(",", ", ").replace(":", ": ").replace("=", " = ").rstrip(),
        DRIFT.replace("neighborhood:vonNeumann", "Neighbourhood: von Neumann  # four"),
        DRIFT.replace("a,a\n", "a,a;  moves east\n") + "@ICONS\ncircles\n@TREE\nignored",
        DRIFT.removeprefix("@RULE Drift\n"),
        DRIFT + DRIFT.replace("Drift", "Other") + "@COLORS\n1 2 3 4",
    ],
    ids=range(8),
)
def test_a_file_may_be_saved_in_any_usual_way(text):
    found = Rule(written(text))
    assert (str(found), automaton_of(found).about.colours) == ("Drift", ())
    assert found == Rule(written(DRIFT))
    saved = [
        line.partition("#")[0].strip() for line in automaton_of(found).about.file_text.splitlines()
    ]
    assert saved[:9] == TIDY.splitlines()
    assert evolve([[0, 0, 0], [2, 0, 0], [0, 0, 0]], 1, rule=found)[1].tolist() == [0, 2, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "1: there is no @TABLE or @TREE"),
        (DRIFT.encode("utf-16-le").decode(), "1: there is no @TABLE or @TREE; save it as UTF-8"),
        (DRIFT.replace("Drift", "../x"), "1: a rule's name has no slash"),
        (DRIFT.replace(":3", ":257"), "3: n_states must be from 2 to 256"),
        (DRIFT.replace("vonNeumann", "Margolus"), "4: neighborhood is one of vonNeumann, Moore"),
        (DRIFT.replace("none", "rotate8"), "5: symmetries is one of none, reflect_horizontal"),
        (DRIFT.replace("symmetries:none\n", ""), "5: a table needs a line symmetries"),
        (HEAD + "\n# why\n0,1,2", "8: a transition has 6 entries"),
        (HEAD + "000001\n" * 300_001, "2: this section is too large"),
        (HEAD + ",", "6: a transition has 6 entries"),
        (HEAD + "0,1,2,0,0,3", "6: a state must be from 0 to 2, not '3'"),
        (HEAD + "0,1,q,0,0,1", "6: 'q' is neither a state nor a variable"),
        (HEAD + "var a={}", "6: a variable is written as"),
        (HEAD + "var a={0-2}", "6: '0-2' is neither a state nor a variable"),
        (DRIFT + "0,1,1,0,0,a", "10: the next state 'a' is a variable that no cell sets"),
        (TREE.replace("=4", "=6"), "4: num_neighbors must be 4 or 8"),
        (TREE + "1 0", "6: a node is its depth and 2 numbers"),
        (TREE + "1 0 2", "6: there is no state with the number 2"),
        (TREE + "1 0 0\n3 0 0", "7: there is no earlier node of depth 2"),
        (TREE + ALL_DIE[:-6], "9: num_nodes is 5, but there are 4"),
        (TREE + ALL_DIE[:-6] + "4 2 2", "10: the last node is the root"),
    ],
    ids=lambda text: text[:30] if text[:1].isdigit() else "",
)
def test_a_broken_file_gets_its_line_and_cause(text, message):
    with pytest.raises(LifelabError) as refusal:
        Rule(written(text))
    assert str(refusal.value).startswith(f"Drift.rule:{message}")


def test_names_and_colours_are_kept():
    looks = "@NAMES\n1 slow\x1bone\n9 none\n@COLORS\n0 0 0 10 20 30 fade\n1 9 8 256 blue\nwords\n"
    automaton = automaton_of(pickle.loads(pickle.dumps(Rule(written(DRIFT + looks)))))
    assert automaton.about.names == ("state 0", "slow one", "state 2")
    assert automaton.about.colours == (None, (9, 8, 255), (10, 20, 30))


def test_a_file_of_colours_alone_dresses_a_built_in_rule():
    found = Rule(written("@RULE Seeds\n@COLORS\n1 9 8 7"))
    assert (found, automaton_of(found).about.colours) == (Rule("B2/S"), (None, (9, 8, 7)))


def test_a_life_like_table_is_that_rule_under_its_own_name():
    head = "@RULE Mine\n@TABLE\nn_states:2\nneighborhood:Moore\nsymmetries:permute\n"
    anything = "".join(f"var {v}={{0,1}}\n" for v in "abcdefgh")
    mine = Rule(
        written(head + anything + "0111000001\n1111000001\n1110000001\n1,a,b,c,d,e,f,g,h,0")
    )
    assert (str(mine), mine) == ("Mine", Rule("Life"))
    assert_array_equal(evolve(BOARD % 2, 1, rule=mine), life_step(BOARD % 2))


def test_a_name_is_looked_for_in_order(monkeypatch):
    def states(name, *nearby):
        return parse_rule(name, nearby)[0].states

    def table(name, count):
        return HEAD.replace("Drift", name).replace(":3", f":{count}")

    for folder, count in ("beside", 5), ("first", 6), ("second", 7), ("golly", 8):
        for name in "Seeds", "Drift", folder:
            written(table(name, count), f"{folder}/{name}.rule")
    monkeypatch.setenv("LIFELAB_RULES", places.os.pathsep.join(["missing", "first", "second"]))
    monkeypatch.setattr(places, "_golly_folders", lambda: [Path("golly")])
    own = places.in_sections(places.RuleFile(table("Other", 3) + table("Seeds", 4), "x.rle"))
    beside = places.in_folder(Path("beside"))
    assert [states("Seeds", own, beside), states("Seeds", beside), states("Seeds")] == [4, 5, 2]
    assert [states(name) for name in ("Drift", "drift:T9", "second", "golly")] == [6, 6, 7, 8]
    with pytest.raises(LifelabError, match=r"Nil.rule in the pattern's .*beside.*second.*golly"):
        states("Nil", own, beside)

    written(table("Drift", 9), "first/Drift.rule")
    assert states("Drift") == 9
    monkeypatch.setenv("LIFELAB_RULES", "second")
    assert states("Drift") == 7


@pytest.mark.parametrize("name", ["../Drift", "..\\Drift", "{}/Drift", "Drift.rule", "Dr*", "a\0"])
def test_a_name_is_never_a_path(name, tmp_path, monkeypatch):
    written(DRIFT)
    written(DRIFT, "rules/Drift.rule")
    monkeypatch.setenv("LIFELAB_RULES", "rules")
    with pytest.raises(LifelabError):
        parse_rule(name.format(tmp_path), [places.in_folder(Path("rules"))])


def test_a_python_rule_is_written_as_a_tree_with_its_looks():
    @rule(states=4, names=["a", "b", "c", "d"], colours=[None, (1, 2, 3), None, None])
    def life(state, neighbours):
        return (state + neighbours[0] + 2 * neighbours[4]) % 4

    name, text = rule_section(automaton_of(life))
    back = automaton_of(Rule(written(text)))
    assert (back.text, back.about.names, back.about.colours[1]) == (
        name,
        ("a", "b", "c", "d"),
        (1, 2, 3),
    )
    expected = (BOARD + np.roll(BOARD, (1, 1), (0, 1)) + 2 * np.roll(BOARD, -1, 1)) % 4
    assert_array_equal(walked(back.tree, BOARD), expected)
    assert rule_section(automaton_of(rule(lambda s, n, random: random.randrange(2)))) is None


@pytest.mark.parametrize(
    ("name", "kept"),
    [("Seeds", True), ("Life", False), ("b3s23", False), ("LifeSuper", False)],
)
def test_a_table_is_saved_under_a_name_that_golly_cannot_mistake(name, kept):
    saved, text = rule_section(automaton_of(Rule(written(DRIFT.replace("Drift", name)))))
    assert (saved == name, text) == (kept, TIDY.replace("Drift", saved))


@pytest.mark.parametrize("name", ["Größe", "Foo,", "Python(x)"])
def test_a_table_is_saved_under_a_name_that_a_header_can_hold(name):
    rule = Rule(written(DRIFT.replace("Drift", name)))
    assert rule_section(automaton_of(rule))[0].startswith("Lifelab-")


def test_the_shell_takes_a_file():
    assert "3 states" in lifelab("rule", f"{written(DRIFT)}:T8,8").stdout
    assert_refused(lifelab("rule", written(HEAD + "0,1")), "Drift.rule:6:")


@pytest.mark.skipif(not Path(RULES).is_dir(), reason="Golly is not installed")
def test_gollys_files_load_and_equal_their_built_in_namesakes():
    rules = {path.stem: Rule(path) for path in Path(RULES).glob("*.rule")}
    for name in "WireWorld", "Langtons-Ant", "Life", "BriansBrain", "StarWars":
        assert rules[name] == Rule(name)
    assert Rule("Langtons-Loops") == rules["Langtons-Loops"]
