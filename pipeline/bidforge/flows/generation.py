"""One run of the pipeline as a Prefect flow, with everything that it needs started before it and stopped after it.

The workers and the server take seconds to start, so this module starts them before it imports anything slow.
"""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from bidforge.flows.server import prefect_server, server_error
from bidforge.flows.workers import Workers
from bidforge.generate.profile import Profile

if TYPE_CHECKING:
    from bidforge.flows.tasks import PrefectRunner
    from bidforge.generate.run import Summary

Progress = Callable[[str], None]
COMPILING_SECONDS = 8  # a warm-up still going after this long is compiling


def to_stderr(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def run_generation(workspace: Path, profile: Profile, started: float, progress: Progress = to_stderr) -> "Summary":
    """Generate into a workspace. The profile's minutes count from `started`, a reading of `time.monotonic`."""
    with started_runner(profile, warm_up, progress) as runner:
        return _run_flow(workspace.resolve(), profile, runner, started, progress)


def warm_up() -> None:
    from bidforge.generate import run

    run.warm_up()


@contextmanager
def started_runner(profile: Profile, warm_up: Callable[[], object], progress: Progress) -> Iterator["PrefectRunner"]:
    """The runner that a profile asks for, with warm workers and a Prefect server that answers."""
    with ExitStack() as stack:
        pool = None if profile.dask_address else stack.enter_context(Workers(profile.workers or cores(), warm_up))
        server_ready = stack.enter_context(prefect_server())
        check_inputs(profile)
        if pool:
            from bidforge.flows.tasks import LocalRunner

            server_ready()
            if not pool.warm.wait(COMPILING_SECONDS):
                progress("Compiling, which only the first run needs")
                pool.warm.wait()
            yield LocalRunner(pool)
        else:
            from bidforge.flows.cluster import DaskRunner

            runner = DaskRunner(str(profile.dask_address))
            stack.callback(runner.stop)
            server_ready()
            runner.prepare(warm_up)
            yield runner


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def check_inputs(profile: Profile) -> None:
    """Report a fault in the system now, rather than after the kernels have compiled."""
    if profile.system:
        from bidforge.systems.loading import load_system

        load_system(profile.system)


def _run_flow(
    workspace: Path, profile: Profile, runner: "PrefectRunner", started: float, progress: Progress
) -> "Summary":
    from httpx import HTTPError
    from prefect import flow, get_run_logger

    from bidforge.generate.run import generate
    from bidforge.store.workspace import Workspace

    finished: list[Summary] = []

    def report(line: str) -> None:
        progress(line)
        get_run_logger().info(line)

    @flow(name="bidforge-generate", task_runner=runner.task_runner, persist_result=False, retries=0)
    def generation(workspace: Path, profile: Profile) -> None:
        try:
            finished.append(generate(Workspace(workspace), profile, runner, report, started))
        finally:
            runner.stop()

    try:
        generation(workspace, profile)
    except HTTPError as error:
        if not finished:
            raise server_error(error) from None
        progress("The Prefect server has stopped answering. The run is complete and stored.")
    return finished[0]
