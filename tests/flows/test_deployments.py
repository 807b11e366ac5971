"""flows/prefect.yaml, deployed to a real server and run by a real worker."""

import shutil
from pathlib import Path

import httpx

FLOWS = Path(__file__).parents[2] / "flows"


def test_a_worker_without_the_deployers_folder_runs_both_flows(launch, server, local_run):
    deployer = shutil.copytree(FLOWS, launch.folder / "checkout" / "flows").parent
    with httpx.Client(base_url=server, trust_env=False, timeout=60) as api:

        def post(path, **body):
            return api.post(path, json=body).raise_for_status().json()

        def start(deployment, **parameters):
            found = api.get(f"/deployments/name/{deployment}").raise_for_status().json()
            return post(f"/deployments/{found['id']}/create_flow_run", parameters=parameters)["id"]

        def state(run):
            return api.get(f"/flow_runs/{run}").json()["state"]

        post("/work_pools/", name="bidforge", type="process")
        words = ("-m", "prefect", "--no-prompt", "deploy", "--prefect-file", "flows/prefect.yaml", "--all")
        status, *output = launch.finish(launch.python(*words, server=server, folder=deployer))
        assert status == 0, output
        shutil.rmtree(deployer)
        for deployment in post("/deployments/filter"):  # or a test at one in the morning would start a real night
            api.post(f"/deployments/{deployment['id']}/pause_deployment").raise_for_status()

        profile = local_run.profile | {"workers": 1}
        night = start("bidforge-nightly/overnight", workspace=str(launch.folder / "ws"), profile=profile)
        relative = start("bidforge-generate/on-demand", workspace="ws")
        words = ("-m", "prefect", "worker", "start", "--pool", "bidforge", "--type", "process", "--run-once")
        _, *output = launch.finish(launch.python(*words, server=server))
        assert state(night)["type"] == "COMPLETED", output
        assert state(relative)["type"] == "FAILED"
        assert "give the workspace as a full path" in state(relative)["message"]

        (generation,) = post("/flow_runs/filter", flow_runs={"parent_flow_run_id": {"any_": [night]}})
        assert generation["parameters"]["profile"]["seed"] == 7

        def task_names():
            runs = post("/task_runs/filter", flow_runs={"id": {"any_": [night, generation["id"]]}}, sort="ID_DESC")
            names = {run["name"] for run in runs}
            return names if any(name.startswith("snapshot") for name in names) else None

        names = launch.until(task_names)
        print(sorted(names))
        (summary,) = post("/artifacts/filter", artifacts={"flow_run_id": {"any_": [generation["id"]]}})
        assert (summary["key"], "seed 7" in summary["data"]) == ("bidforge-run-summary", True)
    local_run.assert_same_database(launch.folder / "ws")  # on one worker as on two
