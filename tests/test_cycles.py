"""The one detector of a board that comes back."""

import numpy as np
import pytest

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
