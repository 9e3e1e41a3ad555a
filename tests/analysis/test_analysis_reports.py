"""What identify and census show and refuse, in Python and in the shell."""

import json
from dataclasses import replace

import numpy as np
import pytest
from sample_models import forest
from shell import assert_refused
from shell import lifelab as run

import lifelab
from lifelab import LifelabError, Pattern, census, identify, named

GLIDER, BLOCK = named("glider"), named("block")


def test_results_show_as_tables():
    found = census(named("b-heptomino"))
    assert "<tr><td>xs4_33</td><td>Block</td><td>3</td></tr>" in found._repr_html_()
    assert "<td>c/4 diagonal</td>" in identify(GLIDER)._repr_html_()
    assert "&lt;b&gt;" in replace(found, names={"xs4_33": "<b>"})._repr_html_()
    pytest.importorskip("pandas", reason="needs pandas")
    assert found.to_pandas().values.tolist()[0] == ["xs4_33", "Block", 3]
    assert identify(GLIDER).to_pandas()["period"].tolist() == [4]


def test_a_generation_of_thousands_of_digits_is_shown():
    late = Pattern.from_numpy(named("r-pentomino").to_numpy(), generation=10**5000)
    for found in (identify(late), census(late)):
        assert all("1.000e5000" in text for text in (str(found), repr(found), found._repr_html_()))


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (lambda: identify(np.ones((2, 2))), "takes a Pattern"),
        (lambda: identify(BLOCK, steps=0), "at least 1"),
        (lambda: identify(BLOCK, steps=10**12), "at most"),
        (
            lambda: identify(lifelab.soup(9, 9, seed=1, rule=lifelab.rule(states=3)(forest))),
            "chance",
        ),
        (lambda: census(BLOCK.with_rule("Bosco")), "3 x 3"),
        (lambda: census(named("acorn"), steps=1000), "not settled after 1,000 steps"),
        (lambda: census(BLOCK.with_rule("B3/S23:P8,8")), "endless plane or a torus"),
        (lambda: census(BLOCK.with_rule("B2/S/C3")), "two states"),
    ],
)
def test_refusals(job, message):
    with pytest.raises(LifelabError, match=message):
        job()


def test_the_commands():
    found = json.loads(run("identify", "xq4_153", "--json").stdout)
    assert (found["name"], found["period"], found["speed"]) == ("Glider", 4, "c/4 diagonal")
    report = run("census", "r-pentomino").stdout
    assert "generation 1103 into 25 objects" in report
    assert "6  Glider   xq4_153" in report
    found = json.loads(run("census", "block", "--json", "--places").stdout)
    assert found["places"] == {"xs4_33": [[0, 0, 2, 2]]}
    assert_refused(run("census", "no-such-thing"), "no pattern is named")
