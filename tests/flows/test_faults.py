import os
import signal
import socket
from pathlib import Path

import pytest


def toy(launch, job, server=None, **variables):
    return launch.python("-c", f"import toy_flow; toy_flow.main({job!r})", server=server, **variables)


def test_a_dead_workers_job_is_done_again(launch, server):
    assert launch.finish(toy(launch, "square_after_dying", server)) == (0, "[0, 1, 4, 9, 16, 25]\n", "ready\n")
    assert (launch.folder / "died").exists()


def test_a_jobs_error_is_one_line_and_is_not_retried(launch, server):
    assert launch.finish(toy(launch, "refuse", server)) == (1, "", "ready\njob 0 is no good\n")
    assert (launch.folder / "tries").read_text().count("0") == 1


def test_prefect_keeps_no_result_of_a_job(launch, server):
    assert launch.finish(toy(launch, "Parcel", server)) == (0, "0\n", "ready\n")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
def test_a_signal_stops_jobs_in_progress(launch, server, stop):
    process = toy(launch, "dawdle", server)
    launch.until((launch.folder / "busy").exists)
    os.killpg(process.pid, stop)
    status, _, errors = launch.finish(process)
    assert status != 0
    assert errors in ("ready\nstopped\n", "ready\nbidforge: stopped\n")
    launch.assert_nothing_left()


def test_a_private_server_needs_no_home_folder_and_nothing_outlives_sigkill(launch):
    (home := launch.folder / "a file").touch()  # so that not even root can write in it
    homeless = {"HOME": str(home), "XDG_CACHE_HOME": str(home), "TMPDIR": str(launch.folder)}
    assert launch.finish(launch.bidforge("generate", "--help", **homeless))[::2] == (0, "")
    process = toy(launch, "dawdle", **homeless)
    launch.until((launch.folder / "busy").exists)
    listening = [link for child in launch.processes() for link in child.net_connections() if link.status == "LISTEN"]
    assert [link.laddr.ip for link in listening] == ["127.0.0.1"]
    assert len(launch.processes()) == 4  # the flow, the server and two workers
    process.kill()
    assert launch.finish(process)[2] == "ready\n"
    launch.assert_nothing_left()


@pytest.mark.parametrize("command", ["generate", "schedule"])
def test_an_unreachable_server_gets_one_line(launch, command):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/api"
        status, output, errors = launch.finish(launch.bidforge(command, "--workspace", "ws", server=url))
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert f"cannot use the Prefect server at {url}" in errors
    launch.assert_nothing_left()


def test_real_runs_survive_faults_at_random_moments(launch):
    script = Path(__file__).parents[1] / "benchmarks" / "faults.py"
    trials = ("--kills", 4, "--full-disks", 1, "--damages", 5, "--races", 1)
    status, output, errors = launch.finish(launch.python(script, *trials, "--seed", 1))
    assert status == 0, errors
    passed = [line for line in output.splitlines() if line.endswith("passed")]
    assert passed == ["SIGKILL: 4 passed", "Full disk: 1 passed", "Damaged shard: 5 passed", "Race: 1 passed"]
