"""Files as people have them give the right cells in the right place; broken ones say why."""

import gzip
import io
import re
import tracemalloc
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from folders import FIXTURES
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from reference import random_states

from lifelab import Box, LifelabError, Pattern, Rule, load, loads
from lifelab._formats import apgcode, archives, encode, runlength
from lifelab._formats.reading import read
from lifelab._pattern import document_of

GLIDER = [[0, 1, 0], [0, 0, 1], [1, 1, 1]]
FILES = {  # Each is the glider: its text, its top left and its rule.
    "rle": ("#C Hello!\nx = 3, y = 3, rule = B36/S23\nbo$2bo$\n3o!\n", (0, 0), "B36/S23"),
    "rle-pos": ("#CXRLE Pos=-7,4\nx = 0, y = 0\n$2bo$3bo$b3o!\n", (-6, 5), "B3/S23"),
    "rle-grid": ("x = 3, y = 3, rule = 23/3:T9,9\nbo$2bo$3o!\n", (-1, -1), "B3/S23:T9,9"),
    "rle-grid-no-size": ("x = 0, y = 0, rule = 23/3:P9,0\nbo$2bo$3o!\n", (-4, 0), "B3/S23:P9,0"),
    "rle-bare": ("bo$2bo$3o!\n", (0, 0), "B3/S23"),
    "rle-marked-cell": ("bx$2bo$3o!\n", (0, 0), "B3/S23"),
    "rle-one-line": ("x = 3, y = 3, rule = B36/S23 bo$2bo$3o!\n", (0, 0), "B36/S23"),
    "rle-spaced-rule": ("x = 3, y = 3, rule = Day & Night\nbo$2bo$3o!\n", (0, 0), "Day & Night"),
    "rle-old": ("#P 5 5\n#r 23/36\nx=3,y=3\nbo$2\n#C a!\nbo$3o! 3o\n", (0, 0), "B36/S23"),
    "macrocell": ("[M2] (golly)\n#R B36/S23\n.*$..*$***$\n4 0 0 0 1\n", (0, 1), "B36/S23"),
    "macrocell-leaf": ("[M2]\n.*$..*$***$\n", (-4, -3), "B3/S23"),
    "macrocell-states": (
        "[M2]\n#R /2/3\n1 0 1 0 0\n1 0 0 1 0\n1 1 1 0 0\n1 1 0 0 0\n2 1 2 3 4\n",
        (-2, -1),
        "/2/3",
    ),
    "plaintext": ("!Name: Glider\n!\n\n.O\n..O\nOOO\n", (0, 1), "B3/S23"),
    "plaintext-bare": (".*.\n..*\n***\n", (0, 0), "B3/S23"),
    "plaintext-spaces": (" O\n  O\nOOO\n", (0, 0), "B3/S23"),
    "life-1.05": ("#Life 1.05\n#R 23/36\n#P -1 2\n.*\n..*\n#P -1 4\n***\n", (-1, 2), "B36/S23"),
    "plaintext-hash": ("!See #P 4\n.O.\n..O\nOOO\n", (0, 0), "B3/S23"),
    "life-1.05-bare": ("#R 23/36\n.*\n..*\n***\n", (0, 0), "B36/S23"),
    "life-1.06": ("#Life 1.06\n0 -1\n1 0\n-1 1\n0 1\n1\t1\n1 1\n", (-1, -1), "B3/S23"),
    "mcell": ("#MCell 4.20\n#GAME Life\n#RULE 23/36\n#L .A$2.\n#L A$3A\n", (0, 0), "B36/S23"),
    "mcell-board": ("#MCell 4\n#BOARD 10x8\n#WRAP 1\n#L .A$2.A$3A\n", (-1, -1), "Life:T10,8"),
    **{
        name: (text, (0, 0), "B3/S23")
        for name, text in {
            "csv": "0,1,0\n0,0,1\n1,1,1\n",
            "digits": "010\n001\n111\n",
            "r-csv": '"","V1","V2","V3"\n"1",0,1,0\n"2",0,0,1\n"3",1,1,1\n',
            "r-table": '"V1" "V2" "V3"\n"1" 0 1 0\n"2" 0 0 1\n"3" 1 1 1\n',
            "r-print": "     [,1] [,2] [,3]\n[1,]  0  1  0\n[2,]  0  0  1\n[3,]  1  1  1\n",
            "r-logical": "a\tb\tc\nx\tFALSE\tTRUE\tFALSE\ny\tFALSE\tFALSE\tTRUE\nz\tTRUE\t1\t1\n",
            "pandas": ",0,1,2\n0,0,1,0\n1,0,0,1\n2,1,1,1\n",
            "pandas-no-index": "0,1,2\n0,1,0\n0,0,1\n1,1,1\n",
            "sheet": "sep=;\n0,0;1,0;0,0;\n0;0;1;\n1;1;1;\n;;;\n",
            "savetxt": "# board\n0.0e+00 1.0e+00 0.0e+00\n0.0 0.0 1.0\n1. 1. 1.\n# end\n",
            "wolfram": "{{0, 1, 0}, {0, 0,\n 1}, {1, 1, 1}}\n",
            "numpy-print": "[[0 1 0]\n [0 0 1]\n [1 1 1]]\n",
        }.items()
    },
}
VARIANTS = {
    "clean": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "no-last-newline": lambda text: text.rstrip().encode(),
    "blank-lines-round": lambda text: f"\n\n{text}\n\n".encode(),
    "indented": lambda text: re.sub("(?m)^", "    ", text).encode(),
    "trailing-spaces": lambda text: text.replace("\n", "  \n").encode(),
    "title": lambda text: f"Zoë's glider, found in 1970\n\n{text}".encode("latin-1"),
    "fenced": lambda text: f"```\n{text}```\n".encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


def npy(array, **options):
    file = io.BytesIO()
    np.save(file, array, **options)
    return file.getvalue()


@pytest.mark.parametrize("name", FILES)
def test_each_format_and_its_ordinary_variants_give_the_glider(name):
    text, corner, rule = FILES[name]
    for variant, saved in VARIANTS.items():
        pattern = loads(saved(text))
        assert (pattern.bounding_box, pattern.rule) == ((*corner, 3, 3), Rule(rule)), variant
        assert pattern.to_numpy(pattern.bounding_box).tolist() == GLIDER, variant


@pytest.mark.parametrize("name", ["rle", "rle-pos", "macrocell", "plaintext", "life-1.05", "r-csv"])
@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_letter_case_does_not_matter(name, case):
    assert loads(case(FILES[name][0])) == loads(FILES[name][0])


@pytest.mark.parametrize("dtype", ["?", ">i4", "f8"])
@pytest.mark.parametrize("order", "CF")
def test_an_array_of_any_type_and_order_loads(dtype, order):
    assert loads(npy(np.array(GLIDER, dtype, order=order))).to_numpy().tolist() == GLIDER


def test_a_count_before_a_row_end_skips_rows():
    pattern = loads("3o4$3o!")
    assert (pattern.population, pattern.bounding_box) == (6, (0, 0, 3, 5))


def test_a_blinker_turns_across_the_seam_of_a_torus():
    later = loads("x = 7, y = 5, rule = B3/S23:T7,5\n2o4bo!").evolve(1)
    assert np.argwhere(later.to_numpy()).tolist() == [[0, 0], [1, 0], [4, 0]]


@pytest.mark.parametrize("text", ["x = 0, y = 0\n!", "[M2]\n", "!Name: Void", "#Life 1.06", "{{}}"])
def test_an_empty_pattern_loads_steps_and_saves(text):
    later = loads(text).evolve(3)
    for suffix in ".rle", ".mc", ".cells", ".lif", ".npy":
        assert loads(encode(document_of(later), suffix)).population == 0


@pytest.mark.parametrize("gap", [10**15, 2**63, 10**40])
def test_cells_may_be_any_distance_apart(gap):
    pattern = loads(f"bo$2bo$3o{gap}${gap}bo${gap + 1}bo${gap - 1}b3o!")
    glider = loads("bo$2bo$3o!")
    assert pattern == glider | glider.translate(gap - 1, gap + 2)


@pytest.mark.parametrize("chunk", [1, 7, 100])
@pytest.mark.parametrize("rule", ["B3/S23", "23/3/256"])
def test_runs_may_be_cut_into_chunks_and_lines_anywhere(chunk, rule, monkeypatch):
    states = random_states((9, 40), rule)
    states[3:6], states[7, 5:30] = 0, 1
    pattern = Pattern.from_numpy(states, rule=rule)
    *header, body = encode(document_of(pattern), ".rle").decode().split("\n", 2)
    monkeypatch.setattr(runlength, "CHUNK", chunk)
    assert loads("\n".join([*header, *body])) == pattern


def test_a_rule_in_a_title_is_honoured():
    for title in "Rule: B2/S", "Seeds, rule = B2/S,,", "# rule: B2/S":
        assert loads(f"{title}\n0,1\n1,1").rule == Rule("B2/S")
    assert loads("# my rule: be brief\n0,1\n1,1").rule == Rule("Life")


def test_row_names_that_could_be_states_are_told_by_the_header():
    printed = "   0  1  2\n0  0  1  0\n1  1  0  1\n"
    assert loads(printed).to_numpy().tolist() == [[0, 1, 0], [1, 0, 1]]


def test_two_letter_states():
    assert loads("x=0,y=0,rule=23/3/256\nX2pAyO!").to_numpy().tolist() == [[24, 25, 25, 255]]
    mcell = "#MCell 4\n#GAME Generations\n#RULE 23/3/256\n#L X2aAjO"
    assert loads(mcell).to_numpy().tolist() == [[24, 25, 25, 255]]


def test_the_callers_rule_applies_once_the_files_has_placed_the_cells():
    placed = loads("x = 3, y = 1, rule = WireWorld:T9,9\n3o!", rule="B2/S")
    assert (placed.bounding_box, placed.rule) == ((-1, 0, 3, 1), Rule("B2/S"))
    assert loads("3o!", rule="Life:T8,8").bounding_box == (0, 0, 3, 1)
    assert loads("8o!", rule="Life:T8,8").bounding_box == (-4, 0, 8, 1)
    board = loads("2,0,0,0\n0,0,0,0", rule="/2/3:T")
    assert (str(board.rule), board.to_numpy().tolist()) == ("/2/3:T4,2", [[2, 0, 0, 0], [0] * 4])


REFUSED = [
    ("", "f: there is no pattern"),
    ("Dear Bob,\nno pattern here", "f:1: 'Dear Bob,' starts no pattern"),
    ("<!DOCTYPE html>\n<p>3o!", "f:1: this is a web page"),
    ("3o!".encode("utf-16-le"), "UTF-8"),
    (b"PK\x03\x04", "zip archive"),
    ("x = 3, y = 3\nbo$\n  2?o$3o!", "f:3:4: '?' is not a cell"),
    ("bo$2?o$\n3o!", "f:1:5: '?' is not a cell"),
    ("x = 3, y = 1\n.AB!", "f:2:3: B3/S23 has no state 2; its last is 1"),
    ("x = 3, y = 3\nbo$2", "f:2:4: a count has no cell after it"),
    ("x = 3, y = 3\nbo$2bo\n", "f:2: the cells stop after 2 of 3 rows"),
    ("x = 3, y = 3, rule = B3/S2", "f:1: the cells stop after 0 of 3 rows"),
    ("x = 3, y = 3, rul = B2/S\n3o!", "f:1: the header should be like"),
    ("#C\nx = 1, y = 1, rule = R0,C0,M1,S3..5,B3..4,NM\no!", "f:2: rule 'R0,C0"),
    ("#CXRLE Pos=1\no!", "f:1: Pos's y must be a whole number"),
    ("#CXRLE Gen=-1\no!", "f:1: the generation must be"),
    ("99999999999999999999o!", "a run has more than 100,000,000 live cells"),
    ("100000000o$" * 101, "more than 10,000,000,000 live cells"),
    ("x = 1, y = 1\n" + "9" * 5000 + "bo!", "more than 4,000 digits"),
    ("[M2]\n*$\n4 1 0 0 7", "f:3: node 7 is not defined"),
    ("[M2]\n*$\n5 1 0 0 0", "f:3: node 1 is of level 3, not 4"),
    ("[M2]\n*$\n4 1 0", "f:3: a node is a level and four children"),
    ("[M2]\n*$\n4 1 0 0 0\n**$", "f:4: the last node is not the largest"),
    ("[M2]\n#R B3/S23\n#C A gu", "f:3: the file ends within a line"),
    ("[M2]\n.*$..*$***$\n4 0 0 0 1\n#R B36/S23\n", "f:4: the rule must stand above"),
    ("#CXRLE Pos=-4,-4\nx = 8, y = 8, rule = Life:T8,8\n8o$8o", "f:3: the cells stop after 2 of 8"),
    ("[M2]\n*********$", "f:2: a leaf is 8 rows"),
    ("[M2]\n$$$$$$$$*$", "f:2: a leaf is 8 rows"),
    ("[M2]\n1 0 2 0 0", "f:2: B3/S23 has no state 2"),
    ("[M2]\n999999999 0 0 0 0", "levels deep"),
    ("!Name: A\n..O?.\nOOO", "f:2: '?' is not a cell"),
    ("O.O\nO . O", "f:1: 'O.O' is not a cell"),
    ("#Life 1.06\n0 1\n2", "f:3: a position is two numbers"),
    ("#Life 1.05\n#P 0 0\n.*?", "f:3:3: '?' is not a cell"),
    ("#MCell 4\n#GAME User DLL\n#L A", "f:2: MCell's game 'User DLL' is not supported"),
    ("#MCell 4\n#L A$\n#L 2.?", "f:3:6: '?' is not a cell"),
    ("0,1,0\n0,1", "f:2: this row has length 2"),
    ("NA,0,1\n0,1,1", "f:1: 'NA' is not a cell's state"),
    ("#DIV/0!,0,1\n0,1,1", "f:1: '#DIV/0!' is not a cell's state"),
    ("0 0\n1 0\n2 0", "f:3: B3/S23 has no state 2"),
    (npy(np.ones((3, 3))).replace(b"'<f8'", b"(   )"), "header is damaged"),
    ("0 1\n0.5 1", "f:2: B3/S23 has no state 0.5"),
    ("{{0, 1},\n{1, 0", "f:2: a matrix is a closed list"),
    (gzip.compress(b"3o!")[:-6], "cut short"),
    (gzip.compress(b"3o!")[:-8] + bytes(8), "damaged"),
    (npy(np.ones(3)), "2-D array"),
    (npy(np.ones((3, 3)))[:-1], "cut short"),
    (npy(np.full((3, 3), 2)), "holds no rule"),
    (npy(np.ones((3, 3), object), allow_pickle=True), "numbers or Booleans"),
]


@pytest.mark.parametrize(("data", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_a_broken_file_is_refused_with_its_place_and_cause(data, message):
    with pytest.raises(LifelabError, match=re.escape(message)):
        read(data if isinstance(data, bytes) else data.encode(), "f")


def test_a_pattern_outside_its_grid_is_refused():
    with pytest.raises(LifelabError, match="grid"):
        loads("x = 5, y = 1, rule = B3/S23:T4,4\n5o!")


def test_a_gzip_bomb_is_refused_in_little_memory():
    bomb = gzip.compress(bytes(1 << 22)) * 1000
    tracemalloc.start()
    with pytest.raises(LifelabError, match="unpacks to more than"):
        loads(bomb)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 64 << 20


def test_apgcodes():
    assert apgcode.decode("xq4_153").bitmap(Box(0, 0, 3, 3)).to_states().tolist() == [
        [1, 1, 1],
        [0, 0, 1],
        [0, 1, 0],
    ]
    for gap, text in {1: "0", 2: "w", 3: "x", 4: "y0", 39: "yz", 40: "yz0", 81: "yzyzx"}.items():
        states = np.zeros((11, gap + 2), np.uint8)
        states[0, 0] = states[0, -1] = states[10, 0] = 1
        assert apgcode.wechsler(states) == f"1{text}1zz1"
        assert_array_equal(loads(f"xs3_1{text}1zz1").to_numpy(), states)
    assert loads("\ufeffxs4_33\r\n", rule="Life:T2,2").bounding_box == (-1, -1, 2, 2)
    with pytest.raises(LifelabError, match="without its count"):
        apgcode.decode("xs1_1y")


SEEDS = [text.encode() for text, _, _ in FILES.values()]
SEEDS += [path.read_bytes() for path in sorted(FIXTURES.glob("saved.*"))]
SPLICES = st.binary(max_size=3) | st.text('0129-$!#.*obApy \n,"{}', max_size=4).map(str.encode)


@pytest.mark.filterwarnings("ignore:.*cut short")
@given(st.sampled_from(SEEDS), st.lists(st.tuples(st.integers(0, 200), st.integers(0, 4), SPLICES)))
@settings(derandomize=True, deadline=None, max_examples=300)
def test_any_damage_gives_a_pattern_or_a_refusal(data, edits):
    for place, cut, splice in edits:
        place %= len(data) + 1
        data = data[:place] + splice + data[place + cut :]
    with suppress(LifelabError):
        assert isinstance(loads(data), Pattern)


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("x = 3, y = 1, rule = B36/S23\n#r B2/S\n3o!", "B36/S23"),
        ("x = 3, y = 1\n#r B2/S\n3o!", "B2/S"),
        ("x = 3, y = 1, rule = B36/S23 4 cells later\n3o2!", "B36/S23"),
        ("x = 3, y = 1, rule = Day & Night, by me\n3o!", "Day & Night"),
        ("x = 3, y = 1, rule = B36 / S23 : T8, 6 (small)\n3o!", "B36/S23:T8,6"),
        ("[M2]\n#RB36/S23\n#Random notes\n***$", "B36/S23"),
        ("#Life 1.05\n#R 23/36\n#N\n***", "Life"),
        ("#MCell 4\n#GAME Life\n#RULE 23/3\n#CCOLORS 9\n#L ABH", "Life"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*is a rule")
def test_odd_files_are_read_as_golly_reads_them(text, rule):
    pattern = loads(text)
    assert (pattern.rule, pattern.to_numpy(pattern.bounding_box).tolist()) == (
        Rule(rule),
        [[1] * 3],
    )


@pytest.mark.parametrize(
    "text",
    [
        "x = 3, y = 3\nbo$2bo$2o",
        "x = 9, y = 9, rule = Life:T9,9\nbo$2bo",
        "[M2] (golly)\n#R B3/S23\n#C A gun\n",
    ],
)
def test_a_file_that_may_be_cut_short_gives_a_warning(text):
    with pytest.warns(UserWarning, match="cut short"):
        loads(text)


@pytest.mark.parametrize("tags", ["[code]{}[/code]", "[CODE]\n{}\n[/CODE]", "<pre>{}</pre>"])
def test_forum_tags_may_stand_round_any_format(tags):
    for text, _, _ in FILES.values():
        assert loads(tags.format(text.rstrip())) == loads(text)


@pytest.mark.parametrize("note", ["```", "[code]o[/code]", "<pre>"])
def test_a_tag_in_a_note_is_text(note):
    pattern = loads(f"#N {note}\n#O {note}\n#C {note}\nx = 3, y = 1\n3o!")
    assert (pattern.name, pattern.author, *pattern.comments) == (note,) * 3


@pytest.mark.parametrize(
    "rule", ["B3/S 23", "B3/S23:T 10,20", "B3/S23: T10 , 20", "B2/S34 H", "B3/S23 History"]
)
def test_spaces_in_a_headers_rule_drop_nothing(rule):
    assert loads(f"x = 3, y = 1, rule = {rule}\n3o!").rule == Rule(rule)


def test_words_dropped_from_a_rule_give_a_warning():
    with pytest.warns(UserWarning, match="only 'Life' is a rule"):
        loads("x = 3, y = 1, rule = Life without Deth\n3o!")


def test_the_names_in_an_archive_are_read_as_paths(tmp_path):
    (path := tmp_path / "a.zip").write_bytes(zipped({"./readmem.rle": "o!", "a\\b.rle": "2o!"}))
    with pytest.raises(LifelabError, match="several"):
        load(path)
    assert [load(path / name).population for name in ("readmem.rle", "a/b.rle")] == [1, 2]


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize("name", ["a.rle", "deep/a.rle.gz", "../a"])
def test_a_zip_archive_of_one_pattern_opens(name):
    others = dict.fromkeys(["init.lua", "README.txt", "__MACOSX/._a.rle", "Foo.rule"], "o!")
    content = gzip.compress(b"3o!") if name.endswith(".gz") else "3o!"
    assert loads(zipped({**others, name: content})) == loads("3o!")


def test_one_of_several_patterns_is_picked_by_its_path(tmp_path):
    (path := tmp_path / "all.zip").write_bytes(zipped({"a.rle": "o!", "in/b.rle": "2o!"}))
    with pytest.raises(LifelabError, match=r"'a.rle', 'in/b.rle'; pick one .*all.zip/a.rle"):
        load(path)
    with pytest.raises(LifelabError, match=r"has no 'c.rle'"):
        load(path / "c.rle")
    assert load(path / "in" / "b.rle").population == 2
    assert list(tmp_path.iterdir()) == [path]


def test_the_limit_on_unpacking_holds_in_a_zip_archive(monkeypatch):
    monkeypatch.setattr(archives, "most_unpacked", lambda packed: 1000)
    for content in b"o" * 2000, gzip.compress(b"o" * 2000):
        with pytest.raises(LifelabError, match="unpacks to more than"):
            loads(zipped({"a.rle": content}))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (zipped({"make.lua": "3o!"}), "no script is run"),
        (zipped({"[Content_Types].xml": ""}), "save it as CSV"),
        (zipped({"a.rle": zipped({"a.rle": "o!"})}), "inside another"),
        (zipped({"a.rle": "o!"}, zipfile.ZIP_BZIP2), "unpack it first"),
        (zipped({"a.rle": "3o!"}, zipfile.ZIP_STORED).replace(b"3o!", b"2o!"), "damaged"),
        (zipped({"a.rle": "?o!"}), "/a.rle:1:1: '?' is not a cell"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_archive_that_cannot_be_read_says_why(data, message):
    with pytest.raises(LifelabError, match=re.escape(message)):
        loads(data)
