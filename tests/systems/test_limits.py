"""Each of these files would keep a loader without limits busy for hours."""

import pytest

from bidforge.errors import BidforgeError
from bidforge.systems.loading import load_system

HAND = "AK2.KQ2.A432.J32"


def multiplied(first):
    lines = [f"define d{n + 1} = " + ", ".join([f"d{n}"] * 30) for n in range(6)]
    return "\n".join([f"define d0 = {first}", *lines, "opening", "1C: d6"])


WIDE = "after " + " or ".join(["7NT 1x 1y 1z 1w"] * 90) + "\n"
GROWING = {
    "doubles that cannot follow": (f"after {'any ' * 9}X X\nP: any; hand {HAND}", None),
    "the longest such heading": (f"after {'any ' * 38}X X\nP: any; hand {HAND}", None),
    "definitions of nothing": (multiplied("any"), None),
    "definitions of something": (multiplied("hcp 1+"), "at most 40 conditions"),
    "illegal auctions": (WIDE + "P: any\n" * 5000, "at most 200,000 entries"),
    "lines that are off": ("convention c off\n[c]\n" + WIDE + "P: any\n" * 5000, "at most 200,000 entries"),
    "conventions": ("".join(f"convention c{n} on\n" for n in range(50_000)), "at most 500 conventions"),
}


@pytest.mark.parametrize("name", GROWING)
def test_a_small_system_file_cannot_take_forever(tmp_path, name):
    text, refusal = GROWING[name]
    (tmp_path / "mine.bids").write_text(text)
    if refusal:
        with pytest.raises(BidforgeError, match=refusal):
            load_system(tmp_path / "mine.bids")
    else:
        assert len(load_system(tmp_path / "mine.bids").entries) == 1
