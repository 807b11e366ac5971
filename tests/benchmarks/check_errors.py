"""How often `check` catches a planted loss of 0.05 IMPs a board, and how often it fails a harmless change.

    python tests/benchmarks/check_errors.py [--losses N] [--harmless N] [--database PATH]

A change's worth is measured on the bank's fitting deals, and the check then plays the validation deals.
A loss drops some generated entries or takes a condition from them, for the share of hands that makes it cost 0.05.
A harmless change moves one bound of a few generated entries by one step, alters at least one auction in 1,000,
and is worth within 0.005 of nothing.
"""

import argparse
import time
from dataclasses import dataclass, field, replace

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bidding.entry import Condition, to_frame
from bidforge.bidding.features import feature
from bidforge.check.regression import BOARDS, check
from bidforge.match.duplicate import match_after_self_play
from bidforge.match.sources import spread, validation_boards
from bidforge.solving.bank import shipped_bank
from bidforge.store.opening import open_database

LOSS, HARMLESS, LEAST_ALTERED, TRUTH_BOARDS = 0.05, 0.005, 0.001, 60_000


@dataclass(frozen=True)
class Remembering(Database):
    """The baseline, which need not bid the same boards against itself in every trial."""

    played: dict = field(default_factory=dict)

    def play(self, boards, east_west=None):
        if east_west is not None:
            return super().play(boards, east_west)
        if id(boards) not in self.played:
            self.played[id(boards)] = super().play(boards)
        return self.played[id(boards)]


class Planter:
    def __init__(self, database, seed):
        self.base, self.rng = Remembering(**vars(database)), np.random.default_rng(seed)
        self.boards = spread(shipped_bank().sample(TRUTH_BOARDS, seed), TRUTH_BOARDS, seed)
        rows = self.base.play(self.boards).rows
        entries = database.entries
        open_to_change = ((entries["origin"] == "generated") & (entries["conditions"].list.len() > 0)).to_numpy()
        self.uses = np.bincount(rows[rows >= 0], minlength=len(entries)) * open_to_change

    def pick(self, count):
        """Generated entries, by how often they call."""
        rows = self.rng.choice(len(self.uses), count, replace=False, p=self.uses / self.uses.sum())
        return [self.base.entry(int(row)) for row in rows]

    def changed(self, entries):
        kept = self.base.entries.filter(~self.base.entries["id"].is_in([entry.id for entry in entries]))
        return Database(kept.vstack(to_frame(entries)), self.base.model, self.base.scoring)

    def worth(self, database):
        players = database, self.base
        match = match_after_self_play(players, [player.play(self.boards) for player in players], self.boards)
        return match.result().mean, len(match.divergence.boards) / len(self.boards)

    def loss(self, drop):
        picked = []
        while True:
            picked = self.pick(min(2 * len(picked) or 12, np.count_nonzero(self.uses)))

            def spoiled(share, picked=picked):
                if drop:
                    return self.changed([replace(entry, share=1 - share) for entry in picked])
                return self.changed(
                    [
                        replace(e, id=e.id + "-loose", order=e.order + 1e-4, conditions=e.conditions[1:], share=share)
                        for e in picked
                    ]
                )

            if (cost := -self.worth(spoiled(1.0))[0]) >= LOSS:
                return spoiled(LOSS / cost)

    def nudged(self, entry):
        conditions = list(entry.conditions)
        place = self.rng.integers(len(conditions))
        name, low, high = conditions[place]
        step = feature(name).step * self.rng.choice([-1, 1])
        conditions[place] = Condition(name, low + step, high) if np.isfinite(low) else Condition(name, low, high + step)
        return replace(entry, conditions=tuple(conditions))

    def harmless(self):
        while True:
            database = self.changed([self.nudged(entry) for entry in self.pick(self.rng.integers(3, 12))])
            worth, altered = self.worth(database)
            if abs(worth) <= HARMLESS and altered >= LEAST_ALTERED:
                return database


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--losses", type=int, default=20)
    parser.add_argument("--harmless", type=int, default=60)
    parser.add_argument("--database")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    planter, source = Planter(open_database(args.database), args.seed), validation_boards(shipped_bank(), BOARDS, 0)
    print(source)
    kinds = {
        "planted losses": (args.losses, lambda trial: planter.loss(drop=trial % 2)),
        "harmless changes": (args.harmless, lambda trial: planter.harmless()),
    }
    for kind, (trials, make) in kinds.items():
        failures, results = 0, []
        for trial in range(trials):
            report = check(make(trial), planter.base, source)
            failures += not report.passed
            results.append(report.tests[0].figures["as_bid"].mean)
            print(f"  {time.process_time():4.0f} s  {report.verdict}: {report.tests[0].summary}", flush=True)
        if trials:
            print(f"{kind}: {failures} of {trials} failed the check; it measured {np.mean(results):+.4f} on average")


if __name__ == "__main__":
    main()
