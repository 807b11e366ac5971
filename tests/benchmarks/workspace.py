"""A long-used workspace: `python tests/benchmarks/workspace.py [candidates] [versions] [bank]`.

It has 100,000 candidates in 500 shards, 300 versions, or 10 million deals (with made-up tricks).
"""

import resource
import sys
import tempfile
import time
from dataclasses import replace

import numpy as np
import polars as pl

from bidforge.bidding.entry import EXACT, Condition, Entry, to_frame
from bidforge.bridge.boards import Deals, random_hands
from bidforge.store.candidates import ADD, REJECTED, WAITING, Candidate, Verdict
from bidforge.store.collecting import collect
from bidforge.store.verifying import verify
from bidforge.store.workspace import Workspace

CONDITIONS = (Condition("hcp", 10, 12), Condition("spades.length", 5), Condition("losers", high=7))
ENTRY = Entry(id="", tier=EXACT, order=1, scope="auction", where="1S P", call="4S", conditions=CONDITIONS)
ENTRY = replace(ENTRY, origin="generated")


def show(what, work):
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    print(f"{what:48} {1e3 * (time.perf_counter() - wall):7.0f} ms ({1e3 * (time.process_time() - cpu):.0f} CPU)")


def candidates(workspace):
    rng = np.random.default_rng(1)

    def judge(names, verdict):
        workspace.add_verdicts(
            Verdict(candidate=name, verdict=verdict, reason="", parent=1, frequency=0.01, gain=rng.normal())
            for name in names
        )

    def page():
        waiting = workspace.candidates().filter(pl.col("verdict") == WAITING, pl.col("where").str.starts_with("1S"))
        assert len(waiting.sort("expected_gain", descending=True).slice(100, 50).collect()) == 50

    for run in range(500):
        names = [rng.bytes(6).hex() for _ in range(200)]
        workspace.add_candidates(
            Candidate(id=name, run=str(run), seed=run, parent=1, method="rollouts", change=ADD, entry=ENTRY)
            for name in names
        )
        judge(names, WAITING)
    show("first page of 100,000 candidates", page)
    show("another page", page)
    show("a decision", lambda: judge(names[:1], REJECTED))
    show("a page after it", page)


def versions(workspace):
    workspace.ensure()
    for version in range(1, 300):
        put = to_frame(replace(ENTRY, id=f"{version}-{number}") for number in range(20))
        workspace.commit(version, put, [f"{version - 1}-0"])
    show("open version 1", lambda: workspace.database(1))
    show("open version 300", workspace.database)
    show("merge 20 entries", lambda: workspace.commit(300, put, []))
    show("history", workspace.history)
    show("verify", lambda: verify(workspace))
    show("gc --keep 10", lambda: collect(workspace, keep=10))


def bank(workspace):
    rng = np.random.default_rng(1)

    def made_up(count):
        return Deals(random_hands(count, rng), rng.integers(4, 10, (count, 5, 4), np.uint8))

    for _ in range(100):
        workspace.bank.add(made_up(100_000))
    show(f"count {len(workspace.bank):,} deals", lambda: len(workspace.bank))
    show("add 50", lambda: workspace.bank.add(made_up(50)))
    show("sample 100,000", lambda: workspace.bank.sample(100_000, 1))
    show("the validation deals", workspace.bank.validation)
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10:.0f} MB")


if __name__ == "__main__":
    for part in (bank, candidates, versions):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as folder:
                part(Workspace(folder))
