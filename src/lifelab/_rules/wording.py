"""The sentences that the explanations of several families share."""

from collections.abc import Iterable, Sequence


def fate_words(born: Sequence[str], survives: Sequence[str], when: str) -> list[str]:
    """Say when cells are born and survive. `when` follows the counts."""
    return [
        f"A dead cell is born when {either(born)} {when}" if born else "No cell is born.",
        f"A live cell survives when {either(survives)} {when}"
        if survives
        else "No live cell survives.",
    ]


def decay_words(states: int) -> list[str]:
    if states == 2:
        return []
    return [
        f"A live cell that does not survive moves up one state a step, to {states - 1} and then 0. "
        "Until then it is no neighbour, and cannot be born."
    ]


def range_words(ranges: Iterable[tuple[int, int]]) -> list[str]:
    return [str(first) if first == last else f"{first} to {last}" for first, last in ranges]


def either(items: Sequence[str]) -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} or {items[-1]}"
