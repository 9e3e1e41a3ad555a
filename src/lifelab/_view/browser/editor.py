"""The selection, and the piece that floats over the board until it is placed.

Everything here is algebra on whole bitmaps and trees, so it costs by their compressed size.
A floating piece changes nothing until it is placed: a move is one edit, and may be given up.
"""

from dataclasses import replace
from typing import NamedTuple

from lifelab._cells import Box, Cells, algebra
from lifelab._cells.bitmap import Words
from lifelab._cells.grids import holds, spanning
from lifelab._cells.symmetry import FLIPS, ROTATIONS, Symmetry, turned
from lifelab._cells.tally import highest_state
from lifelab._errors import InputError, warn
from lifelab._formats import Document
from lifelab._pattern import Pattern, cells_of, document_of, pattern_of
from lifelab._rules import Rule, automaton_of
from lifelab._view.browser.opening import MOST_RLE_CELLS, file_of
from lifelab._view.browser.rules import has_spare_states, on_plane
from lifelab._view.player import Player
from lifelab._view.stills import bytes_in

TURNS = {"clockwise": ROTATIONS[90], "anticlockwise": ROTATIONS[270], **FLIPS}

_FEW_CELLS = 1_000_000  # So many are always copied as RLE, however well they compress.


class Floating(NamedTuple):
    """Cells off the board."""

    cells: Cells  # In a frame whose top left is (0, 0).
    box: Box  # Where that frame floats.
    rule: Rule  # Whose colours it has.
    source: Pattern  # What was pasted, or the board that the cells were lifted from.
    hole: Box | None = None  # Where on that board.

    @classmethod
    def of(cls, source: Pattern, hole: Box | None = None) -> "Floating":
        """Return a whole pattern, or its part in `hole`."""
        box = hole or source.bounding_box
        if box is None:
            raise InputError("that pattern has no cells")
        cells = algebra.cropped(cells_of(source), box).translate(-box.x, -box.y)
        return cls(cells, box, source.rule, source, hole)

    def turned(self, symmetry: Symmetry) -> "Floating":
        """Return the piece turned about its middle."""
        x, y, width, height = symmetry.box(self.box._replace(x=0, y=0))
        cells = turned(self.cells, symmetry).translate(-x, -y)
        # Rounding towards zero brings the box back after two quarter turns.
        excess = self.box.width - width
        shift = excess // 2 if excess > 0 else -(-excess // 2)
        box = Box(self.box.x + shift, self.box.y - shift, width, height)
        return self._replace(cells=cells, box=box)


class Editor:
    """Edits a player's pattern a box at a time."""

    def __init__(self, player: Player) -> None:
        self.version = 0  # Changes whenever the floating piece does.
        self._player = player
        self._timeline = player.timeline
        self._piece: Floating | None = None

    @property
    def piece(self) -> Floating | None:
        """What floats. Cells that were lifted go back if the board changes under them."""
        if self._piece and self._piece.hole and self._piece.source is not self._timeline.shown:
            self.hold(None)
        return self._piece

    @property
    def subject(self) -> Pattern:
        """The selected cells, taken alone on the plane, or else the whole board."""
        board, box = self._timeline.pattern, self._timeline.now.selection
        return board.crop(box).with_rule(on_plane(board.rule)) if box else board

    def select(self, box: Box | None) -> None:
        grid = self._timeline.pattern.rule.grid
        self._timeline.select(box and box.intersection(spanning(box, grid)))

    def copy(self) -> bytes:
        """Return the selection as RLE, or as macrocell where that is far smaller."""
        board = self._timeline.pattern
        cells = algebra.cropped(cells_of(board), self._selection())
        age = board.generation % automaton_of(board.rule).beat
        part = pattern_of(Document(cells, board.rule, age))
        most = min(max(_FEW_CELLS, 8 * bytes_in(part)), MOST_RLE_CELLS)
        return file_of(part, ".rle" if part.population <= most else ".mc")

    def delete(self) -> None:
        board = self._timeline.pattern
        self._commit(_without(cells_of(board), self._selection()), board.rule)

    def turn(self, symmetry: Symmetry) -> None:
        """Turn the floating piece, or else the selection, which floats if it leaves its box."""
        piece = self.piece or Floating.of(self._timeline.pattern, self._selection())
        piece = piece.turned(symmetry)
        if self.piece:
            self.hold(piece)
        elif piece.box == piece.hole:
            self._put(piece)
        else:
            self.hold(piece)
            self._player.release()

    def lift(self) -> None:
        self.hold(Floating.of(self._timeline.pattern, self._selection()))
        self._player.release()

    def hold(self, piece: Floating | None) -> None:
        self._piece = piece
        self.version += 1

    def paste(self, pattern: Pattern) -> None:
        """Float a pattern, with a warning if it will not run as it did."""
        rule = self._rule_after(pattern)
        thinned = has_spare_states(pattern, rule)
        piece = Floating.of(pattern.live_cells() if thinned else pattern)
        fits = highest_state(piece.cells) < rule.states
        self.hold(piece._replace(rule=rule if fits else pattern.rule, source=pattern))
        theirs, ours = automaton_of(pattern.rule), automaton_of(rule)
        if not theirs.behaves_like(ours):
            ending = ", and takes only its live cells" if thinned else ""
            warn(f"This pattern is for {theirs.text}; the board keeps {ours.text}{ending}.")

    def move(self, x: int, y: int) -> None:
        """Float the piece with its top left at (x, y)."""
        piece = self.held()
        self._piece = piece._replace(box=piece.box._replace(x=x, y=y))

    def place(self) -> None:
        self._put(self.held())
        self.hold(None)

    def settle(self) -> None:
        """Put lifted cells down where they float, so that the board is what the page shows."""
        if self.piece and self.piece.hole:
            self.place()

    def held(self) -> Floating:
        if self.piece is None:
            raise InputError("nothing is waiting to be placed")
        return self.piece

    def _selection(self) -> Box:
        if self._timeline.now.selection is None:
            raise InputError("select some cells first")
        return self._timeline.now.selection

    def _rule_after(self, pasted: Pattern) -> Rule:
        """An empty board takes a pasted pattern's rule, unless that is just Life."""
        board, own = self._timeline.pattern, automaton_of(pasted.rule)
        if board or any(own.behaves_like(automaton_of(each)) for each in (board.rule, Rule())):
            return board.rule
        return pasted.rule.with_grid(board.rule.grid)

    def _put(self, piece: Floating) -> None:
        rule, cells = self._rule_after(piece.source), piece.cells.translate(*piece.box[:2])
        if rule.grid and not holds(rule.grid, cells.bounding_box):
            raise InputError("that would put cells outside the grid")
        if (state := highest_state(cells)) >= rule.states:
            raise InputError(f"{rule} has no state {state}; open the pattern instead")
        planes = automaton_of(rule).planes
        under = _without(cells_of(self._timeline.pattern), piece.hole).with_planes(planes)
        self._commit(algebra.combined(under, cells.with_planes(planes), _covered), rule)
        self.select(piece.hole and piece.box)

    def _commit(self, cells: Cells, rule: Rule) -> None:
        board = self._timeline.pattern
        edited = pattern_of(replace(document_of(board), cells=cells, rule=rule))
        if edited != board:
            self._player.release(keep_playing=True)
            self._timeline.edit(edited)


def _without(cells: Cells, box: Box | None) -> Cells:
    if box is None:
        return cells
    return algebra.combined(cells, algebra.cropped(cells, box), algebra.difference)


def _covered(under: Words, over: Words) -> Words:
    return algebra.union(over, under)
