"""Does a simple habit beat a database? `python tests/benchmarks/habits.py [--boards N] [DATABASE]`.

A copy with one habit plays the database in duplicate, on fresh deals with estimated tricks. The exit code is 1 if some
habit gains beyond its margin.
"""

import argparse
import sys
from dataclasses import replace

import numpy as np

from bidforge.bridge.boards import random_boards
from bidforge.match.duplicate import match_after_self_play
from bidforge.simulation.estimator import estimate
from bidforge.simulation.opponents import HABITS, with_habits
from bidforge.store.opening import open_database


def run(database, count, seed=0):
    rng = np.random.default_rng(seed)
    boards = random_boards(count, rng)
    boards = replace(boards, tricks=estimate(boards.hands, rng).tricks)
    alone, beaten = database.play(boards), False
    print(
        f"IMPs a board to the habit, on {count:,} boards\n{'Habit':10}{'differs on':>12}{'as bid':>16}{'doubled':>16}"
    )
    for habit in HABITS:
        copy = with_habits(database, [habit])
        match = match_after_self_play((copy, database), (copy.play(boards), alone), boards)
        as_bid, doubled = match.result(), match.result(punish=True)
        differing = len(match.divergence.boards) / count
        print(f"{habit:10}{differing:12.1%}{format(as_bid, '+.3f'):>16}{format(doubled, '+.3f'):>16}")
        beaten |= as_bid.low > 0
    return beaten


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", nargs="?", help="a workspace, a snapshot or a shipped system's name")
    parser.add_argument("--boards", type=int, default=200_000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    sys.exit(run(open_database(args.database), args.boards, args.seed))
