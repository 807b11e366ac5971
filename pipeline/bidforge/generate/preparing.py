"""Getting a workspace ready for a run."""

from contextlib import suppress
from dataclasses import replace

import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import from_frame, to_frame
from bidforge.bidding.index import changeable
from bidforge.errors import BidforgeError
from bidforge.generate.evidence import Trial
from bidforge.generate.profile import Profile
from bidforge.generate.proposals import Proposer
from bidforge.generate.significance import test_candidates
from bidforge.generate.submission import follow_system, system_name
from bidforge.generate.validation import renew_test_hands
from bidforge.store.candidates import ADD
from bidforge.store.snapshots import shipped_database
from bidforge.store.workspace import Conflict, Workspace
from bidforge.systems.loading import SHIPPED_SYSTEMS, load_system


def prepare_workspace(workspace: Workspace, profile: Profile) -> None:
    """Create the workspace if it is new, and bring it up to date with the system and the scoring form."""
    name = system_name(profile.system or "sayc")
    if not workspace.exists:
        with suppress(Conflict):  # another run got there first
            if profile.from_scratch:
                book = Database(to_frame(load_system(name).entries), scoring=profile.scoring or "imps")
                workspace.create(book, name, note={"book": "changed"})
            else:  # situation entries suit any system, so a user's own starts from those of SAYC
                nearest = name if name in SHIPPED_SYSTEMS else "sayc"
                workspace.create(shipped_database(nearest), nearest, note={"restored": "the shipped database"})
    elif (
        profile.from_scratch
        and not workspace.abandoned_runs()
        and "generated" in workspace.database().entries["origin"]
    ):
        raise BidforgeError(
            f"{workspace.path} already holds a generated database: "
            "give --from-scratch a new --workspace, or leave it out to go on from that one"
        )
    version = follow_system(workspace, profile.system)
    if profile.scoring and profile.scoring != workspace.manifest(version).scoring:
        workspace.commit(version, to_frame([]), note={"scoring": profile.scoring}, scoring=profile.scoring)


def needs_measuring(workspace: Workspace) -> bool:
    """Whether the book has changed since the current version's model was measured."""
    model = workspace.manifest().model
    return any(old.model == model and old.note.get("book") == "changed" for old in workspace.history())


def revalidate(workspace: Workspace, measured: Database, trial: Trial, proposer: Proposer, rate: float) -> int:
    """Commit a model measured for a changed book, without the generated entries that now lose or are never reached."""
    free = changeable(measured.entries)
    standing = [proposer.candidate(ADD, entry) for entry in from_frame(measured.entries.filter(free))]
    losers = []
    if standing:
        changes = trial.disagreements(measured, replace(measured, entries=measured.entries.filter(~free)))
        losers = [name for name, tests in test_candidates(standing, changes, rate).items() if tests[0].loses]
    renewed, dead = renew_test_hands(
        replace(measured, entries=measured.entries.filter(~pl.col("id").is_in(losers))), trial
    )
    note = {"run": proposer.run, "book": "measured"}
    with suppress(Conflict):  # the next run will measure instead
        workspace.commit(proposer.parent, to_frame(renewed), [*losers, *dead], measured.model, note)
    return len(losers) + len(dead)
