"""Drives a viewer's session as its page does, with no browser."""

import lifelab
from lifelab._view.browser.session import Session
from lifelab._view.timeline import Opening

VIEW = {"x": "-20", "y": "-20", "width": 64, "height": 64, "zoom": 0}


class Page:
    """Makes the requests that the front end makes."""

    def __init__(self, pattern, seed=None):
        self.session = Session(Opening(pattern, seed), largest_file=10_000)

    def ask(self, action, payload=b"", **fields):
        reply, self.payload = self.session.answer({"do": action, **fields}, payload)
        return reply

    def frame(self, **fields):
        return self.ask("frame", **VIEW | fields)

    def do(self, action, payload=b"", **fields):
        """Act, run until the session is idle, and return its pattern as saved."""
        assert "error" not in self.ask(action, payload, **fields)
        while self.frame()["wait"] is not None:
            pass
        return self.pattern()

    def draw(self, cells, state=1, x=0, continues=False):
        return self.do("draw", x=f"{x:x}", y="0", cells=cells, state=state, continues=continues)

    def pattern(self):
        """Return a pattern as it is saved, or the snapshot of an array."""
        if not isinstance(shown := self.session.now.shown, lifelab.Pattern):
            return shown
        self.ask("save", suffix=".mc")
        # No file holds a rule's code.
        return lifelab.loads(self.payload, rule=shown.rule if shown.rule.parameters else None)
