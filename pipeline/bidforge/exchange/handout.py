"""Boards as a page to print: the hands, then the auction with its explanations."""

from collections.abc import Iterator
from typing import Any

from bidforge.bidding.database import Database
from bidforge.bidding.explaining import shows
from bidforge.bridge.auctions import Auctions
from bidforge.bridge.boards import Boards
from bidforge.bridge.calls import CALL_NAMES, PASS
from bidforge.bridge.cards import BOARD_VULNERABILITY, WEST, format_hand
from bidforge.exchange.notes import call_notes
from bidforge.exchange.pages import render

_SEATS = ("North", "East", "South", "West")
_DOUBLED = ("", " doubled", " redoubled")


def _boards(boards: Boards, auctions: Auctions, database: Database) -> Iterator[dict[str, Any]]:
    notes = call_notes(auctions, database)
    for board in range(len(boards)):
        dealer, calls = int(boards.dealer[board]), auctions.calls_of(board)
        cells: list[tuple[str, int]] = [("", 0)] * ((dealer - WEST) % 4)
        explained = []
        for call, note, shown in zip(calls, notes[auctions.span(board)], shows(database, calls), strict=True):
            if note.text:
                explained.append((CALL_NAMES[call], shown.meaning or note.text))
            cells.append(("Pass" if call == PASS else CALL_NAMES[call], len(explained) if note.text else 0))
        bid, doubled, declarer = auctions.contracts[board].item()
        yield {
            "dealer": _SEATS[dealer],
            "vul": BOARD_VULNERABILITY[boards.vul[board]],
            "hands": {name: format_hand(h).split(".") for name, h in zip(_SEATS, boards.hands[board], strict=True)},
            "cells": cells,
            "explained": explained,
            "contract": "Passed out" if bid == PASS else f"{CALL_NAMES[bid]}{_DOUBLED[doubled]} by {_SEATS[declarer]}",
            "tricks": boards.tricks[board].T.tolist() if len(boards.tricks) else [],
        }


def handout(boards: Boards, auctions: Auctions, database: Database, title: str, stamp: str) -> Iterator[str]:
    """Solved boards get their double-dummy table."""
    return render("handout.html", title=title, stamp=stamp, boards=_boards(boards, auctions, database))
