"""Rule text in, an immutable Rule with its grid out. This layer imports nothing but the errors."""

from lifelab._rules.grid import Grid
from lifelab._rules.rule import Rule, RuleLike, Sense

__all__ = ["Grid", "Rule", "RuleLike", "Sense"]
