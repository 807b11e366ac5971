import json
import shutil
from pathlib import Path

import httpx
import pytest

from bidforge import Bidder
from bidforge.errors import BidforgeError
from bidforge.flows.nightly import ARTIFACT_KEY, Night, Overlap, one_night
from bidforge.flows.scheduling import checked_schedule
from bidforge.generate.profile import Profile
from bidforge.store.workspace import Workspace, file_lock


def test_a_scheduled_night_fires_on_a_real_server(launch, local_run):
    workspace = Workspace(shutil.copytree(local_run.workspace.path, launch.folder / "ws"))
    (launch.folder / "night.toml").write_text("seed = 8\n[work]\nrounds = 1\nboards = 2000\ndeals = 1")
    deals = len(workspace.bank)
    every_half_minute = "* * * * * */30"
    process = launch.bidforge(
        "schedule", "--cron", every_half_minute, "--config", "night.toml", "--workspace", "ws", "--json"
    )
    facts = json.loads(process.stdout.readline())
    report = Path(facts["reports"]) / "latest.md"
    launch.until(lambda: report.exists() or process.poll() is not None)
    text = report.read_text()

    with httpx.Client(base_url=facts["server"], trust_env=False, timeout=60) as api:
        assert api.get(f"/artifacts/{ARTIFACT_KEY}/latest").json()["data"] == text
        assert api.get("/health", headers={"Host": "example.com"}).status_code == 400
        assert api.post("/task_runs/count").status_code == 403  # as another site's page would send it
        token = api.get("/csrf-token", params={"client": "test"}).json()["token"]
        headers = {"Prefect-Csrf-Token": token, "Prefect-Csrf-Client": "test"}
        checks = {"task_runs": {"name": {"like_": "check"}}}
        launch.until(lambda: api.post("/task_runs/count", headers=headers, json=checks).raise_for_status().json())
    process.kill()
    launch.finish(process)
    launch.assert_nothing_left()

    assert "stopped early" not in text
    assert all(part in text for part in ("## Generation", "## Regression check", "check.html"))
    assert len(workspace.bank) > deals
    assert str(Bidder.open(report.with_suffix(".parquet")).bid("AK2.KQ2.A432.J32", "").call) == "1NT"


def test_nights_do_not_overlap(tmp_path):
    with file_lock(Workspace(tmp_path).folder("nights") / ".night.lock"), pytest.raises(Overlap):
        one_night(tmp_path, Profile())


def test_a_regression_is_reported_with_the_way_back():
    night = Night(Path("/my club"), Path("/my club/nights/today"), version=5, baseline=3, check=["<b>"], passed=False)
    text = night.markdown()
    assert "Version 5 failed the regression check." in text
    assert "bidforge rollback 3 --workspace '/my club'" in text
    assert "\n\n    <b>\n" in text


def test_a_mistyped_time_zone_gets_the_nearest():
    with pytest.raises(BidforgeError, match="did you mean 'Europe/Paris'"):
        checked_schedule("0 1 * * *", "Europe/Pari")
