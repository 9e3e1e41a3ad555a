"""The viewer on boards of arrays: diagrams, slices, fields, the brush, saving and show()."""

import io
import threading
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
import pytest
from browsers import eventually
from click.testing import CliRunner
from numpy.testing import assert_array_equal
from page import Page
from websockets.sync.client import connect

import lifelab
from lifelab._cli import view as view_command
from lifelab._simulation import snapshot_of
from lifelab._view import player
from lifelab._view.browser import server
from lifelab._view.browser.session import Session
from lifelab._view.browser.tie import Tie
from lifelab._view.starts import present_of

WHOLE = {"x": "0", "y": "0", "width": 512, "height": 512}
ROW = np.random.default_rng(1).integers(2, size=60, dtype=np.uint8)  # Its diagram has 40 rows.


@lifelab.rule(states=3, names=["off", "on", "lit"])
def noisy(state, neighbours, random, *, heat=0.5):
    return 2 if random.random() < heat else neighbours[0]


def page_of(board, **options):
    return Page(snapshot_of(lifelab.Simulation(board, **options)), seed=options.get("seed"))


def pixels(page, **look):
    picture = page.frame(**WHOLE | look)["picture"]
    return np.frombuffer(page.payload[1024:], np.uint8).reshape(picture["height"], picture["width"])


def diagram(page):
    """Return the rows on show. A picture leaves out the empty cells at its edges."""
    picture, shown = page.frame(**WHOLE)["picture"], pixels(page)
    x, y = (int(picture[axis], 16) for axis in "xy")
    return np.pad(shown, [(y, 0), (x, len(ROW) - x - shown.shape[1])])


def paint(page, x, y, value, **more):
    return page.do("draw", x=f"{x:x}", y=f"{y:x}", cells=[[0, 0]], state=value, **more)


@pytest.mark.parametrize("keyframe_work", [0, 1e9])
def test_a_diagram_has_every_generation_however_it_was_reached(keyframe_work, monkeypatch):
    monkeypatch.setattr(player, "_KEYFRAME_WORK", keyframe_work)
    page, rows = page_of(ROW, rule="Rule 30"), lifelab.spacetime(ROW, 300, rule="Rule 30")
    for generation in [1, 2, 30, 45, 300, 299, 100, 101, 20, 0, 200]:
        page.do("go", text=str(generation))
        assert_array_equal(diagram(page), rows[max(generation - 39, 0) : generation + 1])
    reading = page.frame(probe={"x": "5", "y": "0"})["status"]["reading"]
    assert reading == ["generation 161", ["dead", "alive"][rows[161, 5]]]


def test_a_stroke_on_a_diagram_changes_the_present_and_keeps_the_past():
    page, rows = page_of(ROW, rule="Rule 30"), lifelab.spacetime(ROW, 9, rule="Rule 30")
    page.do("go", text="9")
    rows[9, 7] ^= 1
    paint(page, 7, 2, int(rows[9, 7]))
    page.do("step", forward=True)
    assert_array_equal(diagram(page), [*rows, lifelab.evolve(rows[9], rule="Rule 30")])


def test_a_rule_of_other_cells_gets_a_board_of_its_own():
    page = Page(glider := lifelab.named("glider"))
    row = page.do("rule", text="Rule 30").board
    assert (row.shape, row.sum()) == ((400,), 1)
    page.do("step", forward=True)
    assert page.do("rule", text="Rule 90").board.sum() == 3
    assert page.do("rule", text="HighLife").rule == lifelab.Rule("B36/S23:T256,256")
    assert [page.do("undo") for _ in range(4)][-1] == glider


def test_a_diagram_drops_the_rows_of_a_rule_with_other_states():
    page = page_of(
        [2, 2, 2], rule=lifelab.rule(states=3, dimensions=1)(lambda state, _: state // 2)
    )
    page.do("step", forward=True)
    page.do("rule", text="Rule 30")
    assert page.frame(probe={"x": "0", "y": "0"})["status"]["reading"] == ["generation 1", "alive"]


def test_a_slice_of_a_solid_is_shown_and_painted():
    @lifelab.rule(dimensions=3, neighbourhood="von-neumann")
    def parity(state, neighbours):
        return sum(neighbours) % 2

    solid = np.random.default_rng(2).integers(2, size=(5, 6, 7), dtype=np.uint8)
    solid[:, [0, -1]] = 1
    page = page_of(solid, rule=parity)
    assert_array_equal(pixels(page), solid[2])
    assert_array_equal(pixels(page, layer=4), solid[4])
    solid[4, 3, 1] ^= 1
    assert_array_equal(paint(page, 1, 3, int(solid[4, 3, 1]), layer=4).board, solid)
    assert_array_equal(page.do("step", forward=True).board, lifelab.evolve(solid, rule=parity))


def test_curves_survive_a_stroke_and_break_at_a_jump():
    page = Page(lifelab.named("glider"))
    page.do("step", forward=True)
    page.do("go", text="40")
    page.do("step", forward=True)
    page.draw([[0, 0]])
    status = page.frame()["status"]
    assert status["axis"]["joined"] == [0, 1, 0, 1]
    assert status["total"] == {"heights": "000000ff", "low": "5", "high": "6", "latest": "6"}
    page.do("undo")
    assert page.frame()["status"]["axis"]["joined"] == [0, 1, 0, 1]


@pytest.mark.parametrize("suffix", [".npz", ".rle", ".mc"])
def test_a_saved_model_comes_back_with_its_parameters(suffix):
    board = np.eye(8, dtype=np.uint8)
    start = board if suffix == ".npz" else lifelab.Pattern.from_numpy(board, rule=noisy)
    page = page_of(start, rule=noisy if start is board else None, seed=3)
    page.do("tune", name="heat", value=0.25)
    page.do("go", text="2")
    page.ask("save", suffix=suffix)
    saved = page.payload
    later = page.do("go", text="5")
    page.do("tune", name="heat", value=0.75)
    page.do("named", name="glider")
    page.do("open", saved, name=f"run{suffix}")
    assert page.frame()["status"]["parameters"]["heat"]["value"] == 0.25
    again = page.do("go", text="5")
    assert np.array_equal(*(getattr(each, "board", each) for each in (again, later)))


def test_an_archive_brings_its_seed_unless_it_is_damaged():
    page, other = (page_of(np.eye(8, dtype=int), rule=noisy, seed=seed) for seed in (3, 4))
    page.ask("save", suffix=".npz")
    other.do("open", page.payload, name="run.npz")
    assert other.frame()["status"]["seed"] == "3"
    assert "damaged" in other.ask("open", page.payload[:-40], name="run.npz")["error"]


@pytest.mark.parametrize("action", ["all", "copy", "identify", "lift"])
def test_what_needs_a_pattern_is_refused_on_an_array(action):
    assert "only for a pattern" in page_of(ROW, rule="Rule 30").ask(action)["error"]


def test_show_leaves_the_simulation_as_the_page_left_it(monkeypatch):
    def visit(address):
        options = {"origin": f"http://{address.netloc}", "proxy": None}
        with connect(f"ws://{address.netloc}{address.path}socket", **options) as socket:

            def ask(**request):
                socket.send(server.encode_message(request))
                return server.decode_message(socket.recv())[0]

            ask(do="tune", name="heat", value=0.1)
            ask(do="go", text="7")
            while ask(do="frame", zoom=0, **WHOLE)["wait"] is not None:
                pass

    monkeypatch.setattr(server, "_RELOAD_SECONDS", 0)
    monkeypatch.setattr(
        "webbrowser.open", lambda url: threading.Timer(0, visit, [urlsplit(url)]).start()
    )
    shown, plain = (lifelab.Simulation(np.eye(9, dtype=int), rule=noisy, seed=5) for _ in "ab")
    shown.advance(2)
    shown.show()
    plain.advance(2)
    plain.rule = noisy.with_parameters(heat=0.1)
    assert (shown.generation, shown.rule) == (7, plain.rule)
    shown.advance(3)
    plain.advance(8)
    assert_array_equal(shown.board, plain.board)


def test_in_a_notebook_the_cells_and_the_page_take_turns():
    simulation = lifelab.Simulation(ROW, rule="Rule 30")
    page = Page(lifelab.named("glider"))
    page.session = Session(present_of(simulation))
    tie = Tie(simulation, page.session)
    page.do("go", text="4")
    tie.to_simulation()
    tie.to_page()
    assert page.frame()["status"]["can"]["back"]  # A cell that changes nothing costs no past.
    simulation.advance(3)
    tie.to_page()
    page.do("step", forward=True)
    tie.to_simulation()
    assert_array_equal(simulation.board, lifelab.evolve(ROW, 8, rule="Rule 30"))


def test_cells_that_were_moved_and_still_float_reach_the_simulation():
    page = Page(glider := lifelab.named("glider"))
    tie = Tie(simulation := lifelab.Simulation(glider), page.session)
    page.do("all")
    page.ask("lift")
    page.ask("move", x="5", y="0")
    tie.to_simulation()
    assert simulation.pattern == glider.translate(5, 0)


def opened_by(monkeypatch, *arguments):
    """Return the session that `lifelab view` would serve."""
    served = SimpleNamespace()
    monkeypatch.setattr(view_command, "serve", lambda it, **_: setattr(served, "session", it))
    CliRunner().invoke(view_command.command, list(map(str, arguments)), catch_exceptions=False)
    return served.session


def test_a_models_file_starts_on_a_board_that_suits_it(tmp_path, monkeypatch):
    text = "import lifelab\n@lifelab.rule(states=3)\ndef f(state, neighbours, *, k=1): return k\n"
    (file := tmp_path / "model.py").write_text(text)
    now = opened_by(monkeypatch, "--rule", file).now
    assert (str(now.shown.rule), now.code) == ("f:T256,256", text)
    assert set(now.shown.to_numpy().ravel()) == {0, 1, 2}

    file.write_text(text + "def start(seed): return lifelab.Simulation([[seed, 0]], rule=f)\n")
    shown = opened_by(monkeypatch, "--rule", file, "--seed", 2, "--set", "k=0").now.shown
    assert (shown.board.tolist(), dict(shown.rule.parameters)) == ([[2, 0]], {"k": 0})
    with pytest.raises(lifelab.LifelabError, match=r"model\.py:4: "):
        opened_by(monkeypatch, "--rule", file, "--seed", 3)


@pytest.mark.slow
def test_rule_30_plays_in_the_page(view):
    user = view(lifelab.named("glider"))
    user.enter("#rule", "Rule 30")
    user.sees("#population", "1")
    user.sees("#select", None)
    user.go(2)
    user.press(" ")
    eventually(lambda: int(user.text("#generation")) > 9)
    user.press(" ")
    eventually(lambda: user.pressed("#play"), False)
    with np.load(io.BytesIO(user.save(".npz")[1])) as saved:
        rows = lifelab.spacetime(
            np.arange(400) == 200, int(user.text("#generation")), rule="Rule 30"
        )
        assert_array_equal(saved["board"], rows[-1])
    eventually(lambda: len(user.painted((0, 0, 9999, 9999, 1))), rows.sum())


@lifelab.rule
def like_life(state, neighbours, *, level=3):
    return sum(neighbours) == level or (state and sum(neighbours) == 2)


@lifelab.rule(states=3)
def stepping(state, neighbours, *, level=3):
    return (state + 1) % 3 if neighbours.count(1) >= level else state


@lifelab.rule(states=3)
def été(state, neighbours, random, *, level=3):
    return state if random.random() * 8 < level else neighbours[0]


@pytest.mark.parametrize("suffix", [".npz", ".rle", ".mc"])
@pytest.mark.parametrize("rule", [like_life, stepping, été])
def test_a_model_keeps_its_sliders_however_the_file_holds_it(rule, suffix):
    page = Page(lifelab.loads("3o!", rule=rule.with_grid("T8,8")))
    tuned = page.do("tune", name="level", value=4)
    page.ask("save", suffix=suffix)
    saved = page.payload
    page.do("named", name="glider")
    again = page.do("open", saved, name=f"run{suffix}")
    assert (again, again.rule.parameters, again.comments) == (tuned, {"level": 4}, ())


@pytest.mark.parametrize("suffix", [".npz", ".rle"])
def test_a_model_at_hand_does_not_take_over_a_file_of_another_rule(suffix):
    left_over = ("lifelab parameter like_life.level = 3",)
    for rule, comments in ("B3/S23", ()), ("B36/S23", left_over):
        other = Page(lifelab.named("glider", rule=rule).with_metadata(comments=comments))
        other.ask("save", suffix=suffix)
        page = Page(lifelab.loads("3o!", rule=like_life))
        opened = page.do("open", other.payload, name=f"run{suffix}").rule
        assert (str(opened), opened.parameters) == (rule, {})


def test_a_new_name_alone_reaches_the_simulation():
    simulation = lifelab.Simulation(lifelab.named("glider"))
    session = Session(present_of(simulation))
    tie = Tie(simulation, session)
    session.answer({"do": "describe", "name": "Mine"})
    tie.to_simulation()
    assert simulation.pattern.name == "Mine"
