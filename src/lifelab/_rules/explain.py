"""Say what a rule does: in words, as Wolfram's weighted totals, and in the other notations."""

from typing import Any

import numpy as np

from lifelab._errors import quoted
from lifelab._rules.automaton import Automaton
from lifelab._rules.behaviour import Behaviour
from lifelab._rules.built_in.definition import Definition
from lifelab._rules.built_in.steps import Steps
from lifelab._rules.grid import KINDS, Grid
from lifelab._rules.larger.semantics import Larger
from lifelab._rules.larger.shapes import GIVEN, SHAPES, weights_of
from lifelab._rules.names import NAMES, POSTED_NAMES
from lifelab._rules.notation import birth_survival, elementary_number, map_text
from lifelab._rules.rule import Rule, automaton_of, rule_of
from lifelab._rules.tables import CENTRE, NEIGHBOURS, by_count, by_letter
from lifelab._rules.wolfram import WEIGHTINGS, WeightedRule, parse_weighted, simplest_weighted
from lifelab._rules.wording import decay_words, either, fate_words, range_words

_NEIGHBOURHOODS = {"": "Moore", "V": "von Neumann", "H": "hexagonal", "HT": "tripod"}
_COUNTED = {
    "": "its 8 neighbours",
    "V": "its 4 orthogonal neighbours",
    "H": "its 6 neighbours (all but NE and SW)",
    "HT": "its 3 neighbours (N, W and SE)",
}


def explain(rule: Rule, text: str) -> dict[str, Any]:
    """Return the facts about a rule, as plain data. A Wolfram list in `text` keeps its weights."""
    automaton = automaton_of(rule)
    golly_reads = automaton.built_in and rule.dimensions == 2 and automaton.text[0] != "{"
    facts: dict[str, Any] = {
        "rule": str(rule),
        "name": _name_of(automaton.text),
        "states": rule.states,
        "neighbourhood": _neighbourhood(automaton),
        "grid": rule.grid and _grid_words(rule.grid),
        "births": None,
        "survivals": None,
        "description": _general_words(rule),
        "wolfram": None,
        "notations": {"Golly": automaton.text} if golly_reads else {},
    }
    if isinstance(automaton.semantics, Behaviour):
        facts |= _behaviour_facts(automaton.semantics, text)
    elif isinstance(automaton.semantics, Larger):
        facts |= _larger_facts(automaton.semantics)
    elif isinstance(automaton.semantics, Definition):
        if automaton.overlay:
            base = explain(rule_of(automaton.overlay.base), "")
            facts |= {key: base[key] for key in ("births", "survivals")}
            facts["description"] += base["description"]
        facts["description"] += automaton.semantics.about
    elif isinstance(automaton.semantics, Steps):
        facts["neighbourhood"] = automaton.semantics.lattice or facts["neighbourhood"]
        facts["description"] += automaton.semantics.about
        facts["description"] += _background_words(automaton.backgrounds)
        facts["notations"] = {}
    if automaton.about.file_text:
        facts["description"].append("It comes from a .rule file, which a saved RLE carries along.")
    if rule.parameters:
        values = ", ".join(f"{name}={quoted(value)}" for name, value in rule.parameters.items())
        facts["description"].append(f"Its parameters are {values}.")
    return facts


def _name_of(*texts: str) -> str | None:
    return next((name for name, text in (NAMES | POSTED_NAMES).items() if text in texts), None)


def _general_words(rule: Rule) -> list[str]:
    """Return what can be said of any automaton."""
    automaton = automaton_of(rule)
    cell = f"with {rule.states} states" if rule.states else f"whose cells hold {automaton.layout}"
    if names := automaton.about.names:
        cell += ": " + ", ".join(f"{state} {name}" for state, name in enumerate(names))
    words = [f"A {rule.dimensions}-D rule of radius {rule.radius} {cell}."]
    if not automaton.deterministic:
        words.append("It uses chance; a seed repeats a run.")
    if not automaton.keeps_empty and rule.dimensions == 2:
        words.append("Empty space does not stay empty, so it needs a finite grid.")
    return words


def _neighbourhood(automaton: Automaton) -> str:
    """Name the smallest usual neighbourhood that holds every cell that a rule reads."""
    terms = [term for each in automaton.diagrams for test in each.sums for term in test.terms]
    phases = automaton.program.phases if automaton.program and not automaton.diagrams else ()
    given = [offset for phase in phases for offset in phase.cells]
    offsets = np.concatenate([[(0, 0, 0), *given], *(term.offsets for term in terms)])
    if np.abs(offsets).sum(axis=1).max() <= automaton.radius:
        return _NEIGHBOURHOODS["V"]
    skew = np.abs(offsets[:, 0] - offsets[:, 1]).max()
    return _NEIGHBOURHOODS["H" if automaton.dimensions == 2 and skew <= automaton.radius else ""]


def _behaviour_facts(behaviour: Behaviour, text: str) -> dict[str, Any]:
    """Return what only a 3 x 3 notation has."""
    table = behaviour.table
    parts = birth_survival(table, for_golly=False)
    suffix = parts[2] if parts else ""
    weighted = None
    if behaviour.states == 2 and text.lstrip().startswith(("{", "[", "(")):
        weighted = parse_weighted("".join(text.partition(":")[0].split()))
    elif behaviour.states == 2:
        weighted = simplest_weighted(table)
    notations = _notations(behaviour, weighted)
    return {
        "name": _name_of(*notations.values()),
        "neighbourhood": _NEIGHBOURHOODS[suffix],
        "births": _cases(table, suffix) if parts else None,
        "survivals": _cases(table >> CENTRE, suffix) if parts else None,
        "description": _words(behaviour, suffix if parts else None),
        "wolfram": weighted and _weighted_facts(weighted),
        "notations": notations,
    }


def _larger_facts(rule: Larger) -> dict[str, Any]:
    """Return what only Larger than Life has. Its counts leave out the 1 that M1 adds."""
    shape = GIVEN.get(rule.shape[0]) or SHAPES[rule.shape][0]
    born, survives = range_words(rule.births), range_words(rule.survivals)
    cells = np.count_nonzero(weights_of(rule.shape, rule.reach))
    weighted = rule.shape[0] in "GW"
    when = "is the weighted total." if weighted else f"of its {cells:,} neighbours are alive."
    words = [f"Larger than Life, with a {shape} neighbourhood of range {rule.reach}."]
    words += fate_words(born, survives, when)
    if not weighted or not any(rule.state_weights[2:]):
        words += decay_words(rule.states)
    words += _background_words(rule.backgrounds)
    return {"neighbourhood": shape, "births": born, "survivals": survives, "description": words}


def _cases(table: int, suffix: str) -> list[str]:
    """Return the counts, with Hensel's letters if needed, that a table names round a dead cell."""
    cases = []
    for count, every in enumerate(by_count(suffix)):
        if named := table & every:
            classes = by_letter(count, suffix)
            letters = (letter for letter, cells in classes.items() if named & cells)
            cases.append(str(count) + ("" if named == every else "".join(letters)))
    return cases


def _words(behaviour: Behaviour, suffix: str | None) -> list[str]:
    """Return sentences that say what the rule does. `suffix` is None if counts cannot say it."""
    table = behaviour.table
    if suffix is not None:
        born, survives = _cases(table, suffix), _cases(table >> CENTRE, suffix)
        words = fate_words(born, survives, f"of {_COUNTED[suffix]} are alive.")
        if not all(case.isdigit() for case in born + survives):
            whose = "The" if suffix else "Hensel's"
            words.append(f"{whose} letters after a count name the arrangements that qualify.")
    elif (number := elementary_number(table)) is not None:
        above = [f"{cells:03b}" for cells in range(8) if number >> cells & 1]
        words = [f"A dead cell is born when the three cells above it are {either(above)}."]
        words.append("A live cell always survives.")
    else:
        dead = sum(by_count(""))
        born_in, survives_in = (table & dead).bit_count(), (table >> CENTRE & dead).bit_count()
        words = [f"A dead cell is born in {born_in} of the 256 arrangements of its neighbours."]
        words.append(f"A live cell survives in {survives_in} of them.")
    return words + decay_words(behaviour.states) + _background_words(behaviour.backgrounds)


def _background_words(backgrounds: tuple[int, ...]) -> list[str]:
    if not backgrounds[-1]:
        return []
    state = "always alive" if backgrounds[0] else "alive in odd generations"
    return [f"The background is {state}; a pattern is the cells that differ from it."]


def _weighted_facts(weighted: WeightedRule) -> dict[str, Any]:
    """Return the weights, and for each total that can occur, what gives it and what it selects."""
    cases: dict[int, set[tuple[int, int]]] = {}
    counted = sum(cell for cell in weighted.cells() if cell & NEIGHBOURS[""])
    for cells in range(512):
        case = int(bool(cells & CENTRE)), (cells & counted).bit_count()
        cases.setdefault(weighted.total(cells), set()).add(case)
    kinds = (kind for kind, weights in WEIGHTINGS.items() if weights == weighted.weights)
    return {
        "number": weighted.number,
        "kind": next(kinds, "weighted"),
        "weights": [list(weighted.weights[start : start + 3]) for start in (0, 3, 6)],
        "totals": [
            {
                "total": total,
                "next": weighted.number >> total & 1,
                "cases": [{"cell": cell, "neighbours": count} for cell, count in sorted(found)],
            }
            for total, found in sorted(cases.items())
        ],
    }


def _notations(behaviour: Behaviour, weighted: WeightedRule | None) -> dict[str, str]:
    """Return the rule's text, without its grid, in each notation that can express it."""
    texts = {}
    states = f"/{behaviour.states}" if behaviour.states > 2 else ""
    if parts := birth_survival(behaviour.table, for_golly=False):
        born, survives, suffix = parts
        texts["B/S"] = f"B{born}/S{survives}{states}{suffix}"
        texts["S/B"] = f"{survives}/{born}{states}{suffix}"
    if not states and (number := elementary_number(behaviour.table)) is not None:
        texts["Elementary"] = f"W{number}"
    texts["MAP"] = map_text(behaviour.table) + states
    if weighted:
        texts["Wolfram"] = str(weighted)
    return texts


def _grid_words(grid: Grid) -> str:
    is_tube = grid.kind == "T" and bool(grid.width) != bool(grid.height)
    kind = "tube" if is_tube else KINDS[grid.kind]
    if not (grid.width or grid.height):
        return f"{kind} of the board's size"
    words = f"{kind}, {grid.width or 'infinite'} x {grid.height or 'infinite'}"
    if grid.kind == "K":
        edges = "top and bottom" if grid.twist_x else "left and right"
        words += f", with the {edges} edges twisted"
    if shift := grid.shift_x or grid.shift_y:
        words += f", shifted by {shift:+} in {'x' if grid.shift_x else 'y'}"
    return words
