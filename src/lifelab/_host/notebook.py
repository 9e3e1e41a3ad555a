"""Whether lifelab is running in a notebook, where output can be a picture or a widget."""

import sys


def in_notebook() -> bool:
    """Tell whether this process is a Jupyter kernel; IPython in a terminal has none."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")
