"""One run of the pipeline as a Prefect flow."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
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
from bidforge.flows.tasks import PrefectRunner, in_flow_run, stage
from bidforge.generate.profile import Profile
from bidforge.generate.run import Run, open_run
from bidforge.generate.summary import Summary
from bidforge.jobs.runner import InProcess, Runner
from bidforge.store.workspace import Workspace

ARTIFACT_KEY = "bidforge-run-summary"
COMPILING_SECONDS = 8  # a warm-up still going after this long is compiling

begin = stage(Run.begin, each_round=False)
deal = stage(Run.deal)
find_gaps = stage(Run.find_gaps)
optima = stage(Run.optima)
synthesize = stage(Run.synthesize)
write_shards = stage(Run.write_shards)
validate = stage(Run.validate)
merge = stage(Run.merge)
finish = stage(Run.finish, each_round=False)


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
        threadpool_limits(1),
        _runner(profile) as runner,
        open_run(store, profile, runner, report, began) as run,
        progress_bar(began, partial(_share_done, run), lambda: run.status),
    ):
        begin(run)
        while run.more():
            deal(run)
            find_gaps(run)
            optima(run)
            synthesize(run)
            write_shards(run)
            validate(run)
            merge(run)
        finish(run)
    _publish(run.summary)
    return run.summary


def _share_done(run: Run) -> float:
    if run.profile.work:
        return run.summary.rounds / run.profile.work.rounds
    return (time.monotonic() - run.started) / (60 * run.profile.minutes)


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
