"""Serves the front end and one session to browsers on this machine.

Any web page that the user visits can send requests to a loopback port. So every address starts with
a random token, the Host must be a loopback name (against DNS rebinding), and a socket must be
opened by this server's own page. Files come from a table in memory, never from a path.
"""

import json
import logging
import re
import secrets
import socket
import threading
import time
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from http import HTTPStatus
from typing import Any, Self

from websockets import http11
from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection, serve

from lifelab._errors import InputError
from lifelab._view.browser import front_end
from lifelab._view.browser.session import Reply, Session

LARGEST_HEADER = 1_000_000

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]+)?")  # Any port: SSH may forward it.
_RELOAD_SECONDS = 3  # How long a page may be away before it counts as closed.
_MEDIA_TYPES = {
    "html": "text/html",
    "js": "text/javascript",
    "css": "text/css",
    "svg": "image/svg+xml",
}
_POLICY = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

# A browser sends the cookies of every program on 127.0.0.1, whatever the port, in one line. Jupyter
# alone can take that past the 8 kB that websockets allows.
http11.MAX_LINE_LENGTH = max(http11.MAX_LINE_LENGTH, 1 << 20)

# Browsers open spare connections and drop them unused, which websockets logs as failures.
_logger = logging.getLogger(__name__)
_logger.addFilter(lambda record: record.msg != "opening handshake failed")


class Server:
    """Listens from its creation, and answers on other threads inside a `with` block."""

    def __init__(self, session: Session, port: int = 0) -> None:
        self._session = session
        self._stopped = Future[Any]()
        self._files = front_end()
        self._token = secrets.token_urlsafe(24)
        self._pages: set[ServerConnection] = set()
        self._last_left: float | None = None
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            cause = (error.strerror or "").partition(" (")[0]
            raise InputError(f"cannot listen on port {port}: {cause}") from error
        self.address = f"http://127.0.0.1:{listener.getsockname()[1]}/{self._token}/"
        self._server = serve(
            self._converse,
            sock=listener,
            process_request=self._route,
            compression=None,
            max_size=session.largest_file + LARGEST_HEADER,
            max_queue=2,
            open_timeout=2,
            close_timeout=1,
            ping_interval=None,  # A pong would wait behind a long request, and loopback needs none.
            server_header=None,
            logger=_logger,
        )

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopped.set_result(None)
        self._server.shutdown()

    @property
    def abandoned(self) -> bool:
        """Whether a page has been open, and the last one has now been closed."""
        if self._pages or self._last_left is None:
            return False
        return time.monotonic() > self._last_left + _RELOAD_SECONDS

    def _route(self, connection: ServerConnection, request: Request) -> Response | None:
        """Return a file or a refusal, or None to let the request become a WebSocket."""
        token, _, name = request.path.partition("?")[0].removeprefix("/").partition("/")
        host, origin = (", ".join(request.headers.get_all(key)) for key in ("Host", "Origin"))
        origins = [f"http://{host}"] if name == "socket" else [f"http://{host}", ""]
        has_token = secrets.compare_digest(token.encode(errors="replace"), self._token.encode())
        if not (has_token and _LOOPBACK.fullmatch(host) and origin in origins):
            return _response(HTTPStatus.FORBIDDEN, "Open the whole address that lifelab printed.\n")
        if name == "socket":
            return None
        if request.path == f"/{token}":
            return _response(HTTPStatus.FOUND, "", Location=f"/{token}/")
        name = name or "index.html"
        media_type = _MEDIA_TYPES.get(name.rpartition(".")[2])
        if media_type is None or name not in self._files:
            return _response(HTTPStatus.NOT_FOUND, "There is no such page.\n")
        return _response(HTTPStatus.OK, self._files[name], media_type)

    def _converse(self, page: ServerConnection) -> None:
        self._pages.add(page)
        try:
            with suppress(ConnectionClosed):
                for message in page:
                    if (request := decode_message(message)) is None:
                        page.close(CloseCode.UNSUPPORTED_DATA)
                        return
                    if (reply := self._answer(*request)) is None:
                        return
                    page.send(encode_message(*reply))
        finally:
            self._last_left = time.monotonic()
            self._pages.remove(page)

    def _answer(self, request: Any, payload: bytes) -> Reply | None:
        """Return the session's reply, or None as soon as the server stops.

        Stopping waits for a connection's thread, so the work is done on one that can be left.
        """
        reply = Future[Reply]()

        def work() -> None:
            try:
                reply.set_result(self._session.answer(request, payload))
            except BaseException as error:
                reply.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        wait([reply, self._stopped], return_when=FIRST_COMPLETED)
        return reply.result() if reply.done() else None


def encode_message(header: Any, payload: bytes = b"") -> bytes:
    """Return a message: the length of its JSON header in four bytes, the header, the payload."""
    text = json.dumps(header, separators=(",", ":")).encode()
    return b"".join([len(text).to_bytes(4), text, payload])


def decode_message(message: str | bytes) -> tuple[Any, bytes] | None:
    """Return a message's header and payload, or None if it is malformed."""
    if isinstance(message, bytes) and (length := int.from_bytes(message[:4])) <= LARGEST_HEADER:
        with suppress(ValueError, RecursionError):
            return json.loads(message[4 : 4 + length]), message[4 + length :]
    return None


def _response(
    status: HTTPStatus, text: str, media_type: str = "text/plain", **more: str
) -> Response:
    body = text.encode()
    content = {"Content-Type": f"{media_type}; charset=utf-8", "Content-Length": str(len(body))}
    headers = Headers({**_POLICY, **content, **more, "Connection": "close"})
    return Response(status.value, status.phrase, headers, body)
