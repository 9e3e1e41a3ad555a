"""Find the syntax tree of a function.

Invariant: a tree is used only if it compiles to the function's very code. So a file that has been
edited since it was run, or two lambdas on one line, cannot mislead.
"""

import __future__

import ast
import linecache
import sys
import warnings
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any, TypeAlias

from lifelab._rules.python.bytecode import codes

Definition: TypeAlias = ast.FunctionDef | ast.Lambda

# The trees that came with pickled functions, which no longer know their files.
SENT: dict[CodeType, Definition] = {}

_FUTURE = __future__.annotations.compiler_flag


def tree_of(function: FunctionType) -> Definition | None:
    """Return the tree of a function, unless its text is lost."""
    code = function.__code__
    if code in SENT:
        return SENT[code]
    lines = linecache.getlines(code.co_filename, function.__globals__)
    if found := _tree(code, "".join(lines)):
        return found
    linecache.checkcache(code.co_filename)
    texts = ["".join(linecache.getlines(code.co_filename))]
    if "-c" in sys.orig_argv[:-1]:
        texts.append(sys.orig_argv[sys.orig_argv.index("-c") + 1])
    return next(filter(None, (_tree(code, text) for text in texts)), None)


@lru_cache(maxsize=256)
def _tree(code: CodeType, text: str) -> Definition | None:
    body = _statements(text)
    line = code.co_firstlineno
    around = [each for each in body if _first_line(each) <= line <= (each.end_lineno or 0)]
    candidates = [
        node
        for statement in around
        for node in ast.walk(statement)
        if isinstance(node, ast.FunctionDef | ast.Lambda) and _first_line(node) == line
        if getattr(node, "name", "<lambda>") == code.co_name
    ]
    # A method of an imported name is compiled differently. A notebook compiles statements alone.
    imports = [each for each in body if isinstance(each, ast.Import | ast.ImportFrom)]
    for statements in ([*imports, *around], around, body) if candidates else ():
        if any(each == code for each in _compiled(statements, code.co_flags & _FUTURE)):
            return candidates[0] if len(candidates) == 1 else _innermost(candidates, code)
    return None


@lru_cache(maxsize=16)
def _statements(text: str) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text).body
    except (SyntaxError, ValueError):
        return []


def _compiled(statements: list[Any], flags: int) -> Iterator[CodeType]:
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.Module(statements, [])
            return codes(compile(module, "", "exec", flags, dont_inherit=True))
    except SyntaxError:
        return iter(())


def _first_line(node: Any) -> int:
    return int(min(each.lineno for each in [node, *getattr(node, "decorator_list", ())]))


def _innermost(candidates: list[Any], code: CodeType) -> Definition | None:
    """Return the lambda, among several on a line, whose body is just what the code covers."""
    spans = [
        ((line, column), (last, end))
        for line, last, column, end in code.co_positions()
        if line and last and column is not None and end
    ]

    def covers(node: Any) -> bool:
        start, stop = (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)
        return all(start <= first and last <= stop for first, last in spans)

    lambdas = [each for each in candidates if isinstance(each, ast.Lambda) and covers(each.body)]
    return lambdas[-1] if spans and lambdas else None
