"""What a run needs from whatever schedules its work."""

from collections.abc import Callable, Sequence
from typing import Protocol


class Runner(Protocol):
    workers: int

    def map[Job, Returned](
        self, stage: str, function: Callable[[Job], Returned], jobs: Sequence[Job]
    ) -> list[Returned]:
        """Do each job as one task, starting them in order, and give the results in order.

        The function is at the top level of its module, and jobs are small: paths, seeds and sizes.
        Doing a job twice is harmless.
        """
        ...


class WorkerPool(Protocol):
    """Processes that take jobs from any number of threads."""

    count: int

    def wait_until_warm(self, seconds: float | None = None) -> bool:
        """Whether the kernels have been compiled or loaded within this time."""
        ...

    def call[Returned](self, function: Callable[..., Returned], *arguments: object) -> Returned: ...

    def stop(self) -> None:
        """Abandon the jobs in progress, and take no more."""
        ...


class InProcess:
    """Does the jobs one after another, here."""

    workers = 1

    def map[Job, Returned](
        self, stage: str, function: Callable[[Job], Returned], jobs: Sequence[Job]
    ) -> list[Returned]:
        return [function(job) for job in jobs]
