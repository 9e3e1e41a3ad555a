"""A timeline's samples as the page plots them. Each curve has its own range, so a rare state shows.

A count goes as hexadecimal text, since it may be large, and a mean as a number.
"""

from collections.abc import Sequence

from lifelab._view.browser.requests import JsonObject
from lifelab._view.timeline import Sample


def axis(samples: Sequence[Sample]) -> JsonObject:
    """Return where each sample lies, from 0 to 1, and whether a line leads to it."""
    first, last = samples[0].generation, samples[-1].generation
    return {
        "times": [round((each.generation - first) / (last - first or 1), 4) for each in samples],
        "joined": [int(each.joined) for each in samples],
        "first": f"{first:x}",
    }


def of_field(samples: Sequence[Sample], field: int) -> JsonObject:
    """Return the curve of a field's cells that are not in state 0, or of its mean."""
    return _curve(_totals(samples, field))


def of_states(samples: Sequence[Sample], field: int, states: int, area: int) -> list[object]:
    """Return each state's curve. State 0 has one only if the board has an `area`."""
    counts = [tally for each in samples if isinstance(tally := each.tallies[field], dict)]
    empty = _curve([area - total for total in _totals(samples, field)]) if area else None
    return [empty, *(_curve([each.get(n, 0) for each in counts]) for n in range(1, states))]


def _totals(samples: Sequence[Sample], field: int) -> list[float]:
    tallies = (each.tallies[field] for each in samples)
    return [sum(tally.values()) if isinstance(tally, dict) else tally for tally in tallies]


def _curve(values: list[float]) -> JsonObject:
    """Return the range and the latest value, and a byte for each height in that range."""
    low, high = min(values), max(values)
    if low == high:
        heights = bytes([128 if low else 0]) * len(values)
    else:
        # The range of a mean that is blowing up may be too wide for a float.
        unit = 0.5 if isinstance(high, float) and high > 1 else 1
        span = unit * high - unit * low
        heights = bytes(int((unit * value - unit * low) / span * 255) for value in values)
    amounts = {"low": low, "high": high, "latest": values[-1]}
    wire = {key: f"{it:x}" if isinstance(it, int) else it for key, it in amounts.items()}
    return {"heights": heights.hex(), **wire}
