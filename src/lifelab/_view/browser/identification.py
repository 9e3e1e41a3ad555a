"""Answers "What is this?" in a process of its own, so the page never waits and can give up.

A thread could not be stopped, and would hold the compiler's lock against the running pattern.
"""

import json
import os
import pickle
import subprocess
import sys
import threading
import weakref
from contextlib import suppress

from lifelab._errors import LifelabError
from lifelab._pattern import Pattern
from lifelab._sources import loads
from lifelab._view.browser.requests import JsonObject

_MOST_KINDS = 200  # Rows of a census.
_LONGEST_SKETCHED = 200  # Characters of an apgcode.


class Identification:
    """One question, "identify" or "census". Its process ends when nothing refers to it."""

    def __init__(self, question: str, pattern: Pattern) -> None:
        self._finding: JsonObject = {}
        message = pickle.dumps((question, pattern))
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        weakref.finalize(self, process.kill)
        threading.Thread(target=_await, args=(process, message, self._finding), daemon=True).start()

    @property
    def finding(self) -> JsonObject | None:
        """A "sentence", and the "objects" of a census; or None, until that is known."""
        return dict(self._finding) or None


def _await(process: "subprocess.Popen[bytes]", message: bytes, finding: JsonObject) -> None:
    output, _ = process.communicate(message)
    if process.returncode:
        finding.update(sentence="the analysis stopped with no answer; was memory short?")
    else:
        finding.update(json.loads(output.splitlines()[-1]))  # A user's rule may print.


def _identify(pattern: Pattern) -> JsonObject:
    from lifelab._analysis.identify import identify

    return {"sentence": str(identify(pattern))}


def _census(pattern: Pattern) -> JsonObject:
    from lifelab._analysis.census import census

    found = census(pattern)
    sentence = str(found).partition("\n")[0]
    if len(found.objects) > _MOST_KINDS:
        sentence += f"; these are the commonest {_MOST_KINDS} of {len(found.objects):,} kinds"
    objects = [
        {"count": count, "name": found.names.get(code, ""), "code": code, "cells": _sketch(code)}
        for code, count in list(found.objects.items())[:_MOST_KINDS]
    ]
    return {"sentence": sentence, "objects": objects}


def _sketch(code: str) -> list[tuple[int, int]]:
    if len(code) <= _LONGEST_SKETCHED:
        with suppress(LifelabError):  # The code of an oversized object does not give its cells.
            return list(loads(code).cells())
    return []


def _answer() -> JsonObject:
    try:
        question, pattern = pickle.load(sys.stdin.buffer)
        return _census(pattern) if question == "census" else _identify(pattern)
    except LifelabError as error:
        return {"sentence": str(error)}


if __name__ == "__main__":
    print(f"\n{json.dumps(_answer())}")
