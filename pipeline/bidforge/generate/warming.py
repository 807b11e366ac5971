"""Compiling the kernels of a run, or loading them from the cache, by doing a little of each job."""

import tempfile
from pathlib import Path

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bidding.entry import BOOK, Condition, Entry, to_frame
from bidforge.bidding.position import Position
from bidforge.bidding.situations import SITUATIONS
from bidforge.bridge.boards import boards_from
from bidforge.bridge.calls import parse_call
from bidforge.generate.auctions.fitting import fit_list
from bidforge.generate.critic import Critic
from bidforge.generate.gaps import Gap
from bidforge.generate.measuring import observe
from bidforge.generate.situations.rollouts import sample_gaps
from bidforge.match.duplicate import duplicate
from bidforge.match.gap_figures import gap_figures
from bidforge.simulation.estimator import likely_tables
from bidforge.simulation.opponents import Lineup
from bidforge.simulation.sightings import sight
from bidforge.solving.bank import shipped_bank
from bidforge.store.scratch import Stored
from bidforge.validate.auction_lists import Plan, measure_list
from bidforge.validate.evidence import disagreements
from bidforge.validate.test_cases import wander


def warm_up() -> None:
    opening = Entry(id="", tier=BOOK, order=0, scope="pattern", where="", call="1C", conditions=(Condition("hcp", 9),))
    boards, rng = boards_from(shipped_bank().validation(40), 1, 0), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        stored = Stored.write(Database(to_frame([opening])), Path(folder))
        lineup = Lineup(stored, stored)
        database, seen = lineup.database, sight(lineup, boards, rng, 1, 100)
        samples = sample_gaps(database, boards, likely_tables(boards.hands, rng), np.ones(len(SITUATIONS)), 0).samples
        critic = Critic.untaught(samples)
        critic.study(samples, 1, rng)
        starts = seen.starts_of(seen.auctions["key"][seen.auctions["count"].argmax()])
        fit_list(lineup, critic, Gap((parse_call("1C"),), 1e-6, 0.0, starts, False, 0.05), "", rng)
        measure_list(lineup, database, "1C", Plan(starts, 0.0, 1), rng)
    observe(database, boards)
    disagreements(database, database, boards, rng)
    duplicate(database, Database(database.entries), boards)
    gap_figures(database, boards)
    wander(database, [], 1, rng)
    Position(database, []).attempts(int(boards.hands[0, 0]), 0)
