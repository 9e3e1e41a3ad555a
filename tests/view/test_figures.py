"""Figures of arrays, sequences and strips, read back and compared with the cells."""

import base64
import io
from xml.etree import ElementTree

import numpy as np
import pytest
import sample_models
from click.testing import CliRunner
from numpy.testing import assert_array_equal
from PIL import Image, ImageSequence

import lifelab
from lifelab import LifelabError, Pattern, Rule, Simulation, named, render, soup
from lifelab._cli import application
from lifelab._pictures.palette import THEMES, state_colours
from lifelab._view.text import TextView

REDS = [(state, 0, 0) for state in range(256)]  # A pixel's red is its state.
FOREST = lifelab.rule(states=3)(sample_models.forest)
SOLID = lifelab.rule(dimensions=3)(sample_models.solid)
BOARD = np.random.default_rng(0).integers(2, size=(9, 14))


@lifelab.rule(states=3, names=["soil", "tree", "fire"], colours=["black", "#008000", None])
def coloured(state, neighbours):
    return 2 if state == 1 and 2 in neighbours else state % 2


def images(figure):
    with Image.open(io.BytesIO(bytes(figure))) as image:
        return [np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(image)]


def drawn(source, states=2, **options):
    """Return the states in each frame."""
    figure = render(source, cell_size=1, colours=REDS[:states], **options)
    return np.array(images(figure))[..., 0]


@pytest.mark.parametrize("rule", [None, "B36/S23:P", "B03/S23:P", FOREST], ids=str)
def test_an_array_runs_as_evolve_runs_it(rule):
    options = {"rule": rule or "Life", "seed": 5}
    expected = [lifelab.evolve(BOARD, steps, **options) for steps in (0, 3, 6, 7)]
    assert_array_equal(
        drawn(BOARD, 2 + callable(rule), steps=7, every=3, rule=rule, seed=5), expected
    )
    assert_array_equal(
        drawn(BOARD, 2 + callable(rule), steps=7, format="png", **options), expected[-1:]
    )


def test_a_pattern_with_chance_is_rehearsed_and_drawn_alike():
    start = soup(9, 9, density=0.9, seed=1, rule=sample_models.contact)
    last = drawn(start, steps=30, every=30, seed=4)[-1]
    assert last.sum() == start.evolve(30, seed=4).population > 0


@pytest.mark.parametrize("form", [np.array, list, iter, np.ndarray.tolist])
def test_frames_are_drawn_as_given(form):
    run = lifelab.spacetime(BOARD, 4)
    assert_array_equal(drawn(form(run)), run)
    assert_array_equal(drawn(form(run), every=3, box=(1, 2, 5, 4)), run[[0, 3, 4], 2:6, 1:6])
    assert_array_equal(drawn(form(run[0])), run[:1])


def test_a_sequence_of_patterns_is_the_run():
    frames = Simulation(named("glider")).frames(8)
    assert bytes(render(frames)) == bytes(render(named("glider"), steps=8))


def test_a_row_makes_a_space_time_diagram():
    diagram = lifelab.spacetime(BOARD[0], 6, rule="Rule 30")
    assert_array_equal(drawn(BOARD[0], rule="Rule 30", steps=6), [diagram])
    assert_array_equal(drawn(BOARD[0], rule="Rule 30", steps=6, every=2), [diagram[::2]])
    assert_array_equal(drawn(diagram, rule="Rule 30"), [diagram])
    assert_array_equal(drawn(diagram), [diagram])
    growing = drawn(diagram, rule="Rule 30", format="gif")
    assert_array_equal(growing[2], diagram * (np.arange(7) < 3)[:, None])


def test_a_solid_shows_its_layers():
    solid = np.random.default_rng(0).integers(2, size=(3, 4, 5))
    (sheet,) = drawn(solid, rule=SOLID, steps=1, format="png")
    layers = [sheet[:4, :5], sheet[:4, 6:], sheet[5:, :5]]
    assert_array_equal(layers, lifelab.evolve(solid, rule=SOLID))
    assert set(sheet[4]) == set(sheet[:, 5]) != {0}


@pytest.mark.parametrize("kind", ["png", "gif", "webp", "apng"])
@pytest.mark.parametrize("states", [3, 254, 256])
def test_any_number_of_states_keep_their_colours(kind, states):
    board = np.arange(states)[None]
    assert_array_equal(
        drawn([board, board[:, ::-1]][: 1 + (kind != "png")], states, format=kind)[0], board
    )
    assert len(np.unique(images(render(board, cell_size=1))[0][0], axis=0)) == states


def test_colours_are_the_callers_then_the_rules_then_the_themes():
    pattern = Pattern.from_numpy([[0, 1, 2]], rule=coloured.with_grid("P"))

    def row(**options):
        return images(render(pattern, cell_size=1, **options))[0][0].tolist()

    assert row() == [[0, 0, 0], [0, 128, 0], state_colours(coloured)[2].tolist()]
    assert row(colours={"fire": "orange", 0: (1, 2, 3)}) == [[1, 2, 3], [0, 128, 0], [255, 165, 0]]
    (line,) = TextView(-1, 0, 3, 1, 0).lines(pattern, colour=True)
    assert "38;5;28;48;5;16m" in line


def test_live_cells_show_on_a_dark_background():
    (image,) = images(render([[1, 0]], cell_size=1, colours=["navy"]))
    assert image[0].tolist() == [list(THEMES["dark"].alive), [0, 0, 128]]


def test_zoomed_out_every_share_has_its_own_shade():
    board = np.hstack([(np.arange(16) < count).reshape(4, 4) for count in range(17)])
    (image,) = images(render(board, cell_size=0.25))
    assert (np.diff(image[0].sum(axis=1, dtype=int)) < -10).all()


def test_zoomed_out_text_tells_half_full_from_full():
    def dots(density):
        line = TextView(0, 0, 8, 1, 4).lines(soup(128, 32, density=density, seed=1))[0]
        return {(ord(glyph) - 0x2800).bit_count() for glyph in line}

    assert [dots(density) for density in (0.1, 0.5, 1)] == [{4}, {6}, {8}]


def test_zoomed_out_states_keep_their_colours():
    board = np.kron([[0, 1, 2]], np.ones((4, 4), int))
    board[3, 1] = 2
    (image,) = images(render(board, cell_size=0.25, colours=["black", "lime", "red"]))
    assert image[0, 1:].tolist() == [[0, 255, 0], [255, 0, 0]]
    assert 0 == image[0, 0, 1] < image[0, 0, 0] < 160


def test_a_strip_has_each_generation_above_its_label():
    start, chosen = named("r-pentomino").evolve(2), [0, 5, 11]
    options = {"generations": chosen, "cell_size": 1, "colours": ["white", "red"]}
    (image,) = images(render(start, **options))
    for step, panel in zip(chosen, np.array_split(image, 3, axis=1), strict=True):
        cells = Pattern.from_numpy((panel == (255, 0, 0)).all(axis=2))
        assert_array_equal(cells, start.evolve(step))
        assert (panel[cells.bounding_box.bottom + 8 :, :, 0] < 128).sum() > 50
    root = ElementTree.fromstring(bytes(render(start, format="svg", **options)))
    labels = [text.text for text in root.iter("{http://www.w3.org/2000/svg}text")]
    assert labels == ["generation 2", "generation 7", "generation 13"]
    frames = [start.evolve(step) for step in chosen]
    assert bytes(render(frames, format="png")) == bytes(render(start, generations=chosen))


@pytest.mark.parametrize(("steps", "kind"), [(None, "png"), (4, "gif")])
def test_without_a_path_a_figure_shows_in_a_notebook(steps, kind):
    figure, file = render(named("glider"), steps=steps), io.BytesIO()
    bundle = figure._repr_mimebundle_()
    assert f"data:image/{kind};base64," in bundle["text/html"]
    assert render(named("glider"), file, steps=steps) is None
    assert base64.b64decode(bundle[f"image/{kind}"]) == file.getvalue() == bytes(figure)
    assert len(images(figure)) == 1 + (steps or 0)


def test_an_open_file_is_written_in_the_format_of_its_name(tmp_path):
    with (tmp_path / "a.svg").open("wb") as file:
        render(named("glider"), file)
    assert (tmp_path / "a.svg").read_bytes().startswith(b"<svg")


@pytest.mark.parametrize(("name", "steps", "fps"), [("block", 199, 1), ("blinker", 1, 0.01)])
def test_an_apng_holds_a_picture_for_minutes(name, steps, fps):
    figure = render(named(name), steps=steps, fps=fps, format="apng", cell_size=1)
    with Image.open(io.BytesIO(bytes(figure))) as image:
        durations = [frame.info["duration"] for frame in ImageSequence.Iterator(image)]
    assert sum(durations) == 200_000
    assert max(durations) < 2**16
    cells = [(image == THEMES["light"].alive).all(axis=2).sum() for image in images(figure)]
    assert set(cells) == {named(name).population}


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("glider", {}, "named"),
        (None, {}, "Pattern"),
        ({(0, 0), (1, 0)}, {}, "Pattern"),
        ([], {}, "shape"),
        (BOARD[0], {}, "give the rule"),
        (BOARD / 2, {"steps": 1}, "is 0.5"),
        (BOARD * 2, {"steps": 1}, "0 and 1"),
        (BOARD, {"rule": SOLID}, "3 dimensions"),
        ([BOARD, BOARD], {"steps": 3}, "already"),
        ([BOARD, BOARD], {"generations": [2]}, "0 to 1"),
        (BOARD, {"generations": 5}, "a list"),
        (BOARD, {"generations": []}, "no generations"),
        (BOARD, {"generations": [1], "steps": 2}, "either"),
        (BOARD, {"generations": range(10**9)}, "limit"),
        (BOARD, {"generations": range(101)}, "strip"),
        (BOARD, {"colours": "red"}, "a list"),
        (BOARD, {"colours": ["reed"]}, "reed"),
        (BOARD, {"colours": {"trees": "red"}, "rule": coloured}, "soil, tree, fire"),
        (BOARD, {"colours": REDS[:3], "rule": Rule()}, "0 to 1"),
        (BOARD, {"format": "jpeg"}, "format"),
        (BOARD, {"path": io.StringIO()}, "binary"),
    ],
)
def test_bad_input_is_refused(source, options, message):
    with pytest.raises(LifelabError, match=message):
        render(source, **options)


def test_the_command_draws_a_strip_in_colours(tmp_path):
    options = ["--generations", "0, 1e1", "--colours", ",teal", "--output", tmp_path / "a.png"]
    assert CliRunner().invoke(application, ["render", "glider", *map(str, options)]).exit_code == 0
    figure = render(named("glider"), generations=[0, 10], colours={1: "teal"})
    assert (tmp_path / "a.png").read_bytes() == bytes(figure)


def test_a_rules_colour_is_never_the_papers_unless_it_gives_that_too():
    rule = lifelab.rule(colours=[None, "white"])(lambda state, neighbours: state)
    assert state_colours(rule)[1].tolist() != [255, 255, 255]
    assert state_colours(rule, "dark")[1].tolist() == [255, 255, 255]


def test_colours_may_be_fractions_as_in_matplotlib():
    rule = lifelab.rule(colours=[(1.0, 1.0, 1.0), (1, 0.5, 0)])(lambda state, neighbours: state)
    assert state_colours(rule)[:2].tolist() == [[255, 255, 255], [255, 128, 0]]


def test_a_strip_of_different_patterns_is_labelled_by_their_names():
    strip = bytes(lifelab.render([lifelab.named("glider"), lifelab.named("block")], format="svg"))
    assert b">Glider<" in strip
    assert b">Block<" in strip
