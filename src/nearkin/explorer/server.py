"""Serving pages to this computer's browser, and to nothing else."""

import asyncio
import contextlib
import os
import socket
import threading
import webbrowser
from collections.abc import Callable
from typing import Any

from bokeh.application import Application
from bokeh.application.handlers.function import FunctionHandler
from bokeh.server.tornado import BokehTornado
from tornado.httpserver import HTTPServer
from tornado.httputil import HTTPServerRequest
from tornado.ioloop import IOLoop
from tornado.routing import Matcher, Rule, RuleRouter

from nearkin.errors import InputError
from nearkin.explorer.page import Page

_LOOPBACK = "127.0.0.1"


def listen(port: int) -> socket.socket:
    """A socket on loopback. Port 0 is any free one."""
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0).lower()
        raise InputError(
            f"Cannot listen on port {port}: {reason}. Choose another port, or leave it out."
        ) from error
    listener.setblocking(False)
    # A reply is many small writes, each of which would wait for the last one's receipt.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(listener: socket.socket, new_page: Callable[[], Page], open_browser: bool) -> None:
    """Give each visitor a new page, until Ctrl-C."""
    port = listener.getsockname()[1]
    hosts = [f"{name}:{port}" for name in (_LOOPBACK, "localhost")]
    address = f"http://{hosts[0]}/"

    async def run() -> None:
        pages = Application(FunctionHandler(lambda document: new_page().fill(document)))
        application = BokehTornado(pages, extra_websocket_origins=hosts)
        application.initialize(IOLoop.current())
        HTTPServer(RuleRouter([Rule(_OwnOrigin(hosts), application)])).add_socket(listener)
        application.start()
        print(f"Exploring at {address}  Press Ctrl-C to stop.", flush=True)
        if open_browser:  # A terminal's browser would not return before it had its page.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        await asyncio.Event().wait()

    with listener, contextlib.suppress(KeyboardInterrupt):
        asyncio.run(run())


class _OwnOrigin(Matcher):
    """Requests that name this server, and that no other site's page has sent.

    Bokeh checks only the websocket's origin, and the environment can widen even that.
    """

    def __init__(self, hosts: list[str]) -> None:
        self.hosts = {host.removesuffix(":80") for host in hosts}

    def match(self, request: HTTPServerRequest) -> dict[str, Any] | None:
        own = f"http://{request.host}"
        is_own = request.host in self.hosts and request.headers.get("Origin", own) == own
        return {} if is_own else None
