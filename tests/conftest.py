"""A plain `pytest` is a quick check. With `--all`, as in CI, it leaves nothing out.

The quick check takes a few cases, evenly spread, from each long list of parameters, and leaves out
the tests marked `slow`: those that drive browsers, clusters or whole programs.
"""

import signal
from collections import defaultdict

from browsers import browser  # noqa: F401 (a fixture)
from visitor import view  # noqa: F401

QUICK_CASES = 4

# A shell starts a background job with Ctrl-C ignored, and the tests of Ctrl-C would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="run the slow tests and every case")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--all") or config.getoption("keyword") or "::" in "".join(config.args):
        return
    cases = defaultdict(list)
    for item in items:
        if not item.get_closest_marker("slow"):
            cases[item.path, item.originalname].append(item)
    kept = {item for each in cases.values() for item in each[:: -(-len(each) // QUICK_CASES)]}
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = [item for item in items if item in kept]
