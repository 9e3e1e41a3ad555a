"""`lifelab search`: census many random soups."""

import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager, nullcontext
from pathlib import Path

import click

from lifelab._cli.options import count_option, file_option, json_option, threads_option
from lifelab._cli.rule_argument import chosen_rule, rule_option
from lifelab._errors import InputError, UnavailableError, import_extra
from lifelab._host.progress import notice

_CONNECT_SECONDS = 10


@click.command()
@count_option("--soups", "How many in all: 1000, 1e6 or 2^20.", required=True)
@click.option("--seed", metavar="ROOT", help="The seeds are ROOT0, ROOT1...  [default: random]")
@rule_option
@click.option("--symmetry", metavar="NAME", help="Such as C2_4, D2_+1 or D8_1.  [default: C1]")
@file_option("--output", "Keep the findings here, and resume if it exists.")
@threads_option
@click.option("--scheduler", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
@json_option
def command(
    soups: int,
    seed: str | None,
    rule: str | None,
    symmetry: str | None,
    output: Path | None,
    threads: int | None,
    scheduler: str | None,
    as_json: bool,
) -> None:
    """Census many random soups, made as Catagolue makes them. Nothing is uploaded.

    \b
    Examples:
      lifelab search --soups 1e5
      lifelab search --soups 1e7 --seed mine --output mine.json
      lifelab search --soups 1e9 --symmetry D8_1 --scheduler tcp://127.0.0.1:8786
      lifelab census seed:mine42          (one soup again; or seed:D8_1:mine42)
    """
    from lifelab._analysis.search import search  # Numba loads only if it is needed.
    from lifelab._analysis.search_file import as_json as json_text

    if scheduler and threads is not None:
        raise InputError("--threads does not go with --scheduler; set `dask worker --nthreads`")
    with _cluster(scheduler) if scheduler else nullcontext((None, threads)) as (executor, workers):
        findings = search(
            soups,
            seed=seed,
            rule=chosen_rule(rule),
            symmetry=symmetry,
            output=output,
            threads=workers,
            executor=executor,
            progress=True,
        )
    print(json_text(findings) if as_json else findings)


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
    """Give an executor on a Dask scheduler, and the number of its threads."""
    distributed = import_extra("distributed", "cluster")
    logging.disable(logging.ERROR)  # Dask logs a traceback for each fault that is reported here.
    try:
        distributed.comm.resolve_address(address)  # A client is slow to give up on a malformed one.
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UnavailableError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        if not client.nthreads():
            notice(f"Waiting for a worker. Start one with: dask worker {address}")
            client.wait_for_workers(1)
        try:
            yield client.get_executor(pure=False), sum(client.nthreads().values()) or 1
        except (
            CancelledError,
            distributed.KilledWorker,
            distributed.comm.CommClosedError,
        ) as error:
            raise UnavailableError(
                f"lost the cluster at {address}; a search with --output resumes when run again"
            ) from error
