"""PBN and LIN as programs write them. Each case is one departure from a clean record."""

import numpy as np
import pytest

from bidforge.bridge.calls import format_calls
from bidforge.bridge.cards import BOARD_VULNERABILITY, SEATS, format_deal
from bidforge.errors import BidforgeError
from bidforge.exchange.pbn_reading import read_table
from bidforge.exchange.reading import read_boards

NORTH, EAST, SOUTH, WEST = "AK2.KQ2.A432.J32", "QJT9.JT9.KQJ.AKQ", "876543..T98765.T", ".A876543..987654"
DEAL = f"N:{NORTH} {EAST} {SOUTH} {WEST}"
OTHER = f"N:{EAST} {SOUTH} {WEST} {NORTH}"
CALLS = "1NT X 4S P P P"
PBN = f'[Board "7"]\n[Dealer "E"]\n[Vulnerable "NS"]\n[Deal "{DEAL}"]\n[Auction "E"]\n1NT X 4S Pass\nPass Pass\n'
MD = "md|4S876543HDT98765CT,SHA876543DC987654,SAK2HKQ2DA432CJ32,|"
LIN = f"pn|a,b,c,d|st||{MD}ah|Board 7|sv|n|mb|1N|mb|d|mb|4S|mb|p|mb|p|mb|p|pg||\n"
CLEAN = ("E", "NS", DEAL, CALLS)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "boards").write_bytes(text.encode(encoding))
        file = read_boards(tmp_path / "boards")
        b = file.boards
        rows = [
            (
                SEATS[b.dealer[n]],
                BOARD_VULNERABILITY[b.vul[n]],
                format_deal(b.hands[n]),
                format_calls(file.recorded.calls_of(n)),
            )
            for n in range(len(b))
        ]
        return rows, [problem.partition("boards:")[2] for problem in file.problems]

    return read


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("1NT X", "1NT! X?"),
        ("1NT X", "1NT !! =1= $25 X=2=$3?!"),
        ("1NT X", "1n\tdbl"),
        ("1NT X", "1NT=1 X=2"),
        ("1NT X", '1NT {15-17; {\n\n[Deal "N:"] 7NT} X ; 7NT {\n% 7NT\n'),
        ("1NT X", "1NT\n\nX"),
        ("Pass\nPass Pass", "AP"),
        ("Pass\nPass Pass", "pass ap *"),
        ("Pass\nPass Pass", "All Pass"),
        ("Pass Pass\n", "Pass Pass Pass -\n"),
        ("Pass Pass\n", "Pass Pass\nGenerated 12 hands\n"),
        ("Pass Pass\n", 'Pass Pass\n[Note "1:a { and a ; [Deal \\"x\\"]"]\n[Play "S"]\nSA - - -\n*\n'),
        ("Pass Pass\n", 'Pass Pass\n[Auction "E"]\n7NT AP\n'),
        ('[Auction "E"]\n', '[Auction "W"]\n- - '),
        ('[Auction "E"]\n', '[Auction "E"]\n[Contract "?"]\n[Auction "E"]\n'),
        ('[Auction "E"]', '\n[Auction "?"]'),
        ('[Auction "E"]', '[Dealer "W"]\n[Vulnerable "All"]\n[Auction "e"]'),
        ('[Auction "E"]', f'[Deal "{OTHER}"]\n[Auction "E"]'),
        ('[Dealer "E"]\n', ""),
        ('[Dealer "E"]\n', '[ dealer\n "East" ] '),
        ('[Dealer "E"]', '[Dealer "?"]'),
        ('[Board "7"]', '[Event "The "Big" one; {a"][Site "C:\\"]\n[Board "7"]'),
        ('[Board "7"]', '% PBN 2.1\n[Event "x"]\n[Board ""]\n[Dealer ""]\n[Deal ""]\n \t\n[Board "7"]'),
        ('[Board "7"]', f'{{ not this:\n[Deal "{OTHER}"]\n}}\n; [Dealer "W"]\n%[Dealer "W"]\n[Board "7"]'),
        ('[Board "7"]', '[ScoreTable "Names\\20;Score"]\n"A [x]; {B" 50%\n[Board "7"]'),
        ('[Board "7"]', '[Board "7"] {never closed'),
        ('[Board "7"]', f'{{handviewer.html?lin={MD}}}\n[Board "7"]'),
        ('"NS"', '"n-s"'),
        (DEAL, f"s:{SOUTH} {WEST}  {NORTH} {EAST}".lower()),
        (DEAL, f"W:- {NORTH} {EAST} {SOUTH}"),
        (SOUTH, "345678.-.1098765.10"),
    ],
)
def test_pbn_reads_like_the_clean_record(read, old, new):
    assert old in PBN
    text = PBN.replace(old, new)
    assert read(f"{text}\n{text}") == ([CLEAN, CLEAN], [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\r\r\n"])
def test_encodings_and_line_ends(read, encoding, ending):
    for text in (f'[Event "Café"]\n{PBN}\n{PBN}', LIN.replace("a,b", "é,b") * 2):
        assert read(text.replace("\n", ending), encoding) == ([CLEAN, CLEAN], [])


def test_games_need_no_empty_line_between_them(read):
    assert read(PBN + PBN.replace(DEAL, OTHER) + PBN)[0] == [CLEAN, ("E", "NS", OTHER, CALLS), CLEAN]
    assert [row[2] for row in read(f'[Deal "{DEAL}"]\n[Deal "{OTHER}"]\n')[0]] == [DEAL, OTHER]


def test_an_unclosed_comment_does_not_swallow_later_games(read):
    assert read("{ oops\n" + PBN + "\n" + PBN + "{fine}") == ([CLEAN, CLEAN], [])


def test_values_are_inherited(read):
    copied = PBN.replace(DEAL, "#").replace('"NS"', '"#"').replace('"E"', '"#"')
    assert read("\n".join([PBN, copied, copied])) == ([CLEAN] * 3, [])
    standing = "\n".join([PBN.replace('"NS"', '"##NS"'), PBN.replace('[Vulnerable "NS"]\n', "")])
    assert read(standing) == ([CLEAN] * 2, [])


def test_an_auction_alone_is_another_table_of_the_board_before(read):
    other_room = '[West "Zed"]\n[Auction "E"]\n2C AP\n'
    assert read("\n".join([PBN, other_room, other_room])) == ([CLEAN, *[("E", "NS", DEAL, "2C P P P")] * 2], [])
    unbid = f'[Board "6"]\n[Deal "{OTHER}"]\n'
    assert read("\n".join([PBN, other_room, unbid]))[0][1:] == [("E", "NS", DEAL, "2C P P P"), ("E", "EW", OTHER, "")]
    rows, problems = read("\n".join([PBN, '[Board "8"]\n' + other_room, other_room]))
    assert (rows, [problem.partition(": ")[2] for problem in problems]) == (
        [CLEAN],
        ["board 8 left out: it has no deal"] * 2,
    )


def test_the_board_number_fills_in_dealer_and_vulnerability(read):
    rows, _ = read("\n".join(f'[Board "{n}"]\n[Vulnerable "?"]\n[Deal "{DEAL}"]\n' for n in range(1, 18)))
    assert "".join(row[0] for row in rows) == "NESW" * 4 + "N"
    assert " ".join(row[1] for row in rows) == "None NS EW All NS EW All None EW All None NS All None NS EW None"


@pytest.mark.parametrize(("written", "calls"), [("AP", "P P P P"), ("1C +", "1C"), ("1C Pass *", "1C P"), ("*", "")])
def test_short_auctions(read, written, calls):
    assert read(PBN.replace("1NT X 4S Pass\nPass Pass", written)) == ([("E", "NS", DEAL, calls)], [])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("AK2.KQ2", "AK.KQ2", "12: board 7 left out: hand 'AK.KQ2.A432.J32' has 12 cards"),
        ("AK2.KQ2", "AK22.KQ2", "12: board 7 left out: hand 'AK22.KQ2.A432.J32' has a duplicate card"),
        ("AK2.KQ2", "AKQ.KQ2", "12: board 7 left out: duplicate card: the Q of spades"),
        (f"{SOUTH} {WEST}", "- -", "12: board 7 left out: the deal gives only 2"),
        (DEAL, "?", "12: board 7 left out: it has no deal"),
        ('"NS"', '"Red"', "11: board 7 left out: 'Red' is not a vulnerability"),
        ('[Dealer "E"]', '[Dealer "Q"]', "10: board 7 left out: 'Q' is not a seat"),
    ],
)
def test_a_bad_record_is_reported_and_the_others_read(read, old, new, message):
    rows, problems = read("\n".join([PBN, PBN.replace(old, new), PBN]))
    assert rows == [CLEAN, CLEAN]
    assert [problem[: len(message)] for problem in problems] == [message]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("4S", "^I 1S", "it has an insufficient bid"),
        ("X", "^S", "it has an insufficient bid or a call out of turn"),
        ('[Auction "E"]', '[Auction "S"]', "S calls first, but E is the dealer"),
        ("1NT X", "1NT -", "'-' stands between two calls"),
        ("4S", "8S", "'8S' is not a call"),
        ("4S", "1S", "illegal auction: 1S cannot follow '1NT X'"),
    ],
)
def test_a_bad_auction_is_left_out_but_its_board_is_kept(read, old, new, message):
    rows, (problem,) = read(PBN.replace(old, new))
    assert rows == [("E", "NS", DEAL, "")]
    assert problem.startswith(f"5: board 7: auction left out: {message}")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("mb|1N|", "mb|1NT!|an|15-17, md or sv|"),
        ("mb|1N|mb|d|mb|4S|mb|p|mb|p|mb|p|", "mb|-1nd4sppp|"),
        ("mb|d|", "nt|chat | with a bar|pg||\n\nMB|X|"),
        ("CJ32,|", "CJ32,SQJT9HJT9DKQJCAKQ|"),
        ("mb|p|", "mb|-|"),
        ("CJ32,|", "CJ32|"),
        ("S876543HDT98765CT", "s345678d5678910c10"),
        (f"{MD}ah|Board 7|sv|n|", f"sv|N|ah|Board 7|{MD}"),
        ("pn|a,b,c,d|", "qx|o7|"),
        ("p|pg||", "p"),
        ("pg||", "pc|SA|pc|S2|mc|9|"),
        (
            LIN,
            "https://www.bridgebase.com/tools/handviewer.html?bbo=y&lin=" + LIN.replace("|", "%7C").replace(" ", "%20"),
        ),
    ],
)
def test_lin_reads_like_the_clean_record(read, old, new):
    assert old in LIN
    text = LIN.replace(old, new)
    other = text.replace("sv|n", "sv|b").replace("sv|N", "sv|b").replace("sv%7Cn", "sv%7Cb")
    assert read(text + other) == ([CLEAN, ("E", "All", DEAL, CALLS)], [])


def test_lin_rooms_may_share_a_deal(read):
    rows, _ = read(f"vg|Final|\nqx|o7|{MD}sv|n|mb|1C|\nqx|c7|mb|1D|\nqx|o8|pg||")
    assert rows == [("E", "NS", DEAL, "1C"), ("E", "NS", DEAL, "1D")]


def test_a_bad_lin_record_is_reported(read):
    rows, problems = read(
        LIN + LIN.replace("SAK2", "SAK") + LIN.replace("|4S|", "|1S|") + LIN.replace("|4S|", "|4Z|") + LIN
    )
    assert rows == [CLEAN, *[("E", "NS", DEAL, "")] * 2, CLEAN]
    assert [problem[:19] for problem in problems] == [
        "2: board 7 left out",
        "3: board 7: auction",
        "4: board 7: auction",
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        ("&", "&amp;"),
        ("sak2hkq2da432cj32", "CJ32DA432HKQ2SAK2"),
        ("1nd", "{A%20lesson|p}-1n(15-17, no 5c major)x!"),
        ("https:", '<iframe src="https:'),
        ("&d=e&v=n&b=7", "&b=2"),
        ("?", "?nn=Ann&w=ha876543c987654&"),
    ],
)
def test_hand_viewer_links_that_give_seats(read, old, new):
    seats = "n=sak2hkq2da432cj32&e=sqjt9hjt9dkqjcakq&s=s876543dt98765ct"
    link = f"https://www.bridgebase.com/tools/handviewer.html?{seats}&d=e&v=n&b=7&a=1nd4sppp\n".replace(old, new)
    assert read(link + LIN + link) == ([CLEAN] * 3, [])


def test_small_cards_are_shared_out(read):
    rows, _ = read(PBN.replace(DEAL, "N:AKx.KQx.Axxx.Jxx QJT9.JT9.KQJ.AKQ xxxxxx..Txxxxx.T -"))
    assert rows == [CLEAN]


@pytest.mark.parametrize("text", ["", "hello", '[Deal ""]', PBN.replace("AK2.", "A.")])
def test_a_file_with_no_board_is_an_error(read, text):
    with pytest.raises(BidforgeError, match="boards"):
        read(text)


def test_damage_anywhere_costs_only_its_own_record(read):
    rng = np.random.default_rng(1)
    for clean in (PBN + "\n", LIN):
        for place in rng.integers(len(clean) - 2, size=60):
            damaged = clean[:place] + rng.choice(list('[]"{;|#:9\n ')) + clean[place + 1 :]
            rows, _ = read(clean + damaged + clean + clean)
            assert rows[0] == rows[-1] == CLEAN


def test_double_dummy_tables():
    tricks = read_table("9876598765" + "4567845678", "")
    assert tricks.T.tolist() == [[5, 6, 7, 8, 9], [8, 7, 6, 5, 4]] * 2
    names = ["C", "D", "H", "S", "NT"]
    rows = [f"{names[strain]} {SEATS[seat]} {taken}" for (strain, seat), taken in np.ndenumerate(tricks)]
    heading = "Denomination\\2R;+Declarer;Result\\2R"
    assert (read_table(heading, "\n".join(rows)) == tricks).all()
    assert read_table(heading, "\n".join(rows[1:])) is None
    for partial in ("987659876545678", "98765987654567845ff8", "98711987111117811178", "0" * 20, "*" * 20):
        assert read_table(partial, "") is None
