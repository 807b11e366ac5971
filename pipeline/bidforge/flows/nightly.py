"""One night's work as a Prefect flow: generate, check for a regression, export a snapshot, and leave a report."""

import shlex
import shutil
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from prefect import flow, task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run
from prefect.states import Cancelled, Completed, Failed, State

from bidforge.errors import BidforgeError
from bidforge.files import atomic
from bidforge.flows.generation import run_generation, to_stderr
from bidforge.flows.stopping import stop_with_parent
from bidforge.generate.profile import Profile
from bidforge.store.workspace import Workspace

NIGHTS, LATEST_REPORT, LATEST_SNAPSHOT = "nights", "latest.md", "latest.parquet"
FLOW_NAME, ARTIFACT_KEY = "bidforge-nightly", "bidforge-morning-report"
TOO_LATE = timedelta(hours=1)  # a machine that slept through its hour should not start a night's work at breakfast

stop_with_parent()  # on import, as a scheduled run spends seconds on reaching the server before its flow begins


class Overlap(BidforgeError):
    """The night before has not finished."""


@dataclass
class Night:
    """What a night has done so far."""

    workspace: Path
    folder: Path
    version: int | None = None
    baseline: int | None = None
    generation: list[str] = field(default_factory=list)
    check: list[str] = field(default_factory=list)
    passed: bool | None = None
    error: str | None = None

    @property
    def headline(self) -> str:
        if self.error:
            return f"The night stopped early: {self.error}"
        if not self.passed:
            return f"Version {self.version} failed the regression check."
        if self.version == self.baseline:
            return f"Nothing was merged. Version {self.version} is still current."
        return f"Version {self.version} is current, and passed the regression check."

    def markdown(self) -> str:
        where = f"--workspace {shlex.quote(str(self.workspace))}"
        commands = [f"bidforge review {where}"]
        if self.passed is False and self.baseline != self.version:
            commands.append(f"bidforge rollback {self.baseline} {where}")
        sections = {
            "Result": [self.headline],
            "Generation": self.generation,
            "Regression check": self.check,
            "Files": sorted(str(path) for path in self.folder.glob("[!.]*")),
            "Next": commands,
        }
        parts = [f"# Night of {self.folder.name}"]
        for title, lines in sections.items():
            if lines:  # indented, so that users' text stays text
                parts += [f"## {title}", "\n".join(f"    {line}" for line in "\n".join(lines).splitlines())]
        return "\n\n".join(parts) + "\n"


@task(name="check", cache_policy=NO_CACHE, persist_result=False)
def _check(workspace: Path, version: int, baseline: int, folder: Path) -> tuple[bool, list[str]]:
    from bidforge.check.regression import check_workspace
    from bidforge.check.reports import write_html

    report = check_workspace(workspace, version, baseline)
    write_html(report, folder / "check.html")
    return report.passed, report.lines()


@task(name="snapshot", cache_policy=NO_CACHE, persist_result=False)
def _export(workspace: Path, version: int, folder: Path, passed: bool) -> None:
    from bidforge.store.snapshots import write_snapshot

    snapshot = folder / f"version-{version}.parquet"
    write_snapshot(Workspace(workspace).database(version), snapshot, "parquet")
    if passed:
        with atomic(folder.parent / LATEST_SNAPSHOT) as temporary:
            shutil.copyfile(snapshot, temporary)


def _work(night: Night, profile: Profile, started: float) -> None:
    store = Workspace(night.workspace)
    if began := store.current():  # only the first night starts from scratch
        profile = profile.model_copy(update={"from_scratch": False})
    summary = run_generation(night.workspace, profile, started)
    night.generation = summary.lines()
    night.version, night.baseline = store.current(), began or summary.parent
    night.passed, night.check = _check(night.workspace, night.version, night.baseline, night.folder)
    _export(night.workspace, night.version, night.folder, night.passed)


def _report(night: Night) -> None:
    text = night.markdown()
    create_markdown_artifact(text, key=ARTIFACT_KEY)  # first, since the disk may be what failed
    for path in (night.folder / "report.md", night.folder.parent / LATEST_REPORT):
        with atomic(path) as temporary:
            temporary.write_text(text, encoding="utf-8")
    to_stderr(f"{night.headline} Report: {night.folder / 'report.md'}")


def _skip(reason: str) -> State[Any]:
    to_stderr(f"Skipped a run: {reason}")
    return Cancelled(name="Skipped", message=reason)


def one_night(workspace: Path, profile: Profile) -> Night:
    """Call inside a flow. Raises Overlap if a night is running in the workspace."""
    started = time.monotonic()
    nights = Workspace(workspace).folder(NIGHTS)
    try:
        lock = FileLock(nights / ".night.lock").acquire(blocking=False)
    except Timeout:
        raise Overlap(f"another night is still running in {workspace}") from None
    with lock:
        night = Night(nights.parent, nights / datetime.now().strftime("%Y-%m-%d-%H%M%S"))
        try:
            _work(night, profile, started)
        except Exception as error:
            night.error = str(error) or type(error).__name__
            if not isinstance(error, BidforgeError | OSError):
                raise
        finally:
            if night.error or night.passed is not None:  # else it was told to stop
                _report(night)
    return night


@flow(name=FLOW_NAME, persist_result=False, retries=0)
def nightly(workspace: Path, profile: Profile) -> State[Any]:
    """Generate, check, export a snapshot and leave a morning report."""
    if datetime.now(UTC) - flow_run.scheduled_start_time > TOO_LATE:
        return _skip("it is more than an hour late")
    try:
        night = one_night(workspace, profile)
    except Overlap as overlap:
        return _skip(str(overlap))
    return (Completed if night.passed and not night.error else Failed)(message=night.headline)
