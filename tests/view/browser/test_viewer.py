"""The viewer's session and server, driven as the page drives them, but with no browser."""

import http.client
import signal
import subprocess
import sys
import threading
from urllib.parse import urlsplit

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from page import VIEW, Page
from reference import assert_evolved
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

import lifelab
from lifelab._view import player, timeline
from lifelab._view.browser import server
from lifelab._view.browser.server import Server, decode_message, encode_message
from lifelab._view.browser.session import Session
from lifelab._view.timeline import Opening


def small_soup(rule="B3/S23:T"):
    return lifelab.soup(32, 24, seed=5, rule=rule)


@pytest.mark.parametrize("rule", ["B3/S23:T", "345/2/4:P", "B01/S2:T"])
def test_any_generation_can_be_reached_in_any_order(rule, monkeypatch):
    monkeypatch.setattr(player, "_KEYFRAME_WORK", 0)
    monkeypatch.setattr(timeline, "_KEYFRAMES", 3)
    start = small_soup(rule)
    page = Page(start)
    for generation in [1, 2, 3, 9, 12, 11, 4, 7, 0, 5]:
        assert_evolved(page.do("go", text=str(generation)), start, generation)


def test_steps_follow_the_speed_and_stop_at_the_start():
    page = Page(small_soup())
    page.do("step", forward=True)
    page.do("speed", rate=60, exponent=3)
    page.ask("step", forward=True)  # A second press before the first is done still counts.
    assert page.do("step", forward=True).generation == 17
    assert [page.do("step", forward=False).generation for _ in range(4)] == [9, 1, 0, 0]


def test_play_keeps_to_its_rate(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(player, "perf_counter", lambda: now[0])
    page = Page(small_soup())
    page.ask("speed", rate=2, exponent=0)
    page.ask("play")
    for tick in range(30):
        now[0] = tick / 10
        reply = page.frame()
    assert reply["status"]["generation"] == "6"
    assert reply["wait"] == pytest.approx(0.1)


def test_pause_interrupts_a_step_that_would_never_end():
    start = lifelab.soup(1024, 1024, seed=1, rule="B2/S:T")
    page = Page(start)
    page.ask("go", text="1e30")
    assert page.frame()["status"]["seeking"]
    reached = page.do("toggle")
    assert 0 < reached.generation < 10**30
    assert reached == start.evolve(reached.generation)


def test_a_step_back_gives_up_a_long_step():
    start = lifelab.soup(256, 256, seed=1, rule="B2/S:T")
    page = Page(start)
    page.ask("go", text="1e30")
    while (shown := int(page.frame()["status"]["generation"], 16)) == 0:
        pass
    assert page.do("step", forward=False) == start.evolve(shown - 1)


def test_steps_are_undone_apart_from_the_stroke_before_them():
    page = Page(lifelab.loads("2o!"))
    blinker = page.draw([[2, 0]])
    for _ in range(3):
        page.do("step", forward=True)
    assert page.do("undo") == blinker
    assert page.do("undo").population == 2
    page.do("step", forward=False)  # There is nothing before the start, so redo is not lost.
    assert [page.do("redo").generation for _ in range(2)] == [0, 3]


def test_an_unchanged_rule_is_no_edit():
    page = Page(small_soup())
    page.do("go", text="5")
    page.do("rule", text="b3/s23:T32,24")
    assert_evolved(page.do("go", text="4"), small_soup(), 4)


def test_reset_keeps_a_new_rule_or_says_why_not():
    page = Page(start := lifelab.loads("3o20$o!"))
    page.do("go", text="2")
    page.do("rule", text="B36/S23")
    assert page.do("reset") == start.with_rule("B36/S23")
    page.do("go", text="2")
    page.do("rule", text="B3/S23:T8,8")
    assert "The rule is B36/S23 again, because" in page.ask("reset")["notice"]
    assert page.pattern() == start.with_rule("B36/S23")


@pytest.mark.parametrize("screens", [0, 3])
def test_a_frame_that_follows_is_cut_after_the_step(screens):
    page = Page(lifelab.named("glider"))
    page.ask("go", text="4000")
    while (reply := page.frame(follow=screens))["wait"] is not None:
        pass
    assert (int(reply["picture"]["x"], 16), sum(page.payload[1024:])) == (1000, 5)
    page = Page(lifelab.loads("o999bo!"))
    assert page.frame(follow=screens)["picture"]["zoom"] == 4 - screens


def test_the_legend_counts_and_plots_each_state():
    start = small_soup("345/2/4:T")
    page = Page(start)
    for _ in range(4):
        page.do("step", forward=True)
    counts = np.array(
        [np.bincount(start.evolve(n).to_numpy().ravel(), minlength=4) for n in range(5)]
    )
    legend = page.frame(legend=True)["legend"]
    assert [int(curve["latest"], 16) for curve in legend["curves"]] == counts[-1].tolist()
    curves = 255 * (counts - counts.min(axis=0)) // np.ptp(counts, axis=0)
    assert [
        list(bytes.fromhex(curve["heights"])) for curve in legend["curves"]
    ] == curves.T.tolist()


@pytest.mark.parametrize("rule", ["LifeHistory", "Brian's Brain"])
def test_a_rule_with_fewer_states_offers_to_keep_the_live_cells(rule):
    page = Page(start := lifelab.soup(16, 16, seed=1, rule=rule).evolve(1))
    later = page.do("go", text="3")
    assert page.ask("rule", text="Life")["offer"] == "live"
    assert page.pattern() == later
    assert page.do("rule", text="Life", live=True) == later.live_cells().with_rule("Life")
    assert page.do("reset") == start.live_cells().with_rule("Life")


def noisy_soup():
    @lifelab.rule(states=3, names=["off", "on", "lit"])
    def noisy(state, neighbours, random, *, heat=0.5, lights=True, label="x"):
        return 1 + lights if random.random() < heat else neighbours[0]

    return lifelab.soup(32, 24, seed=5, rule=noisy)


@pytest.mark.parametrize("keyframe_work", [0, 1e9])
def test_going_back_replays_chance_and_each_change_of_parameter(keyframe_work, monkeypatch):
    monkeypatch.setattr(player, "_KEYFRAME_WORK", keyframe_work)
    page = Page(start := noisy_soup(), seed=7)
    expected, heats = [start], [0.5] * 2 + [0.1] * 3 + [0.0] * 3
    for heat in heats:
        if page.frame()["status"]["parameters"]["heat"]["value"] != heat:
            page.do("tune", name="heat", value=heat)
        page.do("step", forward=True)
        rule = start.rule.with_parameters(heat=heat)
        expected.append(expected[-1].with_rule(rule).evolve(seed=7))
    for generation in [7, 1, 6, 2, 0, 8, 5, 4]:
        assert_array_equal(page.do("go", text=str(generation)), expected[generation])
        heat = page.frame()["status"]["parameters"]["heat"]
        assert heat == {"value": heats[min(generation, 7)], "kind": "float"}

    page.do("tune", name="heat", value=1)  # What came after is forgotten.
    assert (page.do("go", text="8").to_numpy() == 2).all()
    assert_array_equal(page.do("reset"), start)
    assert (page.do("step", forward=True).to_numpy() == 2).all()


def test_a_python_rule_answers_to_its_name_and_takes_only_numbers():
    page = Page(start := noisy_soup())
    first = page.do("go", text="3")  # With no seed given, the session still keeps to one.
    page.do("reset")
    assert page.do("go", text="3") == first
    assert list(page.frame()["status"]["parameters"]) == ["heat", "lights"]
    for name, value in [("label", 1), ("heat", "1"), ("heat", float("nan")), ("other", 1)]:
        assert "error" in page.ask("tune", name=name, value=value)
    page.do("all")
    page.ask("cut")  # Its text can only name the rule.
    page.do("paste", page.payload, name="text")
    assert page.do("place", x="-10", y="-c") == first
    page.ask("rule", text="/2/3:T")
    page.ask("rule", text="noisy:P")
    assert page.frame()["status"]["rule"] == "noisy:P32,24"
    assert page.frame(legend=True, zoom=1)["legend"]["names"] == ("off", "on", "lit")
    assert set(page.payload[1024:]) <= set(range(start.rule.states))  # States, not densities.


def test_a_stroke_is_undone_and_redone_as_one():
    page = Page(lifelab.loads("o!"))
    page.draw([[2, 0]])
    assert set(page.draw([[3, 0]], continues=True).cells()) == {(0, 0), (2, 0), (3, 0)}
    assert set(page.draw([[0, 0], [9, 9]], state=0).cells()) == {(2, 0), (3, 0)}
    assert [page.do("undo").population for _ in range(3)] == [3, 1, 1]
    assert [page.do("redo").population for _ in range(3)] == [3, 2, 2]


def test_drawing_replaces_states_and_keeps_to_the_grid():
    page = Page(lifelab.Pattern.from_numpy([[1, 1, 1]], rule="345/2/4:P"))
    assert_array_equal(page.draw([[0, 0], [1, 0], [2, 0], [0, 1]], state=2), [[1, 2, 2]])


def test_reset_passes_a_later_edit_but_does_not_lose_it():
    start = small_soup()
    page = Page(start)
    page.do("go", text="5")
    edited = page.draw([[x, 0] for x in range(9)])
    assert "edited at generation 5" in page.ask("go", text="4")["error"]
    page.do("go", text="9")
    assert_evolved(page.do("step", forward=False), edited, 3)
    assert page.do("reset") == start
    assert_evolved(page.do("undo"), edited, 3)


def test_undo_forgets_the_oldest_when_memory_is_short(monkeypatch):
    monkeypatch.setattr(timeline, "_MEMORY", 20_000)
    page = Page(lifelab.named("glider"))
    soups = [page.do("soup", side=256, percent=50, torus=True) for _ in range(5)]  # 8 kB each.
    assert [page.do("undo") for _ in range(3)] == [soups[3], soups[2], soups[2]]


def test_a_frame_holds_the_cells_and_is_not_sent_twice():
    glider = lifelab.named("glider").translate(-(2**70), 0)
    page = Page(glider)
    reply = page.frame(x=f"{-(2**70) - 5:x}")
    assert int(reply["picture"]["x"], 16) == -(2**70)
    assert_array_equal(np.frombuffer(page.payload[1024:], np.uint8).reshape(3, 3), glider)
    assert "picture" not in page.frame(known=reply["status"]["version"])


def test_ways_to_open_a_pattern():
    page = Page(small_soup("B36/S23:T"))
    empty = page.do("clear")
    assert (empty.population, str(empty.rule)) == (0, "B36/S23:T32,24")
    full = page.do("soup", side=5, percent=100, torus=False)
    assert (full.population, str(full.rule)) == (25, "B36/S23")
    assert page.do("named", name="acorn") == lifelab.named("acorn")
    assert page.do("open", b" xs4_33\n", name="pasted text").population == 4


def test_a_grid_with_no_size_takes_the_present_one():
    page = Page(small_soup())
    assert str(page.do("rule", text="B36/S23:P").rule) == "B36/S23:P32,24"
    assert page.do("rule", text="B36/S23").rule.grid is None
    assert "size" in page.ask("rule", text="B3/S23:T")["error"]


def test_a_name_is_never_read_as_a_path(tmp_path):
    lifelab.named("acorn").save(path := tmp_path / "acorn.rle")
    page = Page(lifelab.named("glider"))
    assert "error" in page.ask("named", name=str(path))
    assert "error" in page.ask("paste", named=str(path))
    for action in ("open", "paste"):
        assert "error" in page.ask(action, name=str(path))
        assert "error" in page.ask(action, str(path).encode(), name="pasted text")


@pytest.mark.parametrize("name", ["Still.rule", "Still", "still.py"])
def test_a_rule_is_never_read_from_a_path(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = "@RULE Still\n@TABLE\nn_states:2\nneighborhood:Moore\nsymmetries:none\n"
    (tmp_path / "Still.rule").write_text(table)
    (tmp_path / "still.py").write_text("def still(state, neighbours):\n    return state\n")
    page = Page(lifelab.named("glider"))
    for text in (name, str(tmp_path / name)):
        assert "error" in page.ask("rule", text=text)
        rle = f"x = 1, y = 1, rule = {text}\no!".encode()
        assert "error" in page.ask("open", rle, name=str(tmp_path / "beside.rle"))


@pytest.mark.parametrize(
    ("action", "fields", "cause"),
    [
        ("rule", {"text": "B9/S23"}, "9"),
        ("rule", {"text": "B3/S23:T2,2"}, "does not fit"),
        ("go", {"text": "soon"}, "soon"),
        ("open", {"name": "big.rle", "payload": bytes(10_001)}, "big.rle is over"),
        ("open", {"name": "bad.rle", "payload": b"x = 1, y = 1\no%!"}, "bad.rle:2"),
        ("soup", {"side": 10**9, "percent": 30}, "memory"),
        ("draw", {"x": "0", "y": "0", "cells": [[0, 0]], "state": 2, "continues": False}, "state"),
        ("draw", {"x": "0", "y": "0", "cells": [[0]], "state": 1, "continues": False}, "request"),
        ("frame", VIEW | {"width": 10**6}, "width"),
        ("frame", VIEW | {"x": None}, "request"),
        ("save", {"suffix": "../x.rle"}, "request"),
        ("select", {"box": ["0", "0", "-1", "1"]}, "request"),
        ("turn", {"how": "inside out"}, "request"),
        ("copy", {}, "select some cells"),
        ("place", {"x": "0", "y": "0"}, "nothing is waiting"),
        ("paste", {"name": "text", "payload": b"x = 0, y = 0\n!"}, "no cells"),
        ("paste", {"name": "text", "payload": b"x = 1, y = 1, rule = Nonesuch\no!"}, "Nonesuch"),
        ("position", {"x": "1", "y": "north"}, "north"),
        ("dance", {}, "request"),
    ],
)
def test_a_refusal_names_the_cause_and_loses_nothing(action, fields, cause):
    page = Page(small_soup())
    assert cause in page.ask(action, **fields)["error"]
    assert page.pattern() == small_soup()


@pytest.fixture(scope="module")
def address():
    with Server(Session(Opening(lifelab.named("glider")))) as running:
        yield urlsplit(running.address)


def get(address, path, **headers):
    connection = http.client.HTTPConnection(address.netloc)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        return response.status


def open_socket(address, path=None, **options):
    options = {"origin": f"http://{address.netloc}", "proxy": None} | options
    return connect(f"ws://{address.netloc}{path or address.path}socket", **options)


def test_files_need_the_token_and_a_loopback_host(address):
    assert address.hostname == "127.0.0.1"
    assert get(address, address.path) == 200
    assert get(address, address.path + "viewer.js", Host="localhost:1234") == 200
    assert get(address, address.path, Cookie="; ".join([f"other={0:04000}"] * 50)) == 200
    assert get(address, address.path.rstrip("/")) == 302
    assert get(address, "/") == get(address, "/viewer.js") == get(address, "/wrong/") == 403
    assert get(address, address.path, Host="localhost.example") == 403
    assert get(address, address.path, Origin="http://other.example") == 403
    assert get(address, address.path + "../server.py") == 404


@pytest.mark.parametrize(
    "options", [{"path": "/wrong/"}, {"origin": None}, {"origin": "http://127.0.0.1:1"}]
)
def test_a_socket_needs_the_token_and_the_pages_own_origin(address, options):
    with pytest.raises(InvalidStatus, match="403"), open_socket(address, **options):
        pass


@pytest.mark.parametrize(
    ("message", "code"),
    [("text", 1003), (b"\0\0\0\1{", 1003), (bytes(1_000_200), 1009)],
    ids=["text", "broken", "large"],
)
def test_a_bad_message_closes_only_its_own_socket(message, code):
    def exchange(socket, message):
        socket.send(message)
        return decode_message(socket.recv())

    with Server(Session(Opening(lifelab.named("glider")), largest_file=100)) as running:
        address = urlsplit(running.address)
        with open_socket(address) as socket, pytest.raises(ConnectionClosed) as closed:
            exchange(socket, message)
        assert closed.value.rcvd.code == code
        with open_socket(address) as socket:
            assert exchange(socket, encode_message({"do": "about"}))[0]["name"] == "Glider"


def test_show_opens_a_browser_and_returns_when_its_tab_closes(monkeypatch):
    names = []

    def visit(url):
        with open_socket(urlsplit(url)) as socket:
            socket.send(encode_message({"do": "about"}))
            names.append(decode_message(socket.recv())[0]["name"])

    monkeypatch.setattr(server, "_RELOAD_SECONDS", 0)
    monkeypatch.setattr("webbrowser.open", lambda url: threading.Timer(0, visit, [url]).start())
    lifelab.named("acorn").show()
    assert names == ["Acorn"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends Ctrl-C as a POSIX signal")
def test_the_command_prints_its_address_and_stops_at_ctrl_c():
    command = [sys.executable, "-m", "lifelab", "view", "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            address = urlsplit(process.stdout.readline().strip())
            assert get(address, address.path) == 200
            second = subprocess.run([*command, "--port", str(address.port)], check=False, **pipes)
            with open_socket(address):
                process.send_signal(signal.SIGINT)
                assert process.wait(30) == 0
        finally:
            process.kill()
        assert "Traceback" not in process.stderr.read()
    assert second.returncode == 2
    assert second.stderr.startswith(f"lifelab: cannot listen on port {address.port}")
