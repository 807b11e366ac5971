import re

import pytest

from bidforge.bridge.calls import format_calls
from bidforge.bridge.cards import format_hand
from bidforge.check.expectations import read_expectations
from bidforge.errors import BidforgeError

CLEAN = "hand,auction,expected,vul\nAK2.KQ2.A432.J32,,1NT,\n.KJ5432.5432.432,1NT P,2D/4D,we\n"
FORMS = {
    "clean": CLEAN.encode(),
    "semicolons": CLEAN.replace(",", ";").encode(),
    "unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "old line ends": CLEAN.replace("\n", "\r").encode(),
    "title and blank rows": ("Zoë's cases, March,,\n,,,\n\n" + CLEAN + ",,,\n").encode("cp1252"),
    "separator line": ("sep=;\n" + CLEAN.replace(",", ";")).encode(),
    "dated title, and sections": ("Cases 22/9/2027 23.45.59\n" + CLEAN + "1NT P\nSlams; games\n").encode(),
    "no headings": CLEAN.partition("\n")[2].encode(),
    "title and no headings": ("Openings\n" + CLEAN.partition("\n")[2]).encode(),
    "as typed": (
        ";Vul;Expected call;Hand;Auction\n;None;1n;♠AK2 ♥KQ2 ♦A432 ♣J32;-\n;Transfers;;;\n"
        '; We ;2♦ or 4♦;- KJ5432 5432 432;"1NT, Pass"\n'
    ).encode(),
}


def read(tmp_path, data):
    (tmp_path / "cases.csv").write_bytes(data)
    return read_expectations(tmp_path / "cases.csv")


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_alike(tmp_path, form):
    found = [
        (format_hand(c.hand), format_calls(c.calls), format_calls(c.accepted), c.vul)
        for c in read(tmp_path, FORMS[form])
    ]
    assert found == [("AK2.KQ2.A432.J32", "", "1NT", 0), (".KJ5432.5432.432", "1NT P", "2D 4D", 1)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "AK2.KQ2.A432.J3,,1NT", "line 4: hand 'AK2.KQ2.A432.J3' has 12 cards"),
        (CLEAN + "AK2.KQ2.A432.J32,1S 1C,P", "line 4: illegal auction"),
        (CLEAN + "AK2.KQ2.A432.J32,1S,1C", "line 4: illegal auction: 1C cannot follow"),
        (CLEAN + "AK2.KQ2.A432.J32,P P P P,P", "line 4: the auction is already over"),
        (CLEAN + "AK2.KQ2.A432.J32,,", "line 4: the expected call is missing"),
        (CLEAN + "AK2.KQ2.A432.J32,1NT,P,2C", "line 4: '2C' is not a vulnerability"),
        ("hand,auction,expected\nAK2.KQ2.A432.J32,1C,P,1NT", "line 2: there are more cells than headings"),
        (CLEAN + "SAK2HKQ2DA432CJ32;P P;7NT", "line 4: this row is all in one cell"),
        (CLEAN + "AK2/KQ2/A432/J32\tP P\t7NT", "line 4: this row is all in one cell"),
        (CLEAN + '"AK2.KQ2.A432.J32,P P,7NT"', "line 4: this row is all in one cell"),
        (CLEAN + "my hand;P P;7NT", "line 4: this row is all in one cell"),
        (CLEAN + "SAK2HKQ2DA432CJ32", "line 4: the expected call is missing"),
        (CLEAN + "Case 3: ♠AKx ♥KQx ♦Axxx ♣Jxx P P 7NT", "line 4: "),
        (CLEAN + ",,7NT", "line 4: "),
        ("AK2.KQ2.A432.J32,,7NT\n" + CLEAN, "line 1: there is a case above the headings"),
        ('hand,auction,call,note\nAK2.KQ2.A432.J32,,1NT,"open\nAK2.KQ2.A432.J32,,7NT,', "closing quote missing"),
        ("hand,auction\nAK2.KQ2.A432.J32,P", "no column is headed 'expected'"),
        ("hand,auction,expected\n", "has no cases"),
        ("", "expected the columns"),
    ],
)
def test_a_bad_case_is_named(tmp_path, text, message):
    with pytest.raises(BidforgeError, match=re.escape(message)):
        read(tmp_path, text.encode())
