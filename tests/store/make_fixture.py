"""Rebuild the small workspace that stands for the current format: `python tests/store/make_fixture.py`.

Once a format has been released, keep its fixture as it is: it shows that users' workspaces still open.
"""

import shutil
from pathlib import Path

from bidforge.bidding.database import Database
from bidforge.bidding.entry import BOOK, EXACT, Condition, Entry, to_frame
from bidforge.solving.solver import solve_random
from bidforge.store.candidates import ACCEPTED, ADD, WAITING, Candidate, Verdict
from bidforge.store.manifests import Note
from bidforge.store.workspace import FORMAT, Workspace


def entry(name, tier, scope, where, call, low, high, origin):
    conditions = (Condition("hcp", low, high), Condition("balanced", 1, 1))
    return Entry(id=name, tier=tier, order=1, scope=scope, where=where, call=call, conditions=conditions, origin=origin)


if __name__ == "__main__":
    path = Path(__file__).parent / f"format-{FORMAT}"
    shutil.rmtree(path, ignore_errors=True)
    workspace = Workspace(path)
    book = [
        entry("notrump", BOOK, "pattern", "", "1NT", 15, 17, "book"),
        entry("club", BOOK, "pattern", "", "1C", 12, 14, "book"),
    ]
    workspace.create(Database(to_frame(book)), "sayc")
    merged = entry("game", EXACT, "auction", "1NT P", "3NT", 10, 15, "generated")
    waiting = entry("invite", EXACT, "auction", "1NT P", "2NT", 8, 9, "generated")
    for proposed, verdict in ((merged, ACCEPTED), (waiting, WAITING)):
        candidate = Candidate(
            id=proposed.id, run="first", seed=1, parent=1, method="person", change=ADD, entry=proposed
        )
        workspace.add_candidates([candidate])
        workspace.add_verdicts([Verdict(candidate=candidate.id, verdict=verdict, reason="an example", parent=1)])
    workspace.commit(1, to_frame([merged]), ["club"], note=Note(run="first"))
    workspace.bank.add(solve_random(3, seed=20_240_229))
    for lock in path.rglob("*.lock"):
        lock.unlink()
