"""The viewer in a notebook: the same front end and session, with the kernel's messages between."""

from typing import Any

import IPython.display
from anywidget import AnyWidget
from traitlets import Dict

from lifelab._view.browser import front_end
from lifelab._view.browser.session import Session
from lifelab._view.browser.tie import Tie

LARGEST_FILE = 8_000_000  # Jupyter's server drops a connection that sends 10 MiB at once.
_FILES = front_end()


class Viewer(AnyWidget):  # type: ignore[misc]
    """An interactive view of a board."""

    _esm = _FILES["widget.js"]
    files = Dict(_FILES).tag(sync=True)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.on_msg(self._reply)

    def _reply(self, widget: object, request: Any, buffers: list[memoryview]) -> None:
        reply, payload = self._session.answer(request, b"".join(buffers))
        self.send(reply, [payload] if payload else [])


def display(session: Session, tie: Tie | None) -> None:
    """Show the viewer. Each later cell finds a tied Simulation as the page has it."""
    viewer = Viewer(session)
    if tie:
        events = IPython.get_ipython().events
        events.register("pre_run_cell", lambda _: tie.to_simulation())
        # A message that answers no request makes the page look again.
        events.register("post_run_cell", lambda _: tie.to_page() and viewer.send({}))
    IPython.display.display(viewer)
