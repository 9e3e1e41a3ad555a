"""A real Dask scheduler and two worker processes on loopback, started as docs/cluster.md says.

A test module gets the fixture with `from cluster import cluster  # noqa: F401`. Each test has a
cluster of its own, so it may kill a worker.
"""

import subprocess
import sys
import time
from contextlib import ExitStack
from typing import Any, NamedTuple

import pytest

PATIENCE = 120  # Seconds; only a broken cluster waits this long.


class Cluster(NamedTuple):
    address: str
    client: Any  # a distributed.Client, which is not Dask's default scheduler
    workers: dict[str, subprocess.Popen]  # by name

    def kill_a_worker(self):
        """End one worker's process with no warning; nothing restarts it. Return its name."""
        name, process = self.workers.popitem()
        process.kill()
        process.wait()
        return name


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "the cluster did not get there"
        time.sleep(0.005)


@pytest.fixture
def cluster(tmp_path):
    distributed = pytest.importorskip("distributed", reason="needs the cluster extra")
    contact = tmp_path / "scheduler.json"
    with ExitStack() as stack:

        def start(role, *options):
            command = [sys.executable, "-m", "dask", role, "--scheduler-file", contact, *options]
            command += ["--host", "127.0.0.1", "--no-dashboard"]
            command += ["--dashboard-address", "127.0.0.1:0"]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path))
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0")
        options = ["--no-nanny", "--nthreads", "1", "--local-directory", tmp_path]
        workers = {name: start("worker", "--name", name, *options) for name in ("one", "two")}
        wait_until(lambda: contact.exists() or scheduler.poll() is not None)
        assert scheduler.poll() is None, "the scheduler did not start"
        client = distributed.Client(scheduler_file=contact, timeout=PATIENCE, set_as_default=False)
        stack.enter_context(client).wait_for_workers(2, timeout=PATIENCE)
        yield Cluster(client.scheduler.address, client, workers)
