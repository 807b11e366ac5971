from dataclasses import replace

import pytest

from bidforge.bidding.entry import BOOK, CONVENTION
from bidforge.bidding.notes import format_conditions
from bidforge.cli import main
from bidforge.errors import EntryError
from bidforge.systems.loading import load_system

SMALL = """\
convention relay on "2C asks"
opening
  1NT: hcp 15-17, balanced; tag nt; hand AK2.KQ2.A432.J32  "Balanced; #1 choice"  # a comment
  1M: M 5+, hcp 12+; hand 32.AKQ52.K432.32  "Five {M}"
[relay]
after @nt P|X
  2C: hcp 8+; artificial; forcing round; shows hearts spades; share 50%; hand K852.Q764.K43.32
"""


@pytest.fixture
def load(tmp_path):
    def load(text, switches={}, name="mine.bids", encoding="utf-8"):  # noqa: B006
        (tmp_path / name).write_bytes(text.encode(encoding))
        return load_system(tmp_path / name, switches)

    return load


def lines(system, where=None):
    return [(e.where, e.call, format_conditions(e.conditions)) for e in system.entries if where in (None, e.where)]


def test_a_line_gives_every_field(load):
    relay, notrump, hearts, spades = load(SMALL).entries
    assert (relay.tier, relay.convention, relay.where, relay.share) == (CONVENTION, "relay", "@nt P|X", 0.5)
    assert (relay.artificial, relay.alert, relay.forcing, relay.shows) == (True, True, "round", "hearts spades")
    assert relay.test_auction == "1NT P"
    assert (notrump.tier, notrump.tag, notrump.explanation) == (BOOK, "nt", "Balanced; #1 choice")
    assert notrump.source.endswith("mine.bids:3")
    assert (hearts.call, hearts.explanation, hearts.test_hand) == ("1H", "Five hearts", "32.AKQ52.K432.32")
    assert (spades.call, spades.explanation, spades.test_hand) == ("1S", "Five spades", "AKQ52.32.K432.32")


def test_variables_take_every_legal_suit(load):
    made = sorted(where[:2] + call for where, call, _ in lines(load("after 1x P\n 1M: M > x")))
    assert made == ["1C1H", "1C1S", "1D1H", "1D1S", "1H1S"]
    assert lines(load("after 1NT x; for M = y+1\n 2y: M 5+, OM 3-")) == [
        ("1NT X", "2D", "hearts 5+, spades 3-"),
        ("1NT X", "2H", "spades 5+, hearts 3-"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_like_a_clean_one(load, encoding):
    saved = SMALL.replace("\n", " \r\n").replace("1NT", "1n").replace("2C:", "2c :").replace("P|X", "pass|Dbl")
    saved = saved.replace("15-17", "15–17").replace('"Five {M}"', "“Five {M}”").replace("  1", "\t1")
    assert load(saved, encoding=encoding).entries == load(SMALL).entries


def test_ids_survive_edits_elsewhere_and_a_new_path(load):
    before = load(SMALL).entries
    after = load(SMALL.replace("opening\n", "\nopening\n  2NT: hcp 20-21\n"), name="other.bids").entries
    assert {entry.id for entry in before} < {entry.id for entry in after}


def test_shipped_sources_have_no_folder():
    assert not any("/" in entry.source or "\\" in entry.source for entry in load_system("2/1").entries)


def test_extending_adds_ahead_replaces_in_place_and_removes(load):
    load(SMALL, name="base.bids")
    system = load("extends base\nswitch relay off\nopening\n 1H: hearts 4+; replaces\n remove 1S\n 2NT: hcp 20+")
    assert [(call, conditions) for _, call, conditions in lines(system)] == [
        ("2NT", "hcp 20+"),
        ("1NT", "hcp 15-17, balanced"),
        ("1H", "hearts 4+"),
    ]


def test_a_users_definition_beats_the_shipped_one_wherever_it_stands(load):
    system = load("define nt-invite = hcp 11-12\ninclude conventions\ninclude notrump\nopening\n 1NT: any; tag notrump")
    assert ("@notrump P", "2NT", "hcp 11-12") in lines(system)


def test_entries_after_a_tag_go_when_nothing_sets_it(load):
    assert not any(entry.where.startswith("@stayman") for entry in load_system("sayc", {"stayman": False}).entries)


def test_a_switch_displaces_a_rival_and_brings_what_it_needs():
    on = {name for name, c in load_system("sayc", {"ogust": True, "two-over-one": True}).conventions.items() if c.on}
    assert {"ogust", "forcing-1nt"} <= on
    assert "feature-ask" not in on


@pytest.mark.parametrize(
    ("switches", "message"),
    [
        ({"dont": True, "landy": True}, "dont and landy are rivals"),
        ({"smolen": True, "stayman": False}, "smolen needs stayman"),
        ({"staymen": True}, "did you mean 'stayman'"),
    ],
)
def test_bad_switches(switches, message):
    with pytest.raises(EntryError, match=message):
        load_system("sayc", switches)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("balanced;", "balnced;", r"mine.bids:3: .*did you mean 'balanced'"),
        ("artificial", "artifical", r":7: .*did you mean 'artificial'"),
        ("forcing round", "forcing rund", r":7: .*did you mean 'round'"),
        ("[relay]", "[realy]", r":5: .*did you mean 'relay'"),
        ("@nt", "@ntt", r":6: .*did you mean 'nt'"),
        ("P|X", "P|Y", r":6: 'Y' is not a call"),
        ("opening", "openning", r":2: .*did you mean 'opening'"),
        ("opening", "", r":3: an entry needs a heading"),
        ("1NT:", "8NT:", r":3: '8NT' is not a call"),
        ("AK2.KQ2.A432.J32", "AK2.KQ2.A432.J3", r":3: .*12 cards"),
        ("50%", "150%", r":7: a share is"),
        ("Five {M}", "Five {x}", r":4: the variable x"),
        ('"2C asks"', '"2C asks', r":1: .*double quotes"),
        ("opening", "include notrmp", r":2: .*did you mean 'notrump'"),
        ("opening", "include mine", r":2: mine.bids includes itself"),
        ("opening", "opening\nremove 3C", r":3: there is no earlier entry"),
        ("opening", "opening" + " " * 3000, r":2: a line can have at most"),
    ],
)
def test_a_mistake_gets_its_line_and_the_nearest_name(load, old, new, message):
    with pytest.raises(EntryError, match=message):
        load(SMALL.replace(old, new))


def test_a_line_that_is_switched_off_is_still_checked(load):
    with pytest.raises(EntryError, match=":7: "):
        load(SMALL.replace("hcp 8+", "hpc 8+"), {"relay": False})


def test_too_many_entries_are_refused(load, monkeypatch):
    monkeypatch.setattr("bidforge.systems.expanding.MAX_ENTRIES", 100)
    with pytest.raises(EntryError, match=r":6: a system can have at most 100 entries"):
        load("after 1x 2y 3z\n" + "X: w 4+\n" * 9)


def test_the_hands_command_finds_and_keeps_test_hands(load, tmp_path, capsys):
    text = "opening\n 1NT: hcp 14-16, balanced; tag nt\n 1NT: hcp 16, balanced\nafter @nt P\n 3NT: hcp 10+"
    bare = load(text).entries
    assert main(["hands", "--system", str(tmp_path / "mine.bids")]) == 1
    assert "mine.bids:3: no hand found" in capsys.readouterr().out
    found = load(text).entries
    assert [(bool(entry.test_hand), entry.test_auction) for entry in found] == [
        (True, ""),
        (False, ""),
        (True, "1NT P"),
    ]
    assert [replace(entry, test_hand="", test_auction="") for entry in found] == bare
