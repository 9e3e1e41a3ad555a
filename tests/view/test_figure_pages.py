"""Figures of numbers and records, with their keys and labels, read back from each format."""

import base64
import io
import re
import sys
from enum import IntEnum, IntFlag
from typing import NamedTuple
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal
from test_figures import BOARD, FOREST, coloured, drawn, images

import lifelab
from lifelab import LifelabError, Pattern, Simulation, named, render
from lifelab._cli import application
from lifelab._pictures.scales import scale_for

SVG = "{http://www.w3.org/2000/svg}"
RAMP = np.linspace(-1, 3, 60).reshape(6, 10)
GREYS = {"colours": ["black", "white"], "limits": (0, 256), "legend": False, "cell_size": 1}


class Cover(IntEnum):
    ROCK = 0
    MOSS = 1


class Ground(NamedTuple):
    heat: np.float32
    cover: Cover
    wet: bool


GROUND = Ground(RAMP, 1 * (RAMP > 0), True)


def heat(value, neighbours, *, rate=0.1):
    return value + rate * (sum(neighbours) - len(neighbours) * value)


def heat_in(dimensions):
    return lifelab.rule(states=float, neighbourhood="von-neumann", dimensions=dimensions)(heat)


def drawing(source, **options):
    return ElementTree.fromstring(bytes(render(source, format="svg", **options)))


def texts(source, **options):
    return [text.text for text in drawing(source, **options).iter(f"{SVG}text")]


def panels(source, **options):
    """Return the images of numbers in a drawing."""
    links = (each.get("href") for each in drawing(source, **options).iter(f"{SVG}image"))
    return np.array([images(base64.b64decode(link.partition(",")[2]))[0] for link in links])


def greys(source, **options):
    """Return the whole part of each value from 0 to 255, in each frame."""
    return np.array(images(render(source, **GREYS | options)))[..., 0]


def holds(image, part):
    windows = np.lib.stride_tricks.sliding_window_view(image, part.shape)
    return (windows == part).all(axis=(3, 4, 5)).any()


@pytest.mark.parametrize(
    "frames",
    [
        lambda run: run,
        list,
        lambda run: [Pattern.from_numpy(board) for board in run],
    ],
)
def test_frames_that_do_not_say_their_generations_get_no_labels(frames):
    run = frames(lifelab.spacetime(BOARD, 100)[::50])
    assert texts(run) == texts(run, generations=[0, 2]) == texts(run, labels=True) == []
    assert texts(run, labels=["start", 50, "end"]) == ["start", "50", "end"]
    with pytest.raises(LifelabError, match="do not say"):
        render(run, labels="t = {generation}")


def test_a_title_claims_no_generation_that_is_not_known():
    diagram = lifelab.spacetime(BOARD[0], 100, rule="Rule 30")[::50]
    for source, rule in (diagram, "Rule 30"), ([BOARD, BOARD], "HighLife"):
        assert "generation" not in drawing(source, rule=rule).find(f"{SVG}title").text


def test_a_run_knows_its_generations():
    assert texts(BOARD, generations=[0, 50]) == ["generation 0", "generation 50"]
    assert texts(BOARD, generations=[0, 50], labels=False) == []
    assert texts(BOARD, steps=7, labels="t = {generation} {x}") == ["t = 7 {x}"]


def test_a_simulation_is_drawn_from_where_it_is_and_left_there():
    simulation = Simulation(BOARD, rule=FOREST, boundary="dead", seed=3)
    simulation.advance(4)
    assert texts(simulation, generations=[0, 2]) == ["generation 4", "generation 6"]
    assert_array_equal(drawn(simulation, 3, steps=5), list(simulation.frames(5)))
    assert simulation.generation == 9


@pytest.mark.parametrize("boundary", ["dead", "reflect", ("wrap", "dead")])
def test_a_boundary_is_that_of_evolve(boundary):
    run = lifelab.spacetime(BOARD, 3, boundary=boundary)
    assert_array_equal(drawn(BOARD, steps=3, boundary=boundary), run)


def test_a_stamp_changes_only_the_margin_of_a_film():
    options = {"steps": 2, "cell_size": 2}
    stamped = images(render(BOARD, labels=True, **options))
    for page, bare in zip(stamped, images(render(BOARD, **options)), strict=True):
        assert holds(page, bare)
    still = images(render(named("block"), labels=True, **options))
    assert len({page.tobytes() for page in still}) == 3


def test_labels_stay_text():
    label = "<b>$\\frac$ & β\x1b"
    assert texts(BOARD, labels=label) == [label.replace("\x1b", " ")]
    assert bytes(render(BOARD, labels=label, format="pdf")).startswith(b"%PDF")


def test_the_page_has_its_own_colour():
    def corner(**options):
        return images(render(BOARD, generations=[0, 1], **options))[0][0, 0].tolist()

    assert corner(rule=coloured) == [255, 255, 255]
    assert corner(page="#102030") == [16, 32, 48]
    ink = drawing(BOARD, page="black", labels="x").findall(f"{SVG}g")[-1].get("fill")
    assert sum(bytes.fromhex(ink[1:])) > 500


@pytest.mark.parametrize(("colours", "limits"), [(None, None), ("RdBu", (-0.5, 2))])
def test_numbers_have_the_colours_that_matplotlib_gives_them(colours, limits):
    scale = matplotlib.colors.Normalize(*limits or (-1, 3))
    expected = matplotlib.colormaps[colours or "viridis"](scale(RAMP), bytes=True)[..., :3]
    options = {"colours": colours, "limits": limits, "cell_size": 1}
    assert_array_equal(panels(RAMP, **options), [expected])
    assert holds(images(render(RAMP, **options))[0], expected)


def test_a_tick_lies_at_its_values_colour():
    root = drawing(RAMP, colours=["black", "white"], cell_size=50)
    (image,) = images(render(RAMP, colours=["black", "white"], cell_size=50))
    ticks = [each for each in root.iter(f"{SVG}rect") if each.get("width") == "4"]
    shades = [image[int(each.get("y")), int(each.get("x")) - 5, 0] for each in ticks]
    values = [float(each.text) for each in root.iter(f"{SVG}text")]
    assert len(values) > 3
    assert_allclose(shades, (np.array(values) + 1) * 64, atol=2)


@pytest.mark.parametrize(
    ("low", "high"),
    [(0, 0), (5, 5), (-2, -2), (0, 1e-300), (1e9, 1e9 + 1e-3), (-1.7e308, 1.7e308), (2**62, 2**62)],
)
@pytest.mark.parametrize("whole", [False, True])
def test_any_range_has_true_ticks(low, high, whole):
    scale = scale_for(float(low), float(high), whole, None, None)
    ticks = scale.ticks(5)
    assert len({text for _, text in ticks}) == len(ticks) > 0
    for share, text in ticks:
        place = (float(text) / 2 - scale.low / 2) / (scale.high / 2 - scale.low / 2)
        assert place == pytest.approx(share, abs=0.002)


def test_all_frames_share_one_range(monkeypatch):
    rule = lifelab.rule(states=float)(lambda value, neighbours, random: value + random.random())
    options = {"colours": "gray", "generations": [0, 3, 9], "cell_size": 1}
    run = lifelab.spacetime(RAMP, 9, rule=rule, seed=1)
    expected = panels(run, limits=(run.min(), run.max()), **options)
    assert_array_equal(panels(RAMP, rule=rule, seed=1, **options), expected)
    monkeypatch.setattr("lifelab._view.scenes._MOST_KEPT_CELLS", 0)
    assert_array_equal(panels(RAMP, rule=rule, seed=1, **options), expected)


def test_whole_values_are_numbers_if_a_later_frame_has_others():
    frames = [BOARD * 1.0, BOARD / 2]
    assert_array_equal(panels(frames), panels(frames, limits=(0, 1)))
    assert len(panels(frames)) == 2


def test_zoomed_out_a_pixel_is_the_mean_and_missing_values_are_grey():
    board = np.random.default_rng(0).integers(256, size=(7, 9))
    padded = np.pad(board * 1.0, [(0, 1), (0, 3)], constant_values=np.nan)
    means = np.nanmean(padded.reshape(2, 4, 3, 4), axis=(1, 3))
    assert_array_equal(greys(board, cell_size=0.25), [means // 1])
    assert greys([[np.nan, 7, np.inf]], box=(-1, 0, 4, 1)).tolist() == [[[214, 214, 7, 255]]]


def test_rows_and_solids_of_numbers_run_as_evolve_runs_them():
    values = np.random.default_rng(0).random((2, 4, 5)) * 255
    diagram = lifelab.spacetime(values[0, 0], 6, rule=heat_in(1), every=2)
    assert_array_equal(greys(values[0, 0], rule=heat_in(1), steps=6, every=2), [diagram // 1])
    (sheet,) = greys(values, rule=heat_in(3), steps=2, format="png")
    assert_array_equal(
        [sheet[:, :5], sheet[:, 6:]], lifelab.evolve(values, 2, rule=heat_in(3)) // 1
    )


def test_a_record_shows_each_field_with_its_key():
    written = texts(GROUND)
    assert written[0] == "heat"
    assert written[written.index("cover") :] == ["cover", "ROCK", "MOSS", "wet", "False", "True"]
    assert texts(GROUND, field=["wet", "heat"], legend=False) == ["wet", "heat"]
    chosen = panels(GROUND, colours={"heat": "magma"}, limits={"heat": (0, 1)}, cell_size=1)
    assert_array_equal(chosen, panels(RAMP, colours="magma", limits=(0, 1), cell_size=1))
    assert_array_equal(drawn(GROUND, 2, field="cover", legend=False), [GROUND.cover])


@pytest.mark.parametrize("form", [tuple, Ground._asdict])
def test_a_record_may_come_in_any_form_that_evolve_takes(form):
    cool = lifelab.rule(states=Ground)(lambda cell, neighbours: cell._replace(heat=cell.heat / 2))
    expected = render(lifelab.evolve(GROUND, 2, rule=cool))
    assert bytes(render(form(GROUND), rule=cool, steps=2, format="png")) == bytes(expected)


def test_a_legend_pairs_each_name_with_its_colour():
    root = drawing([[0, 1, 2]], rule=coloured, legend=True, colours={"fire": "red"})
    assert [each.text for each in root.iter(f"{SVG}text")] == ["soil", "tree", "fire"]
    swatches = [each.get("fill") for each in root.iter(f"{SVG}rect") if each.get("width") == "12"]
    assert swatches == ["#000000", "#008000", "#ff0000"]


def test_a_legend_names_no_state_where_the_background_flashes():
    flashing = named("glider", rule="B03/S23")
    assert texts(flashing, steps=1, legend=True) == ["background", "other"]


def test_a_sweep_is_drawn_side_by_side_under_what_differs():
    rules = [heat_in(2).with_parameters(rate=rate) for rate in (0.05, 0.2)]
    options = {"rule": rules, "steps": 3, "limits": (0, 1), "cell_size": 1}
    assert texts(RAMP, legend=False, **options) == ["rate = 0.05", "rate = 0.2"]
    expected = panels(list(lifelab.evolve(RAMP, 3, rule=rules)), limits=(0, 1), cell_size=1)
    assert_array_equal(panels(RAMP, **options), expected)
    assert texts(BOARD, rule=["Life", "B2/S"], generations=[0, 4])[1:3] == [
        "B2/S, generation 0",
        "B3/S23, generation 4",
    ]


def test_a_pdf_holds_the_exact_pixels_and_no_type_3_font():
    with matplotlib.rc_context({"text.usetex": True, "image.origin": "lower"}):
        data = bytes(render(RAMP, format="pdf", cell_size=1))
    assert data == bytes(render(RAMP, format="pdf", cell_size=1))
    assert b"/Type3" not in data
    assert b"/FontFile2" in data
    assert b"/DCTDecode" not in data
    assert re.search(rb"/Subtype /Image /Width 10 /Height 6", data)


def test_an_mp4_plays_the_run():
    av = pytest.importorskip("av", reason="needs the video extra")
    options = {"steps": 4, "cell_size": 9, "colours": ["#204080", "#e0a010"]}
    with av.open(io.BytesIO(bytes(render(BOARD, format="mp4", fps=8, **options)))) as video:
        assert video.streams.video[0].average_rate == 8
        frames = np.array([frame.to_ndarray(format="rgb24") for frame in video.decode()])
    expected = np.array(images(render(BOARD, **options)))
    error = frames[:, 4::9, 4::9].astype(int) - expected[:, 4::9, 4::9]
    assert abs(error).mean() < 4


def test_an_mp4_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(LifelabError, match="video extra"):
        render(BOARD, format="mp4")


@pytest.mark.parametrize("kind", ["gif", "webp", "apng"])
def test_a_film_of_numbers_keeps_their_colours(kind):
    frames = [RAMP, RAMP[::-1]]
    film = images(render(frames, format=kind, labels="x"))
    for page, board in zip(film, frames, strict=True):
        assert_allclose(page * 1.0, images(render(board, labels="x"))[0], atol=6)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (GROUND, {"field": "hat"}, "heat, cover, wet"),
        (GROUND, {"colours": {"heat": "gray", "cove": ["red"]}}, "cove"),
        (GROUND._replace(wet=BOARD), {}, "one shape"),
        ([GROUND, RAMP], {}, "same fields"),
        (RAMP, {"field": "heat"}, "none"),
        (RAMP, {"limits": (1, 1)}, "low, high"),
        (RAMP, {"limits": (0, np.nan)}, "low, high"),
        (RAMP, {"colours": "viridi"}, "colour map"),
        (RAMP, {"colours": ["red"]}, "two or more"),
        (RAMP * 1j, {}, "real"),
        (RAMP, {"rule": "Life"}, "0 and 1"),
        (BOARD, {"generations": [0, 1], "labels": ["a"]}, "2 frames"),
        (BOARD, {"labels": "x" * 201}, "at most 200"),
        (BOARD, {"labels": 3}, "labels"),
        (BOARD, {"legend": "right"}, "legend"),
        (BOARD, {"page": "papyrus"}, "papyrus"),
        (BOARD, {"steps": 1, "boundary": "open"}, "boundary"),
        (named("glider"), {"boundary": "dead"}, "edges"),
        (named("glider"), {"limits": (0, 1)}, "arrays"),
        ([named("glider"), RAMP], {}, "beside"),
    ],
)
def test_bad_input_is_refused(source, options, message):
    with pytest.raises(LifelabError, match=message):
        render(source, **options)


def test_the_command_draws_a_saved_simulation(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    simulation = Simulation(BOARD, boundary="dead")
    simulation.advance(3)
    simulation.save("run.npz")
    options = "--steps 2 --stamp --limits=-1,2 --colours magma --page ivory --output a.svg"
    assert CliRunner().invoke(application, f"render run.npz {options}").exit_code == 0
    figure = render(
        simulation,
        steps=2,
        labels=True,
        limits=(-1, 2),
        colours="magma",
        page="ivory",
        format="svg",
    )
    assert (tmp_path / "a.svg").read_bytes() == bytes(figure)
    assert b">generation 5<" in bytes(figure)


@pytest.mark.parametrize("array", [RAMP, np.stack([BOARD, 1 - BOARD])])
def test_the_command_draws_numbers_or_frames_that_have_no_rule(array, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("a.npy", array)
    assert CliRunner().invoke(application, "render a.npy --output a.png").exit_code == 0
    assert (tmp_path / "a.png").read_bytes() == bytes(render(array, format="png"))


class Moving(IntFlag):
    LEFT = 1
    RIGHT = 2


def test_a_field_of_flags_has_a_key_for_each_set_of_them():
    gas = NamedTuple("Gas", [("moving", Moving)])(np.array([[0, 1], [2, 3]]))
    drawing = ElementTree.fromstring(bytes(render(gas, format="svg")))
    texts = [each.text for each in drawing.iter(f"{SVG}text")]
    assert texts == ["moving", "0", "LEFT", "RIGHT", "LEFT|RIGHT"]
