"""Commands on a long-used workspace, and a huge bank: `python tests/benchmarks/workspace.py [commands] [bank]`.

The figures are CPU seconds of whole commands, with their workers. board_commands.py times the other commands.
"""

import resource
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from scale import made_up_entries

from bidforge.bidding.entry import from_frame
from bidforge.bridge.boards import Deals, random_hands
from bidforge.store.candidates import ADD, WAITING, Candidate, Verdict
from bidforge.store.snapshots import shipped_database
from bidforge.store.workspace import Workspace

ENTRIES, VERSIONS, CANDIDATES, BOARDS, DEALS = 13_000, 30, 10_000, 20_000, 5  # and ten times each
PUT, SHARD = 20, 200  # entries a version, and candidates a shard
COMMANDS = (
    "bid AK2.KQ2.A432.J32 --auction '1C 1S 2H P'",
    "explain '1NT P 2C P'",
    "history",
    "verify",
    *(f"export --out snapshot.{format}" for format in ("parquet", "sqlite", "csv")),
    "review list",
    "review reject 000000000000",
    "generate --config run.toml",
    "rollback 2",
    "gc --keep 10",
    "solve --deals {deals} --seed 1",
)


def used_workspace(folder, times):
    workspace, shipped = Workspace(folder / "workspace"), shipped_database()
    extra = made_up_entries(times * ENTRIES - len(shipped.entries), 1)
    later = PUT * (times * VERSIONS - 1)
    workspace.create(replace(shipped, entries=pl.concat([shipped.entries, extra[later:]])), "sayc")
    for put in extra[:later].iter_slices(PUT):
        workspace.commit(workspace.current(), put)
    entries, parent = from_frame(extra[:SHARD]), workspace.current()
    for first in range(0, times * CANDIDATES, SHARD):
        names = [f"{number:012x}" for number in range(first, first + SHARD)]
        workspace.add_candidates(
            Candidate(id=name, run=str(first), seed=1, parent=parent, method="rollouts", change=ADD, entry=entry)
            for name, entry in zip(names, entries, strict=True)
        )
        workspace.add_verdicts(
            Verdict(candidate=name, verdict=WAITING, reason="", parent=parent, frequency=0.01, gain=entry.gain)
            for name, entry in zip(names, entries, strict=True)
        )
    (folder / "run.toml").write_text(f"seed = 1\n[work]\nrounds = 1\nboards = {times * BOARDS}\n")


def command_seconds(folder, times):
    used_workspace(folder, times)
    for command in COMMANDS:
        words = [*shlex.split(command.format(deals=times * DEALS)), "--workspace", "workspace"]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(
            [Path(sys.executable).with_name("bidforge"), *words], cwd=folder, check=True, capture_output=True
        )
        yield sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def commands(folder):
    small, large = (command_seconds(folder / str(times), times) for times in (1, 10))
    for command, *seconds in zip(COMMANDS, small, large, strict=True):
        print(f"{seconds[0]:6.1f} {seconds[1]:6.1f}  {command}", flush=True)


def bank(folder):
    """10 million deals, with made-up tricks."""
    rng, bank = np.random.default_rng(1), Workspace(folder).bank

    def made_up(count):
        return Deals(random_hands(count, rng), rng.integers(4, 10, (count, 5, 4), np.uint8))

    for _ in range(100):
        bank.add(made_up(100_000))
    for what, work in {
        "add 50": lambda: bank.add(made_up(50)),
        "sample 100,000": lambda: bank.sample(100_000, 1),
        "the validation deals": bank.validation,
    }.items():
        started = time.process_time()
        work()
        print(f"{time.process_time() - started:6.3f}  {what}")
    print(f"{len(bank):,} deals; peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10:.0f} MB")


if __name__ == "__main__":
    for part in (bank, commands):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as temporary:
                part(Path(temporary))
