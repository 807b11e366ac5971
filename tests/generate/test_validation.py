"""Planted candidates, against the book alone."""

from dataclasses import replace

import numpy as np
import pytest

from bidforge.bidding.entry import SITUATION, Entry
from bidforge.generate.proposals import Proposer
from bidforge.jobs.runner import InProcess
from bidforge.review.submission import submit
from bidforge.store.candidates import ACCEPTED, ADD, GAINS, REJECTED, WAITING
from bidforge.store.workspace import Workspace
from bidforge.systems.language import parse_conditions
from bidforge.validate.evidence import Trial
from bidforge.validate.significance import Evidence, discoveries, judge
from bidforge.validate.validation import validate

OVER_THEM = "rho-bid/level-2/suit/both-acted/free"


def planted(name, call, conditions, where=OVER_THEM, order=1.0, scope="situation"):
    fields = {"tier": SITUATION, "order": order, "scope": scope, "where": where, "origin": "generated"}
    entry = Entry(id=name, call=call, conditions=tuple(parse_conditions(conditions)), **fields)
    return Proposer("run", 0, 1, "rollouts").candidate(ADD, entry)


GOOD = planted("good", "game major", "major.fit 8+, major.tricks 9.7+")
BAD = planted("bad", "3NT", "hcp 13-", order=2)


@pytest.fixture
def verdicts(book, deals, tmp_path):
    def of(*candidates):
        trial = Trial(InProcess(), tmp_path, deals, 16, 0)
        validation = validate(replace(book, info={"version": 1}), book.model, candidates, trial, 0.1)
        return [validation.verdicts[candidate.id] for candidate in candidates]

    return of


def test_a_good_candidate_is_merged_and_a_bad_one_beside_it_is_not(book, tmp_path):
    workspace = Workspace(tmp_path / "ws")
    workspace.create(book, "sayc")
    outcome = submit(workspace, [GOOD, BAD])
    good, bad = outcome.verdicts
    assert (good.verdict, bad.verdict, outcome.version) == (ACCEPTED, REJECTED, 2)
    assert good.gain > good.margin > 0 > bad.gain + bad.margin
    merged = workspace.database().entries.filter(origin="generated")
    assert merged["id"].to_list() == ["good"] and merged["test_hand"][0] and merged["boards"][0] == good.boards


def test_a_bad_candidate_alone_changes_nothing(book, tmp_path):
    workspace = Workspace(tmp_path / "ws")
    workspace.create(book, "sayc")
    assert submit(workspace, [BAD]).version is None
    assert workspace.current() == 1
    assert workspace.verdicts(BAD.id)[0].reason.startswith("it loses: ")


@pytest.mark.parametrize(
    ("candidate", "reason"),
    [
        (planted("x", "1C", "hcp 0+"), "never makes a call: its call is not possible here"),
        (planted("x", "P", "game_force", "uncontested/level-2/suit/both-acted/forced"), "may not pass here"),
        (planted("x", "game major", "major.fit 8+, major.tricks 10+", order=5), "shadowed by “If we expect"),
        (planted("x", "X", "spades 7+, hearts 7+"), "no hand was found with 7+ hearts together with"),
        (planted("x", "8NT", "hcp 0+"), "8NT"),
        (planted("x", "P", "hcp 0+", "rho-bid/nowhere"), "unknown situation"),
        (planted("x", "P", "hcp 0+", "1S 1C", scope="auction"), "1C"),
    ],
    ids=["illegal", "passes a force", "shadowed", "impossible", "no such call", "no such situation", "illegal auction"],
)
def test_a_faulty_candidate_is_rejected_with_its_reason(verdicts, candidate, reason):
    good, faulty = verdicts(GOOD, candidate)
    assert (good.verdict, faulty.verdict) == (ACCEPTED, REJECTED)
    assert reason in faulty.reason


def test_a_candidate_that_changes_no_call_is_not_accepted(verdicts):
    assert verdicts(planted("idle", "P", "hcp 8-"))[0].verdict == WAITING


def test_the_more_candidates_are_tried_the_more_each_must_show():
    assert discoveries(np.array([2.0]), 1, 0.1).all()
    assert not discoveries(np.array([2.0]), 100, 0.1).any()
    luck = np.random.default_rng(0).normal(size=(400, 50))
    assert np.mean([discoveries(scores, 50, 0.1).any() for scores in luck]) < 0.14


def test_the_error_rate_holds_for_each_candidate_however_rare():
    """Ten that gain among 190 that are rare, and either worth nothing or harmful. Swings are as skewed as IMPs."""
    rng = np.random.default_rng(0)

    def evidence(gain, boards):
        swings = rng.choice([-10, -1, 0, 1, 5], boards, p=[0.1, 0.2, 0.3, 0.2, 0.2])
        return Evidence.of(swings + gain, np.arange(boards), 1e-4)

    for worth, most in ((0.0, 0.13), (-0.5, 0.05)):
        wrong = []
        for _ in range(40):
            shown = judge([*(evidence(0.6, 2000) for _ in range(10)), *(evidence(worth, 100) for _ in range(190))], 0.1)
            assert shown[:10] == [GAINS] * 10
            wrong.append(1 - 10 / shown.count(GAINS))
        assert np.mean(wrong) < most


def test_the_gates_deals_take_no_part_in_a_candidates_test(book, deals, tmp_path):
    def verdict(gate):
        trial = Trial(InProcess(), tmp_path, gate, 1, 0, fresh=10_000)
        found = validate(replace(book, info={"version": 1}), book.model, [GOOD], trial, 0.1).verdicts[GOOD.id]
        return found.boards, found.gain

    assert verdict(deals[:100]) == verdict(deals[100:200]) != (0, 0)
