"""Auction lists, from the boards that reach an auction to a merge, and what a change of the book does to them."""

import numpy as np
import pytest

from bidforge.bidding.entry import from_frame, from_opening
from bidforge.bidding.features import HAND, feature
from bidforge.bidding.position import Position
from bidforge.bridge.boards import random_boards
from bidforge.bridge.calls import parse_calls
from bidforge.bridge.cards import SUIT_BITS, seen_from
from bidforge.errors import BidforgeError
from bidforge.generate.preparing import failed_auctions, first_auctions
from bidforge.generate.profile import Profile
from bidforge.simulation.opponents import Lineup
from bidforge.simulation.reaching import Reach, opening_passes
from bidforge.simulation.sightings import as_boards, sight
from bidforge.store.following import follow_system
from bidforge.store.manifests import Note
from bidforge.store.scratch import Stored
from bidforge.store.workspace import Workspace
from bidforge.validate.merging import Merge
from bidforge.validate.test_cases import unreached


def test_a_walk_keeps_to_its_auction_and_visits_hands_as_dealing_does(shipped, tmp_path):
    rng, calls = np.random.default_rng(0), parse_calls("1S P 2S")
    seen = sight(Lineup(Stored.write(shipped, tmp_path)), random_boards(150_000, rng), rng, 1, 2000)
    (key,) = [row["key"] for row in seen.auctions if [call for call in row["calls"] if call != 255] == calls]
    dealt = as_boards(seen.starts_of(key))
    walked = Reach(shipped, calls, at_gap=True).walk(dealt[np.zeros(600, int)], 1, rng, settling=1500)
    auctions = shipped.play(walked)
    assert all(from_opening(auctions.calls_of(board))[:3] == calls for board in range(len(walked)))

    def lengths(boards):
        return np.bitwise_count(boards.hands[:, :, None] >> SUIT_BITS * np.arange(4) & 0x1FFF).mean(0)

    assert len(dealt) > 300 and np.abs(lengths(walked) - lengths(dealt)).max() < 0.3


def test_a_run_adds_plain_lists_with_their_evidence_and_goes_on_from_there(run, unlisted, monkeypatch):
    monkeypatch.setattr(Merge, "passes", True)  # so few lists change too few boards for the gate to be more than luck
    named = ["1C P 1H 2D", "P P 1D 1NT X", "1H 2C P P X XX", "1C X P 1D P 1H P", "1H 1S X 2H", "1C 2NT X 3D"]
    summary = run(unlisted, 20_000, optima=1, auctions=named, lists=7)
    database, tried = unlisted.database(), unlisted.candidates().filter(scope="list").collect()
    lines = from_frame(database.entries.filter(scope="list"))
    assert len(set(tried["where"]) - {auction.removeprefix("P P ") for auction in named}) == 1
    assert summary.lists_added == len({line.where for line in lines}) == len(tried.filter(verdict="accepted")) > 1
    assert summary.gaps_after["plain"] > summary.gaps_before["plain"] == 0
    assert (tried["optimum"] != "").sum() == 1 and not unreached(database)
    for line in lines:
        assert " " not in line.call and len(line.conditions) <= 5 and line.test_hand and line.boards
        assert all(feature(name).stage == HAND or name == "partner_passed" for name, _, _ in line.conditions)

    again = run(unlisted, 20_000, lists=2)
    later = unlisted.candidates().filter(run=again.run, scope="list").collect()
    assert len(later) and not set(later["where"]) & {line.where for line in lines}


def test_a_shipped_list_takes_every_hand_that_the_book_leaves(shipped):
    rng = np.random.default_rng(0)
    for where in shipped.entries.filter(scope="list")["where"].unique().sort().sample(12, seed=0):
        boards = Reach(shipped, calls := parse_calls(where), at_gap=True).find(40, rng, 1000)
        for hands, dealer, vul in zip(boards.hands, boards.dealer, boards.vul, strict=True):
            position = Position(shipped, [*opening_passes(dealer), *calls])
            row = position.choose(hands[len(calls) % 4], seen_from(len(calls) % 4, vul))[1]
            assert shipped.entry(row).where == where


def test_a_switch_sets_aside_only_the_lists_that_rested_on_it_and_they_come_first(shipped, tmp_path):
    workspace = Workspace(tmp_path / "ws")
    before = set(shipped.entries.filter(scope="list")["where"])
    aside = workspace.manifest(follow_system(workspace, switches={"bergen-raises": True})).note.set_aside
    assert set(workspace.database().entries.filter(scope="list")["where"]) == before - set(aside)
    assert 0 < len(aside) < len(before) / 10 and {"1H P", "1S P"} <= set(aside)
    assert all(where.startswith(("1D P", "1H P", "1S P")) for where in aside)  # 1D P 3C changes too
    assert first_auctions(workspace, Profile(), print) == [tuple(parse_calls(where)) for where in aside]


def test_a_small_switch_leaves_the_rest_alone(run, shipped, tmp_path):
    workspace = Workspace(tmp_path / "ws")
    switched = workspace.database(follow_system(workspace, switches={"ropi": True}))
    summary, boards = run(workspace, 2000, lists=1), random_boards(5000, 0)
    assert workspace.current() == (summary.version or switched.info["version"])
    assert np.mean(workspace.database().play(boards).contracts != shipped.play(boards).contracts) < 0.01


@pytest.mark.parametrize("auction", ["", "P P", "1C P P P", "1C 1C"])
def test_an_auction_that_can_have_no_list_is_refused_before_anything_is_made(run, auction, tmp_path):
    with pytest.raises(BidforgeError, match=r"no auction list|illegal"):
        run(Workspace(tmp_path / "ws"), auctions=[auction])
    assert not (tmp_path / "ws").exists()


def test_a_copy_of_the_shipped_database_knows_which_lists_have_failed(unlisted, book, tmp_path):
    scratch = Workspace(tmp_path / "scratch")
    scratch.create(book, "sayc", note=Note(book="changed"))
    assert len(failed_auctions(unlisted)) > 100 and not failed_auctions(scratch)
