"""Evaluate the syntax tree of a function: its statements, and the patterns of `match`."""

import ast
import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from importlib import import_module
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from lifelab._rules.graph.build import FALSE, TRUE, not_
from lifelab._rules.graph.nodes import Node
from lifelab._rules.symbolic.branching import (
    Leave,
    block,
    branch,
    exits_to,
    for_each_option,
    joined,
    outcome_of,
)
from lifelab._rules.symbolic.calling import call, is_array, truth
from lifelab._rules.symbolic.expressions import OPERATORS, Scope, names_set_by
from lifelab._rules.symbolic.forking import SWAPPED
from lifelab._rules.symbolic.iteration import each
from lifelab._rules.symbolic.library.slots import unpacked
from lifelab._rules.symbolic.loops import repeat
from lifelab._rules.symbolic.source import Definition, tree_of
from lifelab._rules.symbolic.state import Place, StuckError, now, throw
from lifelab._rules.symbolic.values import UNBOUND, Box, Routine, Slots, Stream, number, type_of

_DEEPEST = 24  # Calls within calls.
_OWN_VALUE = bool, int, float, str, tuple, list, dict, set  # `case int(x)` binds the subject.


def interpreter(function: FunctionType) -> Routine | None:
    """Return what evaluates a function, unless its text is lost."""
    if SWAPPED in function.__globals__:
        return None
    if (key := (interpreter, function)) not in now.memory:
        tree, defaults = tree_of(function), (function.__defaults__, function.__kwdefaults__)
        now.memory[key] = tree and _routine(tree, function, None, *defaults)
    return now.memory[key]  # type: ignore[no-any-return]


class _Outline(NamedTuple):
    binder: Any  # The code of a function with the same arguments, which returns them by name.
    names: tuple[str, ...]  # Its own variables.
    yields: bool


@lru_cache(maxsize=256)
def _outline(tree: Definition) -> _Outline:
    given, body = tree.args, tree.body if isinstance(tree.body, list) else [tree.body]
    text = ", ".join(
        [
            *(each.arg for each in given.posonlyargs),
            *"/"[: len(given.posonlyargs)],
            *(each.arg for each in given.args),
            *([f"*{given.vararg.arg}"] if given.vararg else "*"[: len(given.kwonlyargs)]),
            *(each.arg for each in given.kwonlyargs),
            *([f"**{given.kwarg.arg}"] if given.kwarg else []),
        ]
    )
    own = [node for statement in body for node in _own_nodes(statement)]
    outer = {n for node in own if isinstance(node, ast.Nonlocal | ast.Global) for n in node.names}
    names = tuple(name for part in body for name in names_set_by(part) if name not in outer)
    yields = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in own)
    binder = compile(f"lambda {text}: arguments_()", "<arguments>", "eval").co_consts
    return _Outline(next(each for each in binder if hasattr(each, "co_code")), names, yields)


def _own_nodes(node: ast.AST) -> list[ast.AST]:
    if isinstance(node, Definition):
        return []
    return [node, *(each for child in ast.iter_child_nodes(node) for each in _own_nodes(child))]


def _routine(tree: Definition, function: Any, parent: Any, defaults: Any, named: Any) -> Routine:
    outline = _outline(tree)
    binder = FunctionType(outline.binder, {"arguments_": locals}, None, defaults)
    binder.__kwdefaults__ = named

    def evaluate(values: dict[str, Any], emit: Any = None) -> Any:
        places = {name: Place(UNBOUND) for name in outline.names}
        frame = Frame(function, parent, places | {name: Place(v) for name, v in values.items()})
        if (depth := now.memory.get(Frame, 0)) > _DEEPEST:
            raise StuckError("it calls itself to a depth that depends on the cell")
        line, now.memory[Frame] = now.line, depth + (emit is None)
        try:
            result = frame.body(tree, emit)
        finally:
            now.memory[Frame] = depth
        frame.close()
        now.line = line
        return result

    def run(*arguments: Any, **options: Any) -> Any:
        try:
            values = dict(binder(*arguments, **options))
        except TypeError:
            throw(TypeError)
        if rest := tree.args.kwarg:
            values[rest.arg] = Box(dict, Slots.of(values[rest.arg].items()))
        return Stream(partial(evaluate, values)) if outline.yields else evaluate(values)

    return Routine(run)


class Frame(Scope):
    """One call of a function."""

    _leave: Leave
    _emit: Callable[[Any], Any]
    _turns: tuple[tuple[Leave, Leave], ...] = ()  # `break` and `continue`, for each loop round here

    def body(self, tree: Definition, emit: Any) -> Any:
        if isinstance(tree, ast.Lambda):
            self.at(tree)
            return self.value(tree.body)
        handlers = now.handlers

        def emit_outside(item: Any) -> None:
            with now.using(handlers=handlers):
                emit(item)

        def run(leave: Leave) -> None:
            self._leave, self._emit = leave, emit_outside
            self._run(tree.body)

        return block(run)

    def _run(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            self.at(statement)
            self.value(statement)

    def _pass(self, node: ast.stmt) -> None:
        pass

    _nonlocal = _pass

    def _global(self, node: ast.Global) -> None:
        if any(map(self.place, node.names)):
            raise StuckError("it has a global with the name of a variable")

    def _expr(self, node: ast.Expr) -> None:
        self.value(node.value)

    def _return(self, node: ast.Return) -> None:
        self._leave(node.value and self.value(node.value))

    def _yield(self, node: ast.Yield) -> None:
        self._emit(node.value and self.value(node.value))

    def _yieldfrom(self, node: ast.YieldFrom) -> None:
        each(self.value(node.value), self._emit)

    def _assign(self, node: ast.Assign) -> None:
        value = self.value(node.value)
        for target in node.targets:
            self.assign(target, value)

    def _annassign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, self.value(node.value))

    def _augassign(self, node: ast.AugAssign) -> None:
        target, name = node.target, OPERATORS[type(node.op)]

        def changed(old: Any) -> Any:
            new = self.value(node.value)

            def apply(value: Any) -> Any:
                changes = not issubclass(type_of(value), tuple | frozenset) and (
                    hasattr(type(value), "__setitem__") or type(value) is set
                )
                return call(getattr(operator, f"__{'i' * changes}{name}__"), value, new)

            return for_each_option(old, apply)

        if isinstance(target, ast.Name):
            self.bind(target.id, changed(self._name(target)))
            return
        owner, is_item = self.value(target.value), isinstance(target, ast.Subscript)
        key = self.value(target.slice) if isinstance(target, ast.Subscript) else target.attr
        get, put = (operator.getitem, operator.setitem) if is_item else (getattr, setattr)
        whole = type(owner) is Box and is_array(owner) and not owner.viewed
        old = call(get, owner, key)
        if whole and type(old) is Box:  # a[1:] += 1 writes the part straight back.
            owner.viewed = old.viewed = False
        call(put, owner, key, changed(old))

    def _delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if isinstance(target, ast.Subscript):
                call(operator.delitem, self.value(target.value), self.value(target.slice))
            elif isinstance(target, ast.Name):
                self.bind(target.id, UNBOUND)
            else:
                raise StuckError(f"it deletes {ast.unparse(target)}")

    def _if(self, node: ast.If) -> None:
        branch(self.test(node.test), partial(self._run, node.body), partial(self._run, node.orelse))

    def _turn(self, body: Sequence[ast.stmt], stop: Leave) -> None:
        def run(skip: Leave) -> None:
            outer, self._turns = self._turns, (*self._turns, (stop, skip))
            try:
                self._run(body)
            finally:
                self._turns = outer

        block(run)

    def _for(self, node: ast.For) -> None:
        items = self.value(node.iter)

        def run(stop: Leave) -> None:
            def turn(item: Any) -> None:
                self.assign(node.target, item)
                self._turn(node.body, stop)

            each(items, turn)
            self._run(node.orelse)

        block(run)

    def _while(self, node: ast.While) -> None:
        def run(stop: Leave) -> None:
            def turn(end: Leave) -> None:
                branch(not_(self.test(node.test)), end)
                self._turn(node.body, stop)

            block(lambda end: repeat(node, partial(turn, end)))
            self._run(node.orelse)

        block(run)

    def _break(self, node: ast.Break) -> None:
        self._turns[-1][0]()

    def _continue(self, node: ast.Continue) -> None:
        self._turns[-1][1]()

    def _assert(self, node: ast.Assert) -> None:
        if __debug__:
            branch(not_(self.test(node.test)), partial(throw, AssertionError))

    def _raise(self, node: ast.Raise) -> None:
        if not now.handlers:
            throw(Exception)
        error = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
        if not isinstance(kind := error and self.value(error), type):
            raise StuckError("it raises an error within a try")
        throw(kind)

    def _try(self, node: ast.Try) -> None:
        if node.finalbody:
            raise StuckError("it has a finally")
        path, exits = now.path, len(now.exits)
        caught = [
            (self.value(h.type) if h.type else BaseException, object()) for h in node.handlers
        ]
        with now.using(handlers=(*caught, *now.handlers)):
            finished = outcome_of(partial(self._run, node.body))
        outcomes = outcome_of(partial(self._run, node.orelse)) if finished else []

        def handle(handler: ast.ExceptHandler, name: object) -> None:
            joined(exits_to(name, exits), None)
            if handler.name:
                self.bind(handler.name, UNBOUND)  # To look at the error is left to a plain call.
                now.doubted = True
            self._run(handler.body)

        for handler, (_, name) in zip(node.handlers, caught, strict=True):
            outcomes += outcome_of(partial(handle, handler, name))
        joined(outcomes, path if len(now.exits) == exits else None)

    def _with(self, node: ast.With) -> None:
        """Where NumPy would complain, a plain call decides, so its settings change nothing here."""
        for item in node.items:
            if item.optional_vars or type(self.value(item.context_expr)) is not np.errstate:
                raise StuckError("it has a with statement")
        self._run(node.body)

    def _import(self, node: ast.Import) -> None:
        for alias in node.names:
            module, top = import_module(alias.name), alias.name.partition(".")[0]
            self.bind(alias.asname or top, module if alias.asname else import_module(top))

    def _importfrom(self, node: ast.ImportFrom) -> None:
        if node.level:
            raise StuckError("it has a relative import")
        for alias in node.names:
            with suppress(ImportError):
                import_module(f"{node.module}.{alias.name}")
            module = import_module(node.module or "")
            self.bind(alias.asname or alias.name, call(getattr, module, alias.name))

    def _lambda(self, node: Definition) -> Routine:
        given = node.args
        pairs = zip(given.kwonlyargs, given.kw_defaults, strict=True)
        defaults = tuple(map(self.value, given.defaults))
        named = {argument.arg: self.value(default) for argument, default in pairs if default}
        return _routine(node, self.function, self, defaults, named)

    def _functiondef(self, node: ast.FunctionDef) -> None:
        if node.decorator_list:
            raise StuckError("it has a decorator inside it")
        self.bind(node.name, self._lambda(node))

    def _match(self, node: ast.Match) -> None:
        subject = self.value(node.subject)

        def take(body: Sequence[ast.stmt], done: Leave) -> None:
            self._run(body)
            done()

        def run(done: Leave) -> None:
            for case in node.cases:
                self.at(case.pattern)
                holds = self._matches(case.pattern, subject)
                if case.guard:
                    holds = _both(holds, partial(self.test, case.guard))
                branch(holds, partial(take, case.body, done))

        block(run)

    def _matches(self, pattern: ast.pattern, subject: Any) -> Node:
        """Return the condition for a subject to match, and bind the pattern's names there."""
        match pattern:
            case ast.MatchValue():
                return truth(call(operator.eq, subject, self.value(pattern.value)))
            case ast.MatchSingleton():
                with now.using(mixed=True):
                    return truth(call(operator.is_, subject, pattern.value))
            case ast.MatchAs() | ast.MatchStar():
                inner = getattr(pattern, "pattern", None)
                holds = self._matches(inner, subject) if inner else TRUE
                if pattern.name:
                    branch(holds, partial(self.bind, pattern.name, subject))
                return holds
            case ast.MatchOr():
                fails = TRUE
                for option in pattern.patterns:
                    fails = _both(fails, lambda p=option: not_(self._matches(p, subject)))  # type: ignore[misc]
                return not_(fails)
            case ast.MatchSequence() | ast.MatchClass():
                inside = self._sequence if type(pattern) is ast.MatchSequence else self._class
                return truth(for_each_option(subject, lambda v: number(inside(pattern, v))))  # type: ignore[arg-type]
        raise StuckError("it matches a mapping")

    def _all_match(self, patterns: Sequence[ast.pattern], subjects: Sequence[Any]) -> Node:
        holds = TRUE
        for pair in zip(patterns, subjects, strict=True):
            holds = _both(holds, partial(self._matches, *pair))
        return holds

    def _sequence(self, pattern: ast.MatchSequence, subject: Any) -> Node:
        if not call(isinstance, subject, Sequence) or call(isinstance, subject, str):
            return FALSE
        parts = pattern.patterns
        star = next((i for i, part in enumerate(parts) if type(part) is ast.MatchStar), None)
        compare = operator.eq if star is None else operator.ge
        fits = truth(call(compare, call(len, subject), len(parts) - (star is not None)))
        return _both(fits, lambda: self._all_match(parts, unpacked(subject, len(parts), star)))

    def _class(self, pattern: ast.MatchClass, subject: Any) -> Node:
        kind, count = self.value(pattern.cls), len(pattern.patterns)

        def inside() -> Node:
            firsts = [subject][:count]
            if kind not in _OWN_VALUE:
                firsts = [call(getattr, subject, kind.__match_args__[i]) for i in range(count)]
            named = [call(getattr, subject, name) for name in pattern.kwd_attrs]
            return self._all_match([*pattern.patterns, *pattern.kwd_patterns], firsts + named)

        return _both(truth(call(isinstance, subject, kind)), inside)


def _both(first: Node, second: Callable[[], Node]) -> Node:
    """Return the condition for two to hold. The second is evaluated only where the first does."""
    return truth(branch(first, lambda: number(second()), lambda: False))
