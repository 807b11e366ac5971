"""The shipped books: textbook calls, test hands under every switch, and a way out of every force."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

from bidforge.bidding.bidder import Bidder
from bidforge.bidding.database import Database
from bidforge.bidding.entry import to_frame
from bidforge.bidding.position import Position
from bidforge.bidding.state import MUST_BID
from bidforge.bridge.auction import is_legal
from bidforge.bridge.boards import random_hands
from bidforge.bridge.calls import CALL_NAMES, PASS, format_calls
from bidforge.quality import trust
from bidforge.systems.loading import SHIPPED_SYSTEMS, load_system, system_path
from bidforge.systems.reading import read_notes

ROOT = Path(__file__).parents[2]
SWITCHES = [name for name, convention in read_notes(system_path("sayc")).conventions.items() if not convention.on]


@cache
def bidder(setting):
    name, *switches = setting.split()
    system = load_system(name, {switch[1:]: switch[0] == "+" for switch in switches})
    return Bidder(Database(to_frame(system.entries)))


def textbook():
    setting = ""
    for line in Path(__file__).with_name("textbook.txt").read_text().splitlines():
        if line.startswith("["):
            setting = line[1:-1]
        elif not line.startswith("#"):
            yield setting, *(cell.strip() for cell in line.split("|"))


@pytest.mark.parametrize(("setting", "auction", "hand", "call"), list(textbook()))
def test_the_book_makes_the_textbook_call(setting, auction, hand, call):
    choice = bidder(setting).bid(hand, auction)
    assert str(choice.call) in call.split(" or ")
    assert choice.entry is not None


@pytest.mark.parametrize("name", SWITCHES)
def test_a_convention_switched_on_has_entries_that_their_hands_reach(name):
    system = load_system("sayc", {name: True})
    assert system.conventions[name].on
    assert {entry.id for entry in system.entries} != set(bidder("sayc").database.entries["id"])
    assert list(map(str, trust.test_hand_faults(Database(to_frame(system.entries))))) == []


@pytest.mark.parametrize("name", [*SHIPPED_SYSTEMS, ROOT / "configs/weak-notrump.bids"])
def test_every_entry_has_its_own_id_and_a_hand_that_reaches_it(name):
    entries = load_system(name).entries
    assert len({entry.id for entry in entries}) == len(entries)
    assert list(map(str, trust.test_hand_faults(Database(to_frame(entries))))) == []


def test_the_manual_lists_every_convention():
    manual = (ROOT / "docs/conventions.md").read_text()
    names = {name for system in SHIPPED_SYSTEMS for name in load_system(system).conventions}
    assert len(names) >= 40
    assert [name for name in names if f"| `{name}` |" not in manual] == []


@pytest.mark.parametrize("name", SHIPPED_SYSTEMS)
def test_no_force_is_passed_whatever_the_other_seats_have_done(name):
    database, rng, forces = bidder(name).database, np.random.default_rng(0), 0
    for hand in random_hands(1500, 0)[:, 0].tolist():
        calls = []
        while not (position := Position(database, calls)).over and max(calls, default=0) < 30:
            if position.tables[0]["duty"] == MUST_BID:
                forces += 1
                assert position.choose(hand, 0)[0] != PASS, format_calls(calls)
            legal = [call for call in CALL_NAMES if is_legal(position.tables[0], call)][:9]
            calls.append(PASS if rng.random() < 0.5 else int(rng.choice(legal)))
    assert forces > 300
