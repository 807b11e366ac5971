"""Boards per CPU second, against EPBot's: `python tests/benchmarks/bidding_speed.py [EPBOT_LIBRARY]`.

one_bid.py times a single decision.
"""

import sys
import time

from bidforge import Bidder
from bidforge.bridge.boards import random_boards
from bidforge.match.duplicate import play_match, play_table
from bidforge.match.engines import EPBot

BOARDS, ENGINE_BOARDS = 300_000, 1000


class TimedEPBot(EPBot):
    """Counts its own time, without that of the table around it."""

    seconds = 0.0

    def choose(self, *question):
        started = time.process_time()
        call = super().choose(*question)
        self.seconds += time.process_time() - started
        return call


def cpu_seconds(job):
    started = time.process_time()
    job()
    return time.process_time() - started


def main(library=None):
    bidder = Bidder.open()
    bidder.bid_random(100)
    ours = BOARDS / cpu_seconds(lambda: bidder.bid_random(BOARDS, seed=1))
    generated = (bidder.database.entries["origin"] == "generated").sum()
    print(f"bid_random: {ours:,.0f} boards per CPU second, with {generated:,} generated entries")
    if library:
        engine, boards = TimedEPBot(library), random_boards(ENGINE_BOARDS, 1)
        play_match(bidder.database, engine, boards[:10])
        engine.seconds = 0.0
        play_table(engine, engine, boards)
        theirs, engine.seconds = ENGINE_BOARDS / engine.seconds, 0.0
        print(f"EPBot: {theirs:,.0f} boards per CPU second, so bid_random is {ours / theirs:,.0f} times as fast")
        match = cpu_seconds(lambda: play_match(bidder.database, engine, boards))
        print(
            f"A match: {ENGINE_BOARDS / match:,.0f} boards per CPU second, {engine.seconds / match:.0%} of it EPBot's"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
