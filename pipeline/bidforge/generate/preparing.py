"""Getting a workspace ready for a run."""

import json
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bidding.entry import from_opening, list_key, to_frame
from bidforge.bidding.situations import SITUATIONS
from bidforge.bridge.auction import is_over, parse_auction, replay
from bidforge.bridge.boards import random_boards
from bidforge.bridge.calls import PASS, parse_calls
from bidforge.errors import BidforgeError
from bidforge.exchange.reading import read_boards
from bidforge.generate.critic import SHIPPED_CRITIC, Critic
from bidforge.generate.profile import Profile
from bidforge.generate.situations.rollouts import sample_gaps
from bidforge.match.gap_figures import gap_calls
from bidforge.shards import log, shard_names
from bidforge.simulation.estimator import likely_tables
from bidforge.simulation.sightings import MAX_LIST_CALLS
from bidforge.store.candidates import REJECTED, REVIEW
from bidforge.store.following import follow_system, system_name
from bidforge.store.manifests import Note
from bidforge.store.snapshots import SHIPPED_DATABASES, shipped_database
from bidforge.store.workspace import Conflict, Workspace
from bidforge.systems.loading import SHIPPED_SYSTEMS, load_system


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
    boards = random_boards(3000, 0)
    tricks = likely_tables(boards.hands, np.random.default_rng(0))
    return Critic.untaught(sample_gaps(database, boards, tricks, np.ones(len(SITUATIONS)), 0, explore=0.3).samples)


def keep_critic(workspace: Workspace, critic: Critic) -> None:
    with workspace.lock():
        kept = critic.write(workspace.folder("critic"))
        for path in set(_critics(workspace)) - {kept}:
            path.unlink()


def _since_last_run(workspace: Workspace) -> list[Note]:
    """The notes of the versions made since a run last merged."""
    notes = [manifest.note for manifest in workspace.history()]
    return list(takewhile(lambda note: note.run in (None, REVIEW), reversed(notes)))


def needs_measuring(workspace: Workspace) -> bool:
    """Whether the book has changed since the model was last checked against it."""
    books = [old.note.book for old in workspace.history() if old.note.book in ("changed", "measured")]
    return books[-1:] == ["changed"]


def named_auctions(profile: Profile) -> list[tuple[int, ...]]:
    """Those that the profile names, from the opening bid."""
    named = []
    for text in profile.auctions:
        calls = from_opening(parse_auction(text))
        if not calls or is_over(replay(calls)) or len(calls) > MAX_LIST_CALLS:
            raise BidforgeError(
                f"there can be no auction list for {text[:80]!r}: it needs an opening bid, "
                f"at most {MAX_LIST_CALLS} calls from there, and a call still to come"
            )
        named.append(tuple(calls))
    return named


def failures_file(system: str) -> Path:
    return SHIPPED_DATABASES / f"{system}.failures.json"


def failed_auctions(workspace: Workspace) -> Counter[str]:
    """How many lists for each auction came to nothing: here, and in the runs that made the shipped database."""
    failed = Counter(workspace.candidates().filter(scope="list", verdict=REJECTED).select("where").collect()["where"])
    system, from_scratch = workspace.manifest().system, workspace.history()[0].note.book
    if system in SHIPPED_SYSTEMS and not from_scratch:
        failed.update(json.loads(failures_file(system).read_bytes()))
    return failed


def first_auctions(workspace: Workspace, profile: Profile, progress: Callable[[str], None]) -> list[tuple[int, ...]]:
    """The auctions to fit before any ranking: those named, the gaps in the user's boards, and those set aside."""
    database, met = workspace.database(), []
    if profile.boards_file:
        file = read_boards(Path(profile.boards_file))
        for problem in file.problems:
            progress(problem)
        if not len(file.boards):
            raise BidforgeError(f"{profile.boards_file} has no boards to find gaps in")
        auctions = database.play(file.boards)
        board = auctions.board_of_call()
        gaps = np.flatnonzero(gap_calls(database, auctions))
        gaps = gaps[np.argsort(auctions.calls[gaps] == PASS, kind="stable")]  # where we bid comes first
        met = [tuple(from_opening(auctions.calls[auctions.starts[board[gap]] : gap])) for gap in gaps]
    aside = [tuple(parse_calls(where)) for note in _since_last_run(workspace) for where in note.set_aside or ()]
    listed = set(database.entries.filter(scope="list")["key"])
    lacking = [calls for calls in (*met, *aside) if 0 < len(calls) <= MAX_LIST_CALLS and list_key(calls) not in listed]
    return list(dict.fromkeys([*named_auctions(profile), *lacking]))
