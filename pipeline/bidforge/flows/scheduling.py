"""Serving the nightly flow on a cron schedule."""

import hashlib
import tempfile
from collections.abc import Callable
from pathlib import Path
from zoneinfo import available_timezones

from filelock import FileLock, Timeout
from platformdirs import user_state_path
from prefect.client.schemas.schedules import CronSchedule
from prefect.schedules import Cron
from prefect.settings import get_current_settings
from tzlocal import get_localzone_name

from bidforge.caches import cache_folder
from bidforge.errors import BidforgeError, did_you_mean
from bidforge.flows.launching import check_inputs
from bidforge.flows.nightly import NIGHTS, nightly
from bidforge.flows.server import PASSWORD, prefect_server, server_error
from bidforge.generate.profile import Profile
from bidforge.store.workspace import Workspace

Announce = Callable[[dict[str, str]], None]


def checked_schedule(cron: str, timezone: str | None) -> CronSchedule:
    timezone = timezone or get_localzone_name() or "UTC"
    if timezone not in (zones := available_timezones()):
        raise BidforgeError(f"unknown time zone {timezone!r}{did_you_mean(timezone, zones)}")
    try:
        return CronSchedule(cron=cron, timezone=timezone)
    except ValueError:
        raise BidforgeError(
            f'{cron!r} is not a cron schedule: give minute, hour, day, month and weekday, as in "0 1 * * *"'
        ) from None


def _server_home(name: str) -> Path:
    """SQLite needs a local disk, and the workspace may be on a shared one."""
    home = user_state_path("bidforge") / "prefect" / name
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=home).close()
    except OSError:
        if spare := cache_folder(f"prefect/{name}"):
            return spare
        raise
    return home


def serve_nights(workspace: Path, profile: Profile, schedule: CronSchedule, port: int, announce: Announce) -> None:
    """Run the nightly flow on a schedule until stopped."""
    check_inputs(workspace, profile)
    nights = Workspace(workspace.resolve()).folder(NIGHTS)
    name = "workspace-" + hashlib.sha256(bytes(nights.parent)).hexdigest()[:8]
    try:
        lock = FileLock(nights / ".schedule.lock").acquire(blocking=False)
    except Timeout:
        raise BidforgeError(f"another `bidforge schedule` is serving {nights.parent}") from None
    home = None if get_current_settings().api.url else _server_home(name)
    with lock, prefect_server(home, port) as server_ready:
        announce(
            {
                "cron": schedule.cron,
                "timezone": str(schedule.timezone),
                "server": server_ready(),
                "deployment": f"{nightly.name}/{name}",
                "reports": str(nights),
                **({"password_file": str(home / PASSWORD)} if home else {}),
            }
        )
        try:
            nightly.serve(
                name,
                schedule=Cron(schedule.cron, timezone=schedule.timezone),
                parameters={"workspace": str(nights.parent), "profile": profile.model_dump()},
                paused=False,
                print_starting_message=False,
            )
        except Exception as error:  # Prefect has retried for minutes by now, and wraps the cause in several ways
            raise server_error(error) from None
