import json
import shutil
from pathlib import Path

import httpx
import pytest

from bidforge import Bidder
from bidforge.cli import main
from bidforge.errors import BidforgeError
from bidforge.flows.nightly import ARTIFACT_KEY, Night, NightFailed, nightly
from bidforge.flows.scheduling import checked_schedule
from bidforge.generate.profile import Profile, Work
from bidforge.store.workspace import Workspace, file_lock


def test_a_scheduled_night_fires_on_a_real_server(launch, local_run):
    workspace = Workspace(shutil.copytree(local_run.workspace.path, launch.folder / "ws"))
    (launch.folder / "night.toml").write_text("seed = 8\n[work]\nrounds = 1\nboards = 2000\ndeals = 1")
    deals = len(workspace.bank)
    every_ten_seconds = "* * * * * */10"
    process = launch.bidforge(
        "schedule", "--cron", every_ten_seconds, "--config", "night.toml", "--workspace", "ws", "--json"
    )
    facts = json.loads(process.stdout.readline())
    report = Path(facts["reports"]) / "latest.md"
    launch.until(lambda: report.exists() or process.poll() is not None)
    text = report.read_text()

    password = Path(facts["password_file"])
    assert password.stat().st_mode & 0o077 == 0
    login = tuple(password.read_text().strip().split(":"))
    with httpx.Client(base_url=facts["server"], auth=login, trust_env=False, timeout=60) as api:
        artifact = f"/artifacts/{ARTIFACT_KEY}/latest"
        assert launch.until(lambda: api.get(artifact).json().get("data")) == text
        assert api.get(artifact, auth=None).status_code == 401  # as another site's page, or another user, would ask
        assert api.post("/task_runs/count", auth=None).status_code == 401
        checks = {"task_runs": {"name": {"like_": "check"}}}
        launch.until(lambda: api.post("/task_runs/count", json=checks).raise_for_status().json())
    process.kill()
    launch.finish(process)
    launch.assert_nothing_left()

    assert "stopped early" not in text
    assert all(part in text for part in ("## Generation", "## Regression check", "check.html"))
    assert len(workspace.bank) > deals
    assert str(Bidder.open(report.with_suffix(".parquet")).bid("AK2.KQ2.A432.J32", "").call) == "1NT"


def test_nights_do_not_overlap(tmp_path):
    with file_lock(Workspace(tmp_path).folder("nights") / ".night.lock"):
        state = nightly.fn(tmp_path, Profile())
    assert state.is_cancelled() and "another night is still running" in state.message


def test_a_failure_is_never_published_and_stays_in_every_report(tmp_path, monkeypatch):
    book, workspace = tmp_path / "ours.bids", tmp_path / "ws"
    sound = "opening\n  1NT: hcp 15-17, balanced\n"
    profile = Profile(system=str(book), from_scratch=True, merge="review", seed=1, work=Work(rounds=1, boards=500))

    def night():
        try:
            return nightly.fn(workspace, profile)
        except NightFailed as failure:
            return failure.night

    def published():
        return str(Bidder.open(workspace / "nights/latest.parquet").bid("AK2.KQ2.A432.J32", "").call)

    book.write_text(sound)
    first = night()
    assert first.passed and published() == "1NT"

    book.write_text(sound.replace("1NT:", "7NT:"))
    second, third = night(), night()
    for failed in second, third:
        assert (failed.passed, failed.baseline, failed.error) == (False, first.version, None)
    assert third.failing_since == second.version and published() == "1NT"

    with monkeypatch.context() as patch:
        patch.setattr("bidforge.flows.nightly.generate", lambda *_: Path(tmp_path, "absent").read_text())
        assert night().error
    report = (workspace / "nights/latest.md").read_text()
    assert "stopped early" in report and f"has failed since version {second.version}" in report

    assert main(["check", "--accept", "--workspace", str(workspace)]) == 0
    accepted = night()
    assert accepted.passed and not accepted.failing_since and published() == "7NT"


def test_a_regression_is_reported_with_the_way_back():
    night = Night(Path("/my club"), Path("/my club/nights/today"), version=5, baseline=3, check=["<b>"], passed=False)
    night.failing_since = 4
    text = night.markdown()
    assert "Version 5 failed the regression check." in text
    assert "bidforge rollback 3 --workspace '/my club'" in text
    assert "\n\n    <b>\n" in text


def test_a_mistyped_time_zone_gets_the_nearest():
    with pytest.raises(BidforgeError, match="did you mean 'Europe/Paris'"):
        checked_schedule("0 1 * * *", "Europe/Pari")
