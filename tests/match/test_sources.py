import lzma

import numpy as np
import pytest

from bidforge.bridge.boards import boards_from
from bidforge.bridge.cards import format_deal
from bidforge.errors import BidforgeError
from bidforge.exchange.pbn import write_pbn
from bidforge.match.sources import file_boards, fresh_boards, spread
from bidforge.solving.bank import write_deals


def as_lines(deals):
    tricks = ["".join(f"{taken:x}" for taken in table.ravel()) for table in deals.tricks]
    return "".join(f"{format_deal(hands)[2:]} {digits}\n" for hands, digits in zip(deals.hands, tricks, strict=True))


@pytest.mark.parametrize(("count", "boards", "different"), [(3, 3, 3), (10, 10, 10), (12, 12, 10), (5000, 960, 10)])
def test_boards_come_from_as_many_deals_as_there_are(deals, count, boards, different):
    made = spread(deals[:10], count, 0)
    assert (len(made), len(set(made.deal))) == (boards, different)
    assert len(np.unique(made.hands, axis=0)) == boards


def test_every_file_of_solved_deals_gives_the_same_boards(deals, tmp_path):
    text = as_lines(deals[:20])
    write_deals(deals[:20], tmp_path / "deals.parquet")
    (tmp_path / "deals.txt").write_text(text)
    (tmp_path / "windows").write_bytes(("# mine\n\n" + text.upper()).replace("\n", "\r\n").encode("utf-16"))
    (tmp_path / "deals.txt.xz").write_bytes(lzma.compress(text.encode()))
    expected = spread(deals[:20], 50, 7)
    for path in tmp_path.iterdir():
        found = file_boards(path, 50, 7, print).boards
        assert (found.hands == expected.hands).all()
        assert (found.tricks == expected.tricks).all()


def test_a_pbn_files_boards_stand_as_they_are(deals, tmp_path):
    boards, notes = boards_from(deals[:5], 1, 0), []
    write_pbn(tmp_path / "club.pbn", boards)
    found = file_boards(tmp_path / "club.pbn", 4, 1, notes.append).boards
    assert all((getattr(found, part) == getattr(boards, part)[:4]).all() for part in ("hands", "vul", "tricks"))
    assert notes == ["Using the first 4 of 5 boards; --boards takes more"]


@pytest.mark.parametrize(
    ("name", "extra", "message"),
    [("a.txt", "AK2.KQ2.A432.J32\n", "line 3: expected four hands"), ("a.xz", "", "cannot be unpacked")],
)
def test_a_bad_file_is_named(deals, tmp_path, name, extra, message):
    (tmp_path / name).write_text(as_lines(deals[:2]) + extra)
    with pytest.raises(BidforgeError, match=message):
        file_boards(tmp_path / name, 10, 0, print)


def test_fresh_deals_are_solved_and_carry_no_warning():
    source = fresh_boards(1, 8, 0, print)
    assert source.boards.tricks.shape == (8, 5, 4)
