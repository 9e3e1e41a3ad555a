"""Every file in examples/ runs as a user would run it, and gives the right answers."""

import json
import os
import re
import runpy
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from folders import EXAMPLES
from PIL import Image
from reference import life_step

import lifelab

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(name, *arguments):
    done = subprocess.run(
        [sys.executable, "-W", "error", EXAMPLES / name, *arguments],
        env=os.environ | {"MPLBACKEND": "agg", "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_every_example_is_listed_and_tested():
    for path in {*EXAMPLES.glob("*.py"), *EXAMPLES.glob("*.ipynb")}:
        assert f"[{path.name}]" in (EXAMPLES / "README.md").read_text("utf-8")
        assert f'"{path.name}"' in Path(__file__).read_text("utf-8")


def test_the_density_curve_has_lifes_plateau():
    rows = run("density_curve.py").splitlines()[1:-1]
    final = dict(map(float, row.split()) for row in rows)
    assert final[0.0] == final[0.9] == final[1.0] == 0
    assert all(0.03 < final[start] < 0.05 for start in (0.2, 0.3, 0.4, 0.5))
    with Image.open("density.png") as image:
        assert image.format == "PNG"


def test_the_notebook_shows_the_gun_and_makes_a_gif():
    pytest.importorskip("anywidget", reason="needs the notebook extra")
    nbclient = pytest.importorskip("nbclient", reason="needs JupyterLab")
    nbformat = pytest.importorskip("nbformat")
    notebook = nbclient.execute(nbformat.read(EXAMPLES / "glider_gun.ipynb", 4), cwd=".")
    outputs = [output.data for cell in notebook.cells for output in cell.get("outputs", [])]
    gun, later, populations, viewer, gif = outputs
    assert "36 cells" in gun["text/html"]
    assert "56 cells" in later["text/html"]
    assert json.loads(populations["text/plain"]) == [36, 41, 46, 51, 56, 61]
    assert "application/vnd.jupyter.widget-view+json" in viewer
    assert "image/gif" in gif
    with Image.open("gun.gif") as image:
        assert image.n_frames == 121


def test_the_default_pattern_gets_a_census():
    assert "settles at generation 17331 into" in run("golly_file.py")
    later = lifelab.load("later.mc")
    assert (later.generation, later.population) == (10**9, 1744)


def test_a_file_that_grows_has_its_gun_counted():
    gun = lifelab.named("gosper-gun")
    gun.save("gun.rle.gz")
    printed = run("golly_file.py", "gun.rle.gz")
    assert "gun of period 30" in printed
    assert "grows for ever" in printed
    periods = 10**9 // 30 - 10
    early = gun.evolve(10**9 - 30 * periods)
    assert lifelab.load("later.mc").population == early.population + 5 * periods


def test_the_r_example_shows_every_generation_and_counts_the_changes():
    printed = run("from_r.py")
    assert all(f"generation {generation}, population" in printed for generation in range(51))
    lonely, crowded, born = (int(line.split()[0]) for line in printed.splitlines()[-3:])
    board = lifelab.game_of_life(lifelab.gosper_glider_gun(), (40, 40), steps=50)
    following = life_step(board, boundary="dead")
    assert (lonely + crowded, born) == (np.sum(following < board), np.sum(following > board))


def test_there_are_71_two_glider_collisions():
    # The counts are those of the Life Lexicon's table.
    lines = run("two_gliders.py").splitlines()
    head_on = lines.index("33 collisions head-on")
    assert (lines[0], lines[-1]) == ("38 collisions at right angles", "71 in all")
    assert {"  11 leave nothing", "   3 leave 1 block"} <= set(lines[:head_on])
    assert {"  17 leave nothing", "   3 leave 1 block"} <= set(lines[head_on:])
    assert lifelab.load("collisions.rle").population == 710


def test_the_handout_has_its_figures_and_answers():
    run("handout.py")
    worksheet, answers = (
        Path(f"{name}.html").read_text("utf-8") for name in ("worksheet", "answers")
    )
    assert (worksheet.count("<li>"), worksheet.count("<img"), answers.count("<li>")) == (4, 4, 4)
    for answer in ("period 2", "c/4", "6 blocks, 5 blinkers, 2 ponds", "At generation 6."):
        assert answer in answers


# What theory gives, and five standard errors or so. The others' behaviour is in test_library.py.
MODELS = {
    "forest_fire.py": (0.01, 0.0002),
    "gaylord_fire.py": (0.334, 0.005),
    "ising.py": (0.9113, 0.002),
    "sandpile.py": (17 / 8, 0.005),
    "traffic.py": (0.25, 0.003),
    "falling_sand.py": (4138, 0),
    "gray_scott.py": None,
    "lenia.py": None,
    "wa_tor.py": None,
}


def run_model(name):
    """Return a model's names, if it is short and draws its picture."""
    assert len((EXAMPLES / name).read_text("utf-8").splitlines()) < 50
    with warnings.catch_warnings(action="error"):  # A rule that runs as plain Python warns.
        names = runpy.run_path(str(EXAMPLES / name), run_name="__main__")
    picture = name.replace(".py", ".png")
    with Image.open(picture) as made, Image.open(EXAMPLES / "images" / picture) as shown:
        assert len(made.convert("RGB").getcolors(1000)) > 1
        assert made.size == pytest.approx(shown.size, abs=30)
    return names


def test_the_cylinder_sheds_vortices_at_about_the_measured_rate():
    river = run_model("cylinder.py")["river"]
    sideways = np.array([(each.f2 - each.f4)[80, 160] for each in river.frames(1800, every=10)])
    period = 2 * 10 * np.diff(np.flatnonzero(np.diff(sideways > 0))).mean()
    # In open water the Strouhal number is 0.165. A channel of eight diameters raises it.
    assert 0.16 < 20 / (0.1 * period) < 0.2


@pytest.mark.parametrize("name", MODELS)
def test_a_model_gives_its_number(name, capsys):
    run_model(name)
    if MODELS[name]:
        exact, tolerance = MODELS[name]
        found, said = re.search(r"([\d.]+); in theory ([\d.]+)", capsys.readouterr().out).groups()
        assert float(said) == exact
        assert float(found) == pytest.approx(exact, abs=tolerance)


@pytest.mark.parametrize(
    ("name", "published"), [("one_burn.py", 0.5927), ("domany_kinzel.py", 0.7055)]
)
def test_a_published_threshold_is_measured(name, published):
    assert float(run(name).split()[-1]) == pytest.approx(published, abs=0.005)


def test_a_sample_of_the_rules_is_mapped():
    printed = run("rule_space.py", "500")
    assert sum(map(float, re.findall(r"([\d.]+)%", printed))) == pytest.approx(100, abs=0.2)
    assert "Life: density 0.073, activity 0.065" in printed
    assert Path("rule_space.png").exists()
