"""Stop real runs at random moments, and check what they leave. Linux only.

python tests/benchmarks/faults.py --kills 100 --full-disks 8 --damages 40 --races 1 --commands 6 --dead-workers 1

Each trial repeats one small run of fixed work, so every version that it leaves must be, shard for shard, the version
of that number from an undisturbed run. `verify` must pass, and after every tenth trial the next run must go on.

Kills and full disks strike a run in one process, at a random moment of each stage in turn. A full disk is a limit on
the size of files. A damage cuts or alters one shard. In a race, two runs merge at the same moment. Commands and dead
workers are `bidforge generate`, with its Prefect server and two workers.
"""

import argparse
import multiprocessing
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import contextmanager, suppress
from functools import wraps
from itertools import cycle, pairwise
from pathlib import Path

import psutil

from bidforge.errors import BidforgeError
from bidforge.flows.profiles import load_profile
from bidforge.generate.draft import STATE, Draft
from bidforge.generate.run import generate
from bidforge.generate.warming import warm_up
from bidforge.jobs.runner import InProcess
from bidforge.jobs.workers import ONE_THREAD
from bidforge.shards import Damaged
from bidforge.solving.bank import Bank
from bidforge.store.candidates import ACCEPTED
from bidforge.store.verifying import verify
from bidforge.store.workspace import Workspace

PROFILE = """
seed = 7
from_scratch = true
workers = 2
false_discovery_rate = 0.5  # so that even this small a run merges
work = { rounds = 1, boards = 6000, deals = 1 }
"""
STORING = {
    "creating": (Workspace, "create"),
    "merge": (Workspace, "commit"),
    "candidates": (Workspace, "add_candidates"),
    "verdicts": (Workspace, "add_verdicts"),
    "run record": (Workspace, "save_run"),
    "bank": (Bank, "add"),
    "draft": (Draft, "save"),
}
BETWEEN, DONE = "between stages", "done"
RESUMED_EVERY = 10  # trials
PROCESSES = multiprocessing.get_context("forkserver")


def announced_run(workspace, profile, pipe):
    """In a child: one run, which names each stage as it begins."""

    def announcing(function, stage=None):
        @wraps(function)
        def announced(self, *arguments, **named):
            pipe.send(stage or arguments[0])
            result = function(self, *arguments, **named)
            pipe.send(BETWEEN)
            return result

        return announced

    warm_up()
    InProcess.map = announcing(InProcess.map)
    for stage, (owner, name) in STORING.items():
        setattr(owner, name, announcing(getattr(owner, name), stage))
    try:
        generate(Workspace(workspace), profile, InProcess(), lambda line: None, time.monotonic())
    except BidforgeError, OSError:  # which the command prints as one line
        sys.exit(2)
    pipe.send(DONE)


def racing_run(workspace, profile, barrier):
    """In a child: one run, which waits for the other just before its first merge."""
    commit = Workspace.commit

    def together(self, parent, put, drop=(), model=None, note=None, **others):
        if note.gain is not None:
            Workspace.commit = commit
            barrier.wait(600)
        return commit(self, parent, put, drop, model, note, **others)

    Workspace.commit = together
    generate(Workspace(workspace), profile, InProcess(), lambda line: None, time.monotonic())


def stages(pipe):
    try:
        while True:
            yield pipe.recv()
    except EOFError:
        return


def versions(workspace):
    return [manifest.shards for manifest in Workspace(workspace).history()]


class Trials:
    def __init__(self, folder, seed):
        self.rng, self.count = random.Random(seed), 0
        self.config, self.workspace, self.undisturbed = folder / "quick.toml", folder / "trial", folder / "undisturbed"
        self.config.write_text(PROFILE)
        self.profile = load_profile(self.config)
        process, announced = self.start(self.undisturbed)
        events = [(stage, time.monotonic()) for stage in announced]
        process.join()
        assert process.exitcode == 0 and Workspace(self.undisturbed).manifest().note.gain is not None
        self.spans = defaultdict(dict)  # the seconds of each visit to each stage
        for place, ((stage, began), (_, ended)) in enumerate(pairwise(events)):
            self.spans[stage][place] = ended - began
        # The merge comes up more often, as it matters most.
        self.turns = cycle(["merge", "merge", *self.rng.sample(sorted(self.spans), len(self.spans))])

    def start(self, workspace):
        ours, theirs = PROCESSES.Pipe(duplex=False)
        process = PROCESSES.Process(target=announced_run, args=(workspace, self.profile, theirs))
        process.start()
        theirs.close()
        return process, stages(ours)

    def check(self):
        """The version that a trial left."""
        workspace, left = Workspace(self.workspace), versions(self.workspace)
        result = verify(workspace)
        assert result.ok and not result.set_aside, result
        assert left == versions(self.undisturbed)[: result.version]
        self.count += 1
        if self.count % RESUMED_EVERY == 1:
            saved, lines = list(self.workspace.glob(f"scratch/*/{STATE}")), []
            profile = load_profile(self.config, from_scratch=not workspace.exists)
            assert generate(workspace, profile, InProcess(), lines.append, time.monotonic()).tried
            assert any("Resuming" in line for line in lines) == bool(saved), lines
            assert verify(workspace).ok and not workspace.abandoned_runs()
        shutil.rmtree(self.workspace, ignore_errors=True)
        return f"version {result.version}"

    def strike(self, fault):
        """Let a run reach a random moment, and apply a fault to it. Gives its exit status and its last stage."""
        visits = self.spans[next(self.turns)]
        (chosen,) = self.rng.choices(list(visits), visits.values())
        process, announced = self.start(self.workspace)
        for place, stage in enumerate(announced):  # noqa: B007
            if place == chosen:
                time.sleep(self.rng.uniform(0, visits[chosen]))
                fault(process)
        process.join()
        return process.exitcode, stage

    def kill(self):
        while (ending := self.strike(lambda process: process.kill()))[1] == DONE:  # too late to count
            self.check()
        assert ending[0] == -signal.SIGKILL
        return ending[1], self.check()

    def full_disk(self):
        room = self.rng.choice([0, 300, 3000])
        status, stage = self.strike(lambda process: resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (room, room)))
        assert status == (0 if stage == DONE else 2)
        return stage, self.check()

    def damage(self):
        workspace = Workspace(shutil.copytree(self.undisturbed, self.workspace))
        shard = self.rng.choice(sorted(self.workspace.glob("*/*.parquet")))
        data, needed = bytearray(shard.read_bytes()), shard.name in workspace.manifest().shards
        place = self.rng.randrange(len(data))
        data[place] ^= 1 << self.rng.randrange(8)
        shard.write_bytes(self.rng.choice([data, data[:place]]))
        result = verify(workspace)
        assert [shard.name in line for line in (*result.faults, *result.set_aside)] == [True, True], result
        if needed:
            try:
                workspace.database()
                raise AssertionError(f"the database opened without {shard.name}")
            except Damaged as error:
                assert shard.name in str(error)
            shutil.copy(self.undisturbed / "master" / shard.name, shard)
        assert verify(workspace).ok
        shutil.rmtree(self.workspace)
        return shard.parent.name, "an error until a good copy was put back" if needed else "the version usable"

    def race(self):
        barrier, seeds = PROCESSES.Barrier(2), [7, 8]
        jobs = [(self.workspace, load_profile(self.config, seed=seed), barrier) for seed in seeds]
        processes = [PROCESSES.Process(target=racing_run, args=job) for job in jobs]
        for step in ("start", "join"):
            for process in processes:
                getattr(process, step)()
        workspace = Workspace(self.workspace)
        assert [process.exitcode for process in processes] == [0, 0] and verify(workspace).ok
        proposed = workspace.candidates().filter(method="rollouts").collect()
        assert set(proposed["seed"]) == set(seeds)
        merged = workspace.database().entries.filter(origin="generated")
        assert set(proposed.filter(verdict=ACCEPTED)["where"]) == set(merged["where"])
        shutil.rmtree(self.workspace)
        return "both stored", f"accepted entries of {merged['source'].n_unique()} of the two"

    @contextmanager
    def command(self):
        words = ["generate", "--config", self.config, "--workspace", self.workspace]
        with psutil.Popen(
            [Path(sys.executable).with_name("bidforge"), *words],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            process_group=0,
        ) as process:
            yield process

    def stopped_command(self, stop):
        """The signal goes to the process group, as a terminal sends it, in start-up or after a line of progress."""
        with self.command() as process:
            lines = [process.stderr.readline() for _ in range(self.rng.randrange(4))]
            time.sleep(self.rng.uniform(0, 0.3) if lines else self.rng.uniform(0.5, 5))
            family, sent = process.children(recursive=True), time.monotonic()
            os.killpg(process.pid, stop)
            errors = process.stderr.read()  # it ends once every process that shares it has
            seconds = time.monotonic() - sent
        assert process.returncode == (-stop if stop == signal.SIGKILL else 130) and "Traceback" not in errors, errors
        assert all(child.status() == psutil.STATUS_ZOMBIE for child in psutil.wait_procs(family, timeout=5)[1])
        return f"{stop.name}, all gone in {seconds:.1f} s", self.check()

    def dead_workers(self):
        killed = 0
        with self.command() as process:
            for line in process.stderr:
                assert "Traceback" not in line
                time.sleep(self.rng.uniform(0, 0.3))
                with suppress(psutil.NoSuchProcess, IndexError):  # the run is ending
                    self.rng.choice([child for child in process.children() if not child.net_connections()]).kill()
                    killed += 1
        assert process.returncode == 0 and versions(self.workspace) == versions(self.undisturbed)
        return f"{killed} workers killed, and the run finished", self.check()


def show(title, outcomes):
    counts = Counter(outcomes)
    if counts:
        print(f"{title}: {counts.total()} passed", flush=True)
    for what in sorted({what for what, _ in counts}):
        left = ", ".join(f"{version} ×{count}" for (same, version), count in sorted(counts.items()) if same == what)
        print(f"  {what:16} left {left}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for option in ("--kills", "--full-disks", "--damages", "--races", "--commands", "--dead-workers", "--seed"):
        parser.add_argument(option, type=int, default=0)
    args = parser.parse_args()
    os.environ.update(ONE_THREAD)
    PROCESSES.set_forkserver_preload(["bidforge.generate.run"])
    with tempfile.TemporaryDirectory() as temporary:
        trials = Trials(Path(temporary), args.seed)
        stops = cycle([signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
        show("SIGKILL", (trials.kill() for _ in range(args.kills)))
        show("Full disk", (trials.full_disk() for _ in range(args.full_disks)))
        show("Damaged shard", (trials.damage() for _ in range(args.damages)))
        show("Race", (trials.race() for _ in range(args.races)))
        show("Stopped command", (trials.stopped_command(next(stops)) for _ in range(args.commands)))
        show("Dead workers", (trials.dead_workers() for _ in range(args.dead_workers)))
