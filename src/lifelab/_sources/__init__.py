"""Where patterns come from: files, text, chance, and the built-in catalogue."""

from lifelab._sources.catalogue import named
from lifelab._sources.reading import load, loads
from lifelab._sources.soups import soup

__all__ = ["load", "loads", "named", "soup"]
