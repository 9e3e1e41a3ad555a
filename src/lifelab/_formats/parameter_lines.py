"""How a pattern file keeps a Python rule's parameters: as comments, which other programs skip.

Each is like 'lifelab parameter forest.growth = 0.13'. A long value goes on over several such lines.
While the function is not at hand they stay comments, so saving the pattern again keeps them.
"""

import json
import re
from collections import defaultdict

from lifelab._errors import InputError, warn
from lifelab._rules import Rule, automaton_of

PARAMETER = "lifelab parameter "

_LINE = re.compile(PARAMETER + r"(\w*)\.(\w+) = (\S+)")
_WIDTH = 1000  # Golly takes the end of a very long comment for cells.
_ESCAPES = {ord(mark): f"\\u{ord(mark):04x}" for mark in " @<`/"}  # Readers strip or seek these.


def with_parameter_lines(comments: tuple[str, ...], rule: Rule) -> tuple[str, ...]:
    """Return the comments that a file of this rule is to have."""
    if not (name := _function_name(rule)):
        return comments
    from lifelab._formats.parameters import parameter_data

    lines = [comment for comment in comments if not _LINE.fullmatch(comment)]
    for key, value in parameter_data(rule).items():
        text = json.dumps(value, separators=(",", ":")).translate(_ESCAPES)
        pieces = (text[start : start + _WIDTH] for start in range(0, len(text), _WIDTH))
        lines += (f"{PARAMETER}{name}.{key} = {piece}" for piece in pieces)
    return tuple(lines)


def taken_parameters(
    rule: Rule, comments: tuple[str, ...], label: str
) -> tuple[Rule, tuple[str, ...]]:
    """Return the caller's rule with the parameters in a file's comments, and the other comments."""
    name = _function_name(rule)
    if not (name and (lines := [line for line in map(_LINE.fullmatch, comments) if line])):
        return rule, comments
    from lifelab._formats.parameters import with_saved_parameters

    pieces = defaultdict[str, list[str]](list)
    for line in lines:
        pieces[line[2]].append(line[3])
    try:
        data = {key: json.loads("".join(texts)) for key, texts in pieces.items()}
    except (ValueError, RecursionError):
        raise InputError(f"{label}: the comments that give the parameters are damaged") from None
    if lines[0][1] == name:
        rule = with_saved_parameters(rule, data, label)
    elif shared := [key for key in rule.parameters if key in data]:
        warn(
            f"{label}: the file's parameters are those of {lines[0][1]}, so {name} keeps its own "
            + ", ".join(shared)
        )
    return rule, tuple(comment for comment in comments if not _LINE.fullmatch(comment))


def has_parameters_of(comments: tuple[str, ...], rule: Rule) -> bool:
    """Tell whether some comments give parameters for a function of this rule's name."""
    name = _function_name(rule)
    return bool(name) and any(each.startswith(f"{PARAMETER}{name}.") for each in comments)


def _function_name(rule: Rule) -> str:
    """Return the name of a rule that has parameters, and else nothing."""
    model = automaton_of(rule).model
    return re.sub(r"\W+", "_", model.name) if model and model.parameters else ""
