"""Serving the pages with waitress."""

import logging
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress

from waitress.server import create_server

from bidforge.errors import BidforgeError
from bidforge.review import conventions, evidence, practice, queue
from bidforge.review.desk import Desk
from bidforge.shards import log
from bidforge.web.app import LOOPBACK, MAX_REQUEST, create_app

THREADS = 8


def warm_up(desk: Desk) -> None:
    """Read the workspace and load the compiled kernels, so that the first page is as quick as the rest."""
    for item in queue.select(desk, queue.Filter(), count=1)[0]:
        with suppress(BidforgeError):  # its own page will say what is wrong with it
            evidence.impact(desk, item)
    with suppress(BidforgeError):  # a system file may have moved
        conventions.conventions(desk)
    practice.advice(desk.database, practice.deal(desk.database, "", 0), [])


def serve(desk: Desk, host: str, port: int, names: Sequence[str], announce: Callable[[str], None]) -> None:
    """Serve until interrupted. `announce` gets the address once the pages answer."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise BidforgeError(f"cannot listen on {host}, port {port}: {error.strerror}; try another --port") from None
    with listener:
        if host not in LOOPBACK:
            log.warning("bidforge: the pages have no password: whoever can reach %s can change the database", host)
        warm_up(desk)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        app = create_app(desk, [host, *names])
        server = create_server(app, sockets=[listener], threads=THREADS, max_request_body_size=MAX_REQUEST)
        announce(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/")
        server.run()
