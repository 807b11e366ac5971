"""The time of one decision, from Python and from the command line: `python tests/benchmarks/one_bid.py`."""

import os
import subprocess
import sys
import time
from pathlib import Path

from bidforge import Bidder

COMMANDS = (["bid", "AK2.KQ2.A432.J32", "--auction", "1C 1S 2H P", "--why"], ["explain", "1NT P 2C P 2H P 4NT P"])


def main():
    bidder, questions = Bidder.open(), []
    for deal, auction in bidder.bid_random(1000, seed=1).select("deal", "auction").iter_rows():
        calls = auction.split()
        questions += [(deal[2:].split()[place % 4], " ".join(calls[:place])) for place in range(len(calls))]
    jobs = {"Bidder.bid": lambda q: bidder.bid(*q), "with Choice.shows": lambda q: bidder.bid(*q).shows}
    for name, job in jobs.items():
        job(questions[0])
        started = time.process_time()
        for question in questions:
            job(question)
        print(f"{name}: {1e6 * (time.process_time() - started) / len(questions):.0f} µs of CPU")
    for words in COMMANDS:
        before = os.times()
        subprocess.run([Path(sys.executable).with_name("bidforge"), *words], check=True, stdout=subprocess.DEVNULL)
        *_, user, system, wall = (now - then for now, then in zip(os.times(), before, strict=True))
        print(f"bidforge {words[0]}: {user + system:.2f} s of CPU, {wall:.2f} s in all")


if __name__ == "__main__":
    main()
