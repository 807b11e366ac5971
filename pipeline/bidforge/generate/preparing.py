"""Getting a workspace ready for a run."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import from_frame, to_frame
from bidforge.bidding.index import changeable
from bidforge.bidding.situations import SITUATIONS
from bidforge.bridge.boards import boards_from
from bidforge.errors import BidforgeError
from bidforge.generate.critic import SHIPPED_CRITIC, Critic
from bidforge.generate.profile import Profile
from bidforge.generate.proposals import Proposer
from bidforge.generate.rollouts import sample_gaps
from bidforge.shards import log, shard_names
from bidforge.solving.bank import shipped_bank
from bidforge.store.candidates import ADD
from bidforge.store.following import follow_system, system_name
from bidforge.store.manifests import Note
from bidforge.store.snapshots import shipped_database
from bidforge.store.workspace import Conflict, Workspace
from bidforge.systems.loading import SHIPPED_SYSTEMS, load_system
from bidforge.validate.evidence import Trial
from bidforge.validate.merging import renew_test_hands
from bidforge.validate.significance import judge_candidates


def prepare_workspace(workspace: Workspace, profile: Profile) -> None:
    """Create the workspace if it is new, and bring it up to date with the system and the scoring form."""
    name = system_name(profile.system or "sayc")
    if not workspace.exists:
        with suppress(Conflict):  # another run got there first
            if profile.from_scratch:
                book = Database(to_frame(load_system(name).entries), scoring=profile.scoring or "imps")
                workspace.create(book, name, note=Note(book="changed"))
            else:  # situation entries suit any system, so a user's own starts from those of SAYC
                nearest = name if name in SHIPPED_SYSTEMS else "sayc"
                workspace.create(shipped_database(nearest), nearest, note=Note(restored="the shipped database"))
    elif (
        profile.from_scratch
        and not (workspace.abandoned_runs() and workspace.history()[0].note.book)  # resuming such a run
        and "generated" in workspace.database().entries["origin"]
    ):
        raise BidforgeError(
            f"{workspace.path} already holds a generated database: "
            "give --from-scratch a new --workspace, or leave it out to go on from that one"
        )
    version = follow_system(workspace, profile.system)
    if profile.scoring and profile.scoring != workspace.manifest(version).scoring:
        workspace.commit(version, to_frame([]), note=Note(scoring=profile.scoring), scoring=profile.scoring)


def _critics(workspace: Workspace) -> list[Path]:
    return [workspace.path / "critic" / name for name in shard_names(workspace.path / "critic")]


def starting_critic(workspace: Workspace) -> Critic:
    """The one that the last run left. Failing that, the shipped one, unless the workspace is starting from scratch."""
    for path in _critics(workspace):
        try:
            return Critic.load(path)
        except BidforgeError as error:
            log.warning("bidforge: %s; going on without it", error)
    database = workspace.database()
    if "generated" in database.entries["origin"]:
        return Critic.load(SHIPPED_CRITIC / shard_names(SHIPPED_CRITIC)[0])
    boards = boards_from(shipped_bank().sample(3000, 0), 1, 0)
    return Critic.untaught(sample_gaps(database, boards, np.ones(len(SITUATIONS)), 0.3, 0).samples)


def keep_critic(workspace: Workspace, critic: Critic) -> None:
    with workspace.lock():
        kept = critic.write(workspace.folder("critic"))
        for path in set(_critics(workspace)) - {kept}:
            path.unlink()


def needs_measuring(workspace: Workspace) -> bool:
    """Whether the book has changed since the current version's model was measured."""
    model = workspace.manifest().model
    return any(old.model == model and old.note.book == "changed" for old in workspace.history())


def revalidate(workspace: Workspace, measured: Database, trial: Trial, proposer: Proposer, profile: Profile) -> int:
    """Commit a model measured for a changed book, without the generated entries that now lose or are never reached.

    A profile that holds everything for review keeps them all, and the run goes on to propose their removal.
    """
    automatic, rate = profile.merge == "auto", profile.false_discovery_rate
    free = changeable(measured.entries)
    standing = [proposer.candidate(ADD, entry) for entry in from_frame(measured.entries.filter(free))]
    losers = []
    if standing and automatic:
        changes = trial.disagreements(measured, replace(measured, entries=measured.entries.filter(~free)))
        losers = [name for name, tests in judge_candidates(standing, changes, rate).items() if tests[0].loses]
    renewed, dead = renew_test_hands(
        replace(measured, entries=measured.entries.filter(~pl.col("id").is_in(losers))), trial
    )
    dead = dead if automatic else []
    note = Note(run=proposer.run, book="measured")
    with suppress(Conflict):  # the next run will measure instead
        workspace.commit(proposer.parent, to_frame(renewed), [*losers, *dead], measured.model, note)
    return len(losers) + len(dead)
