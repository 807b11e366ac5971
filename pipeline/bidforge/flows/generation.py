"""One run of the pipeline as a Prefect flow."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from httpx import HTTPError
from prefect import flow
from prefect.artifacts import create_markdown_artifact
from prefect.runtime import deployment
from threadpoolctl import threadpool_limits

from bidforge.errors import BidforgeError
from bidforge.flows.pools import worker_pool
from bidforge.flows.progress import progress_bar, say
from bidforge.flows.reporting import markdown, report
from bidforge.flows.tasks import PrefectRunner, in_flow_run
from bidforge.generate import run as running
from bidforge.generate.profile import Profile
from bidforge.generate.summary import Summary
from bidforge.jobs.runner import InProcess, Runner
from bidforge.store.workspace import Workspace

ARTIFACT_KEY = "bidforge-run-summary"
COMPILING_SECONDS = 8  # a warm-up still going after this long is compiling


@flow(name="bidforge-generate", persist_result=False, retries=0)
def generation(workspace: Path, profile: Profile | None = None, started: datetime | None = None) -> Summary:
    """Find the gaps in a workspace's database, write entries for them, and merge those that pass.

    Args:
        workspace: The folder of the database. A new one is created.
        profile: The keys of configs/default.toml.
        started: The time from which the profile's minutes count, if not from now.
    """
    profile = profile or Profile()
    began = time.monotonic() - (time.time() - started.timestamp() if started else 0)
    store = flow_workspace(workspace)
    with (
        progress_bar(began, lambda: (time.monotonic() - began) / 60 / profile.minutes, lambda: ""),
        threadpool_limits(1),
        _runner(profile) as runner,
    ):
        summary = running.generate(store, profile, runner, report, began)
    _publish(summary)
    return summary


def flow_workspace(path: Path) -> Workspace:
    if deployment.id and not path.expanduser().is_absolute():
        raise BidforgeError(
            f"give the workspace as a full path, not {path}: a Prefect worker runs in a folder that it then deletes"
        )
    return Workspace(path)


@contextmanager
def _runner(profile: Profile) -> Iterator[Runner]:
    if not in_flow_run():
        yield InProcess()
        return
    with worker_pool(profile) as pool:
        if not pool.wait_until_warm(COMPILING_SECONDS):
            report("Compiling, which only the first run needs")
        pool.wait_until_warm()
        yield PrefectRunner(pool)


class _Unreported(Exception):
    """The run is complete and stored, but the server no longer answers."""

    def __init__(self, summary: Summary) -> None:
        self.summary = summary


def _publish(summary: Summary) -> None:
    if in_flow_run():
        try:
            create_markdown_artifact(markdown(f"Run {summary.run}", {"Summary": summary.lines()}), key=ARTIFACT_KEY)
        except HTTPError as error:
            raise _Unreported(summary) from error


def generate(workspace: Path, profile: Profile, started: datetime | None = None) -> Summary:
    """Call the flow. A finished run keeps its summary even if the server has been lost meanwhile."""
    try:
        return generation(workspace, profile, started)
    except (HTTPError, _Unreported) as error:
        cause: BaseException | None = error
        while not isinstance(cause, _Unreported):  # Prefect fails again as it tries to record the failure
            if cause is None:
                raise
            cause = cause.__context__
        say("The Prefect server has stopped answering. The run is complete and stored.")
        return cause.summary
