"""The colours of every view: the caller's if given, else the rule's own, else the theme's."""

import colorsys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifelab._errors import InputError, quoted
from lifelab._rules import Automaton, Rule, automaton_of
from lifelab._rules.about import Colour, checked_colour

Palette = NDArray[np.uint8]  # A row of red, green and blue for each value of a pixel.

_FAINTEST = 0.5  # How far from the background to the live colour a lone cell's pixel is.


class Theme(NamedTuple):
    """The colours of one look."""

    background: Colour
    alive: Colour
    lines: Colour  # Between cells.
    outside: Colour  # Beyond the edges of a bounded grid.
    dying: tuple[Colour, ...]  # The dying states of a Generations rule run through these.
    history: tuple[Colour, ...]  # States 2 to 6 of a History or Super rule.


THEMES = {
    "light": Theme(
        background=(255, 255, 255),
        alive=(23, 37, 63),
        lines=(232, 236, 242),
        outside=(214, 220, 229),
        dying=((37, 99, 235), (56, 189, 212), (253, 224, 140)),
        history=((191, 219, 254), (22, 163, 74), (248, 113, 113), (217, 119, 6), (120, 128, 140)),
    ),
    "dark": Theme(
        background=(13, 17, 23),
        alive=(125, 240, 200),
        lines=(28, 34, 44),
        outside=(40, 47, 59),
        dying=((59, 130, 246), (147, 71, 214), (84, 32, 74)),
        history=((30, 58, 118), (255, 255, 255), (200, 50, 60), (250, 204, 21), (120, 128, 140)),
    ),
}


class ColourScheme(NamedTuple):
    """All that one picture is drawn with."""

    states: Palette
    theme: Theme  # It suits the colour of state 0.
    tinted: bool  # Zoomed out, the states keep their colours. Otherwise all look like state 1.

    def shades(self, densities: NDArray[Any], state: int = 1) -> Palette:
        """Return a state's colours at these densities, from 0 to 255."""
        strength = _FAINTEST + (1 - _FAINTEST) * (densities / 255) ** (2 / 3)  # Life is sparse.
        return blend(self.states[[0, state]], np.where(densities, strength, 0))


def theme_named(name: str) -> Theme:
    if not isinstance(name, str) or name not in THEMES:
        raise InputError(f"theme must be 'light' or 'dark', not {quoted(name)}")
    return THEMES[name]


def scheme_for(
    subject: Automaton | int,
    theme: str = "light",
    colours: object = None,
    names: Sequence[str] = (),
) -> ColourScheme:
    """Return the scheme for a rule, or for so many states, which may have `names`.

    `colours` is a user's list or dict.
    """
    automaton = subject if isinstance(subject, Automaton) else None
    count = subject if isinstance(subject, int) else subject.states
    own = dict(enumerate(automaton.about.colours if automaton else ()))
    names = automaton.about.names if automaton else names
    # Without a rule or names, there may be states that do not occur.
    given, look = _given(colours, count if automaton or names else 256, names), theme_named(theme)
    if not own.get(0):  # The rule's colours were chosen for a background that it does not give.
        paper = np.array(given.get(0) or look.background)
        own = {state: ink for state, ink in own.items() if ink and np.abs(paper - ink).max() > 24}
    chosen = {state: colour for part in (own, given) for state, colour in part.items() if colour}
    if 0 in chosen:
        look = theme_on(chosen[0])
    states = np.array([look.background, look.alive, *_others(count, automaton, look)], np.uint8)
    for state, colour in chosen.items():
        states[state : state + 1] = colour
    return ColourScheme(
        states, look, count > 2 and bool(given or not (automaton and automaton.overlay))
    )


def state_colours(rule: Rule, theme: str = "light") -> Palette:
    """Return a colour for each state. Under B0, state 1 is whatever differs from the background."""
    return scheme_for(automaton_of(rule), theme).states


def _given(colours: object, limit: int, names: Sequence[str]) -> dict[int, Colour | None]:
    """Return a user's colours by state."""
    if colours is None:
        return {}
    if isinstance(colours, str) or not isinstance(colours, Iterable):
        raise InputError(
            "colours is a list such as ['white', 'black'], or a dict such as {1: 'red'}, "
            f"not {quoted(colours)}"
        )
    given = {}
    for key, colour in colours.items() if isinstance(colours, Mapping) else enumerate(colours):
        state = names.index(key) if key in names else key
        if state not in range(limit):
            known = f"the states are 0 to {limit - 1}" + (f" ({', '.join(names)})" if names else "")
            raise InputError(f"there is a colour for state {quoted(key)}, but {known}")
        given[int(state)] = checked_colour(colour)
    return given


def theme_on(background: Colour) -> Theme:
    """Return the theme that can be seen against a background."""
    look = THEMES["light" if np.dot(background, (0.3, 0.59, 0.11)) > 127 else "dark"]
    lines, outside = blend((background, look.alive), np.array([0.1, 0.18])).tolist()
    return look._replace(background=background, lines=tuple(lines), outside=tuple(outside))


def _others(count: int, automaton: Automaton | None, look: Theme) -> Palette:
    """Return the theme's colours for states 2 and up, by default round the colour wheel."""
    overlay, states = automaton and automaton.overlay, range(2, count)
    if overlay and overlay.family == "Generations":
        return blend(look.dying, np.linspace(0, 1, len(states)))
    colours = np.zeros((len(states), 3), np.uint8)
    for index, state in enumerate(states):
        hue = np.multiply(255, colorsys.hsv_to_rgb(index / len(states), 0.8, 0.9))
        is_dead = overlay and state not in overlay.live
        colours[index] = blend((look.background, hue), np.array([0.45 if is_dead else 1]))[0]
    if overlay and overlay.family in ("History", "Super"):
        colours[: len(look.history)] = look.history
    return colours


def blend(stops: Sequence[Any] | Palette, places: NDArray[np.float64]) -> Palette:
    """Return the colours at `places`, from 0 to 1, along a gradient through evenly spaced stops."""
    positions = np.linspace(0, 1, len(stops))
    channels = [np.interp(places, positions, channel) for channel in zip(*stops, strict=True)]
    colours: Palette = np.stack(channels, axis=1).round().astype(np.uint8)
    return colours
