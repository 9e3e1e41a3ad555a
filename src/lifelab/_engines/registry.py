"""Open an engine by name. Those that need Numba or CuPy, which load slowly, wait to be wanted."""

from lifelab._cells import Cells
from lifelab._engines.auto import Auto
from lifelab._engines.cycles import CycleSkipper
from lifelab._engines.dense import open_dense
from lifelab._engines.protocol import Engine, Resources
from lifelab._errors import InputError
from lifelab._host.loading import preload
from lifelab._rules import Rule

ENGINES = ("auto", "dense", "tiles", "hashlife", "cuda")


def check_engine(name: str, *, bounded: bool) -> None:
    """Refuse a name that is no engine's, or that of one which cannot do this kind of job."""
    if name not in ENGINES:
        raise InputError(f"there is no engine {name!r}; choose from {', '.join(ENGINES)}")
    if bounded and name in ("tiles", "hashlife"):
        raise InputError(f"the {name} engine runs only the unbounded plane; use auto or dense")


def open_engine(
    name: str, cells: Cells, rule: Rule, generation: int, resources: Resources
) -> Engine:
    """Return the named engine, holding these cells."""
    check_engine(name, bounded=rule.grid is not None)
    job = cells, rule, generation, resources
    if name == "tiles":
        preload("lifelab._engines.tiles")
        from lifelab._engines.tiles import Tiles

        return Tiles(*job)
    if name == "hashlife":
        preload("lifelab._engines.hashlife")
        from lifelab._engines.hashlife import HashLife

        return HashLife(*job)
    if name == "cuda":
        preload("lifelab._engines.cuda")
        from lifelab._engines.cuda import Cuda

        return Cuda(*job)

    if name == "auto" and rule.grid is None:
        return Auto(
            cells,
            generation,
            resources,
            lambda name, cells, at: open_engine(name, cells, rule, at, resources),
        )
    return open_dense(*job) if name == "dense" else CycleSkipper(open_dense(*job), resources)
