from math import inf

from bidforge.bidding.entry import from_frame
from bidforge.bidding.notes import system_notes


def test_a_list_reads_like_a_system_file(database_of):
    lines = [
        ("4H", {"hearts.length": (3, inf), "hearts.points": (17, 18)}),
        ("3NT", {"balanced": (0.5, inf), "vulnerable": (-inf, 0.5), "clubs.over_hearts": (1, inf)}),
        ("X", {"diamonds.length": (-inf, 2)}),
        ("P", {}),
    ]
    entries = from_frame(database_of(*(("1C P 1H 2D", *line, {"scope": "list"}) for line in lines)).entries)
    assert system_notes(entries).splitlines() == [
        "after 1C P 1H 2D",
        "  4H:  hearts 3+, hearts.points 17-18",
        "  3NT: balanced, not vulnerable, clubs > hearts",
        "  X:   diamonds 2-",
        "  P:   any",
    ]
