"""What is written under a board: the caller's own text, or else only what is known to be so."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

from lifelab._cells.text import number_text
from lifelab._errors import InputError, quoted
from lifelab._rules import Rule

_GENERATION = "{generation}"
_LONGEST_NAME, _LONGEST_LABEL = 60, 200


class Caption(NamedTuple):
    """What is known of a board."""

    name: str = ""  # What tells it from the others.
    generation: int | None = None

    def __str__(self) -> str:
        known = self.generation is not None and f"generation {number_text(self.generation)}"
        return ", ".join(filter(None, [self.name, known or ""]))


def captions_of(patterns: Sequence[tuple[str, int] | None]) -> list[Caption]:
    """Return the captions of frames, given the name and generation of those that are Patterns.

    What they all share says nothing: Patterns made from a run's arrays are all at generation 0.
    """
    names, generations = ({each[part] for each in patterns if each} for part in (0, 1))
    is_run = len(generations) > 1 or len(patterns) == 1
    return [
        Caption(_shortened(each[0]) if len(names) > 1 else "", each[1] if is_run else None)
        if each
        else Caption()
        for each in patterns
    ]


def names_of(rules: Sequence[Rule]) -> list[str]:
    """Return what tells the rules of a sweep apart: some parameters, or else their text."""
    values = [{name: _text(value) for name, value in rule.parameters.items()} for rule in rules]
    varied = [name for name in values[0] if len({each.get(name) for each in values}) > 1]
    if varied and all(each.keys() == values[0].keys() for each in values):
        return [", ".join(f"{name} = {each[name]}" for name in varied) for each in values]
    return [text if len(text := str(rule)) <= _LONGEST_NAME else "" for rule in rules]


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"


def _text(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else quoted(value)


def labels_for(captions: Sequence[Caption], boards: int, labels: Any) -> list[str]:
    """Return the text for each shot, under `render`'s option. There are `boards` at each time."""
    if isinstance(labels, bool):
        # Side by side at one time, boards need only their names.
        is_needless = len(captions) == boards > 1 and all(each.name for each in captions)
        return [(each.name if is_needless else str(each)) * labels for each in captions]
    if isinstance(labels, str):
        texts = [labels]
    elif isinstance(labels, Iterable):
        texts = [str(each) for each in islice(labels, len(captions) + 1)]
        if len(texts) not in (len(captions), boards if boards > 1 else None):
            count = "more" if len(texts) > len(captions) else f"{len(texts):,}"
            raise InputError(f"there are {len(captions):,} frames to label, and {count} labels")
    else:
        raise InputError(f"labels is True, False, a text or a list of them, not {quoted(labels)}")
    if max(map(len, texts)) > _LONGEST_LABEL:
        raise InputError(f"a label has at most {_LONGEST_LABEL} characters")
    return [_filled(texts[index % len(texts)], each) for index, each in enumerate(captions)]


def _filled(text: str, caption: Caption) -> str:
    if caption.generation is not None:
        return text.replace(_GENERATION, number_text(caption.generation))
    if _GENERATION in text:
        raise InputError("these frames do not say their generations; give a list of labels")
    return text
