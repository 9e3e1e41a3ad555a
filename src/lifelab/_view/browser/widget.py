"""The viewer in a notebook: the same front end and session, with the kernel's messages between."""

from typing import Any

from anywidget import AnyWidget
from traitlets import Dict

from lifelab._view.browser import front_end
from lifelab._view.browser.session import Session

LARGEST_FILE = 8_000_000  # Jupyter's server drops a connection that sends 10 MiB at once.
_FILES = front_end()


class Viewer(AnyWidget):  # type: ignore[misc]
    """An interactive view of a pattern."""

    _esm = _FILES["widget.js"]
    files = Dict(_FILES).tag(sync=True)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.on_msg(self._reply)

    def _reply(self, widget: object, request: Any, buffers: list[memoryview]) -> None:
        reply, payload = self._session.answer(request, b"".join(buffers))
        self.send(reply, [payload] if payload else [])
