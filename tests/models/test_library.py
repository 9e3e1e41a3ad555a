"""The library's models do what their first lines say. test_examples.py runs them as programs."""

import re

import numpy as np
import pytest
from click.testing import CliRunner
from folders import EXAMPLES

import lifelab
from lifelab._cli import application
from lifelab._models import gray_scott, lenia, wa_tor
from lifelab._view.starts import library


def test_each_model_is_an_example_too():
    assert len(library()) == 9
    for name, listed in library().items():
        assert (EXAMPLES / f"{name.replace('-', '_')}.py").read_text("utf-8") == listed.code
        assert listed.title
        assert listed.summary


def test_gray_scott_grows_a_pattern_from_a_few_drops():
    dish = gray_scott.start(seed=2, side=128)
    assert (dish.board.v > 0.2).mean() < 0.05
    dish.advance(8000)
    assert 0.3 < (dish.board.v > 0.2).mean() < 0.7


@pytest.mark.parametrize("heading", [0, 0.3, 2, 4.4])
def test_a_lenia_egg_hatches_into_a_glider(heading):
    first, last = lifelab.spacetime(lenia.egg(heading), 240, every=40, rule=lenia.lenia)[-2:]
    assert first.sum() == pytest.approx(last.sum(), rel=0.05)
    assert 60 < last.sum() < 85
    assert (first * last).sum() < 0.1 * (last * last).sum()


def test_fish_and_sharks_both_last_and_swing():
    animals = np.array([board.animal for board in wa_tor.start(seed=2).frames(300, every=5)])
    for animal in wa_tor.Animal.FISH, wa_tor.Animal.SHARK:
        counts = (animals == animal).sum(axis=(1, 2))
        assert 100 < counts.min() < counts.max() / 1.3


def test_the_shell_draws_a_model_by_its_name_or_its_file(tmp_path):
    figure = lifelab.render(gray_scott.start(seed=3), steps=40, field="v", format="png")
    for source in ["gray-scott"], ["--rule", gray_scott.__file__]:
        options = ["--seed", "3", "--steps", "40", "--output", str(tmp_path / "a.png")]
        assert CliRunner().invoke(application, ["render", *source, *options]).exit_code == 0
        assert (tmp_path / "a.png").read_bytes() == bytes(figure)
    shown = CliRunner().invoke(application, "show gray-scott --steps 9").output
    assert re.fullmatch(r"v: .* to .*, generation 9", shown.splitlines()[-1])
