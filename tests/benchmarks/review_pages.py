"""How fast the review pages answer: `python tests/benchmarks/review_pages.py [CANDIDATES]`.

The workspace has the shipped database, 100 versions, 500 runs and 100,000 candidates, which are shipped entries moved
to the head of their lists. Requests go over HTTP to the real server. Exits with 1 if a page's median is over 300 ms.
"""

import sys
import tempfile
import threading
import time
from dataclasses import asdict, replace
from queue import Queue

import httpx
import numpy as np

from bidforge.bidding.entry import from_frame
from bidforge.generate.summary import Summary
from bidforge.review.desk import Desk
from bidforge.store.candidates import ADD, REJECTED, WAITING, Candidate, Verdict
from bidforge.store.manifests import Note
from bidforge.store.workspace import Workspace
from bidforge.web.serving import serve

LIMIT, RUNS, VERSIONS, REPEATS = 300, 500, 100, 5
GAPS = {"gaps": 0.5, "unmatched": 0.3, "par": 4.5}


def fill(workspace, count):
    rng = np.random.default_rng(1)
    workspace.ensure()
    entries = workspace.database().entries
    for version in range(1, VERSIONS):
        workspace.commit(version, entries.sample(5, seed=version), note=Note(gain=0.01, margin=0.01, gaps=GAPS))
    generated = from_frame(entries.filter(origin="generated"))
    for run in range(RUNS):
        names = [f"{run:06x}{number:06x}" for number in range(count // RUNS)]
        moved = [replace(generated[rng.integers(len(generated))], id=name, order=-1.0) for name in names]
        made = {"run": f"run-{run}", "seed": run, "parent": 1, "method": "rollouts", "change": ADD}
        workspace.add_candidates(Candidate(id=entry.id, entry=entry, **made) for entry in moved)
        workspace.add_verdicts(
            Verdict(candidate=name, verdict=verdict, reason="made up", parent=1, frequency=0.01, gain=rng.normal())
            for name, verdict in zip(names, rng.choice([WAITING, REJECTED], len(names), p=[0.9, 0.1]), strict=True)
        )
        workspace.save_run(f"run-{run}", asdict(Summary(f"run-{run}", run, "rollouts", "imps", 1, 2, GAPS, GAPS)))


def show(what, request, before=lambda turn: None, repeats=REPEATS):
    """The median and the longest wall time, and the median CPU time of client and server together."""
    times = []
    for turn in range(repeats):
        before(turn)
        wall, cpu = time.perf_counter(), time.process_time()
        request(turn).raise_for_status()
        times.append((1e3 * (time.perf_counter() - wall), 1e3 * (time.process_time() - cpu)))
    wall, cpu = np.median(times, axis=0)
    print(f"{what:50} {wall:6.0f} ms, at most {max(times)[0]:5.0f} ({cpu:.0f} CPU)", flush=True)
    return wall


def measure(workspace, client):
    def name(turn):
        return f"{turn:06x}{0:06x}"

    def get(path):
        return lambda turn: client.get(path.format(name(turn)))

    def decide(action):
        asked = {"Accept": "application/json"}
        return lambda turn: client.post("/decisions", data={"action": action, "id": name(turn)}, headers=asked)

    def new_version(turn):
        workspace.commit(workspace.current(), workspace.database().entries.head(1))

    paths = (
        *("/", "/queue", "/queue?page=100&verdict=all", "/queue?where=1S+2H", "/queue?where=partner+doubled&run=run-7"),
        *("/candidates/{}", "/candidates/{}/boards", "/candidates/{}/test-board", "/edit?candidate={}"),
        *("/explore", "/explore?auction=1S+2H&hand=K32.32.AQ432.432", "/conventions"),
        *("/practice", "/practice?convention=stayman"),
    )
    times = [show(path.format("ID"), get(path)) for path in paths]
    times.append(show("rejecting", decide("reject")))
    times.append(show("/queue after a decision", get("/queue"), decide("undo")))
    for path in ("/queue", "/candidates/{}/boards", "/conventions"):
        times.append(show(f"{path.format('ID')} after a new version", get(path), new_version))
    print("Work that a page waits for:")
    show("accepting: validation and merge", decide("override"), repeats=2)
    show("dealing for a rare convention", get("/practice?convention=gerber"), repeats=3)
    return max(times)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        workspace, address = Workspace(folder), Queue()
        fill(workspace, int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
        started = time.perf_counter()
        threading.Thread(target=serve, args=(Desk(workspace), "127.0.0.1", 0, [], address.put), daemon=True).start()
        with httpx.Client(base_url=address.get(), follow_redirects=True, timeout=600, trust_env=False) as client:
            print(f"The server started in {time.perf_counter() - started:.1f} s.")
            sys.exit(int(measure(workspace, client) > LIMIT))
