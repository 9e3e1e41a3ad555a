"""The `lifelab` command. These modules only handle arguments and print.

Each command is the object `command` in the module of its name. Only the one that is asked for is
imported, so that a small job starts quickly.
"""

import atexit
import errno
import gc
import io
import os
import sys
import warnings
from importlib import import_module

import click

import lifelab
from lifelab._errors import LifelabError

COMMANDS = (
    "run",
    "show",
    "view",
    "render",
    "identify",
    "census",
    "find",
    "predecessor",
    "search",
    "patterns",
    "rule",
    "coarse-grain",
    "convert",
    "compare",
)
_INTERRUPTED = 130


class _Commands(click.Group):
    """A group whose commands are imported on demand."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            return _imported(cmd_name)
        if ctx.resilient_parsing:  # A shell is completing the name.
            return None
        raise click.exceptions.NoSuchCommand(cmd_name, possibilities=COMMANDS, ctx=ctx)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:  # Click would print a blank line, even into a log.
            ctx.exit(_INTERRUPTED)


def _imported(name: str) -> click.Command:
    """Return a command. What it imports lives until exit, so the collector is kept off it."""
    gc.disable()
    try:
        command: click.Command = import_module("lifelab._cli." + name.replace("-", "_")).command
    finally:
        gc.freeze()
        gc.enable()
    return command


def _show_completion(context: click.Context, _: click.Parameter, shell: str | None) -> None:
    if shell and not context.resilient_parsing:
        from click.shell_completion import get_completion_class, shell_complete

        if get_completion_class(shell) is None:
            raise click.UsageError(f"completion for {shell} needs Click 8.5")
        command = context.command
        context.exit(shell_complete(command, {}, "lifelab", "_LIFELAB_COMPLETE", f"{shell}_source"))


@click.group(
    "lifelab",
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(lifelab.__version__, message="lifelab %(version)s")
@click.option(
    "--show-completion",
    type=click.Choice(["bash", "zsh", "fish", "powershell"]),
    metavar="SHELL",
    callback=_show_completion,
    expose_value=False,
    help="Print the completion script for bash, zsh, fish or powershell.",
)
def application() -> None:
    """Conway's Game of Life and its relatives.

    \b
    Examples:
      lifelab run gosper-gun --steps 1e12
      lifelab view acorn
      lifelab run --help
    """


def main() -> None:
    """Run the command line. Bad input gives one line on standard error, and exit status 2."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy loads sooner without their pool.
    atexit.register(gc.freeze)  # Or Python would spend its last moments collecting Numba's objects.
    sys.set_int_max_str_digits(0)  # Populations and coordinates are printed in full.
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Left alone, Windows gives a file or a pipe an encoding that lacks most characters.
        is_chosen = sys.stdout.isatty() or os.environ.get("PYTHONIOENCODING")
        sys.stdout.reconfigure(encoding=None if is_chosen else "utf-8", errors="backslashreplace")
    warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
    try:
        status = application(sys.argv[1:] or ["--help"], "lifelab", standalone_mode=False)
        print(end="", flush=True)
    except LifelabError as error:
        status = _refuse(str(error))
    except click.ClickException as error:
        status = _refuse(error.format_message())
    except MemoryError:
        status = _refuse("the machine ran out of memory; try a smaller job, or set --memory")
    except (KeyboardInterrupt, click.Abort):
        status = _INTERRUPTED
    except OSError as error:  # Such as a reader that has gone, or a full disk.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Python would write again as it exits.
        status = 1 if _is_closed_pipe(error) else _refuse(str(error))
    sys.exit(status)


def _is_closed_pipe(error: OSError) -> bool:
    """Windows calls writing to one an invalid argument."""
    on_windows = os.name == "nt" and error.errno == errno.EINVAL and error.filename is None
    return on_windows or isinstance(error, BrokenPipeError)


def _refuse(message: str) -> int:
    _say(message)
    return 2


def _say(message: str) -> None:
    """Print a message as one line, in which users' text cannot command a terminal."""
    line = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in message)
    print(f"lifelab: {line}", file=sys.stderr)
