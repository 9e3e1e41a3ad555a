"""Cut rows into entries, as R, pandas, a spreadsheet, NumPy or the Wolfram Language writes them."""

import csv
import re
from collections.abc import Iterator
from functools import lru_cache

from lifelab._formats.source import Source
from lifelab._formats.typed.lines import Line, SortedLines, sample_of
from lifelab._formats.typed.marks import LIVE_MARKS


def entries_of(source: Source, board: SortedLines) -> Iterator[tuple[int, list[str]]]:
    """Yield the place and the entries of each row that is not an empty line."""
    delimiter = delimiter_of(board)
    if is_nested(board):
        yield from _nested(source, board)
    elif delimiter == " " and set(sample_of(board)) <= set(LIVE_MARKS + " \n") - {"1"}:
        yield from _every_other_column(source, board)
    else:
        for row in board.rows:
            if row.text.strip() or delimiter in row.text.strip(" "):
                yield row.place, split(source, row, delimiter)


def delimiter_of(board: SortedLines) -> str:
    """Return what parts the entries. A space stands for any white space."""
    sample = re.sub(r'"[^"]*"|\[[0-9,]*\]', "0", sample_of(board))
    inner_tabs = re.search(r"[^\s,]\t+[^\s,]", sample)
    delimiter = next((each for each in (";\t," if inner_tabs else ";,\t") if each in sample), " ")
    only_indents = re.search(r"\S \S", sample) and not re.search(r"\S\t+\S", sample)
    return " " if delimiter == "\t" and only_indents else delimiter


def split(source: Source, line: Line, delimiter: str) -> list[str]:
    """Return the entries of a line, without their quotes."""
    if '"' not in line.text:
        return line.text.split(None if delimiter == " " else delimiter)
    text = line.text if delimiter == "\t" else line.text.replace("\t", " ")
    try:
        return next(csv.reader([text.strip(" ")], delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise source.error(line.place, str(error)) from None


def is_nested(board: SortedLines) -> bool:
    """Tell whether the rows are lists, as in {{0, 1}, {1, 0}}. R's [1,] and [,1] are labels."""
    return bool(re.match(r"\s*[{\[(](?![0-9]*,[0-9]?\]\s+[^\s\[])(?!,)", sample_of(board)))


@lru_cache(maxsize=1024)
def number_in(entry: str) -> float | None:
    """Return the number that an entry spells, if any."""
    text = entry.strip().lower()
    try:
        return float({"true": "1", "false": "0"}.get(text, text.replace(",", ".")))
    except ValueError:
        return None


def _every_other_column(source: Source, board: SortedLines) -> Iterator[tuple[int, list[str]]]:
    """Yield the cells of a spaced picture whose dead cells are spaces too."""
    indent = min(len(text) - len(text.lstrip()) for _, text in board.rows if text.strip())
    for place, text in board.rows:
        if text[indent + 1 :: 2].strip():
            raise source.error(place, "the cells of this row are not evenly spaced")
        yield place, list(text[indent::2].rstrip()) or [""]


def _nested(source: Source, board: SortedLines) -> Iterator[tuple[int, list[str]]]:
    """Yield the entries of each inner list. The outer list may be left out."""
    start = board.rows[0].place
    text = source.text[: board.rows[-1].place + len(board.rows[-1].text)]
    outer = re.compile(r"\s*[{\[(](?=\s*[{\[(])").match(text, start)
    place = outer.end() if outer else start
    row_pattern = re.compile(r"[\s,]*+[{\[(]([^{}\[\]()]*)[}\])]")
    while row := row_pattern.match(text, place):
        if entries := re.sub("[,'\"]", " ", row[1]).split():
            yield row.start(1), entries
        place = row.end()
    if not re.fullmatch(r"[\s,]*[}\])][\s;]*" if outer else r"[\s,;]*", text[place:]):
        place = len(text) - len(text[place:].lstrip(", \t\n"))
        raise source.error(place, "a matrix is a closed list of rows, like {{0, 1}, {1, 0}}")
