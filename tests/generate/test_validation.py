"""Planted candidates, against the book alone."""

from dataclasses import replace

import numpy as np
import pytest

from bidforge.bidding.entry import SITUATION, Entry
from bidforge.generate.proposals import Proposer
from bidforge.jobs.runner import InProcess
from bidforge.review.submission import submit
from bidforge.store.candidates import ACCEPTED, ADD, REJECTED, WAITING
from bidforge.store.workspace import Workspace
from bidforge.systems.language import parse_conditions
from bidforge.validate.evidence import Trial
from bidforge.validate.significance import discoveries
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
    assert workspace.verdicts(BAD.id)[0].reason.startswith("it loses by itself")


@pytest.mark.parametrize(
    ("candidate", "reason"),
    [
        (planted("x", "1C", "hcp 0+"), "never makes a call"),
        (planted("x", "P", "game_force", "uncontested/level-2/suit/both-acted/forced"), "never makes a call"),
        (planted("x", "game major", "major.fit 9+, major.tricks 11+", order=5), "never makes a call"),
        (planted("x", "8NT", "hcp 0+"), "8NT"),
        (planted("x", "P", "hcp 0+", "rho-bid/nowhere"), "unknown situation"),
        (planted("x", "P", "hcp 0+", "1S 1C", scope="auction"), "1C"),
    ],
    ids=["illegal", "passes a force", "shadowed", "no such call", "no such situation", "illegal auction"],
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
