"""The Prefect server that flows report to: the user's if one is configured, and otherwise our own on loopback.

Prefect is slow to import, so this module imports it only inside functions: a run starts its workers first.
"""

import asyncio
import gc
import logging
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bidforge.errors import BidforgeError
from bidforge.flows import OWN_HOME, QUIET
from bidforge.jobs.workers import ONE_THREAD, Child, WorkerLost

LOOPBACK = "127.0.0.1"
PATIENCE_SECONDS = 10  # for a server or scheduler to answer at all
_PASSING = {"PREFECT_SERVER_DATABASE_CONNECTION_URL": "sqlite+aiosqlite:///:memory:", "PREFECT_UI_ENABLED": "false"}
_LASTING = {
    "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
    "PREFECT_SERVER_CSRF_PROTECTION_ENABLED": "true",
    "PREFECT_SERVER_UI_STATIC_DIRECTORY": "ui",  # in its home, and not in the installed package
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "flow_runs",
    "PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD": "P14D",
    **{
        f"PREFECT_SERVER_SERVICES_{service}_ENABLED": "false"
        for service in ("EVENT_PERSISTER", "TRIGGERS", "FOREMAN", "PAUSE_EXPIRATIONS", "CLEANUP_RECONCILER")
    },
}


def check_server() -> str | None:
    """The address of the configured server, which must answer; None if there is none."""
    from prefect.client.orchestration import get_client
    from prefect.settings import get_current_settings, temporary_settings

    if not (url := get_current_settings().api.url):
        return None
    try:
        with (
            temporary_settings({"client.max_retries": 0, "api.request_timeout": PATIENCE_SECONDS}),
            get_client(sync_client=True) as client,
        ):
            client.read_flows(limit=1)
    except Exception as error:
        raise server_error(error) from None
    return url


def server_error(error: BaseException) -> BidforgeError:
    from prefect.settings import get_current_settings

    address = str(get_current_settings().api.url).rpartition("@")[2]  # without a password
    cause = str(error.__cause__ or error).partition("\n")[0] or type(error).__name__
    return BidforgeError(
        f"cannot use the Prefect server at {address} ({cause}): start it, or unset PREFECT_API_URL to use a private one"
    )


@contextmanager
def prefect_server(home: Path | None = None, port: int = 0) -> Iterator[Callable[[], str]]:
    """Start a server unless one is configured. Gives a function that waits for it and returns its address.

    With a `home` it keeps history there, fires schedules and serves Prefect's pages. Without, it serves one run from
    memory.
    """
    from prefect.context import refresh_global_settings_context
    from prefect.settings import get_current_settings

    logging.getLogger("bidforge").propagate = False  # our warnings must not go to Prefect's silenced console
    if get_current_settings().api.url:
        url = str(check_server())
        yield lambda: url
        return

    folder = home or OWN_HOME
    folder.mkdir(parents=True, exist_ok=True)
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    settings = QUIET | (_LASTING if home else _PASSING) | {"PREFECT_HOME": str(folder)}
    child = Child(inherited | ONE_THREAD | settings, folder)
    child.send(_start_server, port, home is not None)

    def ready() -> str:
        try:
            url = child.receive()
        except WorkerLost:
            raise BidforgeError(f"the Prefect server in {folder} did not start") from None
        bypass = os.environ.get("no_proxy", os.environ.get("NO_PROXY", ""))
        os.environ.update(PREFECT_API_URL=url, no_proxy=bypass if bypass == "*" else f"{LOOPBACK},{bypass}")
        if not home:
            os.environ.update(PREFECT_LOGGING_TO_API_ENABLED="false", PREFECT_CLIENT_CSRF_SUPPORT_ENABLED="false")
        refresh_global_settings_context()
        return url

    try:
        yield ready
    finally:
        _flush_events()
        child.stop()


def _flush_events() -> None:
    """Prefect would do this at exit, and wait in vain for the server that we have stopped by then."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    EventsWorker.drain_all(timeout=1)
    APILogWorker.drain_all(timeout=1)


def _start_server(port: int, lasting: bool) -> str:
    """In the child: serve Prefect's API from a thread, and return its address once it answers."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise BidforgeError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}") from None
    origin = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
    os.environ.update(PREFECT_SERVER_CORS_ALLOWED_ORIGINS=origin, PREFECT_UI_API_URL="/api")

    gc.disable()  # importing makes many objects and no garbage
    import uvicorn
    from prefect.server.api.server import create_app
    from starlette.middleware.trustedhost import TrustedHostMiddleware

    app = create_app(ephemeral=not lasting, final=True)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])
    # The lifespan replays every migration (6 s) and starts the background services. One run needs neither.
    server = uvicorn.Server(uvicorn.Config(app, lifespan="on" if lasting else "off", log_level="critical"))
    gc.freeze()
    gc.enable()

    async def serve() -> None:
        if not lasting:
            await _create_tables()
        await server.serve([listener])

    thread = threading.Thread(target=asyncio.run, args=(serve(),), daemon=True)
    thread.start()
    while not server.started:
        if not thread.is_alive():
            raise BidforgeError(f"the Prefect server did not start; deleting {Path.cwd()} resets it")
        time.sleep(0.01)
    return f"{origin}/api"


async def _create_tables() -> None:
    from prefect.server.database import provide_database_interface
    from sqlalchemy.schema import CreateIndex, CreateTable

    database = provide_database_interface()
    async with (await database.engine()).begin() as connection:
        for table in database.Base.metadata.tables.values():
            await connection.execute(CreateTable(table))
            for index in table.indexes:
                await connection.execute(CreateIndex(index, if_not_exists=True))  # Prefect declares one twice
