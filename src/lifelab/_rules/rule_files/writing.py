"""Write the @RULE section that lets a pattern file carry its rule."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress

from lifelab._errors import InputError
from lifelab._rules.automaton import Automaton
from lifelab._rules.built_in import parse_defined
from lifelab._rules.rule_files.tree import tree_lines

# What Golly may take for a notation or an algorithm's own rule, and so never look for in a file.
_GOLLYS_OWN = (
    r"(?i)life|jvn.*|nobili32|hutton32|w[0-9]+|map.{6}(.{16}(.{64})?)?(==)?|r?[0-9]+,.*"
    r"|(?:[bs_]|[0-9]-?[aceijknqrtwyz]*+)+[hv]?"
)
_SUFFIX = "(?i)(history|super|investigator)$"
# Golly holds this one in its code, and so reads no file of that name. Here is its digest.
_GOLLYS_TABLES = {"Langtons-Loops": "4f16da7ab432e829"}


def rule_section(automaton: Automaton) -> tuple[str, str] | None:
    """Return a name for the rule that Golly cannot mistake, and its section, if it can have one."""
    name = automaton.text
    if automaton.about.file_text:
        body = automaton.about.file_text.partition("\n")[2]
        spellable = re.fullmatch("[A-Za-z0-9_+-]+", name)
        mistaken = re.fullmatch(_GOLLYS_OWN, re.sub(_SUFFIX, "", name)) or _is_edited(automaton)
        if spellable and not mistaken:
            return name, automaton.about.file_text
    elif automaton.golly_tree:
        body = "".join(f"{line}\n" for line in _lines(automaton))
    else:
        return None
    plain = re.sub("[^A-Za-z0-9_]", "", name)[:60]
    name = f"Lifelab-{plain}-{hashlib.sha256(body.encode()).hexdigest()[:8]}"
    return name, f"@RULE {name}\n{body}"


def _is_edited(automaton: Automaton) -> bool:
    """Tell whether a table has the name, but not the behaviour, of one that Golly brings."""
    if automaton.text in _GOLLYS_TABLES:
        return not automaton.digest.startswith(_GOLLYS_TABLES[automaton.text])
    with suppress(InputError):
        namesake = parse_defined(automaton.text)
        return bool(namesake and not namesake.behaves_like(automaton))
    return False


def _lines(automaton: Automaton) -> Iterator[str]:
    assert automaton.golly_tree
    yield from tree_lines(automaton.golly_tree)
    if automaton.about.names:
        yield "@NAMES"
        yield from (f"{state} {name}" for state, name in enumerate(automaton.about.names))
    if any(automaton.about.colours):
        yield "@COLORS"
        for state, colour in enumerate(automaton.about.colours):
            if colour:
                yield " ".join(map(str, [state, *colour]))
