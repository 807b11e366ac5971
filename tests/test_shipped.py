"""What ships: the README's example, and databases that keep their promises."""

import doctest
from pathlib import Path

import pytest

from bidforge.bidding.entry import from_frame, to_frame
from bidforge.bidding.wording import sentence
from bidforge.bridge.boards import boards_from, random_boards
from bidforge.check import trust
from bidforge.match.duplicate import play_match
from bidforge.store.books import bid_alike
from bidforge.store.snapshots import shipped_database
from bidforge.systems.loading import SHIPPED_SYSTEMS, load_system
from bidforge.validate.test_cases import unreached


@pytest.fixture(scope="module", params=SHIPPED_SYSTEMS)
def database(request):
    return shipped_database(request.param)


def test_the_readme_example_runs():
    failed, tried = doctest.testfile(str(Path(__file__).parents[1] / "README.md"), module_relative=False)
    assert tried and not failed


def test_a_database_holds_its_book_as_it_now_reads(database):
    book = to_frame(load_system(database.info["system"]).entries)
    assert bid_alike(book, database.book().entries), "run `python flows/rebuild.py books`"


def test_generated_entries_are_few_short_and_reached(database):
    generated = database.entries.filter(origin="generated")
    assert 1000 < len(generated.filter(scope="situation")) <= 5000
    assert generated["conditions"].list.len().median() <= 5
    assert all(sentence(entry).endswith(".") for entry in from_frame(generated))
    assert not unreached(database)


def test_self_play_breaks_no_trust(database):
    boards = random_boards(50_000, seed=0)
    assert list(map(str, trust.trust_faults(database, boards, database.play(boards)))) == []


def test_generated_entries_beat_the_book(database, deals):
    result = play_match(database, database.book(), boards_from(deals, 2, 0)).result()
    assert result.mean - result.margin > 1
