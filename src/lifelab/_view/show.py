"""Puts the interactive viewer where the user is: in the notebook, or else in a browser."""

import sys
import time
import webbrowser
from contextlib import suppress

from lifelab._errors import import_extra
from lifelab._host.notebook import in_notebook
from lifelab._pattern import Pattern
from lifelab._simulation import Simulation
from lifelab._view.browser.session import Session
from lifelab._view.browser.tie import Tie
from lifelab._view.starts import present_of
from lifelab._view.timeline import Opening

_POLL_SECONDS = 0.2


def show(subject: Pattern | Simulation) -> None:
    """Display the viewer in a notebook. Elsewhere open a browser, until its tab closes.

    A Simulation is left as the page left it.
    """
    first = Opening(subject) if isinstance(subject, Pattern) else present_of(subject)
    if in_notebook():
        import_extra("anywidget", "notebook")
        from lifelab._view.browser import widget

        session = Session(first, largest_file=widget.LARGEST_FILE)
        widget.display(session, None if isinstance(subject, Pattern) else Tie(subject, session))
        return
    session = Session(first, ends_with_page=isinstance(subject, Pattern))
    tie = None if isinstance(subject, Pattern) else Tie(subject, session)
    serve(session, until_closed=True)
    if tie:
        tie.to_simulation()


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
