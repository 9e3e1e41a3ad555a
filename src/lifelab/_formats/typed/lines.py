"""Tell the rows of a typed board from the notes around them.

A line is a note only if it cannot be a row: it is a comment, or has a word in it, or states the
rule. A row with a wrong mark must reach its reader, to be refused and not skipped.
"""

import re
from string import ascii_uppercase
from typing import NamedTuple

from lifelab._errors import InputError, quoted
from lifelab._formats.rules import TABLE_PREFIXES
from lifelab._formats.source import SECOND_PATTERN, Source
from lifelab._formats.typed.marks import DEAD_MARKS, LIVE_MARKS, PLAINTEXT_MARKS
from lifelab._host.memory import require_memory
from lifelab._rules import Rule

# How R, NumPy and spreadsheets write a value that they lack. It is no title and no row's name.
MISSING = r"(?i:na|nan|#?n/a|null|none|\?|#[a-z]{3,}(/0)?[!?])"

_SEEN = 4096  # The characters of a line that can decide what it is.
_BYTES_PER_LINE = 300
_NUMBER = rf"(?i)[+-]?[0-9]+(\.[0-9]*)?(e[+-]?[0-9]+)?|true|false|{MISSING}"
_LABEL = r"[A-Za-z]|x[01]"
_ORNAMENT = rf"[#=_~\s-]+|#[#*\s]*|#\w|{_LABEL}"  # Unless the board is drawn with it.
_CAPTION = r"[ac-np-wyz][0-9]+|[A-Za-z]\s*[=/]\s*[0-9]+"  # Such as p2, c/4 or t = 0.
# A line that is plainly RLE stands for any more that follow it, which only the RLE reader needs.
_RUNS = r"[0-9.$A-Xbo-y]++$"
_LINE = rf"(?m)^(?=.*?\$[2-9])(?=.*?[oA-X])({_RUNS})(?:\n{_RUNS})*+|^.*"
_BARE_RULE = r"(?i)(?:rule\s+)?([bs]?[0-9][\w-]*/\S*|/[0-9]\S*|b[0-9]+s[0-9]*|r[0-9]+,c[0-9]\S+)"
_COMMENTED_RULE = r"(?i)(?:#\s*|!)rule\s*[=:]\s*(\S.*)"  # As in np.savetxt's header.
_NOTATION = r"(?i)\bB[0-9][\w-]*/S[\w/-]*(?::[\w,*+-]*[\w*])?"
_GENERATION = r"(?i)\bgen(?:eration)?[\s:=#]*([0-9]+)[\s:,;]*"


class Line(NamedTuple):
    place: int
    text: str


class SortedLines(NamedTuple):
    """The lines of a text, sorted."""

    rows: list[Line]  # From the first to the last, with any blank lines among them.
    notes: list[Line]  # Stripped.
    margin: int  # Blank lines between a '!' comment and the first row, which are rows too.
    size: Line | None = None


def sorted_lines(source: Source) -> SortedLines:
    """Sort the lines of a text, and take the rule and the generation that stand above its rows."""
    require_memory(_BYTES_PER_LINE * source.text.count("\n"), "reading it", "use a smaller file")
    found = re.finditer("(?m)^(.*)" if source.format or source.alive else _LINE, source.text)
    lines = [Line(line.start(), line[1] or line[0]) for line in found]
    if source.has_table:
        lines = [line for line in lines if not line.text.lstrip().startswith(TABLE_PREFIXES)]
    top, bottom = _extent(lines, source.alive)
    rows = [line for line in lines[top:bottom] if not is_comment(line.text.lstrip(), source.alive)]
    places = {row.place for row in rows}
    notes = [Line(at, text.strip()) for at, text in lines if at not in places and text.strip()]
    if not rows:
        _require_empty_picture(source, notes)
        return SortedLines([], notes, 0)
    above = [note for note in notes if note.place < rows[0].place]
    for note in notes:
        if note.text[0] not in "#!":
            _take_statement(source, note, above=note.place < rows[0].place)
        elif note.place < rows[0].place and (stated := re.match(_COMMENTED_RULE, note.text)):
            source.set_rule(note.place, stated[1].strip(' \t,;"'))
    margin = 0
    if above and above[-1].text[0] == "!":
        margin = sum(above[-1].place < line.place for line in lines[:top])
    return SortedLines(rows, notes, margin)


def keep_notes(source: Source, board: SortedLines) -> None:
    """Keep the notes as the pattern's name, author and comments."""
    for place, line in board.notes:
        key, _, value = line.partition(":")
        is_amid = board.rows and board.rows[0].place < place < board.rows[-1].place
        if key.lower() == "!name" and is_amid:
            raise source.error(place, SECOND_PATTERN)
        if key.lower() == "!name" and not source.name:
            source.name = value.strip()
        elif key.lower() == "!author" and not source.author:
            source.author = value.strip()
        elif key.lower() == "!rule":
            source.set_rule(place, value.strip())
        elif line[0] == "!":
            source.add_comment(line[1:])
        else:
            source.add_remark(line)


def is_blank(row: Line) -> bool:
    """Tell whether a row has nothing in it but a spreadsheet's delimiters."""
    return not row.text.strip(' \t,;"')


def sample_of(board: SortedLines) -> str:
    """Return enough of the rows to tell how their cells are parted."""
    return "\n".join(row.text[:_SEEN].strip(" ") for row in board.rows[:50])


def check_size(source: Source, board: SortedLines, width: int, height: int) -> None:
    """Refuse a board that is not of the size, either way round, that is written above it."""
    if board.size:
        sides = [int(side) for side in re.findall("[0-9]+", board.size.text)]
        if {width, height} != set(sides):
            cause = f"is neither a row nor the size of the board below, {width} x {height}"
            raise source.error(board.size.place, f"{quoted(board.size.text.strip())} {cause}")


def is_comment(line: str, alive: str = "") -> bool:
    """Tell a comment from a row that starts with a live '#', or with an error such as #DIV/0!."""
    if not line.startswith("#"):
        return line.startswith("!")
    marks, first = set(LIVE_MARKS + DEAD_MARKS + alive), line[:_SEEN].split()[0]
    drawn = "." in first and 3 * sum(mark in marks for mark in first) > 2 * len(first)
    wordy = any(letter.isalnum() for letter in set(line[:_SEEN]) - marks)
    return wordy and not drawn and not re.match(MISSING + "[,;\t]", line)


def _extent(lines: list[Line], alive: str) -> tuple[int, int]:
    """Return the index of the first row, and that just past the last."""

    def text(index: int) -> str:
        return lines[index].text[:_SEEN].strip(" ")

    def is_row(index: int) -> bool:
        return _could_be_row(text(index), alive)

    def is_sure(index: int) -> bool:
        return is_row(index) and not re.fullmatch(_ORNAMENT, text(index))

    every = range(len(lines))
    top = next(filter(is_sure, every), None)
    if top is None:
        ornaments = [index for index in every if is_row(index) and text(index).strip()]
        return (ornaments[0], ornaments[-1] + 1) if ornaments else (0, 0)
    last = next(filter(is_sure, reversed(every)))

    sure = [text(index) for index in every[top : last + 1][:50]]
    drawing = "\n".join(line for line in sure if not is_comment(line, alive))

    def reach(edge: int, indices: range) -> int:
        for index in indices:
            if text(index) and text(index)[0] != "!":
                is_label = index < top and _is_label(text(index), drawing)
                if is_label or not _belongs(text(index), text(edge), drawing):
                    break
                edge = index
        return edge

    return reach(top, every[:top][::-1]), reach(last, every[last + 1 :]) + 1


def _is_label(line: str, drawing: str) -> bool:
    """Tell whether a line such as A or x0 names the board below it, and is no row of that."""
    if not re.fullmatch(_LABEL, line):
        return False
    if re.search("[$!]", drawing):  # No writer of RLE breaks its first line after one state.
        return line.isupper()
    marks = set("".join(drawing.split())).difference(DEAD_MARKS)
    alphabets = (PLAINTEXT_MARKS, set(ascii_uppercase) - PLAINTEXT_MARKS, marks)
    return not any(marks | {line[0]} <= alphabet for alphabet in alphabets)


def _belongs(line: str, neighbour: str, drawing: str) -> bool:
    """Tell whether a line such as ABC, .Oa or 3,two is a row like those that it adjoins.

    It is a title only if it has neither their marks nor their shape.
    """
    if not line.strip():
        return "\t" in drawing
    marks, lines_up = set("".join(drawing.split())), len(line) == len(neighbour)
    if re.fullmatch(_ORNAMENT, line):
        return _is_drawn(line, neighbour, drawing)
    if line[0] == "#":
        return False
    for gap in ",;\t ":
        if gap in neighbour:
            entries, others = (text.split(gap.strip(" ") or None) for text in (line, neighbour))
            cells = [entry for entry in entries[: 1 if gap == " " else None] if _is_numbers(entry)]
            return len(entries) == len(others) and bool(cells)
    has_dead_mark = marks.intersection(line) & set("._-") and " " not in line
    if has_dead_mark and (lines_up or line[0] == "."):
        return True
    alike = len(marks) < 2 or bool(marks.intersection(line) - set("OX"))
    return alike and lines_up and bool(re.fullmatch("[A-X]+", line))


def _is_drawn(ornament: str, neighbour: str, drawing: str) -> bool:
    """Tell whether a line such as -----, ### or A is a row of the board that it adjoins."""
    marks, fewer = set("".join(drawing.split())), len(ornament.split()) < len(neighbour.split())
    if marks & set(",;") or (fewer and _is_numbers(neighbour)):
        return ornament in re.split(r"[\s,;]+", drawing)
    if "#" in ornament:
        return "#" in marks or marks <= set(DEAD_MARKS) or len(ornament) == len(neighbour)
    may_be_dead = len(marks) < 2 and len(ornament) <= len(neighbour)
    return ornament[0].isalpha() or may_be_dead or not marks.isdisjoint(ornament)


def _could_be_row(line: str, alive: str) -> bool:
    if not line.strip():
        return bool(line)  # Tabs part a spreadsheet's blank cells.
    line = line.strip()
    if is_comment(line, alive) or re.fullmatch(f"{_BARE_RULE}|(?-i:{_CAPTION})", line.rstrip(",;")):
        return False
    if _is_numbers(line) or re.fullmatch(r"(?=.*[$.0-9])[0-9.$A-Xbo-y]+", line.partition("!")[0]):
        return True
    marks = set(LIVE_MARKS + DEAD_MARKS + alive)
    if not any(_is_word(letters, marks) for letters in re.findall(r"[^\W\d_]+", line)):
        return True
    # What is left is a title, or a row with a note beside it.
    mark = f"[{re.escape(LIVE_MARKS + DEAD_MARKS + alive)}]"
    if re.search(rf"^{mark}( +{mark}){{2}} |(^|[,;\t]){mark}[,;\t]", line):
        return True
    parts = line.split()
    drawn = [part for part in parts if len(part) > 1 and set(part) <= marks]
    mixed = any(len(part) > 2 and "." in part and set(part) & set(LIVE_MARKS) for part in drawn)
    return mixed or (parts[0] in drawn and parts[0] != parts[-1] and parts[0][0] in ".*OX0")


def _is_word(letters: str, marks: set[str]) -> bool:
    spelt = len(set(letters)) > 2 or (len(letters) > 1 and letters.istitle())
    return spelt and not set(letters) <= marks


def _is_numbers(line: str) -> bool:
    """Tell whether most entries of a line are numbers, but for a first that may name the row."""
    entries = re.findall(r'"[^"]*"|\[[0-9,]*\]|[^\s,;{}\[\]()]+', line)
    numbers = [bool(re.fullmatch(_NUMBER, entry.strip('"'))) for entry in entries]
    named_pair = numbers == [False, True] and re.search('[,;\t"]|  ', line.rstrip(",;"))
    return 2 * sum(numbers) > len(numbers) or bool(named_pair and not re.search("[:=]", line))


def _take_statement(source: Source, note: Line, *, above: bool) -> None:
    """Take the rule or the generation that a title states, or warn of a rule that it may."""
    place, line = note.place, note.text[:_SEEN].rstrip(',;"')
    generation = re.search(_GENERATION + "$", line)
    if above and generation and (not generation.start() or re.search(_NOTATION, line)):
        source.set_generation(place, generation[1])
    bare, notations = re.fullmatch(_BARE_RULE, line), set(re.findall(_NOTATION, line))
    named = re.match(r"(?i)rule\s+(\S.*)", line)
    if bare and (named or not re.fullmatch("[0-9/]+", line)):  # That may be a fraction or a date.
        source.set_rule(place, bare[1])
    elif stated := re.search(r"(?i)\brule\s*[=:]\s*(\S.*)", line):
        source.set_rule(place, stated[1].strip(' \t"'))
    elif len(notations) == 1:
        source.set_rule(place, notations.pop())
    elif named and _is_rule(named[1]):
        source.set_rule(place, named[1])
    elif (bare or named or notations) and not source.override:
        source.warn(place, f"{quoted(line)} is taken as a title; for a rule, write 'Rule: ...'")


def _is_rule(text: str) -> bool:
    try:
        Rule(text)
    except InputError:
        return False
    return True


def _require_empty_picture(source: Source, notes: list[Line]) -> None:
    """Refuse a text with no rows, unless it is only '!' comments: an empty plaintext file."""
    for place, line in notes:
        if line[0] not in "#!":
            cause = f"{quoted(line)} starts no pattern in a format that lifelab reads"
            raise source.error(place, cause)
    if not source.text.lstrip().startswith("!"):
        raise InputError(f"{source.label}: there is no pattern in this file")
