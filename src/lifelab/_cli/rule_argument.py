"""Read the RULE of a command line: a notation, a name, or a file that the user has named.

This is the only place where lifelab runs a file of code, and no pattern file or page can reach it.
"""

import ast
import inspect
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import click

from lifelab._errors import InputError, LifelabError, quoted
from lifelab._host.files import checked_path, file_errors
from lifelab._rules import Rule, automaton_of


def _remember_settings(context: click.Context, _: click.Parameter, texts: tuple[str, ...]) -> None:
    """Keep what --set says, for `named_rule`."""
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not (equals and name.isidentifier()):
            raise InputError(f"--set takes NAME=VALUE, such as growth=0.05, not {quoted(text)}")
        context.meta.setdefault("settings", {})[name] = value


set_option = click.option(
    "--set",
    metavar="NAME=VALUE",
    multiple=True,
    expose_value=False,
    callback=_remember_settings,
    help="Set a parameter of a Python rule. It may be repeated.",
)


def rule_option(command: Callable[..., None]) -> Callable[..., None]:
    """Add --rule, whose text `named_rule` reads, and --set."""
    text = "Use this rule, such as B36/S23, B3/S23:T64,64, Foo.rule or model.py."
    return click.option("--rule", metavar="RULE", help=text)(set_option(command))


def chosen_rule(text: str | None) -> Rule | None:
    """Return the rule of --rule, if that was given."""
    if text is None and _settings():
        raise InputError("--set is only for a Python rule, such as --rule model.py")
    return None if text is None else named_rule(text)


def named_rule(text: str) -> Rule:
    """Return the rule that some text names, with the parameters of --set."""
    file = re.fullmatch(r"(?is)(.+\.(py|rule|table|tree))(?::(.*))?", text)
    if not file:
        rule = Rule(text)
    elif file[2].lower() != "py":
        rule = Rule(checked_path(file[1])).with_grid(file[3])
    else:
        rule = _python_rule(file[1], file[3] or "")
    return with_settings(rule)


def with_settings(rule: Rule) -> Rule:
    """Return a rule with the parameters of --set."""
    defaults = rule.parameters
    values = {
        name: _value(name, said, defaults.get(name, "")) for name, said in _settings().items()
    }
    return rule.with_parameters(**values)


def _settings() -> dict[str, str]:
    context = click.get_current_context(silent=True)
    return dict(context.meta.get("settings", {})) if context else {}


def _value(name: str, text: str, default: object) -> object:
    """Return a parameter's value, which is of the kind that its default is."""
    if isinstance(default, str):
        return text
    try:
        value = ast.literal_eval(text.capitalize() if text.isalpha() else text)
        if isinstance(default, int | float) and not isinstance(value, int | float):
            raise ValueError(text)
    except (ValueError, SyntaxError):
        raise InputError(
            f"--set {name} takes a value like {quoted(default)}, not {quoted(text)}"
        ) from None
    return value


def _python_rule(file: str, suffix: str) -> Rule:
    """Return the rule in a Python file. The suffix is NAME, NAME:GRID, GRID or empty."""
    names = names_in(file)
    name, _, grid = suffix.partition(":")
    if name not in names and re.fullmatch(r"(?i)([PTKCS]([0-9].*)?)?", suffix):
        name, grid = _only_rule(file, names), suffix
    if not callable(names.get(name)):
        raise InputError(f"{file} has no rule or function called {quoted(name)}")
    rule = Rule(names[name])
    return rule.with_grid(grid) if grid else rule


def _only_rule(file: str, names: dict[str, Any]) -> str:
    """Return the name of a file's one rule, phases apart, or failing that, of its one function."""
    models = {name: automaton_of(v).model for name, v in names.items() if isinstance(v, Rule)}
    wholes = [*filter(None, models.values())]
    found = [name for name, m in models.items() if not (m and any(map(m.is_part_of, wholes)))] or [
        name
        for name, value in names.items()
        if inspect.isfunction(value) and value.__module__ == names["__name__"] and name[0] != "_"
    ]
    if not found:
        raise InputError(f"{file} has no rule; write one under @lifelab.rule(...)")
    if len(found) > 1:
        raise InputError(f"{file} has {', '.join(found)}; pick one, as in {file}:{found[0]}")
    return found[0]


def names_in(file: str) -> dict[str, Any]:
    """Run a file as an import would, once in a command, and return its names."""
    import runpy

    context = click.get_current_context(silent=True)
    known: dict[str, dict[str, Any]] = context.meta.setdefault("files", {}) if context else {}
    if file not in known:
        path = checked_path(file)
        with file_errors("read", file):
            path.open().close()
        sys.path.insert(0, str(path.resolve().parent))  # A script may import its neighbours.
        with running_code_of(file):
            known[file] = runpy.run_path(str(path), run_name="lifelab_model")
    return known[file]


@contextmanager
def running_code_of(file: str) -> Iterator[None]:
    """Send what a user's file prints to standard error, and give its errors their line."""
    import traceback

    path = checked_path(file)
    try:
        with redirect_stdout(sys.stderr):
            yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if Path(frame.filename) == path]
        line = lines[-1] if lines else getattr(error, "lineno", 1)
        cause = (
            str(error) if isinstance(error, LifelabError) else f"{type(error).__name__}: {error}"
        )
        raise InputError(f"{file}:{line}: {cause}") from error
