"""A Pattern is an immutable value: cells in their places, under a rule, at a generation.

Invariant: the cells lie inside the rule's grid, are in states that the rule has, and have exactly
the rule's planes.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from lifelab import _formats
from lifelab._cells import Bitmap, Box, Cells, algebra, checked_states, symmetry, tally
from lifelab._cells.box import checked_box
from lifelab._cells.grids import centred, check_fit, made_whole
from lifelab._cells.positions import cells_at
from lifelab._cells.rows import rows_text
from lifelab._cells.runs import positions
from lifelab._cells.text import number_text
from lifelab._errors import InputError, LifelabError, TooLargeError, quoted, whole_number
from lifelab._formats import Document
from lifelab._formats.limits import MOST_CELLS
from lifelab._host.files import StrPath
from lifelab._host.loading import preload
from lifelab._host.memory import memory_errors, require_memory
from lifelab._rules import Grid, Rule, RuleLike, automaton_of, fitted, rule_of
from lifelab._rules.chance import Seed
from lifelab._rules.rule import no_such_state


class Pattern:
    """Cells under a rule, from `named`, `load`, `loads`, `soup`, `from_numpy` or `from_cells`.

    Coordinates are (x, y), with y downwards; arrays are indexed [y, x]. Patterns are equal when
    their cells, positions, rules and backgrounds are, and combine like sets, with | & ^ and -.
    Under a B0 rule the cells are those that differ from the `background`.
    """

    __slots__ = ("__weakref__", "_document")
    _document: Document

    def __init__(self, *_: object, **__: object) -> None:
        raise TypeError("make a Pattern with named, load, loads, soup, from_numpy or from_cells")

    @classmethod
    def _of(cls, document: Document) -> "Pattern":
        """Return the document as a Pattern, if its cells suit its rule."""
        cells, rule = document.cells, flat_rule(document.rule)
        if rule.grid and not (rule.grid.width or rule.grid.height):
            rule = rule.with_grid(None)
        if rule.grid:
            check_fit(cells, rule.grid)
        if 1 << cells.planes > rule.states and (top := tally.highest_state(cells)) >= rule.states:
            raise InputError(no_such_state(rule, top))
        if rule is not document.rule or cells.planes != automaton_of(rule).planes:
            document = replace(
                document, cells=cells.with_planes(automaton_of(rule).planes), rule=rule
            )
        pattern = object.__new__(cls)
        pattern._document = document
        return pattern

    @classmethod
    @memory_errors()
    def from_numpy(
        cls, board: ArrayLike, *, rule: RuleLike = "B3/S23", generation: int = 0
    ) -> "Pattern":
        """Return a 2-D array of states as a Pattern: from (0, 0), or centred on the rule's grid.

        A bare ":T" or ":P" after the rule gives a grid of the array's size.
        """
        rule = flat_rule(rule)
        states = checked_states(board, rule.states)
        if states.ndim != 2:
            raise InputError(f"the board must have two dimensions, not shape {states.shape}")
        height, width = states.shape
        rule = fitted(rule, width, height)
        x, y, _, _ = board_box(width, height, rule.grid)
        cells = Bitmap.from_states(states, automaton_of(rule).planes, x, y)
        return cls._of(Document(cells, rule, whole_number(generation, "generation")))

    @classmethod
    @memory_errors()
    def from_cells(cls, cells: Iterable[Any], *, rule: RuleLike = "B3/S23") -> "Pattern":
        """Return the cells at these (x, y), in state 1. (x, y, state) or a dict gives others.

        >>> Pattern.from_cells([(0, 0), (1, 0), (2, 0)]).evolve().bounding_box
        Box(x=1, y=-1, width=1, height=3)
        """
        rule = flat_rule(rule)
        return cls._of(Document(cells_at(cells, rule.states), rule))

    @property
    def _cells(self) -> Cells:
        return self._document.cells

    @property
    def rule(self) -> Rule:
        """The rule, which includes the grid."""
        return self._document.rule

    @property
    def generation(self) -> int:
        """The number of steps that led here."""
        return self._document.generation

    @property
    def population(self) -> int:
        """The number of cells that are not in state 0."""
        return self._cells.population

    @property
    def bounding_box(self) -> Box | None:
        """The smallest box that holds every cell, or None if there are none."""
        return self._cells.bounding_box

    @property
    def background(self) -> int:
        """The true state, 0 or 1, of the cells that are held as 0. Only a B0 rule makes it 1."""
        return self.rule.background(self.generation)

    @property
    def name(self) -> str:
        """The name that its file gave it, or ""."""
        return self._document.name

    @property
    def author(self) -> str:
        """The author that its file gave, or ""."""
        return self._document.author

    @property
    def comments(self) -> tuple[str, ...]:
        """Its file's comments, a line each."""
        return self._document.comments

    def evolve(
        self,
        steps: int = 1,
        *,
        engine: str = "auto",
        threads: int | None = None,
        memory: int | None = None,
        progress: bool = False,
        seed: Seed = None,
    ) -> "Pattern":
        """Return the pattern `steps` generations later. The options are those of `Simulation`."""
        preload("lifelab._engines.loop")
        from lifelab._engines.loop import evolved
        from lifelab._engines.protocol import Resources

        steps = whole_number(steps, "steps")
        resources = Resources.checked(threads, memory).seeded(seed, self.rule)
        return self._of(evolved(self._document, steps, engine, resources, progress))

    def predecessor(
        self, *, margin: int | None = None, timeout: float | None = 60
    ) -> "Pattern | None":
        """Return a pattern that evolves into exactly this one, or None. It needs the sat extra.

        None means that no parent lies within `margin` cells of the bounding box: by default 4, or
        anywhere on a finite grid. A search that takes over `timeout` seconds raises an error.
        """
        from lifelab._workbench.predecessor import predecessor

        found = predecessor(self._document, margin=margin, timeout=timeout)
        parent = None if found is None else self._of(found)
        if parent is not None and parent.evolve() != self:
            raise LifelabError("the solver's pattern is no parent; this is a fault in lifelab")
        return parent

    def with_rule(self, rule: RuleLike) -> "Pattern":
        """Return the same cells under another rule, on that rule's grid."""
        rule, overlay = Rule(rule), automaton_of(self.rule).overlay
        if overlay and rule.states == 2 and (top := tally.highest_state(self._cells)) > 1:
            raise InputError(f"{rule} has no state {top}; live_cells() gives just the live ones")
        return self._of(replace(self._document, rule=rule))

    def live_cells(self) -> "Pattern":
        """Return the live cells of a History, Super, Investigator or Generations pattern.

        They are in state 1, under the two-state rule beneath. A two-state pattern gives itself.
        """
        overlay = automaton_of(self.rule).overlay
        if overlay:
            cells, rule = tally.in_states(self._cells, overlay.live), overlay.base
            return self._of(
                replace(self._document, cells=cells, rule=rule_of(rule, self.rule.grid))
            )
        if self.rule.states > 2:
            raise InputError(f"{self.rule} is not built on a two-state rule, so no state is 'live'")
        return self

    def with_metadata(
        self,
        *,
        name: str | None = None,
        author: str | None = None,
        comments: str | Iterable[str] | None = None,
    ) -> "Pattern":
        """Return the pattern with what is given replaced. A saved file carries all three."""
        name = self.name if name is None else _text(name, "name")
        author = self.author if author is None else _text(author, "author")
        lines = self.comments if comments is None else _lines(comments)
        return self._of(replace(self._document, name=name, author=author, comments=lines))

    def translate(self, dx: int, dy: int) -> "Pattern":
        """Return the pattern moved `dx` cells right and `dy` cells down."""
        dx, dy = whole_number(dx, "dx", least=None), whole_number(dy, "dy", least=None)
        return self._with(self._cells.translate(dx, dy))

    def rotate(self, degrees: int = 90) -> "Pattern":
        """Return the pattern turned clockwise by a multiple of 90 degrees.

        On a finite grid it turns about the centre; else its bounding box keeps its top left.
        """
        degrees = whole_number(degrees, "degrees", least=None)
        if degrees % 90:
            raise InputError(f"degrees must be a multiple of 90, not {number_text(degrees)}")
        return self._turned(symmetry.ROTATIONS[degrees % 360]) if degrees % 360 else self

    def flip(
        self, direction: Literal["horizontal", "vertical", "diagonal"] = "horizontal"
    ) -> "Pattern":
        """Return the mirror image: left swapped with right, top with bottom, or x with y.

        On a bounded grid it flips about the centre; else its bounding box keeps its top left.
        """
        if not isinstance(direction, str) or direction not in symmetry.FLIPS:
            ways = "'horizontal', 'vertical' or 'diagonal'"
            raise InputError(f"a flip is {ways}, not {quoted(direction)}")
        return self._turned(symmetry.FLIPS[direction])

    @memory_errors()
    def _turned(self, way: symmetry.Symmetry) -> "Pattern":
        return self._with(symmetry.turned_in_place(self._cells, way, self.rule.grid))

    @memory_errors()
    def canonical(self) -> "Pattern":
        """Return the one position and orientation that stands for all of this pattern's.

        It starts at (0, 0), or is centred on a bounded grid. Phases stay different.

        >>> ell = Pattern.from_cells([(0, 0), (0, 1), (0, 2), (1, 2)])
        >>> ell.flip().translate(9, 9).canonical() == ell.canonical()
        True
        """
        return self._with(symmetry.canonical(self._cells, self.rule.grid))

    @memory_errors()
    def crop(self, box: Iterable[int]) -> "Pattern":
        """Return the cells inside (x, y, width, height), where they are. A part has no name."""
        cells = algebra.cropped(self._cells, checked_box(box))
        return self if cells is self._cells else nameless(self, cells)

    def _with(self, cells: Cells) -> "Pattern":
        return self._of(replace(self._document, cells=cells))

    def cells(self) -> Iterator[tuple[int, int]]:
        """Yield the (x, y) of every cell that is not in state 0, in reading order."""
        if self.population > MOST_CELLS:
            count = number_text(self.population)
            raise TooLargeError(f"this pattern's {count} cells are too many to list; crop it first")
        yield from positions(self._cells)

    @memory_errors()
    def components(self) -> list["Pattern"]:
        """Return the groups of cells within two cells of each other, in place, from the top."""
        preload("lifelab._workbench.parts")
        from lifelab._workbench.parts import components_of

        return [nameless(self, cells) for cells in components_of(self._document)]

    @memory_errors()
    def find(
        self, part: "Pattern", *, orientations: bool = False, phases: bool = False
    ) -> list["Pattern"]:
        """Return `part` in each place where it stands with no other cell touching it, from the top.

        `orientations` looks for all its turns and flips too, and `phases` for all the generations
        of an oscillator or spaceship.
        """
        preload("lifelab._workbench.parts")
        from lifelab._workbench.parts import find

        if not isinstance(part, Pattern):
            kind = type(part).__name__
            raise InputError(f"find takes a Pattern, such as lifelab.named('glider'), not {kind}")
        if not part:
            raise InputError("the part to find has no cells")
        whole = made_whole(part._cells, part.rule.grid)
        part = self._of(replace(part._document, cells=whole, rule=self.rule.with_grid(None)))
        found = find(self._document, part._document, orientations=orientations, phases=phases)
        heading = replace(part._document, rule=self.rule, generation=self.generation)
        return [self._of(replace(heading, cells=cells)) for cells in found]

    @memory_errors()
    def to_numpy(self, box: Iterable[int] | None = None) -> NDArray[np.uint8]:
        """Return a new array of the states in (x, y, width, height), indexed [y, x].

        The default is the whole grid if it is bounded, else the bounding box.
        """
        box = self._document.frame if box is None else checked_box(box)
        require_memory(
            max(box.width, 8) * max(box.height, 1) * (5 if self._cells.planes == 1 else 12) // 4,
            f"an array of {number_text(box.width)} x {number_text(box.height)} cells",
            "ask for a part, with to_numpy(box=(x, y, width, height))",
        )
        return self._cells.bitmap(box).to_states()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise InputError("a Pattern's cells are packed, so an array of them is always a copy")
        return np.asarray(self.to_numpy(), dtype)

    def to_rle(self) -> str:
        """Return the text of an RLE file, which keeps everything. Golly and `loads` read it."""
        return _formats.encode(self._document, ".rle").decode()

    @memory_errors()
    def to_text(self) -> str:
        """Return the rows that `to_numpy` gives, as '.' and 'O', or as numbers if there are more.

        >>> print(Pattern.from_cells([(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)]).to_text())
        .O.
        ..O
        OOO
        """
        return rows_text(self._cells, self._document.frame, self.rule.states)

    def save(self, path: StrPath) -> None:
        """Write a file, whole or not at all, in the format that its suffix names."""
        _formats.write(self._document, path)

    def show(self) -> None:
        """Open the interactive viewer: in the notebook if this is one, else in a browser."""
        from lifelab._view.show import show

        show(self)

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        from lifelab._pictures.picture import mimebundle

        return {"text/plain": repr(self), **mimebundle(self._document)}

    def __or__(self, other: "Pattern") -> "Pattern":
        return self._combined(other, algebra.union)

    def __and__(self, other: "Pattern") -> "Pattern":
        return self._combined(other, algebra.intersection)

    def __xor__(self, other: "Pattern") -> "Pattern":
        return self._combined(other, algebra.symmetric_difference)

    def __sub__(self, other: "Pattern") -> "Pattern":
        return self._combined(other, algebra.difference)

    @memory_errors()
    def _combined(self, other: object, operator: algebra.Operator) -> "Pattern":
        """Return a nameless pattern of this one's generation. Where both have a cell, ours wins."""
        if not isinstance(other, Pattern):
            return NotImplemented  # type: ignore[no-any-return]
        if self.rule != other.rule:
            raise InputError(
                f"cannot combine patterns of {self.rule} and {other.rule}; use with_rule on one"
            )
        if self.background != other.background:
            raise InputError(
                f"cannot combine patterns on different backgrounds; under {self.rule}, both "
                "generations must be even or both odd"
            )
        cells = algebra.combined(self._cells, other._cells, operator)
        return nameless(self, cells)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Pattern):
            return NotImplemented
        same_space = self.rule == other.rule and self.background == other.background
        return same_space and algebra.equal(self._cells, other._cells)

    def __hash__(self) -> int:
        return hash((self.rule, algebra.fingerprint(self._cells)))

    def __bool__(self) -> bool:
        return self.bounding_box is not None

    def __reduce__(self) -> tuple[object, ...]:
        return self._of, (self._document,)

    def __repr__(self) -> str:
        name = f" {self.name!r}" if self.name else ""
        return f"<Pattern{name}: {self._document.summary}>"


def pattern_of(document: Document) -> Pattern:
    """Return the document as a Pattern, if its cells suit its rule."""
    return Pattern._of(document)


def document_of(pattern: Pattern) -> Document:
    """Return all that a pattern holds."""
    return pattern._document


def cells_of(pattern: Pattern) -> Cells:
    return pattern._cells


def nameless(source: Pattern, cells: Cells) -> Pattern:
    """Return other cells under a pattern's rule and at its generation, with no name or comments."""
    return Pattern._of(Document(cells, source.rule, source.generation))


def board_box(width: int, height: int, grid: Grid | None) -> Box:
    """Return where a new board goes: at 0 on an endless axis, centred on a bounded one."""
    if grid and (0 < grid.width < width or 0 < grid.height < height):
        size = f"{number_text(width)} x {number_text(height)}"
        raise InputError(f"a board {size} (width x height) does not fit the grid :{grid}")
    return centred(Box(0, 0, width, height), grid)


def flat_rule(rule: RuleLike) -> Rule:
    """Return the rule, if a Pattern can have it."""
    rule = Rule(rule)
    if rule.dimensions != 2:
        raise InputError(
            f"a Pattern has two dimensions, and {rule} has {rule.dimensions}; "
            "run an array with lifelab.evolve or lifelab.spacetime"
        )
    if not rule.states:
        raise InputError(no_such_state(rule, None))
    return rule


def _text(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"a pattern's {what} is text, not {quoted(value)}")
    return value


def _lines(comments: object) -> tuple[str, ...]:
    """Return one text, or several, as lines."""
    if isinstance(comments, str) or not isinstance(comments, Iterable):
        return tuple(_text(comments, "comment").splitlines())
    return tuple(line for text in comments for line in _text(text, "comment").splitlines() or [""])
