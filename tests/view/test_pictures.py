"""Pictures, animations and histories, read back and compared with the cells."""

import base64
import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal
from PIL import Image, ImageSequence

from lifelab import LifelabError, Pattern, Rule, Simulation, loads, named, render, soup
from lifelab._cli import application
from lifelab._pictures.palette import THEMES, scheme_for, state_colours
from lifelab._view.history import History
from lifelab._view.plot import Axis, population_plot

LIGHT = THEMES["light"]
SVG = "{http://www.w3.org/2000/svg}"


def colours_of(image, scale=1):
    return np.asarray(image.convert("RGB"))[scale // 2 :: scale, scale // 2 :: scale]


def cells_of(image, scale=1):
    return (colours_of(image, scale) == LIGHT.alive).all(axis=2)


def frames_of(path):
    with Image.open(path) as image:
        return [frame.convert("RGB") for frame in ImageSequence.Iterator(image)]


@pytest.mark.parametrize("scale", [1, 3, 8])
def test_a_png_is_the_last_generation(tmp_path, scale):
    box = (-4, -3, 20, 12)
    render(named("acorn"), tmp_path / "a.PNG", steps=9, box=box, cell_size=scale)
    (image,) = frames_of(tmp_path / "a.PNG")
    assert_array_equal(cells_of(image, scale), named("acorn").evolve(9).to_numpy(box))


@pytest.mark.parametrize("theme", THEMES)
@pytest.mark.parametrize("rule", ["345/2/4", "LifeHistory", "/2/25", "LifeSuper", "WireWorld"])
def test_each_state_has_its_own_colour(tmp_path, theme, rule):
    states = Rule(rule).states
    pattern = Pattern.from_numpy([range(states)], rule=f"{rule}:P")
    render(pattern, tmp_path / "a.png", cell_size=1, theme=theme)
    (row,) = colours_of(frames_of(tmp_path / "a.png")[0])
    assert_array_equal(row, state_colours(Rule(rule), theme)[:states])
    assert len(np.unique(row, axis=0)) == states


def test_beyond_the_grid_is_shaded(tmp_path):
    render(
        soup(2, 1, density=0, rule="B3/S23:T"), tmp_path / "a.png", box=(-2, 0, 4, 2), cell_size=1
    )
    outside = (colours_of(frames_of(tmp_path / "a.png")[0]) == LIGHT.outside).all(axis=2)
    assert outside.tolist() == [[1, 0, 0, 1], [1, 1, 1, 1]]


def test_zooming_out_shades_by_density(tmp_path):
    render(named("block"), tmp_path / "a.png", box=(0, 0, 8, 4), cell_size=0.25)
    assert_array_equal(
        colours_of(frames_of(tmp_path / "a.png")[0])[0], scheme_for(2).shades(np.array([64, 0]))
    )


def test_a_vast_pattern_fits_by_itself(tmp_path):
    render(named("glider") | named("glider").translate(10**400, 10**399), tmp_path / "a.png")
    (image,) = frames_of(tmp_path / "a.png")
    assert 1000 < image.width <= 2048
    assert (colours_of(image) != LIGHT.background).any(axis=2).sum() == 2


def test_an_svg_has_the_cells_and_its_title_is_text(tmp_path):
    pattern = loads("#N </title><script>\x01&\nx = 3, y = 3\nbo$2bo$3o!")
    render(pattern, tmp_path / "a.svg", box=(-1, -2, 6, 6))
    root = ElementTree.parse(tmp_path / "a.svg").getroot()
    assert root.find(f"{SVG}title").text.startswith("</title><script>")
    runs = re.findall(r"M(\d+) (\d+)h(\d+)", root.find(f"{SVG}g/{SVG}path").get("d"))
    cells = [(int(x) - 1 + i, int(y) - 2) for x, y, length in runs for i in range(int(length))]
    assert cells == list(pattern.cells())


@pytest.mark.parametrize("suffix", [".gif", ".webp", ".apng"])
def test_an_animation_holds_the_whole_run(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    render(named("glider"), path, steps=40, every=3, cell_size=2)
    frames = frames_of(path)
    for frame, generation in zip(frames, [*range(0, 40, 3), 40], strict=True):
        expected = named("glider").evolve(generation).to_numpy((-2, -2, 17, 17))
        assert_array_equal(cells_of(frame, 2), expected)


@pytest.mark.parametrize("suffix", [".gif", ".webp", ".apng"])
@pytest.mark.parametrize(("text", "steps"), [("!", 3), ("2o$2o!", 599), ("3o!", 0), ("o!", 2)])
def test_runs_in_which_little_happens_are_animated(tmp_path, suffix, text, steps):
    pattern = loads(f"x = 0, y = 0\n{text}")
    render(pattern, tmp_path / f"a{suffix}", steps=steps, cell_size=1, fps=1)
    assert cells_of(frames_of(tmp_path / f"a{suffix}")[0]).sum() == pattern.population


def test_a_gif_keeps_time(tmp_path):
    render(named("blinker"), tmp_path / "a.gif", steps=29, fps=30)
    with Image.open(tmp_path / "a.gif") as image:
        assert sum(frame.info["duration"] for frame in ImageSequence.Iterator(image)) == 1000


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.jpg", {}, r"\.png"),
        ("absent/a.png", {"steps": 10**30}, "cannot write"),
        ("a.gif", {"steps": 10**30}, "frames"),
        ("a.gif", {"steps": 1000, "fps": 1}, "600 seconds"),
        ("a.gif", {"steps": 5000, "box": (0, 0, 900, 900), "cell_size": 1}, "pixels in all"),
        ("a.gif", {"steps": 10**6, "every": 10**4, "cell_size": 1}, "pixels"),
        ("a.png", {"cell_size": 10**400}, "a side"),
        ("a.svg", {"box": (0, 0, 3000, 3000), "cell_size": 1}, "SVG"),
        ("a.png", {"cell_size": 0.3}, "cell size"),
        ("a.png", {"box": (0, 0, 0, 5)}, "at least 1"),
        ("a.gif", {"fps": 0}, "fps"),
        ("a.gif", {"every": 0}, "every"),
        ("a.png", {"theme": "blue"}, "theme"),
    ],
)
def test_a_refusal_leaves_no_file(tmp_path, name, options, message):
    with pytest.raises(LifelabError, match=message):
        render(named("glider"), tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_the_command_takes_a_box_with_negative_corners(tmp_path):
    def run(box):
        options = ["--output", str(tmp_path / "a.png"), "--box", box, "--cell-size", "1"]
        return CliRunner().invoke(application, ["render", "glider", *options])

    assert run("-1,-2,1e1,5").exit_code == 0
    expected = named("glider").to_numpy((-1, -2, 10, 5))
    assert_array_equal(cells_of(frames_of(tmp_path / "a.png")[0]), expected)
    assert "four whole numbers" in str(run("1,2,3").exception)


def test_a_notebook_gets_a_picture_and_an_escaped_caption():
    bundle = loads("#N <b>bold</b>\nx = 3, y = 1\n3o!")._repr_mimebundle_(include=None)
    assert "&lt;b&gt;bold&lt;/b&gt;: 3 cells" in bundle["text/html"]
    assert "<b>" not in bundle["text/html"]
    image = Image.open(io.BytesIO(base64.b64decode(bundle["image/png"])))
    assert_array_equal(cells_of(image, 16), np.pad([[1, 1, 1]], 2))


def recorded(pattern, steps, every=None, **paths):
    history = History(**paths)
    history.follow(Simulation(pattern), steps, every)
    history.save()
    return history


def test_a_history_has_a_row_for_each_sample(tmp_path):
    recorded(named("diehard"), 131, 65, csv=tmp_path / "h.csv")
    header, first, middle, *rest = (tmp_path / "h.csv").read_text().splitlines()
    assert (header, first) == ("generation,population,x,y,width,height", "0,7,0,0,8,3")
    later = named("diehard").evolve(65)
    assert middle == ",".join(map(str, [65, later.population, *later.bounding_box]))
    assert rest == ["130,0,,,,", "131,0,,,,"]


def test_a_long_history_is_sampled():
    generations = [sample.generation for sample in recorded(named("block"), 10_500).samples]
    assert generations == [*range(0, 10_500, 11), 10_500]


def test_a_history_checks_its_paths_first(tmp_path):
    with pytest.raises(LifelabError, match="cannot write"):
        History(csv=tmp_path / "absent" / "h.csv")
    with pytest.raises(LifelabError, match=r"\.png"):
        History(plot=tmp_path / "h.pdf")


def test_the_plot_follows_the_population(tmp_path):
    recorded(named("diehard"), 140, plot=tmp_path / "h.png")
    colours = colours_of(frames_of(tmp_path / "h.png")[0]).astype(int)
    rows, columns = np.nonzero(colours[..., 2] - colours[..., 0] > 100)
    populations = [frame.population for frame in Simulation(named("diehard")).frames(140)]
    peak = (columns[rows.argmin()] - columns.min()) / np.ptp(columns) * 140
    assert peak == pytest.approx(np.argmax(populations), abs=1)


@pytest.mark.parametrize("points", [[(0, 0)], [(10**400, 1), (10**400 + 9, 10**500)]])
def test_any_numbers_can_be_plotted(points):
    colours = colours_of(population_plot(points, "a\nb")).astype(int)
    assert (colours[..., 2] - colours[..., 0] > 100).any()


def test_ticks_are_round():
    assert list(Axis(3, 1103, 0, 1).ticks()) == [200, 400, 600, 800, 1000]
