"""The semantics that the families of notations share: steps that are ready as diagrams."""

from dataclasses import dataclass, field

from lifelab._rules.automaton import Automaton
from lifelab._rules.counts import Counts
from lifelab._rules.diagram import Diagram
from lifelab._rules.wording import decay_words, fate_words, range_words


@dataclass(frozen=True)
class Steps:
    """The steps in turn, with what `lifelab rule` and RLE files need to know of them."""

    steps: tuple[Diagram, ...]
    about: tuple[str, ...] = field(compare=False, repr=False)  # Sentences that explain it.
    # The shape of cell or block that an RLE's top left cell starts: "triangular" or "Margolus".
    lattice: str = field(default="", compare=False, repr=False)
    # The text of the rule that takes the same steps, but the second one first.
    swapped: str = field(default="", compare=False, repr=False)

    def diagrams(self) -> tuple[Diagram, ...]:
        return self.steps

    def automaton(
        self, text: str, dimensions: int = 2, backgrounds: tuple[int, ...] = ()
    ) -> Automaton:
        """Return the rule that takes these steps."""
        radius = max(1, *(side for step in self.steps for side in step.reach))
        backgrounds = backgrounds or (0,) * len(self.steps)
        return Automaton(text, self, self.steps[0].states, dimensions, radius, backgrounds)


def count_words(counts: Counts, when: str) -> list[str]:
    """Return the sentences that say what becomes of a cell. `when` follows the counts."""
    fates = fate_words(range_words(counts.births), range_words(counts.survivals), when)
    return fates + decay_words(len(counts.values))
