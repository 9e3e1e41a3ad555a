"""Mirek's Cellebration (.mcl): '#KEY value' lines, and runs spread over the '#L' lines."""

import re

import numpy as np

from lifelab._cells import Cells, cells_from_runs, runs_of
from lifelab._cells.algebra import cropped
from lifelab._cells.grids import grid_box, holds
from lifelab._errors import InputError, quoted
from lifelab._formats import runlength
from lifelab._formats.document import Document
from lifelab._formats.runlength import Dialect
from lifelab._formats.source import Source
from lifelab._rules import Rule, rule_of

_Settings = dict[str, tuple[int, str]]  # By key, a line's place and its value.

_DIALECT = Dialect(dead=".", live="", prefixes="abcdefghij")
_SHORT_GAMES = ("life", "generations", "larger than life", "special rules")  # One #RULE line each.
_GOLLYS_GAMES = (*_SHORT_GAMES, "rules table")
_ROW_GAMES = ("1-d binary", "1-d totalistic")
_GAMES = (
    *_GOLLYS_GAMES,
    *_ROW_GAMES,
    *("weighted life", "weighted generations", "general binary", "neumann binary"),
    *("cyclic ca", "vote for life", "margolus"),
)
_HISTORICAL_LIFE = "1,0,1,0,0,0,1,0,0,0,0,0,0,2,2,1,1,2,2,2,2,2,0,2,2,2,1,2,2,2,2,2"
_MARKED_STATES = str.maketrans("CEH", "ECD")  # From Brice Due's longer table to LifeHistory.


def read(source: Source, start: int) -> Document:
    """Read a file whose #MCell line stands at `start`."""
    source.add_titles(start)
    settings, body_start = _read_settings(source, start)
    _read_rule(source, settings)

    # Spaces take the place of all but the runs, so that an error still knows its line and column.
    body = re.sub(r"#[Ll](?!\S)|#.*|!", lambda text: " " * len(text[0]), source.text[body_start:])
    if "#GOLLY" not in settings and _value(settings, "#RULE").startswith(_HISTORICAL_LIFE + ","):
        body = body.translate(_MARKED_STATES)
    # MCell colours live cells by age. A caller's rule, though, may lack states that matter, and
    # so may a Margolus rule, under which they are walls.
    game = "" if "#GOLLY" in settings else _game(settings)
    coloured = game != "margolus" and (not source.override or _game(settings) == "life")
    cells = runlength.decode(source, body, body_start, _DIALECT._replace(coloured=coloured))
    return source.document(_on_board(source, settings, game, cells))


def _read_settings(source: Source, start: int) -> tuple[_Settings, int]:
    """Take the comments. Return the settings, and a place after which all else starts with '#'."""
    settings: _Settings = {}
    key, body_start = "", start
    for place, line in source.lines(start):
        if line[0] != "#" and key.upper() == "#D" and "#L" not in settings:  # A wrapped comment.
            source.add_comment(line)
            body_start = place + len(line)
            continue
        key, _, value = line.replace("\t", " ").partition(" ")
        if line[0] != "#":
            raise source.error(place, f"every MCell line starts with '#', unlike {quoted(line)}")
        if key.upper() == "#D":
            source.add_comment(line[2:])
        if key.upper() == "#DIV" and value.upper().startswith("#SYSTEM,ACT=1"):
            source.warn(place, "MCell's diversities, which add and remove cells, are left out")
        first, earlier = settings.get(key.upper(), (place, ""))
        goes_on = earlier.endswith(",") or _game(settings) not in _SHORT_GAMES
        if not earlier or (key.upper() == "#RULE" and goes_on):
            settings[key.upper()] = first, earlier + value.strip()
    return settings, body_start


def _on_board(source: Source, settings: _Settings, game: str, cells: Cells) -> Cells:
    """Move the cells from (0, 0) to where a game starts them."""
    box, grid = cells.bounding_box, source.own_grid
    in_rows = game in _ROW_GAMES and not source.override
    if in_rows and (not grid or grid.height < 2 or (box and box.bottom > 1)):
        raise source.error(
            settings["#GAME"][0], "a 1-D game needs a #BOARD, and its cells in one row"
        )
    if not (box and grid):
        cells = source.placed(cells, 0, 0)
    elif game in ("", *_GOLLYS_GAMES):  # These go where Golly puts them.
        x, y = (grid.width + 1 - box.width) // 2, (grid.height + 1 - box.height) // 2
        cells = cells.translate(grid.left + x, grid.top + y)
    else:  # And the rest where MCell does.
        x, y = (grid.width - box.right) // 2, 0 if in_rows else (grid.height - box.bottom) // 2
        cells = cells.translate(grid.left + x, grid.top + y)
        if not (source.override or holds(grid, cells.bounding_box)):
            source.warn(settings["#BOARD"][0], "as in MCell, cells beyond the board are left out")
            cells = cropped(cells, grid_box(grid))
    return _with_marks(cells, source.rule) if in_rows else cells


def _value(settings: _Settings, key: str) -> str:
    return settings.get(key, (0, ""))[1]


def _game(settings: _Settings) -> str:
    return _value(settings, "#GAME").lower() or "life"


def _read_rule(source: Source, settings: _Settings) -> None:
    place, name = settings.get("#GAME", (0, "Life"))
    game = "" if "#GOLLY" in settings or source.override else _game(settings)
    if game not in ("", *_GAMES):
        raise source.error(place, f"MCell's game {quoted(name)} is not supported")
    if game not in ("", *_GOLLYS_GAMES) and not _value(settings, "#RULE"):
        raise source.error(place, f"MCell's game {quoted(name)} needs a #RULE line")
    place, rule = settings.get("#GOLLY") or settings.get("#RULE") or (place, "B3/S23")
    grid = _grid_text(source, settings)
    if rule.startswith(_HISTORICAL_LIFE):
        source.set_rule(place, "LifeHistory" + grid)
    elif game == "rules table":
        source.set_rule(place, "B3/S23" + grid)
        source.rule = _table_rule(source, place, rule).with_grid(source.own_grid)
    elif game == "vote for life" and re.fullmatch("[0-9]+", rule):
        from lifelab._rules.built_in.mcell import vote

        source.set_rule(place, vote(rule) + grid)
    else:
        source.set_rule(place, rule + ",Rows" * (game in _ROW_GAMES) + grid)


def _with_marks(cells: Cells, rule: Rule) -> Cells:
    """Return the top row of a 1-D game's board, above the marks for the next row."""
    grid, mark = rule.grid, rule.states - 1
    assert grid
    xs, ys, lengths, states = np.concatenate([np.empty((4, 0), np.int64), *runs_of(cells)], axis=1)
    states[states == mark] = 1  # In the file it is a colour.
    xs += box.x - grid.left if (box := cells.bounding_box) else 0
    runs = np.append([xs, ys, lengths, states], [[0], [1], [grid.width], [mark]], axis=1)
    rows = cells_from_runs(runs[0], runs[1], runs[2], runs[3].astype(np.uint8), mark.bit_length())
    return rows.translate(grid.left, grid.top)


def _grid_text(source: Source, settings: _Settings) -> str:
    if "#BOARD" not in settings:
        return ""
    place, board = settings["#BOARD"]
    if not (size := re.fullmatch(r"([1-9][0-9]*)\s*[xX]\s*([1-9][0-9]*)", board)):
        raise source.error(place, f"a board is like 200x100, not {quoted(board)}")
    return f":{'T' if _value(settings, '#WRAP') == '1' else 'P'}{size[1]},{size[2]}"


def _table_rule(source: Source, place: int, text: str) -> Rule:
    from lifelab._rules.built_in.mcell import rules_table

    try:
        rule = rule_of(rules_table(text))
    except InputError as error:
        raise source.error(place, str(error)) from None
    return Rule("WireWorld") if rule.states == 4 and rule == Rule("WireWorld") else rule
