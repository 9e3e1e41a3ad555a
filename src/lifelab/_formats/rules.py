"""How a file holds its rule: as a notation, as a name with a table, or as a name alone.

Invariant: a file never holds code, and a name in it is never a path.
"""

import re
from typing import NamedTuple

from lifelab._errors import InputError
from lifelab._rules import Rule, automaton_of
from lifelab._rules.places import RuleFile

# RLE has its table after the cells, as in Golly 5. Golly allows that in no other format, so there
# each line of the table is a comment that it skips.
TABLE_PREFIXES = ("#@", "!@")

_UNSAVED = r"(?i)Python\((\w*)\)"  # No table or notation can be called this.
_MOST_WORDS = 12


class SavedRule(NamedTuple):
    text: str  # With the grid.
    table: str = ""  # An @RULE section.

    def table_lines(self, prefix: str) -> bytes:
        """Return the table as comments, behind one of TABLE_PREFIXES."""
        lines = (f"{prefix} {line}".rstrip() + "\n" for line in self.table.split("\n")[:-1])
        return "".join(lines).encode(errors="replace")


def saved(rule: Rule) -> SavedRule:
    """Return what a file is to say of its rule."""
    automaton, grid = automaton_of(rule), f":{rule.grid}" if rule.grid else ""
    if automaton.built_in and re.match("R[0-9]+,C", automaton.text):
        from lifelab._rules.larger import larger_text

        return SavedRule(larger_text(automaton) + grid)
    if automaton.built_in:
        return SavedRule(str(rule))
    from lifelab._rules.rule_files import rule_section

    if section := rule_section(automaton):
        return SavedRule(section[0] + grid, section[1])
    return SavedRule(unsaved_text(rule) + grid)


def unsaved_text(rule: Rule) -> str:
    """Return what a file says of a rule that it cannot hold."""
    return "Python({})".format(re.sub(r"\W", "", automaton_of(rule).text))


def is_plain_life(rule: Rule) -> bool:
    """Tell whether a rule is the one that a file has if it names none."""
    return automaton_of(rule).built_in and rule == Rule()


def unsaved_error(text: str) -> InputError | None:
    """Return the error for a rule that was saved by its name alone. For any other, None."""
    if unsaved := re.match(_UNSAVED, text):
        return InputError(
            f"the rule is the Python function {unsaved[1]!r}, and a file holds no code; "
            "give it again, with rule= or --rule model.py"
        )
    return None


def split_table(text: str, label: str) -> tuple[str, RuleFile | None]:
    """Return a file's text without any table that follows its cells, and any table that it has."""
    head = re.search(r"(?m)^[ \t]*([#!]@ )?@RULE\b", text) if "@" in text else None
    if not head:
        return text, None
    first_line, rest = text.count("\n", 0, head.start()) + 1, text[head.start() :]
    if not head[1]:
        return text[: head.start()], RuleFile(rest, label, first_line)
    comments = re.match(r"(?:[ \t]*[#!]@.*\n?)++", rest)
    assert comments
    return text, RuleFile(re.sub(r"(?m)^[ \t]*[#!]@ ?", "", comments[0]), label, first_line)


def spellings(text: str) -> list[str]:
    """Return what the rule at the start of a text may be, from all of it downwards.

    Golly ignores all after a space, but people put spaces in names and round punctuation.
    """
    words = text.rstrip(", \t").split()
    counts = range(min(len(words) - 1, _MOST_WORDS), 0, -1)
    joints = r"(?<=[/:]) | (?=[/:]|[SsBb][0-9])|(?<=,) (?=[0-9]|[BCMS][0-9,]|N\S*( |$))"
    first = re.sub(joints, "", " ".join(words)).partition(" ")[0]
    is_notation = re.search("[/:]|,.*,[^,]", first)  # A number after one would seem to belong.
    shorter = [first] if is_notation else [" ".join(words[:count]) for count in counts]
    return [" ".join(words), *(spelling.rstrip(",") for spelling in shorter)]
