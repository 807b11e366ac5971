from dataclasses import replace

import numpy as np
import pytest

from bidforge.bridge.calls import format_calls, parse_calls
from bidforge.bridge.cards import format_hand, parse_deal
from bidforge.errors import BidforgeError
from bidforge.review import decisions, evidence, practice, queue
from bidforge.review.progress import stages
from bidforge.review.queue import Filter
from bidforge.review.table import Board, result_of
from bidforge.store.manifests import Note


def listed(bench, **wanted):
    return [item.candidate.id for item in queue.select(bench.desk, Filter(**wanted))[0]]


def test_the_queue_is_ranked_and_filtered(bench):
    late = bench.plant("late01", "partner-doubled/level-2/suit/both-acted/free", "P", "hcp 9+", gain=9, run="night-2")
    stayman = bench.choice("KQ32.K432.432.32", "1NT P").entry
    exact = replace(late.entry, scope="auction", where="P 1S P 2C")
    bench.workspace.add_candidates([replace(late, id="book01", entry=stayman), replace(late, id="exact1", entry=exact)])
    decisions.reject(bench.desk, bench.candidates("faulty"))
    assert listed(bench) == ["exact1", "book01", "late01", "good01", "good02", "loser1"]
    assert listed(bench, verdict="rejected") == ["faulty"]
    assert listed(bench, verdict="all", run="night-1") == ["good01", "good02", "loser1", "faulty"]
    assert listed(bench, convention="Stayman") == listed(bench, where="p 1n p") == ["book01"]
    assert listed(bench, where="1♠-P") == ["exact1"]
    assert listed(bench, where="Partner doubled") == listed(bench, where=late.entry.where) == ["late01"]
    assert listed(bench, where="(.*") == []
    bench.plant("theirs", "partner-is-doubled/level-2/suit/both-acted/free", "P", "hcp 9+")
    assert listed(bench, where="partner doubled") == ["late01"] and listed(bench, where="they doubled") == ["theirs"]
    assert queue.following(bench.desk, Filter(), bench.item("good02")) == "loser1"
    assert queue.select(bench.desk, Filter(), 1, 2)[1] == 7


def test_ids_may_be_shortened_while_they_are_clear(bench):
    assert [item.candidate.id for item in queue.find(bench.desk, ["LOSE", "good01", "loser1"])] == ["loser1", "good01"]
    for name, message in (("good", "2 candidates start"), ("l", "no candidate"), ("missing", "no candidate")):
        with pytest.raises(BidforgeError, match=message):
            queue.find(bench.desk, [name])


def test_evidence_is_the_same_before_and_after_accepting(bench):
    before = evidence.impact(bench.desk, bench.item("good01"))
    assert before.won > 2 * before.lost > 0 and before.instead == [(0, before.changed)]
    assert [(shift.before, shift.after.id) for shift in before.shifts] == [(None, "e-good01")]
    decisions.accept(bench.desk, bench.candidates("good01"))
    after = evidence.impact(bench.desk, bench.item("good01"))
    for old, new in zip((*before.wins, *before.losses), (*after.wins, *after.losses), strict=True):
        assert (old.board.hands, old.before, old.after, old.gain) == (new.board.hands, new.before, new.after, new.gain)
    for example in (*after.wins, *after.losses):
        hand, calls = format_hand(example.board.hands[example.seat]), example.after.calls
        assert int(bench.choice(hand, format_calls(calls[: example.place])).call) == calls[example.place]
        points = (example.after.score - example.before.score) * (-1) ** example.seat
        assert np.sign(points) == np.sign(example.gain) == (1 if example in after.wins else -1)


def test_evidence_names_the_entry_that_loses_hands(bench):
    decisions.accept(bench.desk, bench.candidates("good01"))
    ahead = bench.plant("ahead1", bench.item("good01").candidate.entry.where, "3NT", "hcp 13-14, balanced", order=1)
    assert {shift.before and shift.before.id for shift in evidence.impact(bench.desk, bench.item("ahead1")).shifts} == {
        None,
        "e-good01",
    }
    entries, place = evidence.placement(bench.desk.database, ahead.entry)
    assert ([entry.id for entry in entries], place) == (["e-ahead1", "e-good01"], 0)


def test_practice_with_known_answers(bench):
    hands = parse_deal("AKQJT98765432... .AKQJT98765432.. ..AKQJT98765432. ...AKQJT98765432")
    board = Board(hands, dealer=0, vul=1)
    assert practice.until_south(bench.desk.database, board, []) == parse_calls("P P")
    debrief = practice.debrief(bench.desk.database, board, parse_calls("P P 6D P P P"))
    assert (debrief.yours.contract, debrief.yours.score) == ("6D by South, 1 over", 1390)
    assert (debrief.databases.contract, debrief.gain, debrief.best.score, debrief.par) == ("Passed out", 16, 2210, 2210)
    doubled = result_of(board, parse_calls("P 1NT X P P P"), debrief.board.tricks)
    assert (doubled.contract, doubled.score) == ("1NT dbl by East, 7 down", 1700)


@pytest.mark.parametrize("convention", ["weak-twos", "negative-doubles"])
def test_every_convention_deal_gives_south_a_part(shipped, convention):
    for seed in range(8):
        board = practice.deal(shipped, convention, seed)
        auctions = shipped.play(board.as_boards())
        made = [(shipped.entry(int(row)), call) for row, call in zip(auctions.rows, auctions.calls, strict=True)]
        start = next(place for place, (entry, call) in enumerate(made) if call and entry.convention == convention)
        assert (board.dealer + start) % 2 == 0 and made[start + (2 - board.dealer - start) % 4][1]


def test_strength_adds_up_and_follows_a_rollback(bench):
    for version, gain in ((1, 0.5), (2, 0.25)):
        bench.workspace.commit(version, bench.desk.database.entries.clear(), note=Note(gain=gain, gaps={"par": gain}))
    bench.workspace.rollback(2)
    found = stages(bench.workspace.history(), [{"parent": 1, "gaps_before": {"par": 6}}])
    assert [(stage.strength, stage.figures["par"]) for stage in found] == [(0, 6), (0.5, 0.5), (0.75, 0.25), (0.5, 0.5)]
