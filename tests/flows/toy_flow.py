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


class Parcel:
    """A result whose copies can be counted."""

    def __init__(self, number):
        pass


def main(job):
    from bidforge.flows.server import prefect_server
    from bidforge.flows.stopping import stop_on_signals
    from bidforge.jobs.workers import Workers

    stop_on_signals()
    try:
        with Workers(2) as pool, prefect_server() as ready:
            from prefect import flow

            from bidforge.flows.tasks import PrefectRunner, stage

            class Run:
                round = 1

            @stage
            def work(run):
                run.results = PrefectRunner(pool).map("toy", globals()[job], range(6))

            @flow
            def toy():
                work(run := Run())
                if job == "Parcel":
                    import gc

                    run.results = None
                    gc.collect()
                    run.results = sum(type(found) is Parcel for found in gc.get_objects())
                print(run.results)

            ready()
            logging.getLogger("bidforge").warning("ready")
            toy()
    except (BidforgeError, KeyboardInterrupt) as error:
        sys.exit(str(error) or "stopped")
