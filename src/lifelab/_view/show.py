"""Puts the interactive viewer where the user is: in the notebook, or else in a browser."""

import sys
import time
import webbrowser
from contextlib import suppress

from lifelab._errors import import_extra
from lifelab._host.notebook import in_notebook
from lifelab._pattern import Pattern
from lifelab._view.browser.session import Session

_POLL_SECONDS = 0.2


def show(pattern: Pattern) -> None:
    """Display the viewer in a notebook. Elsewhere open a browser, until its tab closes."""
    if not in_notebook():
        serve(Session(pattern, ends_with_page=True), until_closed=True)
        return
    import_extra("anywidget", "notebook")
    from IPython.display import display

    from lifelab._view.browser.widget import LARGEST_FILE, Viewer

    display(Viewer(Session(pattern, largest_file=LARGEST_FILE)))


def serve(
    session: Session, *, port: int = 0, browser: bool = True, until_closed: bool = False
) -> None:
    """Print the viewer's address and serve it until Ctrl-C. Port 0 means any free one."""
    from lifelab._view.browser.server import Server

    with suppress(KeyboardInterrupt), Server(session, port) as server:
        print(server.address, flush=True)
        ending = "Close the tab or press Ctrl-C" if until_closed else "Press Ctrl-C"
        print(f"The viewer is at that address. {ending} to stop.", file=sys.stderr, flush=True)
        if browser:
            webbrowser.open(server.address)
        while not (until_closed and server.abandoned):
            time.sleep(_POLL_SECONDS)
