"""Chromium and Firefox behind one small interface: a tab that takes real keys, clicks and touches.

No driver runs both as Debian ships them, so each is spoken to over its own socket: Chromium in the
DevTools protocol, and Firefox in WebDriver BiDi. Neither reaches beyond this machine.
"""

import itertools
import json
import os
import re
import shutil
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from websockets.sync.client import connect

PATIENCE = 120  # Seconds. A first step may have to compile its engine.

CHROMIUM_OPTIONS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-first-run",
    "--no-startup-window",
    "--password-store=basic",
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]
FIREFOX_SETTINGS = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    "browser.region.network.url": "",
    "browser.startup.page": 0,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.events.testing.asyncClipboard": True,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "telemetry.fog.test.localhost_port": -1,
    "toolkit.telemetry.enabled": False,
}
# Each key's code for Chromium, and its character for Firefox.
KEYS = {
    "Backspace": (8, "\ue003"),
    "Tab": (9, "\ue004"),
    "Enter": (13, "\ue006"),
    "Shift": (16, "\ue008"),
    "Control": (17, "\ue009"),
    "Escape": (27, "\ue00c"),
    "ArrowLeft": (37, "\ue012"),
    "ArrowUp": (38, "\ue013"),
    "ArrowRight": (39, "\ue014"),
    "ArrowDown": (40, "\ue015"),
    "Delete": (46, "\ue017"),
}


def eventually(read, expected=True):
    deadline = time.monotonic() + PATIENCE
    while (actual := read()) != expected and time.monotonic() < deadline:
        time.sleep(0.02)
    assert actual == expected, f"expected {expected!r}, and still found {actual!r}"


class Browser:
    """A headless browser that lives as long as `stack`. Its pages' errors gather in `errors`."""

    def __init__(self, stack):
        path = next(filter(None, map(shutil.which, self.programs)), None)
        if path is None:
            pytest.skip(f"needs {self.programs[0]} on PATH")
        self.errors, self.events = [], set()
        self.folder = Path(stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)))
        self.downloads = self.folder / "downloads"
        self.downloads.mkdir()
        command = [path, "--headless", "--remote-debugging-port=0", *self.prepare()]
        log = self.folder / "log"
        output = stack.enter_context(log.open("w"))
        self.process = stack.enter_context(subprocess.Popen(command, stdout=output, stderr=output))
        stack.callback(self.process.terminate)
        announced = re.compile(r"listening on (ws://\S+)\n")
        eventually(lambda: bool(announced.search(log.read_text())))
        address = announced.search(log.read_text())[1] + self.endpoint
        options = {"max_size": None, "open_timeout": PATIENCE, "ping_interval": None}
        self._socket = stack.enter_context(connect(address, proxy=None, **options))
        self.begin()

    def call(self, method, params, **more):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params, **more}))
        while "id" not in (reply := self.receive()):
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def receive(self):
        """Return the next reply or event."""
        message = json.loads(self._socket.recv(PATIENCE))
        if "method" in message:
            self.events.add(message["method"])
            if self.is_error(message["method"], message["params"]):
                self.errors.append(message["params"])
        return message

    def download(self, start):
        """Return the name and the bytes of the file that `start()` saves."""

        def whole():
            with suppress(FileNotFoundError):  # It has just been renamed.
                sizes = {file.suffix: file.stat().st_size for file in self.downloads.iterdir()}
                return (
                    bool(sizes)
                    and sizes.keys() <= {".rle", ".mc", ".png", ".npz"}
                    and all(sizes.values())
                )

        start()
        eventually(whole)
        [file] = self.downloads.iterdir()
        saved = file.name, file.read_bytes()
        file.unlink()
        return saved


class Chromium(Browser):
    programs = ("chromium", "chromium-browser")
    endpoint = ""

    def prepare(self):
        return [*CHROMIUM_OPTIONS, f"--user-data-dir={self.folder}"]

    def begin(self):
        saving = {"behavior": "allow", "downloadPath": str(self.downloads)}
        self.call("Browser.setDownloadBehavior", saving)
        clipboard = ["clipboardReadWrite", "clipboardSanitizedWrite"]
        self.call("Browser.grantPermissions", {"permissions": clipboard})

    def is_error(self, event, params):
        return event == "Runtime.exceptionThrown" or params.get("entry", {}).get("level") == "error"

    def new_tab(self, size):
        return ChromiumTab(self, size)


class ChromiumTab:
    def __init__(self, browser, size):
        self.browser = browser
        self._target = browser.call("Target.createTarget", {"url": "", "newWindow": True})
        self._session = browser.call("Target.attachToTarget", self._target | {"flatten": True})
        self._mouse, self._held = {"x": 0, "y": 0, "button": "none"}, set()
        self.call("Runtime.enable")
        self.call("Log.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(*size)

    def call(self, method, **params):
        return self.browser.call(method, params, **self._session)

    def close(self):
        self.browser.call("Target.closeTarget", self._target)

    def goto(self, address):
        self.call("Page.enable")
        self.browser.events.clear()
        self.call("Page.navigate", url=address)
        while "Page.loadEventFired" not in self.browser.events:
            self.browser.receive()

    def resize(self, width, height):
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **screen)

    def evaluate(self, function, argument=None):
        reply = self.call(
            "Runtime.evaluate", expression=_applied(function, argument), awaitPromise=True
        )
        assert "exceptionDetails" not in reply, reply["result"]
        return json.loads(reply["result"]["value"])[0]

    def move(self, x, y):
        self._mouse |= {"x": round(x), "y": round(y)}
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **self._mouse)

    def down(self):
        self._mouse["button"] = "left"
        self.call("Input.dispatchMouseEvent", type="mousePressed", clickCount=1, **self._mouse)

    def up(self):
        self.call("Input.dispatchMouseEvent", type="mouseReleased", clickCount=1, **self._mouse)
        self._mouse["button"] = "none"

    def scroll(self, x, y, pixels):
        self.move(x, y)
        self.call(
            "Input.dispatchMouseEvent", type="mouseWheel", deltaX=0, deltaY=pixels, **self._mouse
        )

    def key_down(self, key):
        repeats = key in self._held
        self._held.add(key)
        text = {"Enter": "\r"}.get(key, key * (key not in KEYS)) * ("Control" not in self._held)
        self._key("keyDown", key, text=text, autoRepeat=repeats)

    def key_up(self, key):
        self._held.remove(key)
        self._key("keyUp", key)

    def _key(self, kind, key, **more):
        code = KEYS[key][0] if key in KEYS else ord(key.upper()) * (key.isalnum() or key == " ")
        modifiers = 2 * ("Control" in self._held) + 8 * ("Shift" in self._held)
        fields = {"key": key, "windowsVirtualKeyCode": code, "modifiers": modifiers}
        self.call("Input.dispatchKeyEvent", type=kind, **fields, **more)

    def touch(self, *paths):
        """Put a finger at the start of each path, move them together, and lift them."""
        for step, points in enumerate([*zip(*paths, strict=True), []]):
            kind = "touchStart" if step == 0 else "touchMove" if points else "touchEnd"
            fingers = [{"x": x, "y": y} for x, y in points]
            self.call("Input.dispatchTouchEvent", type=kind, touchPoints=fingers)


class Firefox(Browser):
    programs = ("firefox-esr", "firefox")
    endpoint = "/session"

    def prepare(self):
        settings = FIREFOX_SETTINGS | {"browser.download.dir": str(self.downloads)}
        lines = (f"user_pref({json.dumps(key)}, {json.dumps(it)});" for key, it in settings.items())
        (self.folder / "user.js").write_text("\n".join(lines))
        return ["--profile", self.folder]

    def begin(self):
        self.call("session.new", {"capabilities": {}})
        self.call("session.subscribe", {"events": ["log.entryAdded"]})

    def is_error(self, event, params):
        return params["level"] == "error"

    def new_tab(self, size):
        return FirefoxTab(self, size)


class FirefoxTab:
    def __init__(self, browser, size):
        self.browser = browser
        self._id = browser.call("browsingContext.create", {"type": "window"})["context"]
        self.resize(*size)

    def call(self, method, **params):
        return self.browser.call(method, {"context": self._id, **params})

    def close(self):
        self.call("browsingContext.close")

    def goto(self, address):
        self.call("browsingContext.navigate", url=address, wait="complete")

    def resize(self, width, height):
        self.call("browsingContext.setViewport", viewport={"width": width, "height": height})

    def evaluate(self, function, argument=None):
        options = {"target": {"context": self._id}, "awaitPromise": True}
        reply = self.call("script.evaluate", expression=_applied(function, argument), **options)
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return json.loads(reply["result"]["value"])[0]

    def move(self, x, y):
        self._act("pointer", type="pointerMove", x=round(x), y=round(y))

    def down(self):
        self._act("pointer", type="pointerDown", button=0)

    def up(self):
        self._act("pointer", type="pointerUp", button=0)

    def scroll(self, x, y, pixels):
        self._act("wheel", type="scroll", x=round(x), y=round(y), deltaX=0, deltaY=pixels)

    def key_down(self, key):
        self._act("key", type="keyDown", value=KEYS[key][1] if key in KEYS else key)

    def key_up(self, key):
        self._act("key", type="keyUp", value=KEYS[key][1] if key in KEYS else key)

    def touch(self, *paths):
        def finger(number, path):
            first, *rest = ({"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in path)
            down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
            source = {"type": "pointer", "id": f"{number}", "parameters": {"pointerType": "touch"}}
            return source | {"actions": [first, down, *rest, up]}

        self.call("input.performActions", actions=list(itertools.starmap(finger, enumerate(paths))))

    def _act(self, device, **action):
        self.call(
            "input.performActions", actions=[{"type": device, "id": device, "actions": [action]}]
        )


def _applied(function, argument):
    return f"(async () => JSON.stringify([await ({function})({json.dumps(argument)})]))()"


@pytest.fixture(scope="module", params=[Chromium, Firefox])
def browser(request):
    with ExitStack() as stack:
        yield request.param(stack)


# For what rests on the viewer's own logic, and not on the browser's.
in_one_browser = pytest.mark.parametrize("browser", [Chromium], indirect=True, scope="module")
