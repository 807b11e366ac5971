"""The trust checks at full size: `python tests/benchmarks/trust.py [--boards N] [DATABASE]`."""

import argparse
import sys
import time
from collections import Counter

from bidforge.bridge.boards import random_boards
from bidforge.check.audit_tables import self_play, varied_rivals, varied_tables
from bidforge.check.probing import deal_probes
from bidforge.check.trust import trust_faults
from bidforge.store.opening import open_database

BATCH = 100_000


def source(entry):
    return "no entry" if entry is None else "generated" if entry.origin == "generated" else entry.source


def report(title, faults, seconds, listed):
    print(f"{title}: {len(faults)} faults, {seconds:.1f} CPU s")
    for kind, total in Counter(fault.kind for fault in faults).most_common():
        print(f"{total:7} {kind}")
        alike = [fault for fault in faults if fault.kind == kind]
        causes = [(source(fault.entry), source(fault.blamed)) for fault in alike]
        for cause, count in Counter(causes).most_common(listed):
            print(f"{count:11} by {cause[1]}, like {str(alike[causes.index(cause)]).removeprefix(kind + ': ')}")


def run(database, count, each, listed):
    boards, rivals = random_boards(10, seed=0), varied_rivals(database)
    trust_faults(database, boards, database.play(boards))  # load the kernels
    settings = {
        "Self-play": lambda boards, seed: [self_play(database, boards)],
        "The varied table": lambda boards, seed: varied_tables(database, rivals, boards, seed),
    }
    found = 0
    for title, tables in settings.items():
        started, faults = time.process_time(), []
        for first in range(0, count, BATCH):
            for table in tables(random_boards(min(BATCH, count - first), seed=[1, first]), first):
                faults += trust_faults(database, table.boards, table.auctions, ~table.judged)
        report(f"{title}, {count:,} boards", faults, time.process_time() - started, listed)
        found += len(faults)

    started = time.process_time()
    probes = deal_probes(database, each, pool_size=100_000)
    dealt = trust_faults(database, probes.boards, probes.auctions, probes.imposed)
    title = f"Dealt for {probes.reached} of {probes.wanted} forcing or artificial calls, {len(probes.boards):,} boards"
    report(title, dealt, time.process_time() - started, listed)
    return bool(found or dealt)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", nargs="?", help="a workspace, a snapshot or a shipped system's name")
    parser.add_argument("--boards", type=int, default=1_000_000, help="of self-play, and as many at the varied table")
    parser.add_argument("--each", type=int, default=50, help="deals for each forcing or artificial call")
    parser.add_argument("--listed", type=int, default=8, help="causes to show for each kind of fault")
    args = parser.parse_args()
    sys.exit(run(open_database(args.database), args.boards, args.each, args.listed))
