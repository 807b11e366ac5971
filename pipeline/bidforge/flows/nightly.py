"""One night's work as a Prefect flow: generate, check for a regression, export a snapshot, and leave a report."""

import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from httpx import HTTPError
from prefect import Task, flow
from prefect.artifacts import create_markdown_artifact
from prefect.runtime import deployment, flow_run
from prefect.states import Cancelled, State

from bidforge.check.regression import check_workspace
from bidforge.check.reports import write_html
from bidforge.errors import BidforgeError
from bidforge.files import atomic
from bidforge.flows.generation import flow_workspace, generate
from bidforge.flows.progress import say
from bidforge.flows.reporting import markdown
from bidforge.flows.stopping import stop_with_parent
from bidforge.flows.tasks import in_flow_run, plain_task
from bidforge.generate.profile import Profile
from bidforge.store.checks import baseline_for, checks, note_start, standing_failure
from bidforge.store.snapshots import write_snapshot
from bidforge.store.workspace import Workspace

NIGHTS, LATEST_REPORT, LATEST_SNAPSHOT = "nights", "latest.md", "latest.parquet"
ARTIFACT_KEY = "bidforge-morning-report"
TOO_LATE = timedelta(hours=1)  # a machine that slept through its hour should not start a night's work at breakfast

stop_with_parent()  # on import, as a scheduled run spends seconds on reaching the server before its flow begins


@dataclass
class Night:
    """What a night has done so far."""

    workspace: Path
    folder: Path
    version: int | None = None
    baseline: int | None = None  # the last version that passed; 0 for the bare book
    generation: list[str] = field(default_factory=list)
    check: list[str] = field(default_factory=list)
    passed: bool | None = None
    error: str | None = None
    merged: bool = False  # whether its run did
    failing_since: int | None = None  # the version whose failure, tonight or earlier, has not been resolved

    @property
    def headline(self) -> str:
        if self.error:
            return f"The night stopped early: {self.error}"
        if not self.passed:
            return f"Version {self.version} failed the regression check."
        passed = f"Version {self.version} is current, and passed the regression check."
        return passed if self.merged else f"Nothing was merged. {passed}"

    def markdown(self) -> str:
        where = f"--workspace {_quoted(self.workspace)}"
        result, commands = [self.headline], [f"bidforge review {where}"]
        if self.failing_since:
            result.append(
                f"The check has failed since version {self.failing_since}. Nothing goes to {LATEST_SNAPSHOT} "
                "until you mend the book, roll back, or accept the change."
            )
            commands += [f"bidforge rollback {self.baseline} {where}"] if self.baseline else []
            commands.append(f"bidforge check --accept {where}")
        sections = {
            "Result": result,
            "Generation": self.generation,
            "Regression check": self.check,
            "Files": sorted(str(path) for path in self.folder.glob("[!.]*")),
            "Next": commands,
        }
        return markdown(f"Night of {self.folder.name}", sections)


def _quoted(path: Path) -> str:
    return f'"{path}"' if os.name == "nt" else shlex.quote(str(path))


class NightFailed(BidforgeError):
    """A night failed its check or stopped early. It has left its report."""

    def __init__(self, night: Night) -> None:
        super().__init__(night.headline)
        self.night = night


@flow(name="bidforge-nightly", persist_result=False, retries=0)
def nightly(workspace: Path, profile: Profile | None = None) -> Night | State[Any]:
    """Generate, check for a regression, export a snapshot and leave a morning report.

    Args:
        workspace: The folder of the database. A new one is created.
        profile: The keys of configs/default.toml.
    """
    if datetime.now(UTC) - flow_run.scheduled_start_time > TOO_LATE:
        return _skip("it is more than an hour late")
    store, profile = flow_workspace(workspace), profile or Profile()
    try:
        lock = FileLock(store.folder(NIGHTS) / ".night.lock").acquire(blocking=False)
    except Timeout:
        return _skip(f"another night is still running in {store.path}")
    with lock, _reported(store) as night:
        if store.current():  # only the first night starts from scratch
            profile = profile.model_copy(update={"from_scratch": False})
        note_start(store)
        summary = generate(store.path, profile)
        night.generation, night.merged, night.version = summary.lines(), summary.version is not None, store.current()
        night.passed, night.check = _call(check, store.path, night.version, night.folder)
        _call(snapshot, store.path, night.version, night.folder, night.passed)
    if night.error or not night.passed:
        raise NightFailed(night)
    return night


def _call[Returned](step: Task[..., Returned], *arguments: object) -> Returned:
    return (step if in_flow_run() else step.fn)(*arguments)


@plain_task
def check(workspace: Path, version: int, folder: Path) -> tuple[bool, list[str]]:
    """Compare a version with the last that passed."""
    report = check_workspace(workspace, version)
    write_html(report, folder / "check.html")
    if any(record.version == version and record.accepted for record in checks(Workspace(workspace))):
        return True, [*report.lines(), "This version was accepted with `bidforge check --accept`."]
    return report.passed, report.lines()


@plain_task
def snapshot(workspace: Path, version: int, folder: Path, passed: bool) -> None:
    """Export a version, and publish it if it passed."""
    path = folder / f"version-{version}.parquet"
    write_snapshot(Workspace(workspace).database(version), path, "parquet")
    if passed:
        with atomic(folder.parent / LATEST_SNAPSHOT) as temporary:
            shutil.copyfile(path, temporary)


@contextmanager
def _reported(store: Workspace) -> Iterator[Night]:
    """A new night, which leaves a report however it ends, unless it is told to stop."""
    name = datetime.now().strftime("%Y-%m-%d-%H%M%S")
    night = Night(store.path, store.folder(NIGHTS) / name)
    try:
        yield night
    except Exception as error:
        night.error = str(error) or type(error).__name__
        if not isinstance(error, BidforgeError | OSError):
            raise
    finally:
        if night.error or night.passed is not None:
            _report(store, night)


def _report(store: Workspace, night: Night) -> None:
    with suppress(BidforgeError, OSError):  # the store may be what failed
        night.failing_since = failure.version if (failure := standing_failure(store)) else None
        night.baseline = baseline_for(store, night.version or store.current())
    text = night.markdown()
    try:
        for path in (night.folder / "report.md", night.folder.parent / LATEST_REPORT):
            with atomic(path) as temporary:
                temporary.write_text(text, encoding="utf-8")
        say(f"{night.headline} Report: {night.folder / 'report.md'}")
    finally:  # either the disk or the server may be what failed
        if in_flow_run():
            with suppress(HTTPError):
                create_markdown_artifact(text, key=ARTIFACT_KEY)


def _skip(reason: str) -> State[Any]:
    if deployment.id:  # else the caller is there to be told
        say(f"Skipped a run: {reason}")
    return Cancelled(name="Skipped", message=reason)
