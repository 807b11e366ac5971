"""Validation: a verdict on each candidate, and a merge only if the accepted ones together beat their parent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import FORCING, LAST_RESORT, ORIGINS, SCOPES, Entry, from_frame, to_frame
from bidforge.bidding.index import build_index
from bidforge.bidding.model import Model
from bidforge.bidding.position import Position
from bidforge.bridge.auction import parse_auction
from bidforge.bridge.cards import parse_hand, parse_vulnerability
from bidforge.errors import BidforgeError
from bidforge.store.candidates import ACCEPTED, ADD, DROP, REJECTED, WAITING, Candidate, Verdict, apply_candidates
from bidforge.store.scratch import Stored
from bidforge.validate.evidence import Trial
from bidforge.validate.significance import LEVELS, Test, judge_candidates
from bidforge.validate.test_cases import TestCase, find_test_cases

MAX_STORED_CONDITIONS = 100
_ONLY_WORDS = ("explanation", "alert", "pinned", "origin", "source", "test_hand", "test_auction", "test_vul")
_EVIDENCE = ("boards", "gain", "margin")


@dataclass
class Validation:
    """Candidates for one version, each with a test hand if one was found, and what became of them."""

    parent: Database
    model: Model  # the one that would be merged with them
    candidates: list[Candidate]
    verdicts: dict[str, Verdict] = field(default_factory=dict)  # by candidate id
    significant: set[str] = field(default_factory=set)  # their gain is, whatever became of them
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
            if entry.scope == "auction":
                parse_auction(entry.where)
        build_index(to_frame(entries), model)
    except (BidforgeError, KeyError) as error:
        if len(entries) == 1:
            return {entries[0].id: str(error)}
        return _unreadable(entries[: len(entries) // 2], model) | _unreadable(entries[len(entries) // 2 :], model)
    return {}


def _test_hand_fault(database: Database, row: int) -> str:
    entry = database.entry(row)
    if not entry.test_hand:
        return "it never makes a call: its call is not allowed, its conditions never hold, or earlier entries shadow it"
    try:
        position = Position(database, parse_auction(entry.test_auction))
        hand, vul = parse_hand(entry.test_hand), parse_vulnerability(entry.test_vul)
        chosen = position.choose(hand, vul)[1]
    except BidforgeError as error:
        return f"its test hand cannot be bid: {error}"
    if chosen == row or entry.optional:
        return ""
    attempt = next((attempt for attempt in position.attempts(hand, vul) if attempt.row == row), None)
    if attempt is None:
        return "it does not apply to its test auction"
    if attempt.condition is not None:
        return f"its test hand fails its condition on {entry.conditions[attempt.condition].feature}"
    return attempt.refusal or f"it is shadowed: entry {database.entry(chosen).id} takes its test hand"


def _test_cases(trial: Trial, database: Database, ids: Sequence[str]) -> dict[str, TestCase]:
    if not ids:
        return {}
    return find_test_cases(trial.runner, Stored.write(database, trial.folder), ids, 2 * trial.boards, trial.seed)


def _reject_faults(validation: Validation, faults: Mapping[str, str]) -> list[Candidate]:
    """Returns the candidates that are still sound."""
    for candidate in validation.candidates:
        if faults.get(candidate.entry.id) and candidate.id not in validation.faulty:
            validation.rule(candidate, REJECTED, faults[candidate.entry.id])
            validation.faulty.add(candidate.id)
    return [candidate for candidate in validation.candidates if candidate.id not in validation.faulty]


def _check_structure(validation: Validation, trial: Trial) -> list[Candidate]:
    """The matcher refuses an illegal call, and a pass of a forcing or artificial one, so such an entry fails here."""
    present = set(validation.parent.entries.filter(pl.col("id").is_in(_ids(validation.candidates)))["id"])
    faults = {
        c.entry.id: "its entry is no longer in the database" if c.change != ADD and c.entry.id not in present else ""
        for c in validation.candidates
    }
    sound = _reject_faults(
        validation, {c.entry.id: faults[c.entry.id] or _schema_fault(c.entry) for c in validation.candidates}
    )
    sound = _reject_faults(validation, _unreadable([candidate.entry for candidate in sound], validation.model))

    def test_hand_faults(candidates: Sequence[Candidate]) -> dict[str, str]:
        database = validation.applied(candidates)
        kept = pl.col("id").is_in(_ids([c for c in candidates if c.change != DROP]))
        rows = database.entries.select("id").with_row_index().filter(kept)
        return {name: fault for row, name in rows.iter_rows() if (fault := _test_hand_fault(database, row))}

    faults = test_hand_faults(sound)
    found = _test_cases(trial, validation.applied(sound), list(faults))
    validation.candidates = [
        replace(c, entry=found[c.entry.id].given_to(c.entry), test_deal=found[c.entry.id].deal, optimum="")
        if c.entry.id in found
        else c
        for c in validation.candidates
    ]
    return _reject_faults(validation, {name: fault for name, fault in faults.items() if name not in found})


def _ids(candidates: Sequence[Candidate]) -> list[str]:
    return [candidate.entry.id for candidate in candidates]


def _changes_only_words(candidate: Candidate, before: Mapping[str, Entry]) -> bool:
    old = before.get(candidate.entry.id)
    words = {name: getattr(candidate.entry, name) for name in (*_ONLY_WORDS, *_EVIDENCE)}
    return candidate.change != DROP and old is not None and replace(old, **words) == candidate.entry


def _statistical_verdict(tests: Sequence[Test], tried: int) -> tuple[str, str]:
    for level, test in zip(LEVELS, tests, strict=True):
        if test.loses:
            return REJECTED, f"it loses {level}: {test}"
        if test.gains:
            return ACCEPTED, f"it gains {level}: {test}"
    if not tests[0].boards:
        return WAITING, "it changes no call on the validation boards"
    return WAITING, f"its gain of {tests[0]} is not significant" + (f" among {tried:,} tried" if tried > 1 else "")


def validate(parent: Database, model: Model, candidates: Sequence[Candidate], trial: Trial, rate: float) -> Validation:
    """Judge candidates together, on deals that played no part in proposing them. `rate` bounds false discoveries."""
    validation = Validation(parent, model, list(candidates))
    if len(set(_ids(candidates))) < len(candidates):
        raise BidforgeError("two of these candidates change the same entry: take them one at a time")
    sound = _check_structure(validation, trial) if candidates else []
    if not sound:
        return validation
    before = {entry.id: entry for entry in from_frame(parent.entries.filter(pl.col("id").is_in(_ids(sound))))}
    results = judge_candidates(sound, trial.disagreements(validation.applied(sound), validation.applied([])), rate)
    for candidate in sound:
        tests = results[candidate.entry.id]
        verdict, reason = _statistical_verdict(tests, len(candidates))
        if candidate.method == "person" and _changes_only_words(candidate, before):
            verdict, reason = ACCEPTED, "it changes no call"
        if verdict == ACCEPTED:
            validation.significant.add(candidate.id)
        own = tests[0]
        figures = {"boards": own.boards, "frequency": own.boards / trial.boards, "gain": own.gain, "margin": own.margin}
        validation.rule(candidate, verdict, reason, **figures)
    return validation
