"""One run of the pipeline as a Prefect flow, with everything that it needs started before it and stopped after it.

The workers and the server take seconds to start, so this module starts them before it imports anything slow.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bidforge.flows.server import prefect_server, server_error
from bidforge.generate.profile import Profile
from bidforge.jobs.runner import Returned
from bidforge.jobs.workers import Workers, usable_cores

if TYPE_CHECKING:
    from bidforge.flows.tasks import PrefectRunner
    from bidforge.generate.run import Summary

Progress = Callable[[str], None]
COMPILING_SECONDS = 8  # a warm-up still going after this long is compiling
# Dask pickles the flow's function with every task, so that function cannot hold the runner itself.
_body: ContextVar[Callable[[], None]] = ContextVar("body")


def to_stderr(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def run_generation(workspace: Path, profile: Profile, started: float, progress: Progress = to_stderr) -> "Summary":
    """Generate into a workspace. The profile's minutes count from `started`, a reading of `time.monotonic`."""
    with starting_runner(profile, warm_up, progress) as runner_ready:
        check_inputs(workspace, profile)
        from bidforge.generate.run import generate
        from bidforge.store.workspace import Workspace

        runner, store = runner_ready(), Workspace(workspace)
        parameters = {"workspace": str(store.path), **profile.model_dump()}
        return run_flow(lambda report: generate(store, profile, runner, report, started), runner, parameters, progress)


def warm_up() -> None:
    from bidforge.generate import warming

    warming.warm_up()


def check_inputs(workspace: Path, profile: Profile) -> None:
    """Report a wrong folder or a fault in the system now, rather than after the kernels have compiled."""
    from bidforge.store.workspace import Workspace
    from bidforge.systems.loading import load_system

    Workspace(workspace)
    if profile.system:
        load_system(profile.system)


@contextmanager
def starting_runner(
    profile: Profile, warm_up: Callable[[], object], progress: Progress
) -> Iterator[Callable[[], "PrefectRunner"]]:
    """Start what a profile's tasks need. Gives a function that returns the runner once workers and server are ready."""
    with ExitStack() as stack:
        count = profile.workers or usable_cores()
        pool = None if profile.dask_address else stack.enter_context(Workers(count, warm_up))
        server_ready = stack.enter_context(prefect_server())

        def ready() -> "PrefectRunner":
            if pool is None:
                from bidforge.flows.cluster import DaskRunner

                runner = DaskRunner(str(profile.dask_address))
                stack.callback(runner.stop)
                server_ready()
                runner.prepare(warm_up)
                return runner
            from bidforge.flows.tasks import LocalRunner

            server_ready()
            if not pool.warm.wait(COMPILING_SECONDS):
                progress("Compiling, which only the first run needs")
                pool.warm.wait()
            return LocalRunner(pool)

        yield ready


def run_flow(
    work: Callable[[Progress], Returned], runner: "PrefectRunner", parameters: dict[str, Any], progress: Progress
) -> Returned:
    """Do some work as a flow run, whose parameters and progress show on the server."""
    from httpx import HTTPError
    from prefect import flow, get_run_logger

    finished = []  # not returned through Prefect, so that it survives the loss of the server

    def report(line: str) -> None:
        progress(line)
        get_run_logger().info(line)

    def body() -> None:
        try:
            finished.append(work(report))
        finally:
            runner.stop()

    as_flow = flow(name="bidforge-generate", task_runner=runner.task_runner, persist_result=False, retries=0)
    token = _body.set(body)
    try:
        as_flow(_generation)(parameters)
    except HTTPError as error:
        if not finished:
            raise server_error(error) from None
        progress("The Prefect server has stopped answering. The run is complete and stored.")
    finally:
        _body.reset(token)
    return finished[0]


def _generation(settings: dict[str, Any]) -> None:
    """Find gaps, propose entries, validate them and merge the good ones."""
    _body.get()()
