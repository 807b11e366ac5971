"""What Prefect costs, and what a second core gains. Run on an otherwise idle Linux machine.

python tests/benchmarks/orchestration.py share --from-scratch --minutes 30 --workspace DIR  # any options of generate
python tests/benchmarks/orchestration.py cores --rounds 8
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from bidforge.cli import main


def share(options):
    """A real `bidforge generate`, watched from inside. The figures go to standard error.

    Orchestration is all the CPU time of the server, and that of the flow's process before its first task and while
    it waits for tasks. The first part includes importing the pipeline itself, so the figure errs high.
    """
    started = time.monotonic()
    from bidforge.flows.tasks import PrefectRunner

    me, plain_map = psutil.Process(), PrefectRunner.map
    cpu, servers, memory, client, tasks, first = {}, set(), [], [], [], []

    def timed_map(self, stage, function, jobs):
        before = time.process_time() if first else 0
        first[:] = first or [time.monotonic() - started]
        results = plain_map(self, stage, function, jobs)
        client.append(time.process_time() - before)
        tasks.append(len(jobs))
        return results

    def watch():
        while True:
            with suppress(psutil.Error):
                family = [me, *me.children()]
                cpu.update({process.pid: sum(process.cpu_times()[:2]) for process in family})
                if not servers and first:
                    servers.update(process.pid for process in family[1:] if process.net_connections())
                sizes = {process.pid: process.memory_info().rss >> 20 for process in family}
                if servers:
                    memory.append((sizes[me.pid], sum(sizes.get(pid, 0) for pid in servers), sum(sizes.values())))
            time.sleep(1)

    PrefectRunner.map = timed_map
    threading.Thread(target=watch, daemon=True).start()
    if status := main(["generate", *options]):
        sys.exit(status)
    seconds, total, server = time.monotonic() - started, sum(cpu.values()), sum(cpu[pid] for pid in servers)
    spent, workers = sum(client) + server, len(cpu) - 1 - len(servers)
    lines = [
        f"{seconds:.0f} s; first of {sum(tasks):,} tasks after {first[0]:.1f} s",
        f"orchestration: {spent:.1f} of {total:.0f} CPU seconds, {spent / total:.1%}",
        f"the pipeline's own work between tasks: {cpu[me.pid] - sum(client):.1f} CPU seconds",
        f"{workers} workers were busy for {(total - cpu[me.pid] - server) / (workers * seconds):.1%} of the run",
    ]
    for fifth in range(5):
        part = memory[len(memory) * fifth // 5 : len(memory) * (fifth + 1) // 5 + 1]
        flow, server, everything = map(max, zip(*part, strict=True))
        lines.append(f"peak MB in fifth {fifth + 1}: flow {flow}, server {server}, all processes {everything}")
    print(*lines, sep="\n", file=sys.stderr)


def cores(rounds):
    """The same fixed work, confined to one core and then to two, from the command's start to its end."""
    available, seconds = sorted(os.sched_getaffinity(0)), {}
    for count in (2, 1):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "run.toml").write_text(f"seed = 1\n[work]\nrounds = {rounds}\nboards = 200_000\ndeals = 8\n")
            os.sched_setaffinity(0, available[:count])
            command = [Path(sys.executable).with_name("bidforge"), "generate", "--from-scratch", "--json"]
            command += ["--config", "run.toml", "--workspace", "ws"]
            started = time.monotonic()
            summary = json.loads(subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout)
            seconds[count] = time.monotonic() - started
        print(f"{count} of the cores: {seconds[count]:.1f} s, with {summary['task_seconds']:.1f} s in tasks")
    print(f"two cores do {seconds[1] / seconds[2]:.2f} times the work of one")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["share", "cores"])
    parser.add_argument("--rounds", type=int, default=8)
    args, others = parser.parse_known_args()
    if args.measure == "share":
        share(others)
    else:
        cores(args.rounds)
