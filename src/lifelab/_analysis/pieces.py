"""Read what a survey has found out of the kernels' arrays."""

from typing import NamedTuple

import numpy as np

from lifelab._analysis.ash import Copies
from lifelab._analysis.compiled.lists import ROW, Integers
from lifelab._analysis.compiled.shapes import APERIODIC, Memo
from lifelab._analysis.compiled.survey import Survey
from lifelab._analysis.objects import Cycle


class Pieces(NamedTuple):
    """The clusters of a survey."""

    periodic: list[Copies]
    others: list[Integers]


def pieces_of(survey: Survey) -> Pieces:
    table, entries = survey.clusters.table[: survey.clusters.count], survey.clusters.entries
    table = table[np.argsort(table["shape"], kind="stable")]
    shapes, starts = np.unique(table["shape"], return_index=True)
    groups = zip(shapes.tolist(), np.split(table["origin"], starts[1:]), strict=False)
    return Pieces(
        [Copies(cycle_of(survey.memo, shape), at) for shape, at in groups if shape != APERIODIC],
        [
            (entries[start : start + size] >> 1) + origin
            for start, size, origin, _ in table[table["shape"] == APERIODIC].tolist()
        ],
    )


def cycle_of(memo: Memo, number: int) -> Cycle:
    """Return the forms of one of a memo's shapes."""
    shape = memo.shapes[number]
    forms, start = [], int(shape["start"] + shape["size"])
    for _ in range(shape["period"]):
        end = start + 1 + int(memo.store[start])
        forms.append(tuple(sorted(memo.store[start + 1 : end].tolist())))
        start = end
    return Cycle(tuple(forms), int(shape["dy"] * ROW + shape["dx"]))
