"""The `lifelab` command. These modules only handle arguments and print.

Each command is the function `command` in the module of its name. Only the one that is asked for
is imported, so that a small job starts quickly.
"""

import os
import sys
from importlib import import_module
from typing import Annotated

import typer

import lifelab
from lifelab._errors import LifelabError

COMMANDS = (
    "run",
    "show",
    "view",
    "render",
    "identify",
    "census",
    "search",
    "patterns",
    "rule",
    "convert",
    "compare",
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"lifelab {lifelab.__version__}")
        raise typer.Exit


def _lifelab(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    """Conway's Game of Life and its relatives.

    \b
    Examples:
      lifelab run gosper-gun --steps 1e12
      lifelab view acorn
      lifelab run --help
    """


def application(commands: tuple[str, ...] = COMMANDS) -> typer.Typer:
    """Return the command line, with these commands in it."""
    app = typer.Typer(
        callback=_lifelab,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in commands:
        app.command(name)(import_module(f"lifelab._cli.{name}").command)
    return app


def main() -> None:
    """Run the command line. Bad input gives one line on standard error, and exit status 2."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy loads sooner without their pool.
    sys.set_int_max_str_digits(0)  # Populations and coordinates are printed in full.
    arguments = sys.argv[1:] or ["--help"]
    asked = tuple(name for name in arguments[:1] if name in COMMANDS)
    try:
        app = application(asked or COMMANDS)
        status = app(arguments, prog_name="lifelab", standalone_mode=False)
        sys.stdout.flush()
    except LifelabError as error:
        status = _refuse(str(error))
    except typer.TyperException as error:
        status = _refuse(error.format_message())
    except MemoryError:
        status = _refuse("the machine ran out of memory; try a smaller job, or set --memory")
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:  # The reader has gone. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    sys.exit(status)


def _refuse(message: str) -> int:
    from lifelab._cli.options import printable

    print(f"lifelab: {printable(message)}", file=sys.stderr)
    return 2
