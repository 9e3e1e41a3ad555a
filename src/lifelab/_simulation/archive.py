"""A saved Simulation: an ordinary NumPy archive, with no pickle and no code.

It has an array for each field, or `board` for cells without fields, or `pattern`, the bytes of a
macrocell file. `_lifelab` is JSON text with the rest:

    version     of this format
    generation, boundary, seed
    rule        for one rule, or in a list for each of a sequence:
                  text, grid, parameters; `notation` if the text alone gives the rule; `digest`; and
                  the @RULE section of a `table`
    compiler    who made the digests. Another may give the same rule another, so it trusts the name.
    job         for a checkpoint of the shell, the job that it belongs to
"""

import hashlib
import io
import json
import sys
import zipfile
from contextlib import suppress
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import lifelab
from lifelab import _formats
from lifelab._errors import InputError, LifelabError, TooLargeError, quoted, whole_number
from lifelab._formats.limits import MOST_DIGITS, most_unpacked
from lifelab._formats.parameters import as_it_was_saved, parameter_data, with_saved_parameters
from lifelab._formats.rules import saved as saved_rule
from lifelab._host.files import StrPath, checked_path
from lifelab._host.memory import require_memory, size_text
from lifelab._pattern import Pattern, document_of
from lifelab._rules import Automaton, Rule, automaton_of, rule_files, rule_of
from lifelab._rules.grid import parse_grid
from lifelab._rules.parsing import built_in
from lifelab._rules.places import RuleFile
from lifelab._rules.program import Stage, UntilStable
from lifelab._simulation.arguments import Rules, checked_rules, each_rule
from lifelab._simulation.boards import on_gpu
from lifelab._simulation.runs import Snapshot
from lifelab._sources.reading import pattern_in

_VERSION = 1
_NUMBERS = "seed", "generation"
_FACTS = "_lifelab"  # No field of a NamedTuple can have this name.


class Saved(NamedTuple):
    start: Pattern | Snapshot
    seed: int
    job: str


def is_archive(path: StrPath) -> bool:
    return checked_path(path).suffix.lower() == ".npz"


def write(file: IO[bytes], now: Pattern | Snapshot, seed: int, job: str = "") -> None:
    """Write the archive of a moment."""
    if max(now.generation, seed) >= 10**MOST_DIGITS:
        raise InputError(f"a file's generation and seed have at most {MOST_DIGITS:,} digits")
    rules = [_description(rule) for rule in each_rule(now.rule)]
    facts = {
        "version": _VERSION,
        "generation": now.generation,
        "boundary": None if isinstance(now, Pattern) else now.boundary,
        "seed": seed,
        "rule": rules if isinstance(now.rule, list) else rules[0],
        "compiler": compiler(),
        "job": job,
    }
    if isinstance(now, Pattern):
        arrays = {"pattern": np.frombuffer(_formats.encode(document_of(now), ".mc"), np.uint8)}
        facts["pattern"] = True
    else:
        arrays = now.board._asdict() if hasattr(now.board, "_asdict") else {"board": now.board}
    with zipfile.ZipFile(file, "w") as archive:  # np.savez would refuse a field called `file`.
        for name, array in {**arrays, _FACTS: np.array(json.dumps(facts))}.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, on_host(array), allow_pickle=False)


def on_host(array: Any) -> NDArray[Any]:
    """Return a board as a NumPy array, wherever it is."""
    if on_gpu(array):
        from lifelab._engines.cuda.borrowing import borrowed

        array = borrowed(array, 256).get()
    return np.asarray(array)


def arrays_in(file: IO[bytes], label: str) -> dict[str, NDArray[Any]]:
    """Return the arrays of any NumPy archive, by name. Its size is checked first."""
    limit, arrays = most_unpacked(file.seek(0, io.SEEK_END)), {}
    try:
        with zipfile.ZipFile(file) as archive:
            if (size := sum(member.file_size for member in archive.infolist())) > limit:
                raise TooLargeError(
                    f"{label} unpacks to {size_text(size)}, and the limit for a file of its size "
                    f"is {size_text(limit)}; save it without compression"
                )
            require_memory(size, label, "open it on a larger machine")
            for name in archive.namelist():
                with archive.open(name) as member:
                    array = np.lib.format.read_array(member, allow_pickle=False)
                    if member.read(1):  # Its checksum is tested only at its end.
                        raise ValueError("an array is shorter than its file")
                arrays[name.removesuffix(".npy")] = array
    except LifelabError:
        raise
    except Exception as error:  # The zip, its compression and each header all have their own.
        cause = quoted(str(error))
        raise InputError(
            f"{label} is damaged, or is no NumPy archive of numbers: {cause}"
        ) from None
    return arrays


def has_fields(rule: Rule) -> bool:
    return bool(automaton_of(rule).layout.record)


def is_saved(arrays: dict[str, NDArray[Any]]) -> bool:
    """Tell whether an archive is a Simulation's, and not just some arrays."""
    return _FACTS in arrays


def has_parameters(arrays: dict[str, NDArray[Any]]) -> bool:
    """Tell whether an archive of one rule was saved with any parameters."""
    with suppress(AttributeError, LookupError, RecursionError, TypeError, ValueError):
        return bool(json.loads(arrays[_FACTS].item())["rule"]["parameters"])
    return False


def read(file: IO[bytes], label: str, rule: Rules | None) -> Saved:
    return saved_in(arrays_in(file, label), label, rule)


def saved_in(arrays: dict[str, NDArray[Any]], label: str, given: Rules | None) -> Saved:
    """Return what an archive holds, under the rule that the caller has given again, if any."""
    if not is_saved(arrays):
        raise InputError(f"{label} has arrays, but no saved Simulation; read it with np.load")
    rules = None if given is None else checked_rules(given)
    try:
        facts = json.loads(arrays.pop(_FACTS).item())
        if facts["version"] > _VERSION:
            raise InputError(
                f"{label} has format version {facts['version']}, and this lifelab reads up to "
                f"{_VERSION}; upgrade it"
            )
        rule = _rules(facts["rule"], rules, facts["compiler"] == compiler(), label)
        seed, generation = (whole_number(facts[key], f"{label}: the {key}") for key in _NUMBERS)
        if facts.get("pattern"):
            assert isinstance(rule, Rule)
            return Saved(pattern_in(arrays["pattern"].tobytes(), label, rule), seed, facts["job"])
        board = arrays if has_fields(each_rule(rule)[0]) else arrays["board"]
        return Saved(Snapshot(board, rule, facts["boundary"], generation), seed, facts["job"])
    except LifelabError:
        raise
    except (AssertionError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise InputError(f"{label} is damaged: its description cannot be read") from None


def compiler() -> str:
    return f"lifelab {lifelab.__version__}, Python {sys.version_info[0]}.{sys.version_info[1]}"


def _description(rule: Rule) -> dict[str, Any]:
    automaton = automaton_of(rule)
    return {
        "text": automaton.text,
        "grid": str(rule.grid or ""),
        "notation": automaton.built_in,
        "parameters": parameter_data(rule),
        "digest": digest(automaton),
        "table": "" if automaton.model else saved_rule(rule).table,
    }


def digest(automaton: Automaton) -> str:
    """Return a name for what a rule does, which is the same whichever module defines it."""

    def described(stage: Stage) -> object:
        if isinstance(stage, UntilStable):
            return [*map(described, stage.stages)]
        return stage.cells, stage.update, stage.graph or stage.code

    if not (program := automaton.program):
        return automaton.digest
    return hashlib.sha256(repr([*map(described, program.stages)]).encode()).hexdigest()


def _rules(
    saved: Any, given: Rule | list[Rule] | None, exact: bool, label: str
) -> Rule | list[Rule]:
    count = len(saved) if isinstance(saved, list) else 0
    if isinstance(given, list) and len(given) != count:
        raise InputError(f"{label} was saved with {count or 'no list of'} rules, not {len(given)}")
    if not count:
        return _rule(saved, given, exact, label)  # type: ignore[arg-type]
    rules = given if isinstance(given, list) else [given] * count
    return [_rule(each, rule, exact, label) for each, rule in zip(saved, rules, strict=True)]


def _rule(saved: dict[str, Any], given: Rule | None, exact: bool, label: str) -> Rule:
    """Return the rule that was saved. Parameters that the caller has set win."""
    text, grid = saved["text"], parse_grid(saved["grid"]) if saved["grid"] else None
    named = rule_of(built_in("".join(text.split()))) if saved["notation"] else None
    if given is None:
        if saved.get("table"):
            named = rule_of(rule_files.read(RuleFile(saved["table"], label), built_in))
        if named is None:
            raise InputError(
                f"{label} was saved under {quoted(text)}, and a file holds no code; "
                "give that rule again, with rule= or --rule model.py"
            )
        return rule_of(automaton_of(named), grid)
    rule = given
    if saved["parameters"].keys() <= given.parameters.keys():
        rule = with_saved_parameters(given, saved["parameters"], label)
    automaton = automaton_of(rule)
    former = as_it_was_saved(rule, saved["parameters"])
    as_saved = parameter_data(former) == saved["parameters"]
    if named and as_saved:
        same = former.with_grid(None) == named
    elif exact and as_saved:
        same = digest(automaton_of(former)) == saved["digest"]
    else:  # A notation says nothing of the function that it was recognised in.
        names = rule.parameters.keys() >= saved["parameters"].keys()
        alike = rule.with_grid(None) == named if named else automaton.text == text
        same = alike and names
    if not same or given.grid not in (None, grid):
        other = "another version of it" if str(given) == text else str(given)
        raise InputError(
            f"{label} was saved under {quoted(text + f':{grid}' * bool(grid))}, not {other}; "
            "load it with that rule, and then set the simulation's rule"
        )
    return rule_of(automaton, grid)
