"""Stages and their jobs as Prefect tasks. Outside a flow run, as under `generation.fn`, they are plain calls.

Prefect searches a task's arguments, and keeps its result until the flow ends. So a task here is given one opaque
object, and returns nothing: a night's memory stays flat.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial, wraps
from typing import Any, Protocol

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run, task_run
from prefect.states import State
from prefect.task_runners import ThreadPoolTaskRunner
from prefect.utilities.annotations import quote

from bidforge.jobs.runner import WorkerPool
from bidforge.jobs.workers import WorkerLost

RETRIES = 2
plain_task = partial(task, cache_policy=NO_CACHE, persist_result=False)


class _InRounds(Protocol):
    @property
    def round(self) -> int: ...


def in_flow_run() -> bool:
    return flow_run.id is not None


def stage[Run: _InRounds](function: Callable[[Run], None], *, each_round: bool = True) -> Callable[[Run], None]:
    """Make a task of a stage. A run of `find_gaps` is named like `find-gaps-round-3`."""
    name = function.__name__.replace("_", "-")

    def call(run: Run) -> None:  # Prefect would take the `self` of a method for a task bound to an object
        function(run)

    call.__doc__ = function.__doc__
    as_task = plain_task(call, name=name, task_run_name=name + "-round-{run.round}" * each_round)

    @wraps(function)
    def run_stage(run: Run) -> None:
        if in_flow_run():
            as_task(quote(run))
        else:
            function(run)

    return run_stage


class _Handover[Returned]:
    """One job on its way to a worker, and then its result."""

    result: Returned

    def __init__(self, name: str, call: Callable[[], Returned]) -> None:
        self.name, self.call = name, call

    def take(self) -> Returned:
        """Leave it empty, since Prefect holds on to it for as long as the task's events are unsent."""
        del self.call
        return vars(self).pop("result")


def run_job(job: _Handover[Any]) -> None:
    """Wait for a worker to do one shard of a stage's work."""
    job.result = job.call()


def _worker_was_lost(task: object, task_run: object, state: State[Any]) -> bool:
    return isinstance(state.data, WorkerLost)


@cache
def _job_task(kind: str) -> Task[..., Any]:
    return plain_task(
        run_job, name=f"{kind} job", task_run_name="{job.name}", retries=RETRIES, retry_condition_fn=_worker_was_lost
    )


class PrefectRunner:
    """A `Runner` whose jobs are tasks. Each is a thread that hands its job to a pool, so workers never load Prefect."""

    def __init__(self, pool: WorkerPool) -> None:
        self._pool, self.workers = pool, pool.count

    def map[Job, Returned](
        self, stage: str, function: Callable[[Job], Returned], jobs: Sequence[Job]
    ) -> list[Returned]:
        prefix = f"{task_run.name}-{stage}" if task_run.name else stage
        handovers = [
            _Handover(f"{prefix}-{number}", partial(self._pool.call, function, job))
            for number, job in enumerate(jobs, 1)
        ]
        # One thread more than workers, so that none of them waits for Prefect's bookkeeping.
        with ThreadPoolTaskRunner[Any](max_workers=self.workers + 1) as threads:
            try:
                for future in [threads.submit(_job_task(stage), {"job": job}) for job in handovers]:
                    future.result()
            except BaseException:
                self._pool.stop()  # or the jobs in progress would be waited for
                raise
        return [job.take() for job in handovers]
