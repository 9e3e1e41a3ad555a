"""The one detector of a board that comes back."""

import numpy as np
import pytest

import lifelab
from lifelab._cells import Bitmap
from lifelab._engines.cycles import Sightings, digest


def first_return(most, lead, period):
    seen = Sightings(most)
    for time in range(10**5):
        state = time if time < lead else lead + (time - lead) % period
        if (since := seen.earlier(state, time)) is not None:
            return since, time - since, len(seen._first)
    raise AssertionError


@pytest.mark.parametrize(("lead", "period"), [(0, 1), (3, 4), (100, 1), (0, 999), (777, 1001)])
def test_any_cycle_is_found_and_its_start_too_if_all_is_remembered(lead, period):
    assert first_return(10**5, lead, period)[:2] == (lead, period)
    since, found, remembered = first_return(8, lead, period)
    assert since >= lead
    assert found == period
    assert remembered < 20


def test_a_digest_tells_shapes_and_settings_apart_but_not_places():
    def key(height, width, *setting, x=0):
        return digest(Bitmap.from_states(np.zeros((height, width), np.uint8), 1, x), *setting)

    assert key(2, 3) == key(2, 3, x=9)
    assert len({key(2, 3), key(2, 4), key(3, 2), key(2, 3, 1)}) == 4


@lifelab.rule
def late(state, neighbours, generation):
    return 0 if generation == 9000 else state


@pytest.mark.parametrize("grid", ["T8,8", None])
def test_no_cycle_is_skipped_under_a_rule_that_reads_the_generation(grid):
    block = lifelab.named("block").with_rule(late.with_grid(grid or "P8,8"))
    start = block if grid else block.to_numpy()
    simulation = lifelab.Simulation(start, rule=None if grid else late)
    simulation.advance(10**5)
    assert simulation.population == 0
    with pytest.raises(lifelab.LifelabError, match="reads the generation"):
        lifelab.identify(block)


def test_a_pattern_that_has_moved_is_not_back_under_a_rule_that_reads_the_position():
    @lifelab.rule(neighbourhood=[(-1, 0)])
    def to_the_wall(state, neighbours, position):
        return 0 if neighbours[0] == 0 else int(position[0] < 10)

    found = lifelab.identify(lifelab.Pattern.from_cells([(0, 0)], rule=to_the_wall))
    assert (found.kind, found.generation) == ("dies", 10)


def test_a_pause_for_one_step_is_no_rest_under_a_rule_of_blocks():
    @lifelab.rule(neighbourhood="margolus")
    def up_and_left(block):
        return (1, 0, 0, 0) if tuple(block) == (0, 0, 0, 1) else block

    found = lifelab.identify(lifelab.Pattern.from_cells([(0, 0)], rule=up_and_left))
    assert (found.kind, found.generation, found.period) == ("settles", 1, 2)
