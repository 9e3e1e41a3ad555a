"""A model is some functions in the order that they act, with the values of their parameters."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeAlias

from lifelab._errors import InputError, quoted
from lifelab._rules.about import About
from lifelab._rules.automaton import Automaton
from lifelab._rules.backgrounds import on_true_states
from lifelab._rules.layout import Layout
from lifelab._rules.lowering import program_of
from lifelab._rules.program import Phase, Program, Stage, UntilStable
from lifelab._rules.programmed import Programmed
from lifelab._rules.python.capture import ByValue, Capture
from lifelab._rules.python.function import Function, Made, value_key
from lifelab._rules.python.options import Options
from lifelab._rules.recognition import recognised


class Repeated(NamedTuple):
    parts: tuple["Part", ...]


Part: TypeAlias = Function | Phase | Repeated  # A Phase is that of a notation or a table.


class _Built(NamedTuple):
    program: Program
    floats: tuple[str, ...]
    obstacle: str


@dataclass(frozen=True, eq=False)
class Model:
    """What `lifelab.rule`, `then` and `until_stable` have been told."""

    name: str
    parts: tuple[Part, ...]
    layout: Layout
    dimensions: int
    about: About
    defaults: Mapping[str, Any]
    parameters: Mapping[str, Any]
    given: frozenset[str] = frozenset()  # The parameters that `with_parameters` has set.

    @classmethod
    def of(cls, function: Callable[..., object], options: Options) -> "Model":
        """Return the model of a function, whose globals are read now."""
        own = Function.of(function, options)
        shape = options.layout, options.dimensions, options.about
        return cls(own.name, (own,), *shape, own.defaults, own.defaults)

    @classmethod
    def within(cls, automaton: Automaton) -> "Model":
        """Return the model of any rule, so that it can be part of another."""
        if automaton.model:
            return automaton.model
        parts = program_of(on_true_states(automaton)).phases
        about = automaton.about._replace(file_text="")
        name = "".join(filter(str.isalnum, automaton.text))
        return cls(name, parts, automaton.layout, automaton.dimensions, about, {}, {})

    def with_parameters(self, changes: Mapping[str, Any]) -> "Model":
        for name in changes.keys() - self.parameters.keys():
            known = ", ".join(self.parameters) or "none"
            raise InputError(
                f"the rule {self.name} has no parameter {quoted(name)}; it has {known}"
            )
        copies = {
            n: v if type(v) in (float, int) else Capture().copy(v) for n, v in changes.items()
        }
        parameters, given = {**self.parameters, **copies}, self.given.union(changes)
        return replace(self, parameters=parameters, given=given)

    def then(self, other: "Model") -> "Model":
        for what, ours, theirs in [
            ("states", str(self.layout), str(other.layout)),
            ("dimensions", self.dimensions, other.dimensions),
        ]:
            if ours != theirs:
                raise InputError(
                    f"the phases of a rule share their {what}, but {self.name} has {ours} and "
                    f"{other.name} has {theirs}"
                )
        for name in self.parameters.keys() & other.parameters.keys():
            ours, theirs = self.parameters[name], other.parameters[name]
            if (name in self.given) == (name in other.given) and not _alike(ours, theirs):
                raise InputError(
                    f"parameters of one name are one parameter, but {name} is {quoted(ours)} in "
                    f"{self.name} and {quoted(theirs)} in {other.name}; "
                    "rename one, or make them equal"
                )
        chosen = {name: other.parameters[name] for name in other.given - self.given}
        return replace(
            self,
            name=f"{self.name}_{other.name}",
            parts=self.parts + other.parts,
            about=About(*(a or b for a, b in zip(self.about, other.about, strict=True))),  # type: ignore[arg-type]
            defaults={**self.defaults, **other.defaults, **self.defaults},
            parameters={**self.parameters, **other.parameters, **self.parameters, **chosen},
            given=self.given | other.given,
        )

    def until_stable(self) -> "Model":
        if len(self.parts) == 1 and isinstance(self.parts[0], Repeated):
            return self
        return replace(self, name=f"{self.name}_until_stable", parts=(Repeated(self.parts),))

    @property
    def function(self) -> Callable[..., object] | None:
        """The user's function with its parameters, if there is just one."""
        first, *others = self.parts
        single = isinstance(first, Function) and not others
        return partial(first.function, **self.parameters) if single else None  # type: ignore[union-attr]

    @property
    def program(self) -> Program:
        return self._built.program

    @property
    def floats(self) -> dict[str, float]:
        """The values of the parameters that the program leaves open."""
        return {name: float(self.parameters[name]) for name in self._built.floats}

    @property
    def obstacle(self) -> str:
        """Why a phase runs as plain Python, if one does."""
        return self._built.obstacle

    @property
    def takes_random(self) -> bool:
        return any("random" in function.extras for function in _functions(self.parts))

    def is_part_of(self, other: "Model") -> bool:
        """Tell whether another model was made from this one, by `then` or `until_stable`."""
        inside = {*_functions(self.parts)} <= {*_functions(other.parts)}
        return inside and self.name != other.name and self.name in other.name

    def warn_if_stale(self) -> None:
        """Warn if a global that a function read has been replaced or edited since."""
        for function in _functions(self.parts):
            function.warn_if_stale()

    def automaton(self, *, is_new: bool = False) -> Automaton:
        """Return the automaton. A new function is searched for mistakes at once."""
        program, floats = self.program, self.floats
        semantics = Programmed(program, tuple(floats.items()))
        automaton = Automaton(
            self.name,
            semantics,
            self.layout.states,
            self.dimensions,
            max(1, *program.reach),
            built_in=False,
            about=self.about,
            model=self,
        )
        # Other values of a probability or of a wide rule's threshold never make it a notation.
        settled = not floats or (automaton.radius == 1 and not program.draws)
        if (is_new or settled) and (diagrams := automaton.diagrams) and settled:
            return recognised(replace(automaton, semantics=diagrams[0]))
        return automaton

    @cached_property
    def _built(self) -> _Built:
        made: list[Made] = []

        def stage(part: Part) -> Stage:
            if isinstance(part, Function):
                made.append(part.made(self.parameters))
                return made[-1].phase
            return (
                UntilStable(tuple(map(stage, part.parts))) if isinstance(part, Repeated) else part
            )

        program = Program(self.layout, self.dimensions, tuple(map(stage, self.parts)))
        floats = tuple(name for name in self.parameters if any(name in m.floats for m in made))
        return _Built(program, floats, next(filter(None, (m.obstacle for m in made)), ""))

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickled, (ByValue({**vars(self), "_built": self._built}),)


def _unpickled(attributes: dict[str, Any]) -> Model:
    """Make a model again with its program, since the functions' text may not be at hand."""
    model = object.__new__(Model)
    vars(model).update(attributes)
    return model


def _functions(parts: Sequence[Part]) -> Iterator[Function]:
    for part in parts:
        if isinstance(part, Repeated):
            yield from _functions(part.parts)
        elif isinstance(part, Function):
            yield part


def _alike(a: Any, b: Any) -> bool:
    if isinstance(a, int | float) and isinstance(b, int | float):
        return a == b
    return value_key(a) == value_key(b)
