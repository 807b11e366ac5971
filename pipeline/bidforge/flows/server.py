"""The Prefect server that flows report to: the user's if one is configured, or else `prefect server start` on loopback.

Prefect is slow to import, so this module imports it only inside functions: a run starts its workers first.
"""

import atexit
import logging
import os
import runpy
import secrets
import shutil
import socket
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

from bidforge.caches import cache_folder
from bidforge.errors import BidforgeError
from bidforge.files import atomic
from bidforge.flows import QUIET
from bidforge.jobs.workers import ONE_THREAD, Child

LOOPBACK = "127.0.0.1"
PATIENCE_SECONDS = 10  # for a running server to answer
STARTING_SECONDS = 600
DATABASE, LOG, PASSWORD = "prefect.db", "server.log", "password"  # in a private server's home
_SETTINGS = {
    "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
    "PREFECT_UI_API_URL": "/api",
    "PREFECT_SERVER_UI_STATIC_DIRECTORY": "ui",  # in its home, and not in the installed package
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "flow_runs",
    "PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD": "P14D",
    **{
        f"PREFECT_SERVER_SERVICES_{service}_ENABLED": "false"
        for service in ("EVENT_PERSISTER", "TRIGGERS", "FOREMAN", "PAUSE_EXPIRATIONS", "CLEANUP_RECONCILER")
    },
}


@contextmanager
def prefect_server(home: Path | None = None, port: int = 0) -> Iterator[Callable[[], str]]:
    """Start a server unless one is configured. Gives a function that waits for it and returns its address.

    With a `home` it keeps history there, fires schedules and serves Prefect's pages. Without, it keeps nothing.
    """
    from prefect.settings import get_current_settings, temporary_settings

    logging.getLogger("bidforge").propagate = False  # our warnings must not go to Prefect's silenced console
    if url := get_current_settings().api.url:
        _check_server()
        yield lambda: url
        return

    server = PrivateServer(home, port)
    bypass = os.environ.get("no_proxy", os.environ.get("NO_PROXY", ""))
    os.environ["no_proxy"] = bypass if bypass == "*" else f"{LOOPBACK},{bypass}"
    access = {"api.url": server.url, "api.auth_string": server.password, "logging.to_api.enabled": home is not None}
    with temporary_settings(access):  # type: ignore[arg-type]
        yield server.ready


def _check_server() -> None:
    from prefect.client.orchestration import get_client
    from prefect.settings import temporary_settings

    try:
        with (
            temporary_settings({"client.max_retries": 0, "api.request_timeout": PATIENCE_SECONDS}),
            get_client(sync_client=True) as client,
        ):
            client.read_flows(limit=1)
    except Exception as error:
        raise server_error(error) from None


def server_error(error: BaseException) -> BidforgeError:
    from prefect.settings import get_current_settings

    address = str(get_current_settings().api.url).rpartition("@")[2]  # without a password
    cause = str(error.__cause__ or error).partition("\n")[0] or type(error).__name__
    return BidforgeError(
        f"cannot use the Prefect server at {address} ({cause}): start it, or unset PREFECT_API_URL to use a private one"
    )


class PrivateServer:
    """It lasts as long as this process, since Prefect sends it a run's last events as Python exits."""

    def __init__(self, home: Path | None, port: int) -> None:
        self._port, self._lasting = _free_port(port), home is not None
        self.url = f"http://{LOOPBACK}:{self._port}/api"
        ending = ExitStack()
        atexit.register(ending.close)
        if home is None:
            home = Path(tempfile.mkdtemp(prefix="bidforge-prefect-"))
            ending.callback(shutil.rmtree, home, ignore_errors=True)
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._home, self.password = home, _password(home / PASSWORD)

        # Building its tables is most of a new server's start-up, so an empty database is kept for the next.
        cache = cache_folder("prefect")
        self._blank = cache / f"blank-{version('prefect')}.db" if cache and not (home / DATABASE).exists() else None
        if self._blank and self._blank.exists():
            with atomic(home / DATABASE) as temporary:
                shutil.copyfile(self._blank, temporary)

        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
        own = {
            "PREFECT_HOME": str(home),
            "PREFECT_SERVER_API_AUTH_STRING": self.password,
            "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": self.url.removesuffix("/api"),
            "PYTHONUTF8": "1",  # for the log
        }
        with (home / LOG).open("wb") as log:
            self._child = Child(inherited | ONE_THREAD | QUIET | _SETTINGS | own, home, log)
        ending.callback(self._child.stop)
        extras = [] if self._lasting else ["--no-services", "--no-ui"]
        self._child.send(_prefect, "server", "start", "--host", LOOPBACK, "--port", str(self._port), *extras)

    def ready(self) -> str:
        deadline = time.monotonic() + STARTING_SECONDS
        while not self._listening():
            if not self._child.alive or time.monotonic() > deadline:
                last = (self._home / LOG).read_text("utf-8", "replace").strip().rpartition("\n")[2]
                remedy = f"; deleting {self._home} resets it" if self._lasting else ""
                raise BidforgeError(f"the Prefect server did not start ({last or 'it gave no reason'}){remedy}")
            time.sleep(0.05)
        if self._blank and not self._blank.exists():
            with (
                suppress(OSError, sqlite3.Error),  # it only saves time
                atomic(self._blank) as temporary,
                closing(sqlite3.connect(self._home / DATABASE)) as database,
            ):
                database.execute("VACUUM INTO ?", [str(temporary)])
        return self.url

    def _listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, self._port)) == 0


def _free_port(wanted: int) -> int:
    try:
        with socket.create_server((LOOPBACK, wanted)) as listener:
            return listener.getsockname()[1]
    except OSError as error:
        raise BidforgeError(f"cannot listen on port {wanted}: {os.strerror(error.errno or 0)}") from None


def _password(path: Path) -> str:
    """Whoever reaches a Prefect server can run code through it: other users, and other sites' pages in a browser."""
    if not path.exists():
        with atomic(path) as temporary:
            temporary.touch(0o600)
            temporary.write_text(f"bidforge:{secrets.token_urlsafe(18)}\n")
    return path.read_text().strip()


def _prefect(*words: str) -> None:
    """In the child: `python -m prefect`. As a command of its own, it would outlive a parent that was killed."""
    sys.argv[1:] = words
    try:
        runpy.run_module("prefect", run_name="__main__", alter_sys=True)
    except Exception as error:
        sys.exit(str(error).partition("\n")[0])
    sys.exit()
