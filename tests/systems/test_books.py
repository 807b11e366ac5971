"""The shipped books: textbook calls, test hands under every switch, and a way out of every force."""

from dataclasses import replace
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
from bidforge.check import trust
from bidforge.check.lint import lint
from bidforge.store.snapshots import shipped_database
from bidforge.systems.loading import SHIPPED_SYSTEMS, load_system

ROOT = Path(__file__).parents[2]
GOREN_SHARES = ("preempts", "stayman", "takeout-doubles", "blackwood")


def book(setting):
    name, *switches = setting.split()
    return Database(to_frame(load_system(name, {switch[1:]: switch[0] == "+" for switch in switches}).entries))


@cache
def bidder(setting):
    """The book alone, with what calls show as the shipped database has measured it."""
    return Bidder(replace(book(setting), model=shipped_database(setting.split()[0]).model))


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


def thrown_switches():
    """Every switch of SAYC, then those that another system sets its own way, with Goren's that SAYC shares."""
    sayc = load_system("sayc").conventions
    for system in SHIPPED_SYSTEMS:
        for name, convention in load_system(system).conventions.items():
            is_own = name not in sayc or (convention.on and not sayc[name].on)
            if system == "sayc" or is_own or (system == "goren" and name in GOREN_SHARES):
                yield f"{system} {'+-'[convention.on]}{name}"


@pytest.mark.parametrize("setting", list(thrown_switches()))
def test_a_thrown_switch_changes_the_book_and_it_lints_clean(setting):
    database = book(setting)
    assert set(database.entries["id"]) != set(bidder(setting.split()[0]).database.entries["id"])
    assert list(map(str, lint(database))) == []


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
