"""A search's file: it resumes after any failure, from either version, and is never spoilt."""

import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from cluster import wait_until
from folders import FIXTURES
from shell import LIFELAB
from test_search import BLOCK_LAYING, SWITCH_ENGINE

from lifelab import LifelabError, census, search
from lifelab._analysis import search_file
from lifelab._errors import FileError

FIXTURE = FIXTURES / "search-v1.json"


@pytest.fixture(scope="module")
def findings():
    return search(3000, seed="lifelab", threads=1)


def version_1_with(tmp_path, **changes):
    path = tmp_path / "search.json"
    path.write_text(json.dumps({**json.loads(FIXTURE.read_text()), **changes}))
    return path


def test_growth_in_a_version_1_file_is_counted_again(tmp_path):
    soups, seeds = SWITCH_ENGINE + 1, [f"lifelab{SWITCH_ENGINE}"]
    path = version_1_with(tmp_path, soups=soups, unsettled=1, unsettled_seeds=seeds)
    found = search(soups, output=path)
    assert (found.unsettled, found.unsettled_seeds, found.growth_from) == (0, [], 0)
    assert (found.objects[BLOCK_LAYING], found.samples[BLOCK_LAYING]) == (1, seeds[0])
    assert search(soups, output=path) == found


def test_a_version_1_file_that_lists_only_some_unsettled_soups_says_so(tmp_path):
    path = version_1_with(tmp_path, unsettled=101, unsettled_seeds=["lifelab7"])
    search(1010, output=path)
    found = search(1020, output=path)
    assert (found.unsettled, found.growth_from) == (101, 1000)
    assert "first 1,000 soups" in str(found)


@pytest.mark.parametrize("name", ["search-v1-turned.json", "search-v2-turned.json"])
def test_a_search_of_other_soups_than_catagolues_opens_whole_and_takes_no_more(name, tmp_path):
    stored = json.loads(FIXTURE.with_name(name).read_text())
    path = shutil.copy(FIXTURE.with_name(name), tmp_path)
    for symmetry in "C2_2", None:
        found = search(stored["soups"], symmetry=symmetry, output=path)
        assert found.symmetry == "C2_2_v1"
        for key in "objects", "samples", "longest", "unsettled_seeds":
            assert getattr(found, key) == stored[key]
    assert "xp2_7e" in census(found.soup(found.samples["xp2_7e"])).objects
    with pytest.raises(LifelabError, match="takes no more"):
        search(stored["soups"] + 1, output=path)
    with pytest.raises(LifelabError, match="only for reading old searches"):
        search(1, symmetry="C2_2_v1")


def test_only_the_first_and_the_last_save_must_succeed(findings, tmp_path, monkeypatch):
    def save(found, path):
        if found.soups not in (0, 3000):
            raise FileError("the disk is full")
        real(found, path)

    real, path = search_file.save, tmp_path / "search.json"
    monkeypatch.setattr("lifelab._analysis.search._CHECKPOINT_SECONDS", -1)
    monkeypatch.setattr("lifelab._analysis.search.save", save)
    with pytest.warns(UserWarning, match="the disk is full"):
        assert search(3000, seed="lifelab", output=path) == findings
    assert search_file.read(path) == findings


def test_a_version_1_file_resumes(findings, tmp_path):
    path = shutil.copy(FIXTURE, tmp_path)
    assert search(3000, output=path) == findings
    assert json.loads(Path(path).read_text())["objects"] == findings.objects


def test_a_failing_executor_loses_nothing_that_was_saved(findings, tmp_path, monkeypatch):
    class Failing(ThreadPoolExecutor):
        def submit(self, task, plan, first, *rest):
            if first > 1500:
                raise ConnectionError
            return super().submit(task, plan, first, *rest)

    path = tmp_path / "search.json"
    monkeypatch.setattr("lifelab._analysis.search._CHECKPOINT_SECONDS", 0)
    with Failing() as executor, pytest.raises(ConnectionError):
        search(3000, seed="lifelab", output=path, executor=executor, threads=1)
    assert 0 < soups_in(path) < 3000
    assert search(3000, output=path) == findings


def soups_in(path):
    return json.loads(path.read_text())["soups"] if path.exists() else 0


@pytest.mark.slow
def test_a_killed_search_resumes(tmp_path):
    path = tmp_path / "search.json"
    with subprocess.Popen(
        [*LIFELAB, "search", "--soups=1e9", "--threads=1", "--output", path]
    ) as job:
        try:
            wait_until(lambda: soups_in(path) or job.poll() is not None)
        finally:
            job.kill()
    soups = soups_in(path) + 100
    assert soups > 100
    resumed = search(soups, output=path)
    assert resumed == search(soups, seed=resumed.root)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (str, {"seed": "other"}, "root is 'lifelab', not 'other'"),
        (str, {"rule": "HighLife"}, "rule is 'B3/S23'"),
        (str, {"symmetry": "d8_1"}, "symmetry is 'C1', not 'D8_1'"),
        (lambda text: text.replace('"soups": 1000', '"soups": 5000'), {}, "already holds 5,000"),
        (lambda text: text.replace('"version": 1', '"version": 3'), {}, "later lifelab"),
        (lambda text: text.replace('"samples"', '"lost"'), {}, "damaged.*no 'samples'"),
        (lambda text: text.replace("xs4_33", "\\u001b[2J"), {}, "damaged.*not an apgcode"),
        (lambda text: text[:200], {}, "not a whole search file"),
        (lambda text: "bo$2bo$3o!", {}, "not a whole search file"),
    ],
)
def test_any_other_file_is_refused_and_left_alone(change, options, message, tmp_path):
    path, text = tmp_path / "search.json", change(FIXTURE.read_text())
    path.write_text(text)
    with pytest.raises(LifelabError, match=message):
        search(2000, output=path, **options)
    assert path.read_text() == text
