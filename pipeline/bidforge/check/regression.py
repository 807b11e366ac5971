"""The regression gate: is a database worse than its baseline in any way that a user would mind?"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import LAST_RESORT
from bidforge.bidding.position import Position
from bidforge.bidding.wording import listed, sentence
from bidforge.bridge.auctions import NO_ENTRY, Auctions
from bidforge.bridge.boards import Boards
from bidforge.bridge.calls import CALL_NAMES, format_calls
from bidforge.bridge.cards import BIDDER_VULNERABILITY, format_hand
from bidforge.bridge.scoring import SCORING_FORMS
from bidforge.check import trust
from bidforge.check.expectations import Expectation
from bidforge.match import findings
from bidforge.match.changes import responsible
from bidforge.match.duplicate import Match, match_after_self_play
from bidforge.match.findings import NO_MATCH, UNITS, Culprit, Sample
from bidforge.match.players import database_named, default_baseline, label
from bidforge.match.sources import Source, validation_boards
from bidforge.statistics import as_json, by_deal
from bidforge.store.books import bid_alike
from bidforge.store.checks import baseline_for, record_check
from bidforge.store.differences import entry_changes
from bidforge.store.workspace import Workspace

PASSED, WARNED, FAILED = "passed", "warning", "failed"
BOARDS = 100_000
# A measure fails only if it is worse beyond its 95% margin, and by more than its tolerance.
MATCH_TOLERANCE = (0.01, 0.1, 0.4)  # in UNITS, by scoring form
GAP_TOLERANCE = 2.0  # percent of all decisions
PAR_TOLERANCE = 0.1  # IMPs a board
MAX_DETAILS = 20  # for one test
CULPRITS = SAMPLES = 5


@dataclass(frozen=True)
class CheckResult:
    name: str
    status: str  # PASSED, WARNED or FAILED
    summary: str
    details: list[str] = field(default_factory=list)
    figures: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class CheckReport:
    candidate: str
    baseline: str
    source: str
    caveat: str
    unit: str
    changes: dict[str, int]  # entries by kind of change
    tests: list[CheckResult]
    culprits: list[Culprit]
    samples: list[Sample]

    @property
    def passed(self) -> bool:
        return all(test.status != FAILED for test in self.tests)

    @property
    def verdict(self) -> str:
        failed = [test.name for test in self.tests if test.status == FAILED]
        return f"Regression in {listed(failed)}" if failed else "No regression"

    @property
    def changed(self) -> str:
        return listed([f"{count:,} {change}" for change, count in self.changes.items()]) or "none differ"

    def to_json(self) -> dict[str, Any]:
        return {"passed": self.passed, **as_json(self)}

    def loss_lines(self) -> list[str]:
        lines = []
        if self.culprits:
            lines += ["", f"Entries behind the losses, in {self.unit}:", *findings.culprit_lines(self.culprits)]
        if self.samples and self.tests[0].status != PASSED:
            lines += ["", "Worst boards:", *(line for sample in self.samples for line in sample.lines())]
        return lines

    def lines(self) -> list[str]:
        lines = [f"{self.candidate} against {self.baseline}: {self.source}", f"Entries: {self.changed}", ""]
        for test in self.tests:
            status = test.status.upper() if test.status == FAILED else test.status
            lines += [f"{status:9}{test.name:16}{test.summary}", *(f"{'':11}{detail}" for detail in test.details)]
        return [*lines, *self.loss_lines(), "", self.caveat, self.verdict + "."]


def _status(fails: bool, warns: bool) -> str:
    return FAILED if fails else WARNED if warns else PASSED


def _some(details: Sequence[object]) -> list[str]:
    more = [f"and {len(details) - MAX_DETAILS:,} more"] if len(details) > MAX_DETAILS else []
    return [*map(str, details[:MAX_DETAILS]), *more]


def _match_test(match: Match, won: np.ndarray, form: int, tolerance: float) -> CheckResult:
    as_bid, doubled = (by_deal(result, match.boards.deal) for result in (won, findings.results(match, form, True)))
    differing = len(match.divergence.boards)
    summary = f"{as_bid:+.3f} {UNITS[form]}; {doubled:+.3f} with failing contracts doubled; {differing:,} boards differ"
    status = _status(as_bid.high < 0 and as_bid.mean < -tolerance, min(as_bid.high, doubled.high) < 0)
    figures = {"as_bid": as_bid, "doubled": doubled, "tolerance": tolerance, "boards_that_differ": differing}
    return CheckResult("match", status, summary, figures=figures)


def _gap_shares(database: Database, table: Auctions) -> tuple[np.ndarray, np.ndarray]:
    """By board, scaled so that the mean is a percentage of all decisions: gaps, and gaps that fall through."""
    kinds = database.entries.select(generated=pl.col("origin") == "generated", last=pl.col("tier") == LAST_RESORT)
    taken = np.append(kinds["generated"].to_numpy(), False)[table.rows]  # the last element stands for NO_ENTRY
    fallen = np.append(kinds["last"].to_numpy(), True)[table.rows] & ~taken
    board, scale = table.board_of_call(), 100 * len(table) / len(table.calls)
    return np.bincount(board, taken | fallen) * scale, np.bincount(board, fallen) * scale


def _gap_test(databases: Sequence[Database], tables: Sequence[Auctions], boards: Boards, stronger: bool) -> CheckResult:
    (gaps, fallen), (old_gaps, old_fallen) = map(_gap_shares, databases, tables, strict=True)
    rise = by_deal(fallen - old_fallen, boards.deal)
    worse = rise.low > 0 and rise.mean > GAP_TOLERANCE
    shares = {"gaps": gaps, "fall_through": fallen, "baseline_gaps": old_gaps, "baseline_fall_through": old_fallen}
    figures = {name: float(share.mean()) for name, share in shares.items()}
    summary = (
        "{gaps:.1f}% of decisions are gaps (was {baseline_gaps:.1f}%); "
        "{fall_through:.1f}% fall through (was {baseline_fall_through:.1f}%)"
    )
    status = _status(worse and not stronger, worse)
    return CheckResult("gaps", status, summary.format(**figures), figures=figures | {"rise": rise})


def _par_test(tables: Sequence[Auctions], boards: Boards, stronger: bool) -> CheckResult:
    new, old = findings.from_par(boards, tables)
    rise = by_deal(new - old, boards.deal)
    worse = rise.low > 0 and rise.mean > PAR_TOLERANCE
    summary = f"{new.mean():.2f} IMPs a board from par (was {old.mean():.2f}; change {rise:+.3f})"
    figures = {"distance": float(new.mean()), "baseline_distance": float(old.mean()), "rise": rise}
    return CheckResult("par", _status(worse and not stronger, worse), summary, figures=figures)


def _trust_test(databases: Sequence[Database], tables: Sequence[Auctions], boards: Boards, seed: int) -> CheckResult:
    """A fault fails the check if the baseline has it clearly less often; after an edit of the book, if not at all.

    Generated entries alone turn up a new freak now and then, and that must not hold back a night's work.
    """

    def faults(side: int) -> list[trust.Fault]:
        database = databases[side]
        return trust.trust_faults(database, boards, tables[side]) + trust.convention_faults(database, seed=seed)

    def cause(fault: trust.Fault) -> tuple[str, str]:
        return fault.kind, fault.entry.id if fault.entry else ""

    found = faults(0)
    now, before = Counter(map(cause, found)), Counter(map(cause, faults(1) if found else []))
    edited = not bid_alike(*(database.entries.filter(pl.col("origin") != "generated") for database in databases))
    new = {key for key, n in now.items() if n - before[key] > 3 * math.sqrt(n + before[key])}
    new |= now.keys() - before.keys() if edited else set()
    examples = {cause(fault): fault for fault in reversed(found)}
    details = [
        f"{now[key]:,} (was {before[key]:,}) like this: {examples[key]}"
        for key in sorted(now, key=lambda key: (key not in new, -now[key]))
    ]
    summary = f"faults: {len(found):,}; causes: {len(now):,}, clearly worse: {len(new):,}" if found else "no faults"
    figures = {"faults": len(found), "new_causes": len(new)}
    return CheckResult("trust", _status(bool(new), bool(found)), summary, _some(details), figures)


def _test_hand_test(candidate: Database, baseline: Database) -> CheckResult:
    """Fails if a change to the entries takes an authored entry's hand from it.

    A hand near a bound also drifts whenever what calls show is measured again, and that only warns.
    """

    def missing(database: Database) -> set[str]:
        return {problem.entry.id for problem in trust.test_hand_faults(database)}

    problems = trust.test_hand_faults(candidate)
    missed = [problem.entry for problem in problems if problem.entry.test_hand]
    new = {entry.id for entry in missed if entry.origin != "generated"}
    new = new and new - missing(baseline)
    new = new and new & missing(replace(candidate, model=baseline.model))
    count = int((candidate.entries["test_hand"] != "").sum())
    summary = f"{count - len(missed):,} of {count:,} reach their entries"
    summary += f"; authored ones lost by this change: {len(new):,}" * bool(missed)
    details = sorted(problems, key=lambda problem: (problem.entry.id not in new, problem.entry.origin == "generated"))
    figures = {"hands": count, "missed": len(missed), "newly_missed": len(new)}
    return CheckResult("test hands", _status(bool(new), bool(problems)), summary, _some(details), figures)


def _expectation_test(candidate: Database, baseline: Database, cases: Sequence[Expectation]) -> CheckResult:
    wrong = []
    for case in cases:
        call, row = Position(candidate, case.calls).choose(case.hand, case.vul)
        if call not in case.accepted:
            before, _ = Position(baseline, case.calls).choose(case.hand, case.vul)
            entry = None if row == NO_ENTRY else candidate.entry(row)
            wrong.append(
                f"line {case.line}{f' ({case.note})' if case.note else ''}: {format_hand(case.hand)} after "
                f"{format_calls(case.calls)!r}, vul {BIDDER_VULNERABILITY[case.vul]}, calls {CALL_NAMES[call]}, not "
                f"{listed([CALL_NAMES[wanted] for wanted in case.accepted], 'or')} (baseline {CALL_NAMES[before]}). "
                + (f"{sentence(entry)} [{entry.source or entry.id}]" if entry else NO_MATCH)
            )
    summary = f"{len(cases) - len(wrong):,} of {len(cases):,} are as expected"
    figures = {"cases": len(cases), "wrong": wrong}
    return CheckResult("expected calls", _status(bool(wrong), False), summary, _some(wrong), figures)


def _culprits(match: Match, won: np.ndarray, databases: Sequence[Database], changes: pl.DataFrame) -> list[Culprit]:
    """Charge each board to the changed entry that parts the tables; failing that, to the entry that called."""
    causes, first = responsible(changes, match.divergence.rows), len(databases[0].entries)
    charged = np.where(causes != NO_ENTRY, first + causes, findings.callers(match, 0, databases[0]))
    culprits = []
    for number in findings.costliest(match, won, charged, CULPRITS):
        database, row, change = databases[0], number, "unchanged"
        if number >= first:
            new, old, change = changes.select("new", "old", "change").row(number - first)
            database, row = (databases[1], old) if new == NO_ENTRY else (databases[0], new)
        culprits.append(findings.culprit(match, won, charged == number, database, row, change))
    return culprits


def check(
    candidate: Database,
    baseline: Database,
    source: Source,
    *,
    names: tuple[str, str] = ("candidate", "baseline"),
    cases: Sequence[Expectation] = (),
    scoring: str | None = None,
    tolerance: float | None = None,
    seed: int = 0,
) -> CheckReport:
    """Run every test. Both databases bid for `scoring`, which is the candidate's own form unless given."""
    scoring, boards = scoring or candidate.scoring, source.boards
    form = SCORING_FORMS.index(scoring)
    candidate, baseline = databases = [
        d if d.scoring == scoring else replace(d, scoring=scoring) for d in (candidate, baseline)
    ]
    tables = [database.play(boards) for database in databases]
    match = match_after_self_play((candidate, baseline), tables, boards)
    won, changes = findings.results(match, form), entry_changes(candidate.entries, baseline.entries)
    stronger = by_deal(won, boards.deal).low > 0
    tests = [
        _match_test(match, won, form, MATCH_TOLERANCE[form] if tolerance is None else tolerance),
        _gap_test(databases, tables, boards, stronger),
        _par_test(tables, boards, stronger),
        _trust_test(databases, tables, boards, seed),
        _test_hand_test(candidate, baseline),
        *([_expectation_test(candidate, baseline, cases)] if cases else []),
    ]
    counts = dict(sorted(changes["change"].value_counts().iter_rows()))
    culprits, samples = _culprits(match, won, databases, changes), findings.samples(match, won, names, SAMPLES)
    if tests[0].status == PASSED:  # some entries lose a little by chance alone
        culprits = [culprit for culprit in culprits if culprit.cost.high < 0]
    return CheckReport(*names, str(source), source.caveat, UNITS[form], counts, tests, culprits, samples)


def check_workspace(
    path: str | PathLike[str], version: int | None = None, baseline: int | None = None, seed: int = 0
) -> CheckReport:
    """The default check of a version, the current one unless given. Against its usual baseline, it is recorded."""
    workspace = Workspace(path)
    version = workspace.current() if version is None else version
    usual = baseline_for(workspace, version)
    names = str(version), default_baseline(workspace, version) if baseline is None else str(baseline)
    new, old = (database_named(name, workspace) for name in names)
    labels = label(names[0], workspace), label(names[1], workspace)
    report = check(new, old, validation_boards(workspace.bank, BOARDS, seed), names=labels, seed=seed)
    if version and baseline in (None, usual):
        record_check(workspace, version, usual, report.passed)
    return report
