"""Validation: a verdict on each candidate, from its structure and from a test on deals that did not propose it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import FORCING, LAST_RESORT, ORIGINS, SCOPES, Entry, from_frame, to_frame
from bidforge.bidding.index import build_index
from bidforge.bidding.model import Model
from bidforge.bridge.auction import parse_auction
from bidforge.bridge.scoring import SCORING_FORMS
from bidforge.errors import BidforgeError
from bidforge.match.units import in_units
from bidforge.simulation.opponents import Lineup
from bidforge.simulation.trying import UNITS
from bidforge.store.candidates import (
    ACCEPTED,
    CHANGE,
    DROP,
    GAINS,
    LEVEL,
    LIST,
    LOSES,
    PERSON,
    REJECTED,
    WAITING,
    Candidate,
    Verdict,
    apply_candidates,
    replaced_by,
)
from bidforge.store.scratch import Stored
from bidforge.validate.auction_lists import Plan, list_evidence, usual_plans
from bidforge.validate.evidence import Trial
from bidforge.validate.significance import Evidence, judge
from bidforge.validate.test_cases import find_test_cases
from bidforge.validate.unreached import why_missed, why_never

MAX_STORED_CONDITIONS = 100
MOST_EXPLAINED = 20  # entries at once for which the cause of a fault is searched out
SITUATION_TOLERANCE = 0.15  # IMPs on each changed call, for a situation's list that is shorter or comes out ahead
EVIDENCE = ("boards", "gain", "margin")
_ONLY_WORDS = ("explanation", "alert", "pinned", "origin", "source", "test_hand", "test_auction", "test_vul")


@dataclass
class Validation:
    """Candidates for one version, each with a test hand if one was found, and what became of them."""

    parent: Database
    model: Model  # the one that would be merged with them
    candidates: list[Candidate]
    verdicts: dict[str, Verdict] = field(default_factory=dict)  # by candidate id
    faulty: set[str] = field(default_factory=set)  # rejected for a fault that no evidence could outweigh

    def having(self, *verdicts: str) -> list[Candidate]:
        return [candidate for candidate in self.candidates if self.verdicts[candidate.id].verdict in verdicts]

    def rule(self, candidate: Candidate, verdict: str, reason: str, **figures: object) -> None:
        first = Verdict(candidate=candidate.id, verdict=verdict, reason=reason, parent=self.parent.info["version"])
        earlier = self.verdicts.get(candidate.id, first)
        self.verdicts[candidate.id] = replace(earlier, verdict=verdict, reason=reason, **figures)  # type: ignore[arg-type]

    def applied(self, candidates: Sequence[Candidate]) -> Database:
        return apply_candidates(replace(self.parent, model=self.model), candidates)


def _schema_fault(entry: Entry) -> str:
    if entry.scope not in SCOPES or entry.origin not in ORIGINS or entry.forcing not in FORCING:
        return "its scope, origin or forcing level is unknown"
    if not 0 <= entry.tier <= LAST_RESORT or not abs(entry.order) < 1e8 or not 0 < entry.share <= 1:
        return "its tier, order or share is out of range"
    if len(entry.conditions) > MAX_STORED_CONDITIONS or not all(low <= high for _, low, high in entry.conditions):
        return "it has an empty range, or too many conditions"
    return ""


def _unreadable(entries: Sequence[Entry], model: Model) -> dict[str, str]:
    """The entries that cannot be indexed. Faults are rare, so they are found by halving."""
    try:
        for entry in entries:
            if entry.scope in ("auction", "list"):
                parse_auction(entry.where)
        build_index(to_frame(entries), model)
    except (BidforgeError, KeyError) as error:
        if len(entries) == 1:
            return {entries[0].id: str(error)}
        return _unreadable(entries[: len(entries) // 2], model) | _unreadable(entries[len(entries) // 2 :], model)
    return {}


def _ids(candidates: Sequence[Candidate]) -> list[str]:
    return [entry.id for candidate in candidates for entry in candidate.entries]


def _reject_faults(validation: Validation, faults: Mapping[str, str]) -> list[Candidate]:
    """`faults` are by entry id. Returns the candidates that are still sound."""
    for candidate in validation.candidates:
        of_lines = (f"line {n}: {faults[e.id]}" for n, e in enumerate(candidate.lines, 1) if faults.get(e.id))
        fault = faults.get(candidate.entry.id) or next(of_lines, "")
        if fault and candidate.id not in validation.faulty:
            validation.rule(candidate, REJECTED, fault)
            validation.faulty.add(candidate.id)
    return [candidate for candidate in validation.candidates if candidate.id not in validation.faulty]


def _check_structure(validation: Validation, trial: Trial) -> list[Candidate]:
    """The matcher refuses an illegal call, and a pass of a forcing or artificial one, so such an entry fails here.

    A run's list just leaves out a line that no hand reaches.
    """
    edits = [c.entry.id for c in validation.candidates if c.change in (CHANGE, DROP)]
    gone = set(edits) - set(validation.parent.entries.filter(pl.col("id").is_in(edits))["id"])
    faults = {entry.id: _schema_fault(entry) for c in validation.candidates for entry in c.entries}
    sound = _reject_faults(validation, faults | dict.fromkeys(gone, "its entry is no longer in the database"))
    sound = _reject_faults(validation, _unreadable([e for c in sound for e in c.entries], validation.model))

    database = validation.applied(sound)
    rows = database.entries.select("id").with_row_index().filter(pl.col("id").is_in(_ids(sound)))
    missed = {name: row for row, name in rows.iter_rows() if why_missed(database, row)}
    found = find_test_cases(trial, database, list(missed))
    faults = {name: "it never makes a call" for name in missed if name not in found}
    left_out = {line.id for c in sound if c.method != PERSON for line in c.lines}
    faults |= {name: why_never(database, missed[name]) for name in sorted(faults.keys() - left_out)[:MOST_EXPLAINED]}

    def mended(candidate: Candidate) -> Candidate:
        if case := found.get(candidate.entry.id):
            return replace(candidate, entry=case.given_to(candidate.entry), test_deal=case.deal, optimum="")
        lines = (line for line in candidate.lines if candidate.method == PERSON or line.id not in faults)
        return replace(candidate, lines=tuple(found[e.id].given_to(e) if e.id in found else e for e in lines))

    validation.candidates = list(map(mended, validation.candidates))
    return _reject_faults(validation, faults)


def changes_only_words(candidate: Candidate, parent: Database) -> bool:
    """Whether every call stays as it is, whatever the hand."""
    before = from_frame(parent.entries.filter(replaced_by(parent.entries, [candidate])).sort("order"))
    return len(before) == len(candidate.entries) and all(
        replace(old, **{name: getattr(new, name) for name in (*_ONLY_WORDS, *EVIDENCE)}) == new
        for old, new in zip(before, candidate.entries, strict=True)
    )


def _board_evidence(validation: Validation, candidates: Sequence[Candidate], trial: Trial) -> dict[str, Evidence]:
    """From random boards. A disagreement is that of the candidate whose entry now makes the call, or else made it."""
    entries, unit = validation.parent.entries, 1 / UNITS[SCORING_FORMS.index(validation.parent.scoring)]
    old = {c.id: entries["id"].filter(replaced_by(entries, [c])) for c in candidates}
    now = {entry.id: c.id for c in candidates for entry in c.entries}
    before = {name: candidate for candidate, names in old.items() for name in names}
    owner = pl.coalesce(
        pl.col(column).replace_strict(owners, default=None, return_dtype=pl.String)
        for column, owners in (("id", now), ("other_id", before))
    )
    changes = trial.disagreements(validation.applied(candidates), validation.applied([]))
    parts, tests = changes.with_columns(owner=owner).partition_by("owner", as_dict=True), {}
    for candidate in candidates:
        part = parts.get((candidate.id,), changes.clear())
        test = Evidence.of(part["gain"].to_numpy(), part["deal"].to_numpy(), len(part) / trial.boards, unit)
        favoured = candidate.change == LIST and (test.gain > 0 or len(candidate.lines) < len(old[candidate.id]))
        tests[candidate.id] = replace(test, tolerance=SITUATION_TOLERANCE * unit * favoured)
    return tests


def _list_evidence(
    validation: Validation, lists: Sequence[Candidate], trial: Trial, plans: Mapping[str, Plan], other: Stored | None
) -> dict[str, Evidence]:
    lineup, wanted = Lineup(trial.stored(validation.applied([])), other), [c.entry.where for c in lists]
    if unplanned := [where for where in wanted if where not in plans]:
        plans = {**plans, **usual_plans(lineup, unplanned, trial)}
    tests = list_evidence(lineup, validation.applied(lists), {where: plans[where] for where in wanted}, trial)
    return {candidate.id: tests[candidate.entry.where] for candidate in lists}


def _verdict(shown: str, test: Evidence, tried: int, scoring: str) -> tuple[str, str]:
    figure = test.worded(scoring)
    if shown == LEVEL:
        return (
            ACCEPTED,
            f"it loses nothing that matters (under {in_units(test.tolerance, scoring):.2g} a call): {figure}",
        )
    if shown:
        return (ACCEPTED, f"it gains: {figure}") if shown == GAINS else (REJECTED, f"it {LOSES}: {figure}")
    if not test.boards:
        return WAITING, "it changes no call on the test boards"
    return WAITING, f"its gain of {figure} is not significant" + (f" among {tried:,} tried" if tried > 1 else "")


def validate(
    parent: Database,
    model: Model,
    candidates: Sequence[Candidate],
    trial: Trial,
    rate: float,
    plans: Mapping[str, Plan] | None = None,
    other: Stored | None = None,
) -> Validation:
    """Judge candidates, each by its own test. `rate` bounds false discoveries among them.

    Auction lists follow their `plans`, by auction, which may seat them at the varied table with an `other` database.
    """
    validation = Validation(parent, model, list(candidates))
    if len({candidate.entry.id for candidate in candidates}) < len(candidates):
        raise BidforgeError("two of these candidates change the same entry: take them one at a time")
    sound = _check_structure(validation, trial) if candidates else []
    for candidate in sound:
        if candidate.method == PERSON and changes_only_words(candidate, parent):
            validation.rule(candidate, ACCEPTED, "it changes no call")
    sound = [candidate for candidate in sound if candidate.id not in validation.verdicts]
    tests: dict[str, Evidence] = {}
    if lists := [candidate for candidate in sound if candidate.is_auction_list]:
        tests |= _list_evidence(validation, lists, trial, plans or {}, other)
    if others := [candidate for candidate in sound if not candidate.is_auction_list]:
        tests |= _board_evidence(validation, others, trial)
    for candidate, shown in zip(sound, judge([tests[c.id] for c in sound], rate), strict=True):
        test = tests[candidate.id]
        figures = {name: getattr(test, name) for name in (*EVIDENCE, "frequency", "tolerance")}
        validation.rule(
            candidate,
            *_verdict(shown, test, len(sound), parent.scoring),
            shown=shown,
            rate=rate,
            tried=len(sound),
            **figures,
        )
    return validation
