"""surface.txt spells out the public surface, so that no change to it goes unseen.

To write it afresh, run `PYTHONPATH=tests/support python tests/package/test_surface.py`, and read
the diff: a line that goes needs an upgrade step in the changelog. It leaves out annotations, which
are printed differently by each Python.
"""

import copy
import dataclasses
import inspect
import json
import pickle
import re
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from folders import ROOT

import lifelab
from lifelab._cli import COMMANDS, application

SNAPSHOT = Path(__file__).with_name("surface.txt")
DOCS = ROOT / "docs"

OPERATORS = ["__and__", "__array__", "__bool__", "__or__", "__sub__", "__xor__"]
JSON_JOBS = [
    "run glider --steps 4",
    "identify glider",
    "census glider",
    "find glider",
    "search --soups 2 --seed a",
    "patterns glider",
    "rule B3/S23",
    "coarse-grain 105 --size 2",
    "compare --size 16 --steps 1",
]
# Objects whose keys are data, such as apgcodes.
MAPPINGS = {"census.names", "census.objects", "patterns"} | {
    f"search.{key}" for key in ("longest", "names", "objects", "samples")
}


def exported():
    for module in (lifelab, lifelab.classic):
        for name in sorted(module.__all__):
            yield f"{module.__name__}.{name}", getattr(module, name)


def results():
    """Return a value of each type that lifelab hands out but does not export."""
    glider = lifelab.named("glider")
    return [
        lifelab.Rule("B3/S23:K8*,6").grid,
        lifelab.identify(glider),
        lifelab.census(glider),
        lifelab.search(2, seed="a"),
        next(lifelab.coarse_grain("Rule 105", 2)),
    ]


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [it.replace(annotation=it.empty) for it in parameters if it.name not in ("self", "cls")]
    return str(inspect.Signature(bare))


def members(kind):
    fields = [it.name for it in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    for name in sorted({*fields, *vars(kind)}):
        if not name.startswith("_") or name in OPERATORS:
            member = getattr(kind, name, None)
            yield name + (signature(member) if inspect.isroutine(member) else "")


def python_lines():
    for name, value in exported():
        made_by_users = value not in (lifelab.LifelabError, lifelab.Pattern)
        yield name + (signature(value) if made_by_users else "")
        if inspect.isclass(value):
            yield from (f"    .{member}" for member in members(value))
    for kind in map(type, results()):
        yield f"returned: {kind.__name__}"
        yield from (f"    .{member}" for member in members(kind))


def commands():
    context = click.Context(application)
    yield "lifelab", application
    for name in COMMANDS:
        yield f"lifelab {name}", application.get_command(context, name)


def spelling(parameter):
    facts = parameter.to_info_dict()
    if isinstance(parameter, click.Argument):
        name = parameter.human_readable_name.strip("[]")
        return name if parameter.required else f"[{name}]"
    if parameter.is_flag:
        return parameter.opts[0]
    default = "" if facts["default"] is None else f" (default {facts['default']})"
    return f"{parameter.opts[0]} VALUE{' (required)' if parameter.required else default}"


def shell_lines():
    for name, command in commands():
        arguments = [it for it in command.params if isinstance(it, click.Argument)]
        yield " ".join([name, *map(spelling, arguments)])
        yield from sorted(f"    {spelling(it)}" for it in command.params if it not in arguments)


def key_paths(value, path):
    if isinstance(value, list):
        for item in value:
            yield from key_paths(item, f"{path}[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            inner = f"{path}.{'*' if path in MAPPINGS else key}"
            if path not in MAPPINGS:
                yield inner
            yield from key_paths(item, inner)


def json_lines():
    for job in JSON_JOBS:
        done = CliRunner().invoke(application, f"{job} --json", catch_exceptions=False)
        yield from sorted(set(key_paths(json.loads(done.stdout), job.split()[0])))


def surface():
    sections = {"Python": python_lines(), "Shell": shell_lines(), "JSON keys": json_lines()}
    return "\n".join("\n".join([f"# {title}", *lines, ""]) for title, lines in sections.items())


def test_the_surface_is_as_promised():
    assert surface().splitlines() == SNAPSHOT.read_text("utf-8").splitlines()


def test_every_json_command_is_pinned():
    offering = [name for name, it in commands() if any("--json" in p.opts for p in it.params)]
    assert offering == [f"lifelab {job.split()[0]}" for job in JSON_JOBS]


def test_dir_shows_only_what_is_public():
    assert {*dir(lifelab)} == {*lifelab.__all__, "__version__", "classic"}
    simulation = lifelab.Simulation(lifelab.named("glider"))
    for value in (lifelab.Rule(), simulation):
        assert [name for name in vars(value) if not name.startswith("_")] == []


def test_the_api_page_has_every_name_with_its_signature():
    page = (DOCS / "api.md").read_text("utf-8").replace('"', "'")
    entries = (re.sub(r"^returned: |^[\w .]*\.", "", line) for line in python_lines())
    assert [it for it in entries if not it.startswith("__") and f"{it}`" not in page] == []


def test_the_shell_page_has_every_flag_and_json_key():
    page = (DOCS / "shell.md").read_text("utf-8")
    flags = re.findall(r"--[\w-]+", "\n".join(shell_lines()))
    keys = [f"`{line.rpartition('.')[2]}`" for line in json_lines()]
    assert [word for word in flags + keys if word not in page] == []


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_values_survive_pickling_and_copying(clone):
    far = lifelab.named("gosper-gun").evolve(10**9)
    for value in (far, far.bounding_box, far.rule, lifelab.soup(9, 9, rule="Life:T"), *results()):
        assert clone(value) == value
        assert repr(clone(value)) == repr(value)
        assert " at 0x" not in repr(value)


def test_a_pickled_simulation_goes_on_by_itself():
    simulation = lifelab.Simulation(lifelab.named("acorn"), engine="dense", threads=1)
    simulation.advance(10)
    other = pickle.loads(pickle.dumps(simulation))
    other.advance(5)
    assert (simulation.generation, other.generation, other.engine) == (10, 15, "dense")
    assert other.pattern == lifelab.named("acorn").evolve(15)


def test_evolve_does_not_take_a_pattern_for_its_bounding_box():
    with pytest.raises(ValueError, match=r"pattern\.evolve"):
        lifelab.evolve(lifelab.named("glider"), 4)


def test_an_error_survives_pickling():
    with pytest.raises(lifelab.LifelabError) as caught:
        lifelab.loads("x = 3, y = 1\n2?o!")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (type(error), str(error)) == (caught.type, str(caught.value))


if __name__ == "__main__":
    SNAPSHOT.write_text(surface(), "utf-8")
