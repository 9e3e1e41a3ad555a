"""Larger than Life: births and survivals by a count over a wide neighbourhood."""

from lifelab._rules.larger.spelling import larger_grid, larger_text, parse_larger

__all__ = ["larger_grid", "larger_text", "parse_larger"]
