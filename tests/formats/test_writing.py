"""What is saved comes back, in lifelab and in Golly; what a format cannot hold is refused."""

import tracemalloc
from dataclasses import replace

import pytest
from folders import FIXTURES
from golly import bgolly, needs_bgolly
from numpy.testing import assert_array_equal
from reference import random_states
from shell import assert_refused, lifelab

from lifelab import LifelabError, Pattern, load, loads, soup
from lifelab._formats import arrays, encode, writing
from lifelab._pattern import document_of, pattern_of

pytestmark = pytest.mark.filterwarnings("error")

GLIDER = loads("bo$2bo$3o!")


def sample(rule, shape=(21, 67), **fields):
    pattern = Pattern.from_numpy(random_states(shape, rule), rule=rule)
    if not pattern.rule.grid:
        pattern = pattern.translate(-30, 1000)
    return pattern_of(replace(document_of(pattern), **fields))


def saved(pattern, suffix, **options):
    return loads(encode(document_of(pattern), suffix), **options)


def full_square(level):
    nodes = "".join(f"{k} {k - 3} {k - 3} {k - 3} {k - 3}\n" for k in range(4, level + 1))
    return loads("[M2]\n" + "********$" * 8 + "\n" + nodes)


@pytest.mark.parametrize("suffix", [".rle", ".mc", ".RLE.GZ", ".mc.gz"])
@pytest.mark.parametrize("rule", ["B3/S23", "B03/S23:K70*,21", "/2/3", "23/3/256", "LifeHistory"])
def test_rle_and_macrocell_keep_everything(rule, suffix):
    pattern = sample(rule, generation=10**30 + 1)
    again = saved(pattern, suffix)
    assert (again, again.generation) == (pattern, pattern.generation)


@pytest.mark.parametrize("suffix", [".rle", ".mc", ".lif"])
@pytest.mark.parametrize("far", [7, -(10**15), 2**63, -(10**90)])
def test_positions_of_any_size_survive(far, suffix):
    pattern = GLIDER.translate(far, -far) | GLIDER.translate(-far, 3 * far)
    assert saved(pattern, suffix) == pattern


@pytest.mark.parametrize("suffix", [".cells", ".lif"])
def test_the_simple_formats_keep_a_rule_and_the_place_on_its_grid(suffix):
    pattern = sample("B36/S23:T90,30")
    assert saved(pattern, suffix) == pattern


@pytest.mark.parametrize("band", [10, 200])
def test_a_board_is_written_in_pieces(band, monkeypatch):
    monkeypatch.setattr(arrays, "_BAND", band)
    assert_array_equal(saved(sample("Life"), ".cells").to_numpy(), sample("Life").to_numpy())
    pattern = sample("345/2/4:T90,30")
    assert saved(pattern, ".npy", rule="345/2/4:T") == pattern


@pytest.mark.parametrize("suffix", [".rle", ".mc", ".cells", ".lif"])
@pytest.mark.parametrize("author", ["Zoë", "Ångström"])
def test_credits_survive_and_stay_text(author, suffix):
    comments = ("  indented", "", "Rule: B2/S", "XRLE Pos=9,9", "one\nx = 1, y = 1\r3o!\u2028#R /2")
    pattern = sample("B36/S23", name="two\nlines\x1b", author=author, comments=comments)
    again = saved(pattern, suffix)
    assert (again.name, again.author, again.rule) == ("two lines", author, pattern.rule)
    assert again.comments == (*comments[:4], "one", "x = 1, y = 1", "3o!", "#R /2")
    assert_array_equal(again.to_numpy(), pattern.to_numpy())


def test_rle_is_written_as_golly_writes_it():
    text = b"#CXRLE Pos=0,0\nx = 14, y = 5, rule = B3/S23\nbo$2b12o3$o!\n"
    assert encode(document_of(loads("bo$bb12o$$$o!")), ".rle") == text
    lines = encode(document_of(sample("23/3/256")), ".rle").splitlines()[2:]
    assert all(len(line) <= 70 and line[-1:] not in b"0123456789pqrstuvwxy" for line in lines)


def test_a_large_board_streams_out_and_comes_back(tmp_path):
    pattern = soup(3000, 3000, seed=1)
    tracemalloc.start()
    pattern.save(tmp_path / "soup.rle")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 16 << 20
    assert load(tmp_path / "soup.rle") == pattern


@pytest.mark.parametrize(
    ("pattern", "name", "cause"),
    [
        (GLIDER, "glider.txt", "end the name in one of .rle"),
        (GLIDER, "rle", "end the name in one of .rle"),
        (sample("/2/3"), "brain.cells", "holds two states"),
        (sample("/2/3"), "brain.lif.gz", "holds two states"),
        (sample("B03/S23", generation=1), "odd.cells", "holds no generation"),
        (sample("Life", generation=10**4000), "late.rle", "4,000 digits"),
        (GLIDER | GLIDER.translate(10**9, 10**9), "far.cells", ".mc"),
        *((full_square(200), f"full{suffix}", ".mc") for suffix in (".rle", ".lif", ".npy")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_a_format_cannot_hold_is_refused_and_harms_nothing(pattern, name, cause, tmp_path):
    (tmp_path / name).write_text("precious")
    with pytest.raises(LifelabError, match=cause):
        pattern.save(tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def test_an_astronomical_pattern_is_a_small_macrocell_file():
    assert saved(full_square(200), ".mc").population == 4**200


def test_no_gzip_file_is_written_that_would_be_refused(monkeypatch):
    monkeypatch.setattr(writing, "most_unpacked", lambda packed: 10)
    with pytest.raises(LifelabError, match=r"leave out \.gz"):
        saved(GLIDER, ".rle.gz")


@needs_bgolly
@pytest.mark.parametrize(
    ("rule", "suffix"),
    [
        *(("B3/S23", suffix) for suffix in (".rle.gz", ".mc.gz", ".cells", ".lif")),
        *(("B36/S23:T70,30", suffix) for suffix in (".rle", ".mc", ".lif")),
        *((rule, suffix) for rule in ("23/3/256", "LifeHistory") for suffix in (".rle", ".mc")),
    ],
)
def test_bgolly_reads_back_what_is_saved(rule, suffix, tmp_path):
    pattern = sample(rule, name="A $oup!", author="Zoë", comments=("x = 1\n3o!",))
    pattern.save(tmp_path / f"in{suffix}")
    bgolly(tmp_path / f"in{suffix}", tmp_path / "out.mc", pattern.rule, 0)
    expected = pattern.translate(30, -1000) if suffix == ".cells" else pattern
    assert load(tmp_path / "out.mc") == expected


@pytest.mark.parametrize(
    ("name", "rule", "corner", "generation"),
    [
        ("saved.rle", "B36/S23", (-7, 4), 12),
        ("saved.rle.gz", "B36/S23", (-7, 4), 12),
        ("saved.mc", "B36/S23", (-7, 4), 12),
        ("saved.counted.mc", "B36/S23", (-7, 4), 12),
        ("saved.lif", "B36/S23", (-7, 4), 0),
        ("saved.cells", "B36/S23", (0, 0), 0),
        ("saved.npy", "B3/S23", (0, 0), 0),
        ("saved.states.rle", "23/3/30:T20,16", (-7, 4), 12),
        ("saved.states.mc", "23/3/30:T20,16", (-7, 4), 12),
    ],
)
def test_files_saved_by_the_first_release_still_open(name, rule, corner, generation):
    """These files are never written again: they stand for those that users have kept."""
    pattern = load(FIXTURES / name)
    assert (str(pattern.rule), pattern.generation) == (rule, generation)
    assert pattern.bounding_box == (*corner, 3, 3)
    tip = 29 if "states" in name else 1
    assert pattern.to_numpy(pattern.bounding_box).tolist() == [[0, tip, 0], [0, 0, 1], [1, 1, 1]]
    credits = ("", "", ()) if name.endswith(".npy") else ("Glider", "Richard K. Guy", ("c/4",))
    assert (pattern.name, pattern.author, pattern.comments) == credits


def test_the_convert_command(tmp_path):
    assert lifelab("convert", FIXTURES / "saved.rle", tmp_path / "out.mc.gz").returncode == 0
    assert load(tmp_path / "out.mc.gz") == load(FIXTURES / "saved.rle")
    assert_refused(lifelab("convert", FIXTURES / "saved.states.mc", tmp_path / "a.cells"), "two")
    assert not (tmp_path / "a.cells").exists()


def test_convert_prints_rle_under_a_new_name():
    options = "--name", "Ship", "--author", "Ada", "--comment", "one", "--comment", "two"
    printed = loads(lifelab("convert", FIXTURES / "saved.rle", "-", *options).stdout)
    assert printed == load(FIXTURES / "saved.rle")
    assert (printed.name, printed.author, printed.comments) == (
        "Ship",
        "Ada",
        ("c/4", "one", "two"),
    )
