"""Golly's .rule files. A table or a tree is read into a `Tree` if it fits. Any can be written."""

from lifelab._rules.rule_files.reading import read
from lifelab._rules.rule_files.writing import rule_section

__all__ = ["read", "rule_section"]
