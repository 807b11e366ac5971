import json

import pytest

distributed = pytest.importorskip("distributed")

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def test_dask_gives_the_local_database_though_it_loses_a_worker(launch, server, local_run):
    found = launch.folder / "scheduler.json"
    launch.python("-m", "dask", "scheduler", *LOOPBACK, "--port", 0, "--scheduler-file", found)
    address = json.loads(launch.until(lambda: found.exists() and found.read_text()))["address"]
    options = (address, *LOOPBACK, "--nthreads", 1, "--no-nanny")
    workers = {name: launch.python("-m", "dask", "worker", *options, "--name", name) for name in ("a", "b")}

    with distributed.Client(address, set_as_default=False) as client:
        client.wait_for_workers(2)
        names = {worker: facts["name"] for worker, facts in client.scheduler_info()["workers"].items()}
        run = launch.generate(settings=f"dask_address = {address!r}", server=server)

        ready = launch.folder / "ws" / "scratch"  # the workers are warm, and the run has begun

        def working():
            assert run.poll() is None, launch.finish(run)
            return [worker for worker, keys in client.processing().items() if keys and ready.exists()]

        workers[names[launch.until(working)[0]]].kill()
        status, _, errors = launch.finish(run)
        assert status == 0, errors
        assert len(client.nthreads()) == 1
    local_run.assert_same_database(launch.folder / "ws")
