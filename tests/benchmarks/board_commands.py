"""CPU seconds of whole commands, start-up included, on small and ten-times input, as a Markdown table."""

import resource
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

BIDFORGE = Path(sys.executable).with_name("bidforge")
SIMULATE = "simulate --south KJ973.Q2.K43.932 --auction '1NT P 2H P 2S P' --seed 1"
COMMANDS = {  # N stands for the size
    "match book --boards N": 10_000,
    "check --boards N": 10_000,
    "diff book --boards N": 10_000,
    "deal -n N --out N.pbn": 10_000,
    "deal -n N --out N.lin": 10_000,
    "compare N.pbn --json": 10_000,
    "compare N.lin --json": 10_000,
    "deal --convention new-minor-forcing -n N": 100,
    f"{SIMULATE} -n N": 10,
    **{f"export --out book.{format} --auctions N": 300 for format in ("html", "dealer")},
}


def seconds(command, size, folder):
    words = [str(size) + word[1:] if word.partition(".")[0] == "N" else word for word in shlex.split(command)]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([BIDFORGE, *words, "--workspace", "none"], cwd=folder, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print("| Command | N | Seconds | At ten times N |\n|---|---|---|---|")
        for command, size in COMMANDS.items():
            small, large = (seconds(command, n, folder) for n in (size, 10 * size))
            print(f"| `{command}` | {size:,} | {small:.1f} | {large:.1f} |", flush=True)
