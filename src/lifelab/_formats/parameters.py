"""A Python rule's parameters as JSON, so that any file can keep them and hold no code.

None, Booleans, numbers, text and lists stand for themselves. Any other value is an object whose one
key is its kind, such as {"tuple": [2, 3]}.

Invariant: a value comes back as it was saved, or the caller is asked for it. No default steps in.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from enum import Enum
from fractions import Fraction
from typing import Any

import numpy as np

from lifelab._errors import InputError, quoted, warn
from lifelab._rules import Rule, automaton_of, rule_of

_NOT_DATA = {"unsaved": None}  # In place of a function or the like.
_KINDS: dict[str, Callable[[Any], object]] = {
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
    "dict": dict,
    "range": lambda parts: range(*parts),
    "fraction": lambda parts: Fraction(int(parts[0]), int(parts[1])),
    "complex": lambda parts: complex(*parts),
    "array": lambda parts: _array(*parts),
    "scalar": lambda parts: _array(*parts)[()],
}


def parameter_data(rule: Rule) -> dict[str, Any]:
    """Return a rule's parameters as values that `json.dumps` takes.

    One that is no data is left out while it has its default, which the function will bring again.
    """
    given = _given(rule)
    data = {name: _data_or_mark(value) for name, value in rule.parameters.items()}
    return {name: value for name, value in data.items() if value != _NOT_DATA or name in given}


def with_saved_parameters(rule: Rule, data: Mapping[str, Any], label: str) -> Rule:
    """Return a rule with the parameters that the file `label` kept. Those of the caller win."""
    present, given, changes = rule.parameters, _given(rule), {}
    for name, saved in data.items():
        if name not in present:
            warn(f"{label}: the rule has no parameter {quoted(name)}, so the file's is not used")
        elif name in given:
            continue
        elif saved == _NOT_DATA:
            raise InputError(
                f"{label}: the parameter {name} was set to something that a file cannot hold; "
                f"set it again, with with_parameters({name}=...)"
            )
        elif repr(saved) != repr(_data_or_mark(present[name])):  # 1, 1.0 and True all differ.
            try:
                changes[name] = _like(present[name], _value(saved))
            except (TypeError, ValueError, LookupError, ArithmeticError, RecursionError):
                raise InputError(f"{label}: the value of the parameter {name} is damaged") from None
    return rule.with_parameters(**changes)


def as_it_was_saved(rule: Rule, data: Mapping[str, Any]) -> Rule:
    """Return a rule with the file's parameters in place of the caller's too, if it has them all."""
    model = automaton_of(rule).model
    if not model or not model.given or not data.keys() <= rule.parameters.keys():
        return rule
    unset = rule_of(replace(model, given=model.given.difference(data)).automaton(), rule.grid)
    with suppress(InputError):
        return with_saved_parameters(unset, data, "")
    return rule


def _given(rule: Rule) -> frozenset[str]:
    """Return the names of the parameters that the caller has set."""
    model = automaton_of(rule).model
    return model.given if model else frozenset()


def _data_or_mark(value: object) -> Any:
    # A class of the user's is known again only at the top, from the parameter's default.
    if isinstance(value, Enum):
        value = value.value
    elif isinstance(value, tuple):
        value = tuple(value)
    try:
        return _data(value)
    except (TypeError, RecursionError):
        return _NOT_DATA


def _data(value: Any) -> Any:
    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if isinstance(value, Enum) and isinstance(value, int | str):
        return value.value
    if kind is list:
        return [_data(item) for item in value]
    if kind in (tuple, dict):
        return {kind.__name__: _data(list(value.items() if kind is dict else value))}
    if kind in (set, frozenset):
        return {kind.__name__: sorted(map(_data, value), key=repr)}
    if kind is range:
        return {"range": [value.start, value.stop, value.step]}
    if kind is Fraction:
        return {"fraction": [value.numerator, value.denominator]}
    if kind is complex:
        return {"complex": [value.real, value.imag]}
    if (kind is np.ndarray or isinstance(value, np.generic)) and value.dtype.kind in "biufc":
        parts = [value.dtype.name, list(value.shape), _data(value.ravel().tolist())]
        return {"array" if kind is np.ndarray else "scalar": parts}
    raise TypeError(kind)


def _value(data: Any) -> Any:
    if isinstance(data, list):
        return [_value(item) for item in data]
    if isinstance(data, dict):
        ((kind, content),) = data.items()
        return _KINDS[kind](_value(content))
    return data


def _array(type_name: str, shape: list[int], items: list[Any]) -> Any:
    if type_name not in np.sctypeDict or np.dtype(type_name).kind not in "biufc":
        raise TypeError(type_name)
    return np.array(items, type_name).reshape(shape)


def _like(default: Any, value: Any) -> Any:
    """Return a value as an instance of the default's class, if that is an enum or a named tuple."""
    if value is not None and isinstance(default, Enum):
        return type(default)(value)
    if isinstance(value, tuple) and hasattr(default, "_make"):
        return type(default)(*value)
    return value
