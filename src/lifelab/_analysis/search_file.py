"""The JSON file that holds a search's findings. Written whole at any moment, it can be resumed.

Version 1 counted a soup that grows as unsettled, and had no `growth_from`.
"""

import json
import re
from pathlib import Path
from typing import Any

from lifelab._analysis.findings import Findings
from lifelab._analysis.scope import require_objects
from lifelab._analysis.soups import as_in_version_1, checked_soup_seed, checked_symmetry
from lifelab._errors import InputError, whole_number
from lifelab._host.files import StrPath, file_errors, write_whole
from lifelab._rules import Rule

FORMAT, VERSION = "lifelab search", 2

_LARGEST_FILE = 1 << 30
_APGCODE = "x[spq][0-9]{1,9}_[0-9a-z]+|ov_[spq][0-9]+|yl[0-9_]+[0-9a-f]{32}"


def as_json(findings: Findings) -> str:
    """Return the text of a search file."""
    saved = {**vars(findings), "rule": str(findings.rule), "names": findings.names}
    return json.dumps({"format": FORMAT, "version": VERSION, **saved}, indent=1)


def save(findings: Findings, path: StrPath) -> None:
    with write_whole(path) as file:
        file.write(f"{as_json(findings)}\n".encode())


def read(path: StrPath) -> Findings | None:
    """Return the findings in a search file, or None if it is missing or empty."""
    file = Path(path).expanduser()
    with file_errors("read", path):
        size = file.stat().st_size if file.exists() else 0
        if not size:
            return None
        data = file.read_bytes() if size <= _LARGEST_FILE else b""
    try:
        saved = json.loads(data)
    except (ValueError, RecursionError):
        saved = None
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        raise InputError(f"{path} is not a whole search file, so it is left alone; name another")
    if saved.get("version") not in (1, VERSION):
        raise InputError(f"{path} is from a later lifelab; this one reads up to version {VERSION}")
    try:
        return _parsed(saved)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is a damaged search file: {cause}") from None


def _parsed(saved: dict[str, Any]) -> Findings:
    root, soups = checked_soup_seed(saved["root"]), whole_number(saved["soups"], "soups")

    def own(seed: str) -> str:
        if not seed.startswith(root) or not 0 <= int(checked_soup_seed(seed)[len(root) :]) < soups:
            raise InputError(f"{seed!r} is not one of its seeds")
        return seed

    objects = {code: whole_number(n, "a count") for code, n in saved["objects"].items()}
    for code in objects:
        if not re.fullmatch(_APGCODE, code):
            raise InputError(f"{code!r} is not an apgcode")
    rule, symmetry = Rule(saved["rule"]), checked_symmetry(saved["symmetry"])
    require_objects(rule, "a search")
    if saved["version"] == 1:
        saved = {**saved, "growth_from": soups}
        symmetry = as_in_version_1(symmetry, root)
    return Findings(
        root=root,
        rule=rule,
        symmetry=symmetry,
        soups=soups,
        objects=objects,
        samples={code: own(saved["samples"][code]) for code in objects},
        longest={own(seed): whole_number(n, "a lifespan") for seed, n in saved["longest"].items()},
        unsettled=whole_number(saved["unsettled"], "unsettled"),
        unsettled_seeds=[own(seed) for seed in saved["unsettled_seeds"]],
        growth_from=whole_number(saved["growth_from"], "growth_from"),
    )
