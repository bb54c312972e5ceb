"""Serves a built site to this computer alone."""

from __future__ import annotations

import functools
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import TCPServer


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        """Keep the terminal for the address."""


class _LoopbackServer(ThreadingHTTPServer):
    def server_bind(self) -> None:
        # HTTPServer's own version looks up the host's name, which can reach the network.
        TCPServer.server_bind(self)
        self.server_port = self.server_address[1]

    def handle_error(self, request: object, client_address: object) -> None:
        """A browser that hangs up in the middle of a page is no news."""


def local_server(folder: Path) -> ThreadingHTTPServer:
    """Listens on a free port that only this computer can reach."""
    return _LoopbackServer(("127.0.0.1", 0), functools.partial(_QuietHandler, directory=folder))
