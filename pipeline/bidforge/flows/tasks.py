"""The runner that makes a Prefect task of each job, and its form for one machine."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect.context import FlowRunContext
from prefect.futures import PrefectFuture
from prefect.states import State
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from bidforge.jobs.runner import Job, Returned
from bidforge.jobs.workers import WorkerLost, Workers

RETRIES = 2


def _do(job: Callable[[], Any]) -> Any:
    return job()


def _worker_was_lost(task: object, task_run: object, state: State[Any]) -> bool:
    return isinstance(state.data, WorkerLost)


@cache
def _task(stage: str) -> Task[..., Any]:
    return Task(
        _do,
        name=stage,
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=RETRIES,
        retry_condition_fn=_worker_was_lost,
    )


class PrefectRunner:
    """A `Runner` for use inside a flow that was given its `task_runner`."""

    workers: int
    task_runner: TaskRunner[Any]

    def map(self, stage: str, function: Callable[[Job], Returned], jobs: Sequence[Job]) -> list[Returned]:
        # Prefect searches and copies arguments that are collections or dataclasses, but leaves a partial alone.
        futures = [_task(stage).submit(self.bind(function, job)) for job in jobs]
        results = [self.result(future) for future in futures]
        if context := FlowRunContext.get():  # it would hold every result until the flow ends
            context.run_results.clear()
            context.task_run_assets.clear()
        return results

    def bind(self, function: Callable[[Job], Returned], job: Job) -> Callable[[], Returned]:
        return partial(function, job)

    def result(self, future: PrefectFuture[Returned]) -> Returned:
        return future.result()

    def stop(self) -> None:
        """Abandon the jobs in progress, which the flow would otherwise wait for as it ends."""


class LocalRunner(PrefectRunner):
    """Each task is a thread that hands its job to a worker process, so the workers never load Prefect."""

    def __init__(self, pool: Workers) -> None:
        self._pool = pool
        self.workers = pool.count
        self.task_runner = ThreadPoolTaskRunner(max_workers=pool.count)

    def bind(self, function: Callable[[Job], Returned], job: Job) -> Callable[[], Returned]:
        return partial(self._pool.call, function, job)

    def stop(self) -> None:
        self._pool.stop()
