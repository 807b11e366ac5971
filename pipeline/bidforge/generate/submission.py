"""Changes that a person makes: accepting candidates, taking them out again, and editing the system."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import ENTRY_SCHEMA, Entry, from_frame, to_frame
from bidforge.bidding.index import MATCHER_COLUMNS
from bidforge.bridge.boards import boards_from
from bidforge.generate.evidence import Trial
from bidforge.generate.gaps import gap_figures
from bidforge.generate.proposals import PERSON, Refusals, is_held
from bidforge.generate.runner import InProcess
from bidforge.generate.validation import Merge, Validation, prepare_merge, validate
from bidforge.store.candidates import ACCEPTED, DROP, REJECTED, WAITING, Candidate, Verdict
from bidforge.store.ledger import row_candidate
from bidforge.store.workspace import Conflict, Workspace
from bidforge.systems.loading import SHIPPED_SYSTEMS, load_system, system_path

REVIEW = "review"  # stands for the run in what a person writes or merges, and is the source of a new entry
REVIEW_BOARDS = 120_000  # a person waits for these
REVIEW_RATE = 0.05


@dataclass(frozen=True)
class Outcome:
    candidates: list[Candidate]  # each with the test hand that validation found for it
    verdicts: list[Verdict]  # beside them
    faulty: set[str]  # the candidates that no override can let in
    version: int | None = None  # None if nothing was merged
    gain: float = 0.0
    margin: float = 0.0


def entries_by_id(database: Database, ids: Iterable[str]) -> dict[str, Entry]:
    return {entry.id: entry for entry in from_frame(database.entries.filter(pl.col("id").is_in(list(ids))))}


@contextmanager
def _review_trial(workspace: Workspace) -> Iterator[Trial]:
    deals = workspace.bank.validation()
    with tempfile.TemporaryDirectory() as folder:
        yield Trial(InProcess(), Path(folder), deals, min(REVIEW_BOARDS // len(deals), 96), seed=0)


def _in_place(candidate: Candidate, old: Entry | None) -> Candidate:
    """The book's entries are numbered afresh when it changes. One that a person has moved has a fractional order."""
    entry = candidate.entry
    if old and entry.scope == "pattern" and entry.order % 1 == 0 == old.order % 1:
        return replace(candidate, entry=replace(entry, order=old.order))
    return candidate


def _validate(workspace: Workspace, candidates: Sequence[Candidate], trial: Trial) -> Validation:
    parent = workspace.database()
    old = entries_by_id(parent, (candidate.entry.id for candidate in candidates))
    held = {name for name, entry in old.items() if is_held(entry)}
    overtaken = {c.id: c for c in candidates if c.method != PERSON and c.entry.id in held}
    others = [_in_place(c, old.get(c.entry.id)) for c in candidates if c.id not in overtaken]
    validation = validate(parent, parent.model, others, trial, REVIEW_RATE)
    for candidate in overtaken.values():
        validation.candidates.append(candidate)
        validation.rule(candidate, REJECTED, "a person has since pinned or edited its entry")
        validation.faulty.add(candidate.id)
    return validation


def _outcome(validation: Validation, asked: Sequence[Candidate]) -> Outcome:
    validated = {candidate.id: candidate for candidate in validation.candidates}
    return Outcome([validated[c.id] for c in asked], [validation.verdicts[c.id] for c in asked], validation.faulty)


def assess(workspace: Workspace, candidates: Sequence[Candidate]) -> Outcome:
    """Validate against the current version, and store nothing. WAITING means that the gain is not significant."""
    with _review_trial(workspace) as trial:
        return _outcome(_validate(workspace, candidates, trial), candidates)


def commit(workspace: Workspace, validation: Validation, merge: Merge, trial: Trial, run: str) -> int:
    """Make the next version. Raises Conflict if the parent is no longer current, or a person has objected meanwhile."""
    parent, accepted = validation.parent, validation.having(ACCEPTED)
    figures = gap_figures(validation.applied(accepted), boards_from(trial.deals, 1, 0))
    note = {"run": run, "gain": merge.gain.mean, "margin": merge.gain.margin, "gaps": figures}
    if run == REVIEW:  # for an undo to put back
        note["shadowed"] = sorted(set(merge.drop) - {candidate.entry.id for candidate in accepted})
    elif any(map(Refusals(workspace).cover, accepted)):
        raise Conflict("a person has just rejected an entry like one of these")
    model = None if validation.model is parent.model else validation.model
    return workspace.commit(parent.info["version"], merge.put, merge.drop, model, note)


def _submit_once(
    workspace: Workspace, candidates: Sequence[Candidate], trial: Trial, override: bool, pin: bool
) -> Outcome:
    validation = _validate(workspace, candidates, trial)
    for candidate in validation.having(WAITING, REJECTED):
        if override and candidate.id not in validation.faulty:
            reason = f"accepted although {validation.verdicts[candidate.id].reason}"
            validation.rule(candidate, ACCEPTED, reason, override=True)
    if not validation.having(ACCEPTED):
        return _outcome(validation, candidates)
    unshadowed = validation.having(ACCEPTED)
    merge = prepare_merge(validation, trial)
    validation.faulty |= {c.id for c in unshadowed if validation.verdicts[c.id].verdict == REJECTED}
    for candidate in validation.having(ACCEPTED) if merge.gain.mean < 0 else []:
        reason = f"the whole does not beat its parent: {merge.gain:+.4f} a board"
        if not override:
            validation.rule(candidate, WAITING, reason)
        elif not validation.verdicts[candidate.id].override:
            validation.rule(candidate, ACCEPTED, f"accepted although {reason}", override=True)
    version = None
    if accepted := validation.having(ACCEPTED):
        # Unless it is pinned, the next run would take out what went in against the evidence.
        pinned = [c.entry.id for c in accepted if pin or validation.verdicts[c.id].override]
        put = merge.put.with_columns(pl.col("pinned") | (pl.col("id").is_in(pinned) & (pl.col("origin") != PERSON)))
        version = commit(workspace, validation, replace(merge, put=put), trial, REVIEW)
    return replace(_outcome(validation, candidates), version=version, gain=merge.gain.mean, margin=merge.gain.margin)


def submit(
    workspace: Workspace, candidates: Sequence[Candidate], *, override: bool = False, pin: bool = False, note: str = ""
) -> Outcome:
    """Accept candidates by the same validation and merge as a run. `override` passes over failed statistical tests."""
    workspace.ensure()
    outcome = None
    with _review_trial(workspace) as trial:
        while outcome is None:
            with suppress(Conflict):  # a run merged meanwhile
                outcome = _submit_once(workspace, candidates, trial, override, pin)
    stored = workspace.candidates().filter(pl.col("id").is_in([c.id for c in candidates])).select("id", "by")
    judges = dict(stored.collect().iter_rows())
    workspace.add_candidates(candidate for candidate in outcome.candidates if candidate.id not in judges)
    # A refusal is validation's doing, so it neither stops an entry being proposed again nor lifts a person's rejection.
    time = datetime.now(UTC)
    verdicts = [
        replace(v, by=PERSON if v.verdict == ACCEPTED else "run", note=note, time=time) for v in outcome.verdicts
    ]
    workspace.add_verdicts(v for v in verdicts if v.by == PERSON or judges.get(v.candidate) != PERSON)
    return replace(outcome, verdicts=verdicts)


def impose(workspace: Workspace, plan: Callable[[Database], list[Candidate]]) -> int | None:
    """Merge, untested, the changes that `plan` gives for the current version: for taking a decision back."""
    while True:
        parent = workspace.database()
        if not (changes := plan(parent)):
            return None
        old = entries_by_id(parent, (change.entry.id for change in changes))
        validation = Validation(parent, parent.model, [_in_place(c, old.get(c.entry.id)) for c in changes])
        for change in validation.candidates:
            entry = change.entry
            validation.rule(change, ACCEPTED, "", boards=entry.boards, gain=entry.gain, margin=entry.margin)
        with _review_trial(workspace) as trial, suppress(Conflict):
            return commit(workspace, validation, prepare_merge(validation, trial), trial, REVIEW)


def system_name(system: str) -> str:
    """How a workspace remembers a system: a shipped one by its name, a user's by its full path."""
    path = system_path(system)
    shipped = path.stem in SHIPPED_SYSTEMS and path == system_path(path.stem)
    return path.stem if shipped else str(path.resolve())


def _written_entries(workspace: Workspace, entries: pl.DataFrame, book: pl.DataFrame) -> pl.DataFrame:
    """What people have written, as it should stand beside a book that may have changed.

    An edit of an authored entry has its id. It leaves when that entry does, as does a new entry when its convention
    does, and both come back with them.
    """
    old = entries.filter(origin="book")
    of_book = pl.col("id").is_in(book["id"].implode())
    in_convention = pl.col("convention").is_in([*book["convention"].unique(), ""])
    belongs = of_book | ((pl.col("source") == REVIEW) & in_convention)
    accepted = workspace.candidates().filter(verdict=ACCEPTED, origin=PERSON).sort("time")
    standing = accepted.filter(pl.col("entry_id").is_last_distinct(), pl.col("change") != DROP).collect()
    away = to_frame(row_candidate(row).entry for row in standing.iter_rows(named=True)).join(entries, "id", "anti")
    back = away.filter(of_book | ~pl.col("convention").is_in([*old["convention"].unique(), ""]))
    written = pl.concat([entries.filter(origin=PERSON), back]).filter(belongs)

    # An entry keeps its number in the book, or if it was moved, its distance from the next one.
    numbers = book.select("id", number="order")
    anchors = entries.filter(pl.col("order") % 1 == 0).join(numbers, "id")
    shifts = anchors.select("order", shift=pl.col("number") - pl.col("order")).sort("order")
    written = written.join(numbers, "id", "left").sort("order").join_asof(shifts, on="order", strategy="forward")
    among_book = pl.col("tier").is_in(book["tier"].unique().implode())
    shifted = pl.col("order") + pl.when(among_book).then("shift").fill_null(0)
    order = pl.when(of_book, pl.col("order") % 1 == 0).then("number").otherwise(shifted)
    return written.with_columns(order=order).select(ENTRY_SCHEMA.names())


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
        book = to_frame(load_system(name, chosen).entries)
        written = _written_entries(workspace, entries, book)
        book = pl.concat([book.join(written, "id", "anti"), written]).sort("id")
        old = entries.filter(pl.col("origin") != "generated").sort("id")
        if not moved and chosen == manifest.switches and book.equals(old):
            return manifest.version
        drop = old.join(book, on="id", how="anti")["id"].to_list()
        if moved:  # exact auctions mean something else in another system
            drop += entries.filter(origin="generated", scope="auction", pinned=False)["id"].to_list()
        bids_alike = book.select(MATCHER_COLUMNS).equals(old.select(MATCHER_COLUMNS))
        note = {"book": "reworded" if bids_alike else "changed"}
        with suppress(Conflict):
            return workspace.commit(manifest.version, book, drop, note=note, system=name, switches=chosen)
