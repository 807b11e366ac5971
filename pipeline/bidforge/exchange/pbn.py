"""Writing boards in PBN 2.1's export format."""

import textwrap
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from bidforge.bidding.database import Database
from bidforge.bridge.auction import format_contract
from bidforge.bridge.auctions import Auctions, deal_texts
from bidforge.bridge.boards import Boards
from bidforge.bridge.calls import CALL_NAMES, PASS
from bidforge.bridge.cards import BOARD_VULNERABILITY, SEATS
from bidforge.exchange.notes import Note, call_notes
from bidforge.exchange.records import is_closed
from bidforge.exchange.saving import save_bytes

MAX_NOTES, MAX_VALUE = 32, 230  # the standard allows 32 notes a game, and 255 characters a line
_NAMES = CALL_NAMES | {PASS: "Pass"}
_STRAINS = ("C", "D", "H", "S", "NT")
_LATIN = str.maketrans(
    dict(zip("♣♦♥♠♧♢♡♤–—−‘’“”", "CDHSCDHS---''\"\"", strict=True))
    | {"…": "...", "≤": "<=", "≥": ">=", "→": "->", "\ufe0e": "", "\ufe0f": ""}
)


def _plain(text: str) -> str:
    return " ".join(text.translate(_LATIN).split())


def _comment(text: str) -> str:
    """Lines after the first are indented, so that none starts like a tag or an escape."""
    inside = _plain(text).replace("{", "(").replace("}", ")")
    return "{" + (inside if len(inside) <= MAX_VALUE else "\n ".join(textwrap.wrap(inside, MAX_VALUE))) + "}"


@lru_cache(maxsize=1 << 14)
def _tag(name: str, value: str) -> str:
    """A value that is too long for a line goes on in a comment."""
    text, rest = _plain(value), ""
    while len(escaped := text.replace("\\", "\\\\").replace('"', '\\"')) > MAX_VALUE:
        cut = text.rfind(" ", 1, MAX_VALUE) + 1 or len(text) // 2
        text, rest = text[:cut].rstrip(), text[cut:] + " " * bool(rest) + rest
    return f'[{name} "{escaped} ..."]\n{_comment(f"... {rest}")}\n' if rest else f'[{name} "{escaped}"]\n'


def _auction(dealer: int, calls: list[int], notes: Sequence[Note]) -> str:
    numbers: dict[str, int] = {}
    words = []
    for call, (text, _) in zip(calls, notes, strict=True):
        if text in numbers or (text and len(numbers) < MAX_NOTES):
            words.append(f"{_NAMES[call]} ={numbers.setdefault(text, len(numbers) + 1)}=")
        else:
            words.append(f"{_NAMES[call]}\n{_comment(text)}" if text else _NAMES[call])
    words += [] if is_closed(calls) else ["+"]
    rounds = "".join(" ".join(words[start : start + 4]) + "\n" for start in range(0, len(words), 4))
    explained = "".join(_tag("Note", f"{number}:{text}") for text, number in numbers.items())
    return f'[Auction "{SEATS[dealer]}"]\n{rounds}{explained}'


def _table(tricks: list[list[int]]) -> str:
    rows = (
        f"{SEATS[s]} {_STRAINS[strain]:>2} {tricks[strain][s]:2}\n" for s in range(4) for strain in range(4, -1, -1)
    )
    return '[OptimumResultTable "Declarer;Denomination\\2R;Result\\2R"]\n' + "".join(rows)


def pbn_games(
    boards: Boards,
    auctions: Auctions | None = None,
    database: Database | None = None,
    comments: Sequence[str] = (),
    event: str = "",
) -> Iterator[bytes]:
    """A PBN file, piece by piece. Solved boards get their double-dummy table.

    With the `database` that bid the auctions, each call has its explanation. `comments` has one text a board.
    The export format is Latin-1. Text in another script keeps its letters: the file is then UTF-8, and not so marked.
    """
    notes = [] if auctions is None else call_notes(auctions, database)
    texts = "".join({event, *comments, *(note.text for note in set(notes))})
    is_latin = max(_plain(texts), default="") <= "\xff"
    encoding = "ISO-8859-1" if is_latin else "UTF-8"
    marked = "% EXPORT\r\n" * is_latin
    yield f"% PBN 2.1\r\n{marked}%Content-type: text/x-pbn; charset={encoding}\r\n".encode()
    heading = _tag("Event", event) + '[Site ""]\n[Date ""]\n'
    scoring = "" if database is None else "MP" if database.matchpoints else "IMP"
    rows = zip(deal_texts(boards.hands), boards.dealer.tolist(), boards.vul.tolist(), strict=True)
    for board, (deal, dealer, vul) in enumerate(rows):
        hands = deal[2:].split()
        declarer = contract = auction = ""
        if auctions is not None and (calls := auctions.calls_of(board)):
            auction = _auction(dealer, calls, notes[auctions.span(board)])
            if is_closed(calls):
                bid, doubled, seat = auctions.contracts[board].item()
                declarer, contract = "" if bid == PASS else SEATS[seat], format_contract(bid, doubled)
        comment = _comment(comments[board]) + "\n" if comments else ""
        game = (
            ("\n" if board else "") + f'{heading}[Board "{board + 1}"]\n[West ""]\n[North ""]\n[East ""]\n[South ""]\n'
            f'[Dealer "{SEATS[dealer]}"]\n[Vulnerable "{BOARD_VULNERABILITY[vul]}"]\n'
            f'[Deal "{SEATS[dealer]}:{" ".join(hands[dealer:] + hands[:dealer])}"]\n[Scoring "{scoring}"]\n'
            f'[Declarer "{declarer}"]\n[Contract "{contract}"]\n[Result ""]\n{comment}{auction}'
            + (_table(boards.tricks[board].tolist()) if len(boards.tricks) else "")
        )
        yield game.replace("\n", "\r\n").encode(encoding)


def write_pbn(
    path: Path,
    boards: Boards,
    auctions: Auctions | None = None,
    database: Database | None = None,
    comments: Sequence[str] = (),
    event: str = "",
) -> None:
    """Write what pbn_games gives, whole or not at all."""
    save_bytes(path, pbn_games(boards, auctions, database, comments, event))
