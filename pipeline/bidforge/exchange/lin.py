"""Writing boards as LIN, one a line."""

from collections.abc import Iterator

from bidforge.bidding.database import Database
from bidforge.bridge.auctions import Auctions, deal_texts
from bidforge.bridge.boards import Boards
from bidforge.bridge.calls import CALL_NAMES, DOUBLE, PASS, REDOUBLE
from bidforge.bridge.cards import SOUTH
from bidforge.exchange.lin_reading import DEALERS
from bidforge.exchange.notes import Note, call_notes

_NAMES = {call: name[:2] for call, name in CALL_NAMES.items()} | {PASS: "p", DOUBLE: "d", REDOUBLE: "r"}
_VULNERABILITIES = "oneb"


def _call(call: int, note: Note) -> str:
    return f"mb|{_NAMES[call]}{'!' * note.alert}|" + (f"an|{note.text.replace('|', '/')}|" if note.text else "")


def lin_games(boards: Boards, auctions: Auctions | None = None, database: Database | None = None) -> Iterator[str]:
    """A LIN file, line by line. With the `database` that bid the auctions, each call has its explanation."""
    notes = [] if auctions is None else call_notes(auctions, database)
    rows = zip(deal_texts(boards.hands), boards.dealer.tolist(), boards.vul.tolist(), strict=True)
    for board, (deal, dealer, vul) in enumerate(rows):
        hands = ["S{}H{}D{}C{}".format(*hand.split(".")) for hand in deal[2:].split()]
        dealt = DEALERS[dealer] + ",".join(hands[SOUTH:] + hands[:SOUTH])
        calls = (
            ""
            if auctions is None
            else "".join(map(_call, auctions.calls_of(board), notes[auctions.span(board)], strict=True))
        )
        yield (
            f"qx|o{board + 1}|pn|South,West,North,East|st||md|{dealt}|"
            f"rh||ah|Board {board + 1}|sv|{_VULNERABILITIES[vul]}|{calls}pg||\n"
        )
