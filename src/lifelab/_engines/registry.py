"""The engines by name, with what each needs of a rule.

Those that use Numba or CuPy, which load slowly, are imported only when they are opened.
"""

from importlib import import_module
from typing import NamedTuple

from lifelab._cells import Cells
from lifelab._engines import support
from lifelab._engines.auto import Auto
from lifelab._engines.cycles import CycleSkipper, may_repeat
from lifelab._engines.dense import open_dense
from lifelab._engines.protocol import Engine, Resources
from lifelab._errors import InputError
from lifelab._host.loading import preload
from lifelab._rules import Rule, automaton_of


class _Entry(NamedTuple):
    package: str
    maker: str
    needs: tuple[support.Need, ...] = ()


def _base_case(rule: Rule) -> str | None:
    """The rule has a kernel that advances a square of four leaves."""
    from lifelab._compiler.leaf import has_leaf_kernel
    from lifelab._compiler.wide_leaf import wide_logic

    if has_leaf_kernel(automaton_of(rule)) or wide_logic(automaton_of(rule)):
        return None
    return "runs only a decision tree on 3 x 3 cells, or a small circuit of radius up to 8"


_ON_THE_PLANE = support.plane, support.no_chance
_NEAR = *_ON_THE_PLANE, support.radius_one
_ENTRIES = {
    "dense": _Entry("dense", "open_dense"),
    "tiles": _Entry("tiles", "Tiles", (*_NEAR, support.circuit)),
    "hashlife": _Entry("hashlife", "HashLife", (*_ON_THE_PLANE, _base_case)),
    "streamlife": _Entry("hashlife.streamlife", "StreamLife", (*_NEAR, support.two_states)),
    "cuda": _Entry("cuda", "Cuda", (support.circuit, support.plain_finite_grid)),
}
ENGINES = ("auto", *_ENTRIES)


def engines_for(rule: Rule) -> list[str]:
    """Return the names of the engines that can run a rule on its grid."""
    return [name for name in _ENTRIES if not _objection(name, rule)]


def check_engine(name: str, rule: Rule) -> None:
    """Refuse a name that is no engine's, or that of one which cannot run the rule on its grid."""
    if name not in ENGINES:
        raise InputError(f"there is no engine {name!r}; choose from {', '.join(ENGINES)}")
    if name != "auto" and (reason := _objection(name, rule)):
        raise InputError(f"the {name} engine {reason}; use auto or dense")


def _objection(name: str, rule: Rule) -> str | None:
    return next(filter(None, (need(rule) for need in _ENTRIES[name].needs)), None)


def open_engine(
    name: str, cells: Cells, rule: Rule, generation: int, resources: Resources
) -> Engine:
    """Return the named engine, holding these cells."""
    check_engine(name, rule)
    if model := automaton_of(rule).model:
        model.warn_if_stale()
    job = cells, rule, generation, resources
    if name != "auto":
        package = f"lifelab._engines.{_ENTRIES[name].package}"
        preload(package)
        engine: Engine = getattr(import_module(package), _ENTRIES[name].maker)(*job)
        return engine
    if any(need(rule) for need in _ON_THE_PLANE):
        return _open_chosen("dense", *job)
    return Auto(
        cells,
        automaton_of(rule),
        generation,
        resources,
        lambda: engines_for(rule),
        lambda name, cells, at: _open_chosen(name, cells, rule, at, resources),
    )


def _open_chosen(
    name: str, cells: Cells, rule: Rule, generation: int, resources: Resources
) -> Engine:
    """Return an engine that `auto` chose. The dense one then also skips cycles."""
    job = cells, rule, generation, resources
    if name == "dense" and may_repeat(automaton_of(rule)):
        return CycleSkipper(open_dense(*job))
    return open_engine(name, *job)
