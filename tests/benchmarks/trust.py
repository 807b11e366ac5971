"""The trust checks at full size: `python tests/benchmarks/trust.py [--boards N] [WORKSPACE_OR_SNAPSHOT]`."""

import argparse
import sys
import time
from collections import Counter

from bidforge.bridge.boards import random_boards
from bidforge.check.probing import deal_probes
from bidforge.check.trust import trust_faults
from bidforge.store.opening import open_database

BATCH = 100_000


def report(title, faults, seconds):
    print(f"{title}: {len(faults)} faults, {seconds:.1f} CPU s")
    causes = [(fault.kind, fault.entry and fault.entry.source) for fault in faults]
    for cause, count in Counter(causes).most_common(20):
        print(f"{count:7} like {faults[causes.index(cause)]}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", nargs="?")
    parser.add_argument("--boards", type=int, default=1_000_000)
    parser.add_argument("--each", type=int, default=50, help="deals for each forcing or artificial call")
    args = parser.parse_args()
    database = open_database(args.database)
    boards = random_boards(10, seed=0)
    trust_faults(database, boards, database.play(boards))  # load the kernels

    started, faults = time.process_time(), []
    for first in range(0, args.boards, BATCH):
        boards = random_boards(min(BATCH, args.boards - first), seed=[1, first])
        faults += trust_faults(database, boards, database.play(boards))
    report(f"Self-play, {args.boards:,} boards", faults, time.process_time() - started)

    started = time.process_time()
    probes = deal_probes(database, args.each, pool_size=100_000)
    dealt = trust_faults(database, probes.boards, probes.auctions, probes.imposed)
    title = f"Dealt for {probes.reached} of {probes.wanted} forcing or artificial calls, {len(probes.boards):,} boards"
    report(title, dealt, time.process_time() - started)
    return bool(faults or dealt)


if __name__ == "__main__":
    sys.exit(main())
