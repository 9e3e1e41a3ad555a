"""The viewer on cells of numbers and records, and the library of models."""

import io
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pytest
from browsers import eventually, in_one_browser
from matplotlib import colormaps
from numpy.testing import assert_allclose, assert_array_equal
from page import Page
from test_viewer_arrays import WHOLE, opened_by, page_of, paint, pixels

import lifelab
from lifelab._view.browser.session import Session
from lifelab._view.starts import library, present_of

RAMP = np.arange(48.0).reshape(6, 8)


class Ground(IntEnum):
    ROCK = 0
    SAND = 1
    MUD = 2


class Site(NamedTuple):
    heat: float
    grains: np.int8
    ground: Ground


@lifelab.rule(states=Site)
def warming(cell, neighbours, *, gain=1.0):
    return Site(cell.heat * gain + 1, cell.grains, cell.ground)


def sites():
    return Site(RAMP, (RAMP % 4).astype(int), (RAMP % 3).astype(int))


def test_numbers_lie_along_the_colour_map_between_their_ends_or_the_limits():
    page = page_of(sites(), rule=warming)
    assert_allclose(pixels(page), np.minimum(RAMP / 47 * 256, 255), atol=1)
    palette = np.frombuffer(page.payload[:1024], np.uint8).reshape(-1, 4)
    assert_array_equal(palette, colormaps["viridis"](np.arange(256), bytes=True))
    assert_allclose(pixels(page, limits=[8, 24]), np.clip((RAMP - 8) * 16, 0, 255), atol=1)
    means = RAMP.reshape(3, 2, 4, 2).mean(axis=(1, 3))
    assert_allclose(pixels(page, zoom=1, limits=[0, 64]), means * 4, atol=1)
    assert_array_equal(pixels(page, field="grains"), RAMP % 4)
    assert page.frame(field="grains")["picture"]["scale"] == {"low": 0, "high": 3, "count": 4}
    assert "limits" in page.frame(limits=[3, 3])["error"]


def test_each_field_is_read_out_and_has_a_curve():
    page = page_of(sites(), rule=warming)
    page.do("step", forward=True)
    reply = page.frame(**WHOLE, probe={"x": "6", "y": "1"}, legend=True, field="ground")
    assert reply["status"]["reading"] == ["heat 15", "grains 2", "ground MUD"]
    assert reply["legend"]["names"] == ["ROCK", "SAND", "MUD"]
    ranges = [(curve["low"], curve["high"]) for curve in reply["legend"]["fields"]]
    assert ranges == [(23.5, 24.5), (1.5, 1.5), ("20", "20")]
    assert page.frame(probe={"x": "8", "y": "1"})["status"]["reading"] == []


def test_the_brush_paints_one_field_with_what_fits_it():
    page, expected = page_of(sites(), rule=warming), RAMP.copy()
    expected[0, :2] = expected[1, 0] = -0.5
    board = paint(page, 0, 0, -0.5, brush=3).board
    assert_array_equal(board, sites()._replace(heat=expected))
    for field, value in [("grains", 128), ("grains", 0.5), ("ground", 3), ("heat", float("nan"))]:
        stroke = {"x": "0", "y": "0", "cells": [[0, 0]], "state": value, "field": field}
        assert page.ask("draw", **stroke)["error"].startswith(f"{field} holds ")
    assert_array_equal(page.do("undo").board, sites())


def test_a_parameter_acts_at_the_next_step_and_a_fault_stops_play_with_its_cause():
    page = page_of(sites(), rule=warming)
    page.do("step", forward=True)
    page.do("tune", name="gain", value=1e14)
    assert_allclose(page.do("step", forward=True).board.heat, (RAMP + 1) * 1e14 + 1)
    page.ask("play")
    eventually(lambda: "generation" in page.frame().get("notice", ""))
    assert not page.frame()["status"]["playing"]
    assert_array_equal(page.do("reset").board, sites())


def test_a_mean_that_swings_across_every_float_has_a_curve():
    page = page_of(
        np.full((2, 2), 1.5e308), rule=lifelab.rule(states=float)(lambda value, _: -value)
    )
    page.do("step", forward=True)
    assert page.frame(**WHOLE)["status"]["total"]["heights"] == "ff00"


def test_an_archive_under_a_rule_that_is_not_at_hand_says_so():
    page = page_of(sites(), rule=warming)
    page.ask("save", suffix=".npz")
    refusal = Page(lifelab.named("glider")).ask("open", page.payload, name="run.npz")["error"]
    assert "run.npz was saved under 'warming'" in refusal


@pytest.mark.parametrize("name", library())
def test_a_model_of_the_library_starts_plays_and_opens_again_elsewhere(name):
    page, other = (Page(lifelab.named("glider")) for _ in "ab")
    page.ask("model", name=name)
    assert page.frame(**WHOLE, legend=True)["status"]["playing"]
    assert "def start(" in page.ask("code")["code"]
    shown = page.do("go", text="20")
    page.ask("save", suffix=".npz")
    other.session.largest_file = len(page.payload)
    again = other.do("open", page.payload, name="run.npz")
    assert (again.generation, again.rule) == (20, shown.rule)
    assert_array_equal(*(each.do("go", text="22").board for each in (page, other)))


def test_the_command_takes_a_models_name(monkeypatch):
    now = opened_by(monkeypatch, "gray-scott", "--set", "feed=0.03", "--seed", 1).now
    assert (now.metadata.name, now.field, now.seed) == ("Gray-Scott", "v", 1)
    assert now.shown.rule.parameters["feed"] == 0.03


@pytest.mark.slow
def test_a_field_is_chosen_read_ranged_and_painted(view):
    user = view(Session(present_of(lifelab.Simulation(sites(), rule=warming))), (900, 760))
    user.sees("#measure", "Mean heat")
    user.sees("#high", "47")
    user.survey()
    user.tab.move(*user.at(6, 1))
    user.sees("#reading", "heat\xa014   grains\xa02   ground\xa0MUD")
    user.press(".")
    user.sees("#high", "48")
    user.sees("#range", "23.5 \N{EN DASH} 24.5")
    user.enter("#high", "100")
    user.press(".")
    user.sees("#generation", "2")
    assert (user.text("#low"), user.text("#high")) == ("1", "100")
    user.click("#fixed")
    user.sees("#high", "49")

    user.click("#fields .state:nth-child(2)")
    user.sees("#high", "3")
    user.enter("#paint", "7")
    user.ask("#width", "(it) => (it.value = 1)")
    user.drag(user.at(1, 2), user.at(3, 2))
    user.sees("#high", "7")
    expected = sites().grains
    expected[2, 1:4] = 7
    with np.load(io.BytesIO(user.save(".npz")[1])) as saved:
        assert_array_equal([saved["heat"], saved["grains"]], [RAMP + 2, expected])


@pytest.mark.slow
@in_one_browser
def test_a_model_starts_with_one_click_and_shows_its_code(view):
    user = view(lifelab.named("glider"))
    user.press("o", *"scott")
    user.click("#models button:not([hidden])")
    user.sees("#measure", "Mean v")
    eventually(lambda: user.text("#generation") != "0")
    user.press(" ")
    assert user.text("#seed").isdigit()
    user.click("#showCode")
    user.sees("#source", library()["gray-scott"].code)


@pytest.mark.slow
@in_one_browser
def test_the_slider_picks_a_slice(view):
    @lifelab.rule(states=float, dimensions=3, neighbourhood="von-neumann")
    def still(value, neighbours):
        return value

    solid = np.arange(5.0)[:, None, None] + np.zeros((5, 4, 4))
    user = view(Session(present_of(lifelab.Simulation(solid, rule=still))))
    user.tab.move(*user.middle("#clear"))
    user.sees("#reading", "2")
    user.ask("#layer", "(it) => it.focus()")
    user.press("ArrowRight")
    user.sees("#layerName", "Slice 3 of 0 to 4")
    user.sees("#reading", "3")
