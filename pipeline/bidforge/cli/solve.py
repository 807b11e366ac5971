"""`bidforge solve`: add solved random deals to the bank."""

import argparse
import math
import secrets
import signal
import sys
import time

from bidforge.cli.options import add_json, add_workspace, number, print_json
from bidforge.jobs.workers import usable_cores
from bidforge.solving.filling import fill
from bidforge.store.workspace import BANK, Workspace

DEFAULT_DEALS = 500


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--deals",
        "--count",
        type=number(int, 1, 10**9),
        metavar="N",
        help=f"how many to solve (default {DEFAULT_DEALS}, unless --minutes is given)",
    )
    parser.add_argument("--minutes", type=number(float, 0.01, 10**6), metavar="M", help="stop after this long")
    parser.add_argument("--seed", type=number(int, 0), metavar="N", help="a fresh one if not given")
    parser.add_argument("--workers", type=number(int, 1, 1024), metavar="N", help="processes (default: one a core)")
    add_workspace(parser, writes=True)
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    started = time.monotonic()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # save what is solved, as on Ctrl-C
    workspace = Workspace(args.workspace)
    workspace.folder(BANK)
    count = args.deals or (None if args.minutes else DEFAULT_DEALS)
    seed = secrets.randbits(48) if args.seed is None else args.seed

    def progress(added: int) -> None:
        print(f"saved {added:,}{f' of {count:,}' if count else ''} deals", file=sys.stderr)

    added = fill(workspace.bank, count, seed, args.workers or usable_cores(), 60 * (args.minutes or math.inf), progress)
    total, seconds = len(workspace.bank), time.monotonic() - started
    if args.json:
        print_json({"added": added, "deals": total, "seed": seed, "seconds": round(seconds, 1)})
    else:
        print(f"Added {added:,} solved deals in {seconds:.0f} s (seed {seed}). The bank has {total:,}.")
