"""Read the three spellings of Larger than Life: MCell's, Kellie Evans's and HROT."""

import re
from dataclasses import replace

from lifelab._errors import InputError
from lifelab._rules.automaton import Automaton, Overlay
from lifelab._rules.counts import Ranges, joined
from lifelab._rules.grid import Grid
from lifelab._rules.larger.semantics import Larger
from lifelab._rules.larger.shapes import weights_of
from lifelab._rules.notation import state_count

_N = "[0-9]{1,9}"
_HEAD = rf"R(?P<reach>{_N}),C(?P<states>{_N})"
_SHAPE = r"N(?P<shape>[^,]+?)(?:(?<=[0-9A-F])(?:,(?P<weights>[0-9A-F]+))?(?P<grid>[HL])?)?"
_MCELL = rf"{_HEAD},M(?P<middle>[01]),S(?P<s>{_N}\.\.{_N}),B(?P<b>{_N}\.\.{_N}),{_SHAPE}"
_HROT = rf"{_HEAD}(?P<middle>),S(?P<s>[0-9,-]*),B(?P<b>[0-9,-]*?)(?:,{_SHAPE})?"


def parse_larger(text: str) -> Automaton | None:
    """Return the rule that some text without spaces spells, or None if it is of another family."""
    text = text.upper()
    if evans := re.fullmatch(",".join([f"({_N})"] * 5), text):
        reach, *born, least, most = evans.groups()
        text = f"R{reach},C0,M1,S{least}..{most},B{'..'.join(born)},NM"
    if not (match := re.fullmatch(_MCELL, text) or re.fullmatch(_HROT, text)):
        return None
    return _automaton(_semantics(match), re.sub("^R0+", "R", text))


def _semantics(match: re.Match[str]) -> Larger:
    reach, states, shape = int(match["reach"]), state_count(match["states"]), match["shape"] or "M"
    weights = weights_of(shape, reach)
    if (match["weights"] and shape[0] != "W") or (match["grid"] and shape[0] not in "W@"):
        raise InputError("only NW takes the weights of states, and only NW and N@ a final H or L")
    state_weights = tuple(int(digit, 16) for digit in match["weights"] or "01".ljust(states, "0"))
    if len(state_weights) != states:
        raise InputError(f"after the comma, NW takes one digit for each of the {states} states")
    own = int(match["middle"] == "1" and shape[0] != "W")  # NW has its own weight for the cell.
    most = int(weights.clip(0).sum()) * max(state_weights) + own
    births, survivals = listed_counts(match["b"], most), listed_counts(match["s"], most, own)
    flips = shape == "L" or match["grid"] == "L"
    rule = Larger(reach, states, shape, births, survivals, state_weights, flips)
    if states > 2 and rule.backgrounds != (0,):
        raise InputError("a rule of more than two states cannot have B0")
    return rule


def listed_counts(text: str, most: int, own: int = 0) -> Ranges:
    """Return a list such as 4-7,9 as ranges, less what the cell itself adds."""
    ranges = []
    for part in filter(None, text.replace("..", "-").split(",")):
        if not re.fullmatch(f"{_N}(-{_N})?", part):
            raise InputError(f"a count is a number or a range such as 4-7, not {part[:20]!r}")
        first, last = (int(part.split("-")[end]) for end in (0, -1))
        if first > last or last > most:
            raise InputError(f"{part} is not a range of counts from 0 to {most}")
        if last >= own:
            ranges.append((max(first - own, 0), last - own))
    return joined(ranges)


def _automaton(rule: Larger, text: str) -> Automaton:
    overlay = None
    if rule.states > 2 and not any(rule.state_weights[2:]):
        plain = re.sub("(?<=,C)[0-9]+", "2", text, count=1)
        plain = re.sub("(NW[0-9A-F]+,..)[0-9A-F]+", r"\1", plain)
        base = _automaton(rule._replace(states=2, state_weights=rule.state_weights[:2]), plain)
        overlay = Overlay.generations(base, rule.states)
    radius = rule.reach * (2 if rule.shape == "L" else 1)
    return Automaton(
        text, rule, rule.states, radius=radius, backgrounds=rule.backgrounds, overlay=overlay
    )


def larger_grid(automaton: Automaton, grid: Grid) -> Grid:
    """Return the grid that Golly makes of one in such a rule's text: no side is below 2r."""
    if not isinstance(automaton.semantics, Larger) or not (grid.width or grid.height):
        return grid
    least = 2 * automaton.radius
    return replace(grid, width=max(grid.width, least), height=max(grid.height, least))


def larger_text(automaton: Automaton) -> str:
    """Return the rule's own text, or its HROT spelling where Golly would refuse that."""
    rule, text = automaton.semantics, automaton.text
    # Under M1 a live cell counts itself, so Golly takes no survival at 0. Nor does it take gaps.
    if not isinstance(rule, Larger) or not re.search(r",M1,S0+\.|,,|[SB],[0-9]|,$", text):
        return text
    if ",M1," in text and rule.survivals and rule.shape[0] != "W":
        return re.sub(",S0+", ",S1", text)  # Older versions know no HROT.
    most = int(weights_of(rule.shape, rule.reach).clip(0).sum()) * max(rule.state_weights)
    survivals, births = (
        ",".join(f"{first}-{min(last, most)}" for first, last in counts if first <= most)
        for counts in (rule.survivals, rule.births)
    )
    return f"R{rule.reach},C{rule.states},S{survivals},B{births}{''.join(text.partition(',N')[1:])}"
