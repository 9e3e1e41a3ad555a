"""The notations beyond Golly's: what each looks like, and which function reads it.

A function is given the match, and returns an automaton, or a text of the same rule in another
notation. Its module loads only then.
"""

import re
from importlib import import_module

from lifelab._rules.automaton import Automaton

_N = "[0-9]{1,9}"

# By the form of its text, in capitals. A function refuses what only looks like its notation.
_FAMILIES = {
    r"M(?:S,D)?(?P<entries>[0-9]+[,;][0-9,;]*)": "blocks.margolus",
    r"2PCA4(?P<entries>,[0-9,]*)": "blocks.partitioned",
    r"(?P<rule>[GBSC/_0-9XYZ]+)(?P<shape>L[BEIORV]?)(?P<tail>/[CG]?[0-9]+)?": "counted.triangular",
    r"B([0-9]*)/?S([0-9]*)/?F([0-9]*)/?K([0-9]*)/?L([0-9]*)": "counted.bsfkl",
    rf"(?P<s>[0-9,-]*)/(?P<b>[0-9,-]*)/(?P<states>{_N})/(?P<shape>M|V?N)": "counted.cubic",
    rf"(?:G({_N}))?R({_N})B({_N})T({_N})S({_N})T({_N})": "counted.catagolue_ranges",
    rf"(?:G({_N}))?R({_N})B([0-9A-F]+)S([0-9A-F]+)(Z?)": "counted.catagolue_sets",
    rf"NW-?{_N}(?:,(?:NN|NE|WW|ME|EE|SW|SS|SE)-?{_N}|,(?:HI|RS|RB){_N})+": "mcell.weighted_life",
    r"WEIGHTEDGEN,.*": "mcell.weighted_generations",
    rf"C({_N}),N([MN]),S([0-9AB]*),B([0-9AB]*)": "mcell.general_binary",
    r"2[01]{32}|3[012]{243}": "mcell.neumann_binary",
    rf"R({_N})/T({_N})/C({_N})/N([MN])(/GH)?": "mcell.cyclic",
    rf"R({_N}),W([0-9A-F]+)": "rows.binary",
    rf"R({_N}),C({_N}),M([01])((?:,[SB]{_N})*)": "rows.totalistic",
}


def parse_family(text: str) -> Automaton | str | None:
    """Return the rule that a text spells, or another text for it; None if it is of no family."""
    for form, place in _FAMILIES.items():
        if match := re.fullmatch(form, text.upper()):
            module, function = place.split(".")
            read = getattr(import_module(f"lifelab._rules.built_in.{module}"), function)
            found: Automaton | str = read(match)
            return found
    return None
