"""`lifelab view`: serve the interactive viewer and open it in a browser."""

from inspect import isfunction, signature
from pathlib import Path

import click

from lifelab._cli.board_argument import started
from lifelab._cli.pattern_argument import PatternArgument, is_file, pattern_argument
from lifelab._cli.rule_argument import named_rule, names_in, running_code_of, with_settings
from lifelab._errors import InputError, warn, warnings_gathered
from lifelab._rules import Rule
from lifelab._simulation import Snapshot, resumed
from lifelab._view import starts
from lifelab._view.browser.session import Session
from lifelab._view.show import serve
from lifelab._view.stills import with_rule
from lifelab._view.timeline import Opening, fresh_seed


@click.command()
@pattern_argument(required=False)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    default=0,
    help="The port on 127.0.0.1.  [default: any free one]",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def command(given: PatternArgument, port: int, no_browser: bool) -> None:
    """Watch, explore and edit a pattern or a model in your browser.

    PATTERN may also be a .npy or .npz file, or a model of the library, such as gray-scott.
    With none it plays the Gosper glider gun, or a board that suits --rule. It needs no internet.
    Press ? in the page for its keys, and Ctrl-C here to stop.

    \b
    Examples:
      lifelab view
      lifelab view breeder.rle
      lifelab view soup:512x512 --rule B36/S23:T
      lifelab view gray-scott --set feed=0.035
      lifelab view --rule model.py
    """
    with warnings_gathered() as doubts:
        opening = _opening(given)
    for doubt in doubts:
        warn(doubt)
    serve(Session(opening, notices=doubts), port=port, browser=not no_browser)


def _opening(given: PatternArgument) -> Opening:
    source = given.source or ""
    model = "" if is_file(source) else source.lower().replace("_", "-")
    if source and model not in starts.library():
        still, seed = started(given, None)
        return _checked(Opening(still, seed, Path(source).name))
    if given.density is not None or given.reading or given.live_cells:
        raise InputError("--density, --alive, --format and --live-cells are only for a pattern")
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
    return opening._replace(still=starts.present_of(resumed(opening.still)).still)
