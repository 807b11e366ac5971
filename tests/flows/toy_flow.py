"""A program that runs cheap jobs through the real runner, for the tests of faults."""

import logging
import os
import signal
import sys
import time
from pathlib import Path

from bidforge.errors import BidforgeError


def square_after_dying(number):
    if number == 3 and not Path("died").exists():
        Path("died").touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return number * number


def dawdle(number):
    Path("busy").touch()
    time.sleep(1000)


def refuse(number):
    with Path("tries").open("a") as tries:
        tries.write(str(number))
    raise BidforgeError(f"job {number} is no good")


def main(job):
    from bidforge.flows.generation import run_flow, starting_runner, to_stderr
    from bidforge.flows.stopping import stop_on_signals
    from bidforge.generate.profile import Profile

    stop_on_signals()
    try:
        with starting_runner(Profile(workers=2), os.getpid, to_stderr) as ready:
            runner = ready()
            logging.getLogger("bidforge").warning("ready")
            print(run_flow(lambda report: runner.map("toy", globals()[job], range(6)), runner, {}, to_stderr))
    except (BidforgeError, KeyboardInterrupt) as error:
        sys.exit(str(error) or "stopped")
