"""A workspace on a small system, with candidates whose worth is known."""

from dataclasses import replace
from pathlib import Path

import pytest

from bidforge import Bidder
from bidforge.bidding.database import Database
from bidforge.bidding.entry import EXACT, SITUATION, Entry, to_frame
from bidforge.review import submission
from bidforge.review.desk import Desk
from bidforge.review.editing import Form
from bidforge.review.list_editing import edited_list
from bidforge.review.queue import find
from bidforge.review.submission import written
from bidforge.store.candidates import ADD, LIST, WAITING, Candidate, Verdict, list_id
from bidforge.store.workspace import Workspace
from bidforge.systems.language import parse_conditions
from bidforge.systems.loading import load_system
from bidforge.validate import auction_lists

SYSTEM = str(Path(__file__).with_name("small.bids").resolve())
RESPONDING = "uncontested/level-1/suit/partner-acted/free"
OVERCALLING = "rho-bid/level-1/suit/neither-acted/free"
PLANTED = {  # best first, by their stored verdicts
    "good01": (RESPONDING, "game partner", "hcp 12+, partner 3+"),
    "good02": (RESPONDING, "3NT", "hcp 14+, partner 2-, semibalanced"),
    "loser1": (OVERCALLING, "X", "hcp 8-10, balanced"),
    "faulty": (OVERCALLING, "XX", "hcp 10+"),
}


class Bench:
    """The desk, and short ways to look at it."""

    def __init__(self, path):
        self.workspace = Workspace(path)
        self.desk = Desk(self.workspace)

    def plant(self, name, where, call, conditions, order=1024.0, gain=1.0, run="night-1"):
        place = {"tier": SITUATION, "order": order, "scope": "situation", "where": where}
        entry = Entry(id=f"e-{name}", call=call, conditions=parse_conditions(conditions), origin="generated", **place)
        candidate = Candidate(id=name, run=run, seed=1, parent=1, method="rollouts", change=ADD, entry=entry)
        figures = {"boards": 100, "frequency": 0.01, "gain": gain, "margin": 0.5}
        self.workspace.add_candidates([candidate])
        self.workspace.add_verdicts([Verdict(candidate=name, verdict=WAITING, reason="it waits", parent=1, **figures)])
        return candidate

    def plant_list(self, name, where, notes):
        heading = Entry(id=list_id("list", where), tier=EXACT, order=0, scope="list", where=where, call="P")
        blank = written(1, LIST, heading)
        lines = edited_list(self.desk, Form(lines=notes, unpinned="on"), blank).lines
        candidate = replace(blank, id=name, run="night-1", method="rollouts", lines=lines)
        self.workspace.add_candidates([candidate])
        self.workspace.add_verdicts([Verdict(candidate=name, verdict=WAITING, reason="it waits", parent=1)])
        return candidate

    def item(self, name):
        return find(self.desk, [name])[0]

    def candidates(self, *names):
        return [item.candidate for item in find(self.desk, names)]

    def verdicts(self, *names):
        return [item.verdict.verdict for item in find(self.desk, names)]

    def choice(self, hand, auction=""):
        return Bidder(self.workspace.database()).bid(hand, auction)

    def call(self, hand, auction=""):
        return str(self.choice(hand, auction).call)


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.setattr(submission, "REVIEW_BOARDS", 20_000)
    monkeypatch.setattr(auction_lists, "MOST_BOARDS", 0)
    made = Bench(tmp_path / "workspace")
    made.workspace.create(Database(to_frame(load_system(SYSTEM).entries)), SYSTEM)
    for place, (name, planted) in enumerate(PLANTED.items()):
        made.plant(name, *planted, order=1024.0 * (place + 1), gain=4.0 - place)
    return made
