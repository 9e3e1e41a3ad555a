"""Periodic clusters, and their division into the objects that Catagolue counts.

An island is a set of live cells joined in space and time. The neighbours of a cell that lives on
all belong to one island, so islands can matter to each other only at a *junction*: a dead cell that
sees several. A group of islands stands alone if, without the rest, no junction gives a birth.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from lifelab._analysis.compiled.lists import ROW

Form = tuple[int, ...]  # Sorted cells.
_Junction = tuple[tuple[int, int], ...]  # Islands, each with its part of the neighbourhood.
_Junctions = Mapping[int, set[_Junction]]  # Those that each island has a part in.

# Where a cell's neighbours lie, and the bit that the cell is in each one's neighbourhood.
_AROUND = [((k // 3 - 1) * ROW + k % 3 - 1, 1 << k) for k in range(9)]
_MOST_RETREATS = 1 << 15  # In the search for a division, before a group counts as one object.


class Cycle(NamedTuple):
    """One period of some cells, after which they are the first form again, moved by `shift`."""

    forms: tuple[Form, ...]
    shift: int


def separate(cycle: Cycle, table: int) -> list[Cycle]:
    """Return the objects that a cluster is made of, in place: two blocks, for a bi-block."""
    islands = _islands(cycle)
    groups = [sorted(set(islands[0].values()))]
    if len(groups[0]) == 1:
        return [cycle]
    junctions, owners = _junctions(islands), {}
    while groups:
        group = groups.pop()
        if len(group) > 1 and (parts := _divided(group, junctions, table)):
            groups += (piece for part in parts for piece in _connected(part, junctions))
        else:
            owners.update(dict.fromkeys(group, group[0]))
    objects: dict[int, list[list[int]]] = defaultdict(lambda: [[] for _ in islands])
    for time, form in enumerate(cycle.forms):
        for cell in form:
            objects[owners[islands[time][cell]]][time].append(cell)
    return [_least_cycle(forms, cycle.shift) for forms in objects.values()]


def _least_cycle(forms: list[list[int]], shift: int) -> Cycle:
    """Return the cycle of an object, whose period may be only a divisor of its cluster's."""
    for period in range(1, len(forms)):
        moved = forms[period][0] - forms[0][0]
        if len(forms) % period == 0 and forms[period] == [cell + moved for cell in forms[0]]:
            return Cycle(tuple(map(tuple, forms[:period])), moved)
    return Cycle(tuple(map(tuple, forms)), shift)


def _islands(cycle: Cycle) -> list[dict[int, int]]:
    """Return, for each form, the island of each cell. Every island has cells in every form."""
    period = len(cycle.forms)
    unseen = [set(form) for form in cycle.forms]
    islands: list[dict[int, int]] = [{} for _ in cycle.forms]
    for island, first in enumerate(cycle.forms[0]):
        stack = [(0, first)] if first in unseen[0] else []
        while stack:
            time, cell = stack.pop()
            for step in (-1, 0, 1) if period > 1 or cycle.shift else (0,):
                laps, form = divmod(time + step, period)
                centre = cell - laps * cycle.shift
                for near in unseen[form].intersection([centre + way for way, _ in _AROUND]):
                    unseen[form].remove(near)
                    islands[form][near] = island
                    stack.append((form, near))
    return islands


def _junctions(islands: Sequence[dict[int, int]]) -> _Junctions:
    junctions = defaultdict(set)
    for form in islands:
        views: defaultdict[int, dict[int, int]] = defaultdict(dict)
        for cell, island in form.items():
            for offset, bit in _AROUND:
                view = views[cell + offset]
                view[island] = view.get(island, 0) | bit
        for view in views.values():
            for island in view if len(view) > 1 else ():
                junctions[island].add(tuple(view.items()))
    return junctions


def _connected(group: list[int], junctions: _Junctions) -> Iterator[list[int]]:
    """Yield the pieces of a group that share no junction."""
    unseen = set(group)
    for first in group:
        if first in unseen:
            unseen.remove(first)
            piece = [first]
            for island in piece:
                near = unseen.intersection(i for some in junctions[island] for i, _ in some)
                unseen -= near
                piece += near
            yield sorted(piece)


def _divided(group: list[int], junctions: _Junctions, table: int) -> list[list[int]] | None:
    """Return parts of a group that all stand alone: single islands if they do, else the fewest."""
    parts: dict[int, int] = {}  # Of the islands that have been given one, in the group's order.
    members = set(group)
    # A junction can be judged once the last of its islands has been given a part.
    judged = defaultdict(list)
    for junction in set().union(*(junctions[island] for island in group)):
        own = [(island, bits) for island, bits in junction if island in members]
        judged[max(own)[0]].append(own)

    def gives_birth(island: int) -> bool:
        for junction in judged[island]:
            views: defaultdict[int, int] = defaultdict(int)
            for other, bits in junction:
                views[parts[other]] |= bits
            if any(table >> view & 1 for view in views.values()):
                return True
        return False

    parts.update((island, island) for island in group)
    if not any(map(gives_birth, group)):
        return [[island] for island in group]
    retreats = 0
    for count in range(2, len(group)):
        stack = [(0, 0, 1)]  # A place in the group, a part to try there, and the parts then in use.
        while stack and retreats < _MOST_RETREATS + len(group):
            place, parts[group[place]], used = stack.pop()
            if gives_birth(group[place]):
                retreats += 1
            elif place + 1 < len(group):
                # A change of part comes first, so that a long chain falls apart all at once.
                previous = parts[group[place]]
                choices = sorted(range(min(count, used + 1)), key=lambda part: part != previous)
                stack += [(place + 1, part, max(used, part + 1)) for part in choices]
            elif used == count:
                return [[i for i in group if parts[i] == part] for part in range(count)]
    return None
