"""search: its soups, its totals, and its workers."""

import json
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import CancelledError, ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from cluster import PATIENCE, cluster, wait_until  # noqa: F401
from folders import FIXTURES
from shell import LIFELAB, assert_refused
from shell import lifelab as run

from lifelab import LifelabError, Rule, census, search
from lifelab._analysis import batch
from lifelab._analysis.soups import SOUP_SYMMETRIES, seeded_soup, soup_boards
from lifelab._analysis.workspace import Workspace

FIXTURE = FIXTURES / "search-v1.json"
SWITCH_ENGINE = 67050  # The first soup of the root "lifelab" that grows.
BLOCK_LAYING = "yl144_1_16_afb5f3db909e60548f086e22ee3353ac"


@pytest.fixture(scope="module")
def findings():
    return search(3000, seed="lifelab", threads=1)


def test_a_soup_is_the_hash_of_its_seed():
    [board] = soup_boards(["lifelab0"], "C1")
    assert "".join(".o"[cell] for cell in board[0]) == "ooo.oo.o.o...o.o"
    assert board.sum() == 138


def images(board):
    return [np.rot90(side, turns) for side in (board, board.T) for turns in range(4)]


@pytest.mark.parametrize("symmetry", SOUP_SYMMETRIES)
def test_a_symmetry_has_the_order_that_its_name_says(symmetry):
    [board] = soup_boards(["lifelab0"], symmetry)
    assert sum(np.array_equal(board, image) for image in images(board)) == int(symmetry[1])


def test_the_soups_are_those_of_lifelib():
    """The fixtures hold what python-lifelib 2.5.6 makes of these seeds, cropped."""
    made = json.loads(FIXTURE.with_name("lifelib-soups.json").read_text())
    assert made.keys() == SOUP_SYMMETRIES.keys() - {"C2_2_v1"}
    cases = [("lifelab0", symmetry, rows) for symmetry, rows in made.items()]
    cases += [("l_lifelab0", "C2_2", FIXTURE.with_name("lifelib-soup-turned.txt").read_text())]
    for seed, symmetry, rows in cases:
        theirs = np.array([[letter == "o" for letter in row] for row in rows.split()])
        [ours] = soup_boards([seed], symmetry)
        assert any(np.array_equal(theirs, image) for image in images(ours)), symmetry


def test_the_totals_are_those_of_lifelib(findings):
    objects = findings.objects
    assert (findings.soups, findings.unsettled, sum(objects.values())) == (3000, 0, 63_260)
    assert (objects["xs4_33"], objects["xp2_7"], objects["xq4_153"]) == (19_579, 17_995, 5591)


@pytest.mark.parametrize(("rule", "symmetry"), [("B3/S23", "C1"), ("B36/S125", "D4_x4")])
def test_a_search_is_the_census_of_each_soup(rule, symmetry):
    found = search(40, seed="s", rule=rule, symmetry=symmetry)
    each = {f"s{number}": census(found.soup(f"s{number}")) for number in range(40)}
    assert found.objects == sum((Counter(one.objects) for one in each.values()), Counter())
    for code, seed in found.samples.items():
        assert seed == next(seed for seed, one in each.items() if code in one.objects)
    ranked = sorted(each, key=lambda seed: -each[seed].generation)[:10]
    lives = [(seed, each[seed].generation) for seed in ranked if each[seed].generation >= 100]
    assert list(found.longest.items()) == lives != []


@pytest.mark.slow
def test_the_workers_make_no_difference(findings):
    assert search(3000, seed="lifelab", threads=3) == findings
    with ProcessPoolExecutor(2, get_context("spawn")) as executor:
        assert search(3000, seed="lifelab", executor=executor) == findings


def test_soups_that_never_settle_are_counted():
    found = search(2, seed="s", rule="B2/S")
    assert (found.unsettled, found.unsettled_seeds, found.objects) == (2, ["s0", "s1"], {})
    assert "2 soups did not settle" in str(found)


def test_a_switch_engine_is_named_and_spoils_no_other_soup():
    plan, numbers = batch.Plan("lifelab", Rule(), "C1"), range(SWITCH_ENGINE - 1, SWITCH_ENGINE + 2)
    around = batch.census_soups(plan, numbers)
    assert (around.settled == batch.GROWS).tolist() == [False, True, False]
    soups = [seeded_soup(plan.seed(number), "C1", plan.rule) for number in numbers]
    assert around.objects == sum((Counter(census(soup).objects) for soup in soups), Counter())
    assert (around.objects[BLOCK_LAYING], around.samples[BLOCK_LAYING]) == (1, SWITCH_ENGINE)


@pytest.mark.slow
def test_life_as_a_function_is_searched_by_other_processes_and_saved(findings, tmp_path):
    def life(state, neighbours):
        return sum(neighbours) == 3 or (state and sum(neighbours) == 2)

    path = tmp_path / "search.json"
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        search(100, seed="lifelab", rule=life, output=path, executor=executor)
    assert search(3000, rule=life, output=path) == findings


def test_findings_show_as_a_table_in_which_seeds_stay_text():
    found = search(20, seed="<i>1e")
    assert "<td>Block</td>" in found._repr_html_()
    assert "<i>" not in found._repr_html_()
    pytest.importorskip("pandas", reason="needs pandas")
    frame = search(20, seed="00").to_pandas()
    assert frame["seed"][0] == "000"
    assert frame["share"].sum() == pytest.approx(1)


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_same_answer(cluster):  # noqa: F811
    command = [*LIFELAB, "search", "--soups=12000", "--seed=lifelab", "--json"]
    with subprocess.Popen(
        [*command, "--scheduler", cluster.address], stdout=subprocess.PIPE
    ) as job:
        try:
            wait_until(lambda: all(cluster.client.processing().values()) or job.poll() is not None)
            cluster.kill_a_worker()
            assert job.poll() is None
            printed, _ = job.communicate(timeout=PATIENCE)
        finally:
            job.kill()
    spread, alone = json.loads(printed), vars(search(12_000, seed="lifelab"))
    assert {key: spread[key] for key in alone} == {**alone, "rule": "B3/S23"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"symmetry": "C3"}, "must be one of C1"),
        ({"rule": "B0/S8"}, "without B0"),
        ({"rule": "B3/S23:T16,16"}, "endless plane"),
        ({"rule": "LifeHistory"}, "has 7 states"),
        ({"seed": "two\nlines"}, "printable"),
        ({"threads": 0}, "at least 1"),
        ({"executor": "tcp://127.0.0.1:8786"}, "Executor"),
        ({"output": "no/such/folder/search.json"}, "cannot write"),
    ],
)
def test_bad_options_are_refused_before_any_work(options, message):
    with pytest.raises(LifelabError, match=message):
        search(10**12, **options)


def test_the_report_names_seeds_that_the_other_commands_take():
    report = run("search", "--soups", 20, "--seed", "s", "--symmetry", "C2_4").stdout
    lifespan, seed = report.partition("Longest-lived soups")[2].split()[:2]
    again = json.loads(run("census", f"seed:C2_4:{seed}", "--json").stdout)
    assert f"{again['generation']:,}" == lifespan
    assert_refused(run("search", "--soups", 1, "--threads", 0), "threads must be at least 1")


def test_a_malformed_scheduler_address_is_refused():
    pytest.importorskip("distributed", reason="needs the cluster extra")
    done = run("search", "--soups", 1, "--scheduler", "pigeon://127.0.0.1")
    assert_refused(done, "cannot reach a Dask scheduler at pigeon://127.0.0.1")


def test_ctrl_c_does_not_wait_for_a_slow_soup(monkeypatch):
    begun, waited_for = threading.Event(), []

    def settle_slowly(workspace, *job):
        begun.set()
        wait_until(lambda: workspace._survey.stop[0])

    def interrupt(future):
        waited_for.append(future)
        begun.wait(PATIENCE)
        raise KeyboardInterrupt

    monkeypatch.setattr(Workspace, "_job", settle_slowly)
    monkeypatch.setattr(sys.modules[search.__module__], "result_of", interrupt)
    with pytest.raises(KeyboardInterrupt):
        search(1, threads=1)
    assert isinstance(waited_for[0].exception(), CancelledError)
