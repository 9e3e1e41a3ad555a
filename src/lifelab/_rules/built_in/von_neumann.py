"""Von Neumann's 29 states, and Nobili's and Hutton's variants, numbered as in Golly.

Arrows (transmission states) carry pulses. Ordinary and special arrows destroy each other. A pulse
into empty space leaves a sensitised cell, and the pulses that follow choose what that becomes.
A confluent cell takes the AND of its ordinary inputs, and hands it on two steps later.
"""

from collections.abc import Iterable, Sequence

from lifelab._rules.built_in.counting import among
from lifelab._rules.built_in.definition import defined

Sides = Sequence[int]  # The neighbour in each direction.

DIRECTIONS = EAST, NORTH, WEST, SOUTH = range(4)
ACROSS, ALONG = (EAST, WEST), (NORTH, SOUTH)

GROUND, S, S0, S1, S00, S01, S10, S11, S000 = range(9)  # Named by the pulses since the first.
ORDINARY, SPECIAL, EXCITED = 9, 17, 4  # An arrow is its kind, plus its direction, plus EXCITED.
PULSE, SPECIAL_PULSE = ORDINARY + EXCITED, SPECIAL + EXCITED
CONFLUENT, CHARGED, FIRING, BOTH = range(25, 29)  # It fires in the next step, in this, or in both.
CROSSING_ACROSS, CROSSING_ALONG, CROSSING_BOTH = range(29, 32)

# What a cell under construction becomes, without a pulse and with one.
_CONSTRUCTION = {
    GROUND: (GROUND, S),
    S: (S0, S1),
    S0: (S00, S01),
    S1: (S10, S11),
    S00: (S000, ORDINARY + WEST),
    S01: (ORDINARY + SOUTH, SPECIAL + EAST),
    S10: (SPECIAL + NORTH, SPECIAL + WEST),
    S11: (SPECIAL + SOUTH, CONFLUENT),
    S000: (ORDINARY + EAST, ORDINARY + NORTH),
}


def jvn29(state: int, cells: Sides) -> int:
    if state < ORDINARY:
        pulsed = _inputs(cells, PULSE, SPECIAL_PULSE) > 0
        return _CONSTRUCTION[state][pulsed]
    if state < CONFLUENT:
        return _arrow(state, cells)
    if _inputs(cells, SPECIAL_PULSE):
        return GROUND
    resting, charged = (FIRING, BOTH) if state in (CHARGED, BOTH) else (CONFLUENT, CHARGED)
    return charged if _all_pulse(cells) else resting


def nobili32(state: int, cells: Sides) -> int:
    """A confluent cell between two wires lets them cross. One with no output keeps its pulses."""
    if state < CONFLUENT or _inputs(cells, SPECIAL_PULSE):
        return jvn29(state, cells)
    wires = (_inputs(cells, ORDINARY, PULSE, sides=sides) for sides in (ACROSS, ALONG))
    if _outputs(cells) == 2 and all(wires):
        return _crossing(cells)
    if state <= BOTH and not _outputs(cells) and not _all_pulse(cells):
        return state
    return jvn29(state, cells)


def hutton32(state: int, cells: Sides) -> int:
    """A single wire can build: it grows, turns and draws back by itself as its pulses tell it."""
    if state < ORDINARY:
        return _hutton_construction(state, cells)
    if state < SPECIAL:
        return _hutton_ordinary(state, cells)
    if state < CONFLUENT:
        return _hutton_special(state, cells)
    if _inputs(cells, SPECIAL_PULSE):
        return GROUND
    crossed = _inputs(cells, ORDINARY, PULSE, SPECIAL) == 2 and _outputs(cells) == 2
    return (
        _crossing(cells)
        if state > BOTH or (state == CONFLUENT and crossed)
        else jvn29(state, cells)
    )


def _inputs(cells: Sides, *kinds: int, sides: Iterable[int] = DIRECTIONS) -> int:
    """Count the arrows of some kinds that point at the cell."""
    return sum(among(cells[side], [kind + (side + 2) % 4 for kind in kinds]) for side in sides)


def _outputs(cells: Sides) -> int:
    """Count the arrows that do not point at the cell."""
    arrows = sum(among(cell, range(ORDINARY, CONFLUENT)) for cell in cells)
    return arrows - _inputs(cells, ORDINARY, PULSE, SPECIAL, SPECIAL_PULSE)


def _all_pulse(cells: Sides) -> bool:
    """Tell whether there are ordinary inputs, and all are excited."""
    return bool(_inputs(cells, PULSE)) and not _inputs(cells, ORDINARY)


def _direction(arrow: int) -> int:
    return (arrow - ORDINARY) % 4


def _arrow(state: int, cells: Sides) -> int:
    """An arrow is excited by its own kind or a confluent cell, from any side but its front."""
    kind, enemy = (ORDINARY, SPECIAL_PULSE) if state < SPECIAL else (SPECIAL, PULSE)
    if _inputs(cells, enemy):
        return GROUND
    direction, pulses = _direction(int(state)), 0
    for side in set(DIRECTIONS) - {direction}:
        crossing = CROSSING_ACROSS if side in ACROSS else CROSSING_ALONG
        arrow = kind + EXCITED + (side + 2) % 4
        pulses += among(cells[side], (arrow, FIRING, BOTH, crossing, CROSSING_BOTH))
    return kind + direction + (EXCITED if pulses else 0)


def _crossing(cells: Sides) -> int:
    if _inputs(cells, PULSE, sides=ACROSS):
        return CROSSING_BOTH if _inputs(cells, PULSE, sides=ALONG) else CROSSING_ACROSS
    return CROSSING_ALONG if _inputs(cells, PULSE, sides=ALONG) else CONFLUENT


# In Hutton32: what a sensitised cell becomes with no pulse, a special one and an ordinary one. A
# pair is an arrow's kind, and its turns to the left from the way that the pulse was going.
_HUTTON_CONSTRUCTION: dict[int, tuple[int | tuple[int, int], ...]] = {
    GROUND: (GROUND, (ORDINARY, 0), S),
    S: (S0, S0, S1),
    S0: (S00, S00, S01),
    S1: (S10, S10, S11),
    S00: (S000, S000, (ORDINARY, 2)),
    S01: (S11, (ORDINARY, 3), (SPECIAL, 0)),
    S10: (SPECIAL + EAST, (SPECIAL, 1), (SPECIAL, 2)),
    S11: (PULSE + WEST, (SPECIAL, 3), CONFLUENT),
    S000: (S000, (ORDINARY, 0), (ORDINARY, 1)),
}


def _hutton_construction(state: int, cells: Sides) -> int:
    pulse = 2 if _inputs(cells, PULSE) else 1 if _inputs(cells, SPECIAL_PULSE) else 0
    made = _HUTTON_CONSTRUCTION[state][pulse]
    if isinstance(made, int):
        return made
    behind = ((way + 2) % 4 for way in DIRECTIONS)
    side = next((s for s in behind if _inputs(cells, PULSE, SPECIAL_PULSE, sides=[s])), NORTH)
    way, (kind, turns) = (side + 2) % 4, made
    if made == (SPECIAL, 0) and _inputs(cells, SPECIAL_PULSE, sides=[side]):
        return CONFLUENT + way  # As in Golly, where both kinds of pulse arrive at once.
    return kind + (way + turns) % 4


def _hutton_ordinary(state: int, cells: Sides) -> int:
    """An ordinary arrow draws back when the cell ahead of it is finished."""
    usual, direction = _arrow(state, cells), _direction(int(state))
    ahead, excited = cells[direction], state >= PULSE
    if usual >= PULSE:
        if among(ahead, (S000, S00 if excited else S01, *range(SPECIAL, SPECIAL_PULSE))):
            return GROUND
        return S if excited and ahead == S11 else usual
    if usual == GROUND or not excited:
        return usual
    if ahead <= S1:
        return SPECIAL_PULSE + direction  # It signals a gap in the pulses, for the cell ahead.
    return GROUND if ahead == S11 else usual


def _hutton_special(state: int, cells: Sides) -> int:
    """A special arrow that signalled a gap goes back to being part of its ordinary wire."""
    direction = _direction(int(state))
    ahead = cells[direction]
    if state < SPECIAL_PULSE or ahead >= ORDINARY:
        return _arrow(state, cells)
    if ahead == GROUND:
        return state if _inputs(cells, SPECIAL_PULSE) else SPECIAL + direction
    if _inputs(cells, PULSE):
        return PULSE + direction if ahead <= S00 else GROUND
    if _inputs(cells, ORDINARY):
        return state if ahead <= S00 else ORDINARY + direction
    return _arrow(state, cells)


_ARROWS = {
    "ordinary": "5b7fd6",
    "excited ordinary": "22c55e",
    "special": "d65b7f",
    "excited special": "c026d3",
}
_LEGEND = [
    ("ground", ""),
    *(
        (f"sensitised {pulses}".strip(), f"f0{80 + 16 * step:02x}28")
        for step, pulses in enumerate(["", "0", "1", "00", "01", "10", "11", "000"])
    ),
    *(
        (f"{kind} {direction}", colour)
        for kind, colour in _ARROWS.items()
        for direction in ("east", "north", "west", "south")
    ),
    ("confluent", "8a8f98"),
    ("confluent charged", "b5a642"),
    ("confluent firing", "14b8a6"),
    ("confluent charged and firing", "84cc16"),
    ("crossing east-west", "06b6d4"),
    ("crossing north-south", "0e8fb0"),
    ("crossing both ways", "67d4e8"),
]
_OFFSETS = (1, 0), (0, -1), (-1, 0), (0, 1)
_ABOUT = (
    "In von Neumann's automaton, arrows carry pulses, confluent cells join and split them, "
    "and a train of pulses into empty space builds a new cell."
)

JVN29 = defined("JvN29", jvn29, _OFFSETS, _LEGEND[:29], _ABOUT)
NOBILI32 = defined(
    "Nobili32",
    nobili32,
    _OFFSETS,
    _LEGEND,
    _ABOUT,
    "Nobili's variant lets wires cross and store bits.",
)
HUTTON32 = defined(
    "Hutton32",
    hutton32,
    _OFFSETS,
    _LEGEND,
    _ABOUT,
    "In Hutton's, wires cross, and one wire can build.",
)
