"""Evaluate the syntax tree of an expression."""

import ast
import builtins
import operator
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from types import CellType, FunctionType
from typing import Any

from lifelab._rules.graph import build
from lifelab._rules.graph.build import TRUE, not_
from lifelab._rules.graph.nodes import Node
from lifelab._rules.python.changing import is_own
from lifelab._rules.symbolic.branching import branch, cases, collected, for_each_option
from lifelab._rules.symbolic.calling import call, truth
from lifelab._rules.symbolic.iteration import each, slots_of
from lifelab._rules.symbolic.library.indexing import nested_item
from lifelab._rules.symbolic.library.slots import unpacked
from lifelab._rules.symbolic.loops import Lost
from lifelab._rules.symbolic.state import Place, StuckError, now, throw
from lifelab._rules.symbolic.values import (
    UNBOUND,
    Box,
    Either,
    Number,
    Slots,
    Stream,
    is_plain,
    number,
)

OPERATORS: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.MatMult: "matmul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
    ast.USub: "neg",
    ast.UAdd: "pos",
    ast.Invert: "invert",
}
_FUNCTIONS = {kind: getattr(operator, f"__{name}__") for kind, name in OPERATORS.items()}
_CONVERSIONS = {ord("s"): str, ord("r"): repr, ord("a"): ascii}


class Scope:
    """The variables of one call or comprehension, and the expressions that are evaluated in it."""

    def __init__(
        self, function: FunctionType, parent: "Scope | None", places: dict[str, Place]
    ) -> None:
        self.function, self.parent, self.places = function, parent, places
        code = function.__code__
        self.file = None if is_own(code.co_filename) else code.co_filename

    def value(self, node: ast.AST) -> Any:
        try:
            method = getattr(self, f"_{type(node).__name__.lower()}")
        except AttributeError:
            raise StuckError(f"it has {ast.unparse(node).splitlines()[0]!r}") from None
        return method(node)

    def test(self, node: ast.expr) -> Node:
        """Return the condition for an expression to be true."""
        if type(node) is ast.BoolOp:
            return self._all_or_any(node.values, type(node.op) is ast.And)
        if type(node) is ast.UnaryOp and type(node.op) is ast.Not:
            return not_(self.test(node.operand))
        return truth(self.value(node))

    def _all_or_any(self, nodes: Sequence[ast.expr], needs_all: bool) -> Node:
        first = self.test(nodes[0])
        if len(nodes) == 1:
            return first
        goes_on = first if needs_all else not_(first)
        rest = partial(self._all_or_any, nodes[1:], needs_all)
        return truth(branch(goes_on, lambda: number(rest()), lambda: not needs_all))

    def at(self, node: Any) -> None:
        """Note the line that is being evaluated, if it is the user's."""
        if self.file:
            now.line = self.file, node.lineno

    def place(self, name: str) -> Place | None:
        scope: Scope | None = self
        while scope and name not in scope.places:
            scope = scope.parent
        return scope.places[name] if scope else None

    def assign(self, target: ast.AST, value: Any) -> None:
        match target:
            case ast.Name(id=name):
                self.bind(name, value)
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                star = next((i for i, part in enumerate(parts) if type(part) is ast.Starred), None)
                for part, item in zip(parts, unpacked(value, len(parts), star), strict=True):
                    self.assign(part.value if type(part) is ast.Starred else part, item)
            case ast.Subscript():
                call(operator.setitem, self.value(target.value), self.value(target.slice), value)
            case ast.Attribute():
                call(setattr, self.value(target.value), target.attr, value)

    def bind(self, name: str, value: Any) -> None:
        if (place := self.place(name)) is None:
            raise StuckError(f"it sets {name}, which lies outside it")
        place.set(value)

    def _name(self, node: ast.Name) -> Any:
        if (place := self.place(node.id)) is None:
            return self._outer(node.id)
        value = place.get()
        if type(value) is Either and any(type(v) is Lost or v is UNBOUND for _, v in value.options):
            return cases(value.options, _bound)
        return _bound(value)

    def _outer(self, name: str) -> Any:
        function = self.function
        if name in (free := function.__code__.co_freevars):
            cell = (function.__closure__ or ())[free.index(name)]
            return cell.cell_contents if cell != CellType() else throw(NameError)
        value = function.__globals__.get(name, vars(builtins).get(name, UNBOUND))
        return throw(NameError) if value is UNBOUND else value

    def _constant(self, node: ast.Constant) -> Any:
        return node.value

    def _namedexpr(self, node: ast.NamedExpr) -> Any:
        self.assign(node.target, value := self.value(node.value))
        return value

    def _attribute(self, node: ast.Attribute) -> Any:
        owner, name = self.value(node.value), node.attr
        if isinstance(owner, tuple) and name in getattr(owner, "_fields", ()):
            return getattr(owner, name)
        if name.startswith("__") and not name.endswith("__"):
            raise StuckError(f"it has the private name {name}")
        return call(getattr, owner, name)

    def _subscript(self, node: ast.Subscript) -> Any:
        keys, inner = [node.slice], node.value
        while type(inner) is ast.Subscript:
            keys, inner = [inner.slice, *keys], inner.value
        owner, values = self.value(inner), []
        if len(keys) > 1 and id(owner) in now.outside:  # TABLE[a][b] is one look-up.
            values = [self.value(key) for key in keys]
            if (item := nested_item(owner, values)) is not NotImplemented:
                return item
        for place, part in enumerate(keys):
            key = values[place] if values else self.value(part)
            if type(owner) is tuple and type(key) is int and -len(owner) <= key < len(owner):
                owner = owner[key]
            else:
                owner = call(operator.getitem, owner, key)
        return owner

    def _slice(self, node: ast.Slice) -> Any:
        return slice(*(part and self.value(part) for part in (node.lower, node.upper, node.step)))

    def _binop(self, node: ast.BinOp) -> Any:
        left, right = self.value(node.left), self.value(node.right)
        self.at(node)
        return call(_FUNCTIONS[type(node.op)], left, right)

    def _unaryop(self, node: ast.UnaryOp) -> Any:
        if type(node.op) is ast.Not:
            return number(self.test(node))
        return call(_FUNCTIONS[type(node.op)], self.value(node.operand))

    def _boolop(self, node: ast.BoolOp, place: int = 0) -> Any:
        value = self.value(node.values[place])
        if place + 1 == len(node.values):
            return value
        rest = partial(self._boolop, node, place + 1)
        if type(node.op) is ast.And:
            return branch(truth(value), rest, lambda: _settled(value, False))
        return branch(truth(value), lambda: _settled(value, True), rest)

    def _ifexp(self, node: ast.IfExp) -> Any:
        sides = partial(self.value, node.body), partial(self.value, node.orelse)
        return branch(self.test(node.test), *sides)

    def _compare(self, node: ast.Compare, left: Any = None, place: int = 0) -> Any:
        left = left if place else self.value(node.left)
        right, kind = self.value(node.comparators[place]), type(node.ops[place])
        self.at(node)
        if kind in (ast.In, ast.NotIn):
            result = call(operator.contains, right, left)
        else:
            result = call(_FUNCTIONS.get(kind, operator.is_), left, right)
        if kind in (ast.NotIn, ast.IsNot):
            result = number(not_(truth(result)))
        if place + 1 == len(node.ops):
            return result
        rest = partial(self._compare, node, right, place + 1)
        return branch(truth(result), rest, lambda: _settled(result, False))

    def _call(self, node: ast.Call) -> Any:
        function = self.value(node.func)
        if function is super and not node.args:
            return self._super()
        slots, options = self._items(node.args), dict[str, Any]()
        for keyword in node.keywords:
            value = self.value(keyword.value)
            given = [(keyword.arg, value)] if keyword.arg else _pairs(value)
            options.update(given)
        self.at(node)
        if slots.full:
            return call(function, *slots.items, **options)
        items = Box(tuple, slots)
        if (function is min or function is max) and sum(g is TRUE for g, _ in slots) > 1:
            return call(function, items, **options)
        count = call(len, items).node
        counts = [(build.equal(count, n), n) for n in range(count.low, count.high + 1)]
        return cases(counts, lambda n: call(function, *unpacked(items, n, None), **options))

    def _super(self) -> Any:
        first = self.place(self.function.__code__.co_varnames[0])
        if first is None or not is_plain(first.get()):
            raise StuckError("it calls super() on an object that it made")
        return super(self._outer("__class__"), first.get())

    def _items(self, nodes: Iterable[ast.expr]) -> Slots:
        slots: list[Any] = []
        for node in nodes:
            starred = type(node) is ast.Starred
            slots += slots_of(self.value(node.value)) if starred else [(TRUE, self.value(node))]  # type: ignore[attr-defined]
        return Slots(slots)

    def _tuple(self, node: ast.Tuple) -> Any:
        slots = self._items(node.elts)
        return tuple(slots.items) if slots.full else Box(tuple, slots)

    def _list(self, node: ast.List) -> Any:
        return Box(list, self._items(node.elts))

    def _set(self, node: ast.Set) -> Any:
        return call(set, Box(tuple, self._items(node.elts)))

    def _dict(self, node: ast.Dict) -> Any:
        pairs: list[Any] = []
        for key, value in zip(node.keys, node.values, strict=True):
            pairs += [(self.value(key), self.value(value))] if key else _pairs(self.value(value))
        return call(dict, Box(tuple, Slots.of(pairs)))

    def _joinedstr(self, node: ast.JoinedStr) -> Any:
        return call("".join, tuple(map(self.value, node.values)))

    def _formattedvalue(self, node: ast.FormattedValue) -> Any:
        value = self.value(node.value)
        if node.conversion in _CONVERSIONS:
            value = call(_CONVERSIONS[node.conversion], value)
        return call(format, value, self.value(node.format_spec) if node.format_spec else "")

    def _generatorexp(self, node: Any, element: ast.AST | None = None) -> Stream:
        first = self.value(node.generators[0].iter)

        def push(emit: Callable[[Any], Any]) -> None:
            names = (name for part in node.generators for name in names_set_by(part.target))
            scope = type(self)(self.function, self, {name: Place(UNBOUND) for name in names})
            scope.generate(node.generators, first, lambda: emit(scope.value(element or node.elt)))
            scope.close()

        return Stream(push)

    def generate(self, loops: Sequence[Any], items: Any, innermost: Callable[[], Any]) -> None:
        """Run the `for` and `if` clauses of a comprehension."""
        loop, *inner = loops

        def passed() -> None:
            self.generate(inner, self.value(inner[0].iter), innermost) if inner else innermost()

        def body(item: Any) -> None:
            self.assign(loop.target, item)
            branch(self._all_or_any(loop.ifs, True), passed) if loop.ifs else passed()

        each(items, body)

    def close(self) -> None:
        """Take this scope's variables out of the store. A closure may still read them."""
        store = dict(now.store)
        for place in self.places.values():
            place.first = store.pop(place, place.first)
        now.store = store

    def _listcomp(self, node: Any, element: ast.AST | None = None) -> Box:
        return Box(list, collected(self._generatorexp(node, element).push))

    def _setcomp(self, node: ast.SetComp) -> Any:
        return call(set, self._listcomp(node))

    def _dictcomp(self, node: ast.DictComp) -> Any:
        return call(dict, self._listcomp(node, ast.Tuple([node.key, node.value], ast.Load())))


def _bound(value: Any) -> Any:
    if type(value) is Lost:
        raise StuckError("its loop changes something other than numbers")
    return throw(UnboundLocalError) if value is UNBOUND else value


def _settled(value: Any, true: bool) -> Any:
    """Return a value that is known to be true, or false."""
    if type(value) is Either:
        return for_each_option(value, lambda option: option)
    if type(value) is Number and value.node.kind in ((bool,) if true else (bool, int)):
        return number(build.constant(true), value.types)
    return value


def _pairs(mapping: Any) -> list[tuple[Any, Any]]:
    slots = slots_of(call(call(getattr, mapping, "items")))
    if not slots.full:
        raise StuckError("it unpacks a dict whose keys depend on the cell")
    return slots.items


def names_set_by(node: ast.AST) -> Iterable[str]:
    """Yield the names that some code binds in its own scope."""
    match node:
        case ast.Name(id=name, ctx=ast.Store() | ast.Del()):
            yield name
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            yield name
            return
        case ast.Lambda():
            return
        case ast.comprehension():
            for part in node.iter, *node.ifs:
                yield from names_set_by(part)
            return
        case ast.alias():
            yield node.asname or node.name.partition(".")[0]
        case ast.MatchAs() | ast.MatchStar() | ast.ExceptHandler() if node.name:
            yield node.name
    for child in ast.iter_child_nodes(node):
        yield from names_set_by(child)
