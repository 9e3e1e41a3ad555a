"""What `view`, `show` and `render` begin with: a pattern, an array, or a model's own start."""

from inspect import isfunction, signature
from pathlib import Path

from lifelab._cli.board_argument import started
from lifelab._cli.pattern_argument import PatternArgument, is_file
from lifelab._cli.rule_argument import named_rule, names_in, running_code_of, with_settings
from lifelab._errors import InputError
from lifelab._rules import Rule
from lifelab._simulation import Simulation, Snapshot
from lifelab._view import starts
from lifelab._view.stills import with_rule
from lifelab._view.timeline import Opening, fresh_seed


def opening_of(given: PatternArgument, boundary: str | None) -> Opening:
    """Return what PATTERN names. With none, return a board that suits the rule."""
    source = given.source or ""
    model = "" if is_file(source) else source.lower().replace("_", "-")
    if source and model not in starts.library():
        still, seed = started(given, boundary)
        return _checked(Opening(still, seed, Path(source).name))
    if given.density is not None or given.reading or given.live_cells:
        raise InputError("--density, --alive, --format and --live-cells are only for a pattern")
    if boundary is not None:
        raise InputError("--boundary is only for a .npy or .npz")
    seed = fresh_seed() if given.seed is None else given.seed
    if source:
        opening = starts.library_model(model, seed)
        rule = named_rule(given.rule) if given.rule else with_settings(opening.still.rule)
        return _checked(opening._replace(still=with_rule(opening.still, rule)))
    if given.rule and given.rule.lower().endswith(".py"):
        return _of_file(given.rule, seed)
    if given.rule and (rule := named_rule(given.rule)) != Rule():
        return starts.suited_to(rule, seed)._replace(every=1)
    return Opening(given._replace(source="gosper-gun").open(), every=1)


def _of_file(file: str, seed: int) -> Opening:
    """Return the start that a model's file gives, or else one that suits its rule."""
    names = names_in(file)
    start = names.get("start")
    if isfunction(start) and "seed" in signature(start).parameters:
        with running_code_of(file):
            opening = starts.model_start(names, seed)
        still = with_rule(opening.still, with_settings(opening.still.rule))
    else:
        opening = starts.suited_to(named_rule(file), seed)._replace(every=1)
        still = opening.still
    code = Path(file).read_text("utf-8", errors="replace")
    return opening._replace(still=still, name=Path(file).name, code=code)


def _checked(opening: Opening) -> Opening:
    """Return an opening whose arrays, if it has any, are as its rule needs them."""
    if not isinstance(opening.still, Snapshot):
        return opening
    return opening._replace(still=starts.present_of(Simulation(opening.still)).still)
