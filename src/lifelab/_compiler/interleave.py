"""Interleave words, so that most cells find their neighbours with no shifting.

In a plain row of words, a cell's neighbours are the bits beside it, and each word must be shifted
twice a generation. Cut the row into k *strands* instead, and take the same word from each as a
*group*. Interleaving transposes every k x k square of the group's bits. With two strands, a and b,
and words of six bits:

    plain                       interleaved
    a0 a1 a2 a3 a4 a5           a0 b0 a2 b2 a4 b4    word 0
    b0 b1 b2 b3 b4 b5           a1 b1 a3 b3 a5 b5    word 1
                                a2 b2 a4 b4 a6 b6    word 0 shifted, and filled from the next group

Now the cells east of one word are simply the next word. Only two words for each group are shifted.
"""

from collections.abc import Sequence

from lifelab._compiler.gates import SELECT
from lifelab._compiler.language import Value


def interleaved(group: Sequence[Value]) -> list[Value]:
    """Interleave a group of 1, 2, 4 or 8 words. Doing it again restores them."""
    words = list(group)
    for distance in (1, 2, 4)[: len(words).bit_length() - 1]:
        mask = words[0].like(_repeated((1 << distance) - 1, 2 * distance))
        for index in (index for index in range(len(words)) if not index & distance):
            low, high = words[index], words[index + distance]
            words[index] = mask.code.gate(SELECT, mask, low, high << distance)
            words[index + distance] = mask.code.gate(SELECT, mask, low >> distance, high)
    return words


def extended(group: Sequence[Value], following: Sequence[Value]) -> list[Value]:
    """Return an interleaved group's words, and the two that lie to the east of its last."""
    strands = len(group)
    beyond = (divmod(index, strands) for index in (strands, strands + 1))
    return [*group, *(group[w].funnel(following[w], fields * strands) for fields, w in beyond)]


def next_strand(word: Value, strands: int) -> Value:
    """Given a word of the first group, return that of the group which follows the last."""
    last = word.like(_repeated(1 << strands - 1, strands))
    return word.code.gate(SELECT, last, word << strands - 1, word >> 1)


def _repeated(bits: int, period: int) -> int:
    return sum(bits << start for start in range(0, 64, period))
