"""The viewer as its user meets it: keys and a mouse go in, and texts and the canvas come out."""

import base64
from contextlib import ExitStack, closing

import numpy as np
import pytest
from browsers import eventually

import lifelab
from lifelab._pictures.palette import state_colours
from lifelab._view.browser.server import Server
from lifelab._view.browser.session import Session
from lifelab._view.timeline import Opening

GLIDER = {(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)}
ROOT = (
    '[...document.querySelectorAll("div")].find((div) => div.shadowRoot?.getElementById("board"))'
)
PLACE = """(element) => {
    if (!element?.checkVisibility()) return null;
    element.scrollIntoView({ block: "nearest" });
    const { x, y, width, height } = element.getBoundingClientRect();
    return [x, y, width, height];
}"""
MATCHES = """(canvas, [left, top, right, bottom, step], colours) => {
    const { width, height } = canvas;
    const copy = new OffscreenCanvas(width, height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    const { data } = copy.getImageData(0, 0, width, height);
    const found = [];
    for (let y = top; y < Math.min(bottom, height); y += step) {
        for (let x = left; x < Math.min(right, width); x += step) {
            const at = 4 * (y * width + x);
            const near = (value, channel) => Math.abs(data[at + channel] - value) < 3;
            if (!colours.some((colour) => colour.every(near))) continue;
            found.push([(x - left) / step, (y - top) / step]);
        }
    }
    return found;
}"""
SELECTED = np.array([0x14, 0xA6, 0x97])  # The colour that washes over a selection.


class Visitor:
    """Uses the viewer in a tab. Parts are named by CSS selectors."""

    def __init__(self, tab):
        self.tab = tab

    def ask(self, part, function):
        """Return what a JavaScript function makes of an element, which is null if there is none."""
        find = f"{ROOT}?.shadowRoot.querySelector(part) ?? null"
        return self.tab.evaluate(f"(part) => ({function})({find})", part)

    def text(self, part):
        """Return what an element says, or None if it cannot be seen."""
        says = "it.matches('input, textarea') ? it.value : it.textContent"
        return self.ask(part, f"(it) => it?.checkVisibility() ? {says} : null")

    def sees(self, part, text):
        eventually(lambda: self.text(part), text)

    def reads(self, part, words):
        eventually(lambda: words if words in (text := self.text(part) or "") else text, words)

    def pressed(self, part):
        return self.ask(part, "(it) => it.ariaPressed") == "true"

    def place(self, part):
        eventually(lambda: self.ask(part, PLACE) is not None)
        return self.ask(part, PLACE)

    def middle(self, part):
        x, y, width, height = self.place(part)
        return x + width / 2, y + height / 2

    def click(self, part):
        self.drag(self.middle(part))

    def tap(self, part):
        self.tab.touch([self.middle(part)])

    def drag(self, *points):
        self.tab.move(*points[0])
        self.tab.down()
        for point in points[1:]:
            self.tab.move(*point)
        self.tab.up()

    def press(self, *chords):
        for chord in chords:
            keys = chord.split("+") if len(chord) > 1 else [chord]
            for key in keys:
                self.tab.key_down(key)
            for key in reversed(keys):
                self.tab.key_up(key)

    def fill(self, part, text):
        eventually(lambda: self.ask(part, "(it) => it?.checkVisibility() && !it.disabled"))
        self.click(part)
        self.press("Control+a", "Backspace", *text)

    def enter(self, part, text):
        self.fill(part, text)
        self.press("Enter")

    def go(self, generation):
        self.enter("#generation", f"+{generation}")  # Unlike the readout, which is waited for.
        self.sees("#generation", f"{generation:,}")

    def paste(self, text):
        self.tab.evaluate("(text) => navigator.clipboard.writeText(text)", text)
        self.press("Control+v")
        self.sees("[data-action=place]", "Place")

    def drop(self, name, data):
        """Drop a file on the board."""
        drop = f"""(board) => {{
            const text = atob("{base64.b64encode(data).decode()}");
            const bytes = Uint8Array.from(text, (letter) => letter.charCodeAt());
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([bytes], "{name}"));
            const drop = new Event("drop", {{ bubbles: true }});
            board.dispatchEvent(Object.assign(drop, {{ dataTransfer }}));
        }}"""
        self.ask("#board", drop)

    def save(self, suffix=".rle"):
        """Return the name and the bytes of a download."""
        self.click("header [data-action=save]")
        return self.tab.browser.download(lambda: self.click(f"[data-suffix='{suffix}']"))

    def saved(self):
        return lifelab.loads(self.save()[1])

    def cell_size(self):
        eventually(lambda: self.text("#scale").endswith(" px a cell"))
        return int(self.text("#scale").removesuffix(" px a cell"))

    def cell_under(self, point):
        self.tab.move(*point)
        _, x, _, y = self.text("#pointer").replace(",", "").split()
        return int(x), int(y)

    def survey(self):
        """Find where the cells lie, by the pointer's readout, for `at` and `cells` to use."""
        self.ask("#board", "() => new Promise(requestAnimationFrame)")
        self._size, (left, top) = self.cell_size(), map(int, self.middle("#clear"))
        # Each axis is searched for the first pixel of the next cell.
        cell, low, high = self.cell_under((left, top)), np.zeros(2, int), np.full(2, self._size)
        while (high - low).max() > 1:
            mid = (low + high + 1) // 2
            under = self.cell_under((left + int(mid[0]), top + int(mid[1])))
            past = np.array([one != other for one, other in zip(under, cell, strict=True)])
            low, high = np.where(past, low, mid), np.where(past, mid, high)
        self._cell = cell[0] + 1, cell[1] + 1
        self._corner = left + int(high[0]), top + int(high[1])
        self._board = [round(edge) for edge in self.place("#board")[:2]]

    def at(self, x, y):
        """Return the middle of a cell, on the page."""
        cells = x - self._cell[0], y - self._cell[1]
        sides = zip(self._corner, cells, strict=True)
        return tuple(corner + count * self._size + self._size // 2 for corner, count in sides)

    def painted(self, lattice, state=1, rule="B3/S23", theme="light"):
        """Return the places in a lattice, (left, top, right, bottom, step), in a state's colour."""
        colour = state_colours(lifelab.Rule(rule), theme)[state]
        colours = [colour.tolist(), (0.86 * colour + 0.14 * SELECTED).tolist()]
        return self.ask("#board", f"(canvas) => ({MATCHES})(canvas, {list(lattice)}, {colours})")

    def cells(self, **look):
        """Return the cells that are painted in a state's colour, anywhere on the canvas."""
        x, y = (
            cell - (corner - edge) // self._size
            for cell, corner, edge in zip(self._cell, self._corner, self._board, strict=True)
        )
        left, top = (at - edge for at, edge in zip(self.at(x, y), self._board, strict=True))
        lattice = (left, top, 9999, 9999, self._size)
        return {(x + dx, y + dy) for dx, dy in self.painted(lattice, **look)}

    def shows(self, cells, **look):
        eventually(lambda: self.cells(**look), set(cells))

    def count(self):
        """Return how many live cells lie clear of the controls, wherever the camera is."""
        (left, top, _, _), (x, y, width, height) = self.place("#board"), self.place("#clear")
        x, y, size = x - left, y - top, self.cell_size()
        pixels = self.painted([round(edge) for edge in (x, y, x + width, y + height, 1)])
        return len(pixels) / (size - 1 if size >= 6 else size) ** 2  # From 6 up there are lines.


@pytest.fixture
def view(browser):
    """Give a function that opens a pattern, a session or a server. The page must log no error."""
    browser.errors.clear()
    with ExitStack() as stack:

        def view(shown, size=(800, 600)):
            if not isinstance(shown, Server):
                session = shown if isinstance(shown, Session) else Session(Opening(shown))
                shown = stack.enter_context(Server(session))
            user = Visitor(stack.enter_context(closing(browser.new_tab(size))))
            user.server = shown
            user.tab.goto(shown.address)
            eventually(lambda: bool(user.text("#population")))
            return user

        yield view
    assert browser.errors == []


def moved(cells, dx, dy):
    return {(x + dx, y + dy) for x, y in cells}
