"""Mirek's Cellebration (.mcl): '#KEY value' lines, and runs spread over the '#L' lines."""

import re
from collections.abc import Sequence

from lifelab._errors import quoted
from lifelab._formats import runlength
from lifelab._formats.document import Document
from lifelab._formats.runlength import Dialect
from lifelab._formats.source import Source
from lifelab._rules import Rule

_Settings = dict[str, tuple[int, str]]  # By key, a line's place and its value.

_DIALECT = Dialect(dead=".", live="", prefixes="abcdefghij")
_GAMES = ("life", "generations", "larger than life", "special rules", "rules table")
_COUNTS = 10  # Entries for each state in a rules table: 0 to 9 firing cells.
_HISTORICAL_LIFE = "1,0,1,0,0,0,1,0,0,0,0,0,0,2,2,1,1,2,2,2,2,2,0,2,2,2,1,2,2,2,2,2"
_MARKED_STATES = str.maketrans("CEH", "ECD")  # From Brice Due's longer table to LifeHistory.


def read(source: Source, start: int) -> Document:
    """Read a file whose #MCell line stands at `start`."""
    source.add_titles(start)
    settings: _Settings = {}
    for place, line in source.lines(start):
        key, _, value = line.replace("\t", " ").partition(" ")
        if line[0] != "#":
            raise source.error(place, f"every MCell line starts with '#', unlike {quoted(line)}")
        if key.upper() == "#D":
            source.add_comment(line[2:])
        first, earlier = settings.get(key.upper(), (place, ""))
        if not earlier or (key.upper() == "#RULE" and earlier.endswith(",")):
            settings[key.upper()] = first, earlier + value.strip()
    _read_rule(source, settings)

    # Spaces take the place of all but the runs, so that an error still knows its line and column.
    body = re.sub(r"#[Ll](?!\S)|#.*|!", lambda other: " " * len(other[0]), source.text[start:])
    if "#GOLLY" not in settings and _value(settings, "#RULE").startswith(_HISTORICAL_LIFE + ","):
        body = body.translate(_MARKED_STATES)
    # MCell colours live cells by age. A caller's rule, though, may lack states that matter.
    coloured = not source.override or _value(settings, "#GAME").lower() in ("", "life")
    cells = runlength.decode(source, body, start, _DIALECT._replace(coloured=coloured))
    box, grid = cells.bounding_box, source.own_grid
    if box and grid:
        x = grid.left + (grid.width + 1 - box.width) // 2
        y = grid.top + (grid.height + 1 - box.height) // 2
        return source.document(cells.translate(x, y))
    return source.document(source.placed(cells, 0, 0))


def _value(settings: _Settings, key: str) -> str:
    return settings.get(key, (0, ""))[1]


def _read_rule(source: Source, settings: _Settings) -> None:
    place, game = settings.get("#GAME", (0, "Life"))
    if game.lower() not in _GAMES and "#GOLLY" not in settings and not source.override:
        raise source.error(place, f"MCell's game {quoted(game)} is not supported")
    place, rule = settings.get("#GOLLY") or settings.get("#RULE") or (place, "B3/S23")
    is_table = game.lower() == "rules table" and "#GOLLY" not in settings and not source.override
    if rule.startswith(_HISTORICAL_LIFE):
        rule, is_table = "LifeHistory", False
    source.set_rule(place, ("B3/S23" if is_table else rule) + _grid_text(source, settings))
    if is_table:
        source.rule = _table_rule(source, place, rule).with_grid(source.own_grid)


def _grid_text(source: Source, settings: _Settings) -> str:
    if "#BOARD" not in settings:
        return ""
    place, board = settings["#BOARD"]
    if not (size := re.fullmatch(r"([1-9][0-9]*)\s*[xX]\s*([1-9][0-9]*)", board)):
        raise source.error(place, f"a board is like 200x100, not {quoted(board)}")
    return f":{'T' if _value(settings, '#WRAP') == '1' else 'P'}{size[1]},{size[2]}"


def _table_rule(source: Source, place: int, text: str) -> Rule:
    """Return the rule of a table of next states, by state and number of firing neighbours.

    It opens with three options, of which the last says that odd states fire, and not just state 1.
    """
    from lifelab._rules.decorator import rule

    if not re.fullmatch(r"1,0,[01](,[0-9]{1,3}){1,2560},?", text):
        cause = "a rules table is numbers that start 1,0: eight neighbours, without the cell itself"
        raise source.error(place, cause)
    _, _, odd_fire, *entries = map(int, text.rstrip(",").split(","))
    states = max(2, max(entries) + 1, (len(entries) - 1) // _COUNTS + 1)
    if states > 256:
        raise source.error(place, "a rules table has at most 256 states")
    table = (*entries, *[0] * (_COUNTS * states - len(entries)))

    def mcell_table(state: int, neighbours: Sequence[int]) -> int:
        firing = sum(other % 2 if odd_fire else other == 1 for other in neighbours)
        return table[_COUNTS * state + firing]

    made: Rule = rule(mcell_table, states=states)
    return Rule("WireWorld") if made == Rule("WireWorld") else made
