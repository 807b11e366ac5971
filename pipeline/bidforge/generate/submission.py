"""Changes that a person makes: accepting candidates, and editing the system."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from bidforge.bidding.entry import to_frame
from bidforge.bidding.index import MATCHER_COLUMNS
from bidforge.bridge.boards import boards_from
from bidforge.generate.evidence import Trial
from bidforge.generate.gaps import gap_figures
from bidforge.generate.runner import InProcess
from bidforge.generate.validation import Merge, Validation, prepare_merge, validate
from bidforge.store.candidates import ACCEPTED, REJECTED, WAITING, Candidate, Verdict
from bidforge.store.workspace import Conflict, Workspace
from bidforge.systems.loading import SHIPPED_SYSTEMS, load_system, system_path

REVIEW_BOARDS = 120_000  # a person waits for these
REVIEW_RATE = 0.05


@dataclass(frozen=True)
class Outcome:
    verdicts: list[Verdict]
    version: int | None = None  # None if nothing was merged
    gain: float = 0.0
    margin: float = 0.0


@contextmanager
def _review_trial(workspace: Workspace) -> Iterator[Trial]:
    deals = workspace.bank.validation()
    with tempfile.TemporaryDirectory() as folder:
        yield Trial(InProcess(), Path(folder), deals, min(REVIEW_BOARDS // len(deals), 96), seed=0)


def _validate(workspace: Workspace, candidates: Sequence[Candidate], trial: Trial) -> Validation:
    parent = workspace.database()
    return validate(parent, parent.model, candidates, trial, REVIEW_RATE)


def assess(workspace: Workspace, candidates: Sequence[Candidate]) -> list[Verdict]:
    """Validate against the current version, and store nothing. WAITING means that the gain is not significant."""
    with _review_trial(workspace) as trial:
        validation = _validate(workspace, candidates, trial)
    return [validation.verdicts[candidate.id] for candidate in candidates]


def commit(workspace: Workspace, validation: Validation, merge: Merge, trial: Trial, run: str) -> int:
    """Make the next version. Raises Conflict if the parent is no longer current."""
    parent = validation.parent
    figures = gap_figures(validation.applied(validation.having(ACCEPTED)), boards_from(trial.deals, 1, 0))
    note = {"run": run, "gain": merge.gain.mean, "margin": merge.gain.margin, "gaps": figures}
    model = None if validation.model is parent.model else validation.model
    return workspace.commit(parent.info["version"], merge.put, merge.drop, model, note)


def _submit_once(workspace: Workspace, candidates: Sequence[Candidate], trial: Trial, override: bool) -> Outcome:
    validation = _validate(workspace, candidates, trial)
    for candidate in validation.having(WAITING, REJECTED):
        if override and candidate.id not in validation.faulty:
            reason = f"accepted although {validation.verdicts[candidate.id].reason}"
            validation.rule(candidate, ACCEPTED, reason, override=True)
    outcome = Outcome([])
    if validation.having(ACCEPTED):
        merge = prepare_merge(validation, trial)
        outcome = Outcome([], None, merge.gain.mean, merge.gain.margin)
        for candidate in validation.having(ACCEPTED) if merge.gain.mean < 0 else []:
            reason = f"the whole does not beat its parent: {merge.gain:+.4f} a board"
            verdict, reason = (ACCEPTED, f"accepted although {reason}") if override else (WAITING, reason)
            validation.rule(candidate, verdict, reason, override=override)
        if validation.having(ACCEPTED):
            outcome = replace(outcome, version=commit(workspace, validation, merge, trial, "review"))
    return replace(outcome, verdicts=[validation.verdicts[candidate.id] for candidate in candidates])


def submit(workspace: Workspace, candidates: Sequence[Candidate], *, override: bool = False, note: str = "") -> Outcome:
    """Accept candidates by the same validation and merge as a run. `override` passes over failed statistical tests."""
    workspace.ensure()
    known = workspace.candidates().filter(pl.col("id").is_in([c.id for c in candidates])).select("id").collect()["id"]
    workspace.add_candidates(candidate for candidate in candidates if candidate.id not in known)
    outcome = None
    with _review_trial(workspace) as trial:
        while outcome is None:
            with suppress(Conflict):  # a run merged meanwhile
                outcome = _submit_once(workspace, candidates, trial, override)
    # A refusal is validation's doing. Only a person's own rejection keeps an entry from being proposed again.
    verdicts = [replace(v, by="person" if v.verdict == ACCEPTED else "run", note=note) for v in outcome.verdicts]
    workspace.add_verdicts(verdicts)
    return replace(outcome, verdicts=verdicts)


def system_name(system: str) -> str:
    """How a workspace remembers a system: a shipped one by its name, a user's by its full path."""
    path = system_path(system)
    shipped = path.stem in SHIPPED_SYSTEMS and path == system_path(path.stem)
    return path.stem if shipped else str(path.resolve())


def follow_system(workspace: Workspace, system: str | None = None, switches: Mapping[str, bool] | None = None) -> int:
    """Commit the book as it now reads, if it has changed, and return the current version.

    The next run then measures again what calls show, and revalidates the generated entries.
    """
    while True:
        manifest = workspace.manifest(workspace.ensure())
        name = system_name(system or manifest.system)
        moved = name != manifest.system
        chosen = dict(switches if switches is not None else {} if moved else manifest.switches)
        entries = workspace.database(manifest.version).entries
        # A person's edit of an authored entry has its id, and outlasts the file's version of it.
        book = to_frame(load_system(name, chosen).entries)
        book = book.join(entries.filter(origin="person"), on="id", how="anti", maintain_order="left").sort("id")
        old = entries.filter(origin="book").sort("id")
        if not moved and chosen == manifest.switches and book.equals(old):
            return manifest.version
        drop = old.join(book, on="id", how="anti")["id"].to_list()
        if moved:  # exact auctions mean something else in another system
            drop += entries.filter(origin="generated", scope="auction", pinned=False)["id"].to_list()
        bids_alike = book.select(MATCHER_COLUMNS).equals(old.select(MATCHER_COLUMNS))
        note = {"book": "reworded" if bids_alike else "changed"}
        with suppress(Conflict):
            return workspace.commit(manifest.version, book, drop, note=note, system=name, switches=chosen)
