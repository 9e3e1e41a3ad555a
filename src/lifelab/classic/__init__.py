"""The interfaces that people learn Life from: R's mmand package and the Wolfram Language."""

from lifelab.classic._automaton import cellular_automaton
from lifelab.classic._game import game_of_life, gosper_glider_gun
from lifelab.classic._morph import morph
from lifelab.classic._programs import (
    bowl_of_cherries,
    life_game,
    morph_life,
    obla_de_obla_da,
    wl_life,
)

__all__ = [
    "bowl_of_cherries",
    "cellular_automaton",
    "game_of_life",
    "gosper_glider_gun",
    "life_game",
    "morph",
    "morph_life",
    "obla_de_obla_da",
    "wl_life",
]
