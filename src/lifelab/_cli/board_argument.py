"""Read the PATTERN of `run`, which may also be an array of any kind, or a saved Simulation."""

import hashlib
from pathlib import Path
from typing import Any

import click
import numpy as np

from lifelab._cli.pattern_argument import PatternArgument, is_file
from lifelab._cli.rule_argument import chosen_rule
from lifelab._errors import InputError, quoted
from lifelab._host.files import checked_path, file_errors
from lifelab._pattern import Pattern
from lifelab._rules import Rule
from lifelab._simulation import Snapshot
from lifelab._sources.reading import split_archive_path

boundary_option = click.option(
    "--boundary",
    metavar="EDGES",
    help="For a .npy or .npz: wrap, dead, reflect, or one for each axis, such as dead,wrap.",
)


def started(given: PatternArgument, edges: str | None) -> tuple[Pattern | Snapshot, int | None]:
    """Return what to run, and its seed. Without --boundary, a matrix of states is a Pattern."""
    source, suffix = given.source, Path(given.source).suffix.lower()
    boundary = tuple(edges.replace(",", " ").split()) if edges and "," in edges else edges
    if suffix not in (".npy", ".npz") or split_archive_path(Path(source))[1]:
        if boundary is not None:
            raise InputError(
                "--boundary is only for a .npy or .npz; a pattern's edges are its rule's grid, "
                "such as --rule B3/S23:T64,64"
            )
        return given.open(), given.seed
    rule = chosen_rule(given.rule)
    flat = rule is None or (rule.dimensions == 2 and rule.states)
    if suffix == ".npy" and flat and boundary is None and not _has_other_axes(source):
        return given.under(rule), given.seed
    if given.density is not None or given.reading or given.live_cells:
        raise InputError("--density, --alive, --format and --live-cells are not for an array")
    from lifelab._simulation import archive

    if suffix == ".npy":
        return Snapshot(array_in(source), rule or Rule(), boundary), given.seed
    with file_errors("read", source), checked_path(source).open("rb") as file:
        arrays = archive.arrays_in(file, source)
    if archive.is_saved(arrays):
        if boundary is not None or given.seed is not None:
            raise InputError(f"{source} has its own boundary and seed; leave those options out")
        start, seed, _ = archive.saved_in(arrays, source, rule)
        return start, seed
    if rule and archive.has_fields(rule):
        return Snapshot(arrays, rule, boundary), given.seed
    if len(arrays) != 1:
        raise InputError(
            f"{source} has {len(arrays)} arrays, and the rule's cells have no fields; "
            "give a rule that has, with --rule model.py"
        )
    return Snapshot(arrays.popitem()[1], rule or Rule(), boundary), given.seed


def _has_other_axes(source: str) -> bool:
    """Tell whether a .npy file is plainly no matrix. If it is damaged, `load` will say how."""
    try:
        return Path(source).is_file() and np.load(source, "r").ndim != 2
    except Exception:
        return False


def array_in(source: str) -> Any:
    """Return the array in a .npy file."""
    with file_errors("read", source), checked_path(source).open("rb") as file:
        try:
            return np.lib.format.read_array(file, allow_pickle=False)
        except Exception as error:  # NumPy evaluates the header, and lets many escape.
            cause = quoted(str(error))
            raise InputError(f"{source} is damaged, or is no array of numbers: {cause}") from None


def origin(given: PatternArgument) -> str:
    """Return a text that is the same whenever the arguments give the same board."""
    source = given.source
    path, member = split_archive_path(Path(source))
    if is_file(str(path)) and path.is_file():
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        choices = [member] * bool(member) + sorted(map(repr, given.reading.items()))
        return " ".join([digest, *choices])
    if is_file(source) or source == "-":
        raise InputError("--checkpoint needs a pattern that can be read again, not a pipe")
    if source.lower().startswith("soup:") and given.seed is None:
        raise InputError("--checkpoint needs the same soup every time; give it a --seed")
    return f"{source} {given.density} {given.seed}"
