"""Serving the pages."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from flask import Flask

from bidforge.errors import BidforgeError
from bidforge.review import conventions, evidence, practice, queue
from bidforge.review.desk import Desk
from bidforge.shards import log
from bidforge.web.app import create_app
from bidforge.web.guards import LOOPBACK
from bidforge.web.listening import listen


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

    def ready() -> Flask:
        if host not in LOOPBACK:
            log.warning("bidforge: the pages have no password: whoever can reach %s can change the database", host)
        warm_up(desk)
        return create_app(desk, [host, *names])

    listen(ready, host, port, announce)
