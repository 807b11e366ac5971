"""Calling a flow from the command line, with the workers and the server that it needs.

They take seconds to start, so they are started before anything slow is imported.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from bidforge.errors import BidforgeError
from bidforge.flows.pools import starting_early
from bidforge.flows.progress import say
from bidforge.flows.server import prefect_server, server_error
from bidforge.generate.profile import Profile

if TYPE_CHECKING:
    from bidforge.flows.nightly import Night
    from bidforge.generate.summary import Summary


def check_inputs(workspace: Path, profile: Profile) -> None:
    """Report a wrong folder or auction, or a fault in the system now, rather than after the kernels have compiled."""
    from bidforge.generate.preparing import named_auctions
    from bidforge.store.workspace import Workspace
    from bidforge.systems.loading import load_system

    Workspace(workspace)
    named_auctions(profile)
    if profile.system:
        load_system(profile.system)


@contextmanager
def _launch(workspace: Path, profile: Profile) -> Iterator[None]:
    with starting_early(profile), prefect_server() as server_ready:
        from httpx import HTTPError

        check_inputs(workspace, profile)
        say("Starting the workers and Prefect")
        import bidforge.flows.generation  # noqa: F401

        server_ready()
        try:
            yield
        except HTTPError as error:
            raise server_error(error) from None


def run_generation(workspace: Path, profile: Profile, started: datetime) -> Summary:
    with _launch(workspace, profile):
        from bidforge.flows.generation import generate

        return generate(workspace.expanduser().absolute(), profile, started)


def run_night(workspace: Path, profile: Profile) -> Night:
    """One night's work, now."""
    with _launch(workspace, profile):
        from prefect.exceptions import CancelledRun

        from bidforge.flows.nightly import NightFailed, nightly

        try:
            return nightly(workspace.expanduser().absolute(), profile)  # type: ignore[return-value]
        except NightFailed as failure:
            return failure.night
        except CancelledRun as skipped:
            raise BidforgeError(str(skipped)) from None
