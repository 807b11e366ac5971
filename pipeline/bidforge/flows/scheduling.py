"""Serving the nightly flow on a cron schedule, or running one night now."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from zoneinfo import available_timezones

from filelock import FileLock, Timeout
from httpx import HTTPError
from platformdirs import user_state_path
from prefect import flow
from prefect.client.schemas.schedules import CronSchedule
from prefect.schedules import Cron
from tzlocal import get_localzone_name

from bidforge.errors import BidforgeError, did_you_mean
from bidforge.flows.generation import check_inputs
from bidforge.flows.nightly import FLOW_NAME, NIGHTS, Night, nightly, one_night
from bidforge.flows.server import prefect_server, server_error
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


def serve_nights(workspace: Path, profile: Profile, schedule: CronSchedule, port: int, announce: Announce) -> None:
    """Run the nightly flow on a schedule until stopped."""
    check_inputs(workspace, profile)
    nights = Workspace(workspace.resolve()).folder(NIGHTS)
    name = "workspace-" + hashlib.sha256(bytes(nights.parent)).hexdigest()[:8]
    try:
        lock = FileLock(nights / ".schedule.lock").acquire(blocking=False)
    except Timeout:
        raise BidforgeError(f"another `bidforge schedule` is serving {nights.parent}") from None
    # SQLite needs a local disk, and the workspace may be on a shared one.
    with lock, prefect_server(user_state_path("bidforge") / "prefect" / name, port) as server_ready:
        announce(
            {
                "cron": schedule.cron,
                "timezone": str(schedule.timezone),
                "server": server_ready(),
                "deployment": f"{nightly.name}/{name}",
                "reports": str(nights),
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


def run_night(workspace: Path, profile: Profile) -> Night:
    """One night's work, now."""
    with prefect_server() as server_ready:
        check_inputs(workspace, profile)
        server_ready()
        try:
            return flow(name=FLOW_NAME, persist_result=False, retries=0)(one_night)(workspace.resolve(), profile)
        except HTTPError as error:
            raise server_error(error) from None
