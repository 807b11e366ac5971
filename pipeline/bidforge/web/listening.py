"""Serving an application with waitress."""

import logging
import socket
from collections.abc import Callable

from flask import Flask
from waitress.server import create_server

from bidforge.errors import BidforgeError
from bidforge.web.guards import MAX_REQUEST


def listen(
    make_app: Callable[[], Flask], host: str, port: int, announce: Callable[[str], None], threads: int = 8
) -> None:
    """Serve until interrupted. The port is taken before the application is made, and then its address is announced."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise BidforgeError(f"cannot listen on {host}, port {port}: {error.strerror}; try another --port") from None
    with listener:
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = create_server(make_app(), sockets=[listener], threads=threads, max_request_body_size=MAX_REQUEST)
        announce(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/")
        server.run()
