"""`bidforge deal`: boards that meet conditions, with their auctions explained."""

import argparse
import re
import secrets
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from bidforge.bidding.database import Database
from bidforge.bridge.auction import parse_auction
from bidforge.bridge.auctions import Auctions, board_frame
from bidforge.bridge.boards import Boards
from bidforge.bridge.cards import SEATS, STRAIN_NAMES, parse_hand, parse_hands, parse_seat
from bidforge.cli.options import add_json, add_workspace, check_outputs, number
from bidforge.errors import BidforgeError
from bidforge.exchange.lin import lin_games
from bidforge.exchange.pbn import pbn_games
from bidforge.exchange.reading import announce_solving
from bidforge.exchange.records import read_vulnerability
from bidforge.exchange.saving import save_bytes
from bidforge.jobs.workers import usable_cores
from bidforge.simulation.dealing import MAX_DEALS, MAX_PATIENCE, SEAT_NAMES, Request
from bidforge.simulation.numbering import deal_numbered, dealer_may_move
from bidforge.simulation.rollout import bid_on
from bidforge.solving.solver import solve
from bidforge.store.opening import open_database
from bidforge.systems.language import parse_conditions

FORMATS = ("pbn", "lin", "html")
MAX_HANDOUT = 1000  # boards
RANDOM = "random"
_CARDS_ONLY = re.compile(r"(?:[AKQJT\dX×SHDC♠♥♦♣♤♡♢♧\ufe0e\ufe0f.:,/\s\-–—]|void)+|\w*(\.\w*){3}", re.IGNORECASE)


def add_request(parser: argparse.ArgumentParser, deals: int, most: int) -> None:
    """The options that say what to deal, which `simulate` shares."""
    for name in SEAT_NAMES:
        about = 'a hand, or conditions such as "hcp 15-17, balanced"' if name == "North" else "likewise"
        parser.add_argument(f"--{name.lower()}", action="append", default=[], metavar="HAND_OR_CONDITIONS", help=about)
    parser.add_argument("--auction", default="", metavar="CALLS", help="how the bidding starts, from the dealer")
    parser.add_argument("--convention", default="", metavar="NAME", help="a convention that must come up")
    parser.add_argument("--by", default="NESW", metavar="SEATS", help="who may start the convention, such as S or NS")
    parser.add_argument("--dealer", type=str.lower, metavar="SEAT", help="N, E, S, W or random")
    parser.add_argument("--vul", type=str.lower, help="None, NS, EW, All or random")
    parser.add_argument("-n", "--count", "--deals", type=number(int, 1, most), default=deals, help=f"default {deals}")
    parser.add_argument("--seed", type=number(int, 0), default=secrets.randbelow(10**9), help="to repeat a sample")
    parser.add_argument(
        "--patience", type=number(float, 1, MAX_PATIENCE), default=1, metavar="N", help="search N times as long"
    )
    add_workspace(parser)
    add_json(parser)


def read_request(args: argparse.Namespace) -> Request:
    written: dict[int, str] = {}
    conditions = []
    for seat, name in enumerate(SEAT_NAMES):
        texts = getattr(args, name.lower())
        try:
            hands = [text for text in texts if _CARDS_ONLY.fullmatch(text) and parse_hand(text)]
            conditions.append(parse_conditions(",".join(text for text in texts if not _CARDS_ONLY.fullmatch(text))))
            if len(hands) > 1:
                raise BidforgeError("a seat has only one hand")
        except BidforgeError as error:
            raise BidforgeError(f"--{name.lower()}: {error}") from None
        written |= {seat: hands[0]} if hands else {}
    fixed = dict(zip(written, parse_hands([*written.values()]), strict=True))
    return Request(
        fixed=[fixed.get(seat, 0) for seat in range(4)],
        conditions=conditions,
        auction=parse_auction(args.auction),
        convention=args.convention,
        callers=[parse_seat(seat) for seat in re.findall(r"north|east|south|west|\w", args.by.lower())],
        dealer=None if args.dealer in (None, RANDOM) else parse_seat(args.dealer),
        vul=None if args.vul in (None, RANDOM) else read_vulnerability(args.vul, ""),
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_request(parser, 16, MAX_DEALS)
    parser.add_argument("--out", type=Path, metavar="FILE", help="write here instead of printing")
    parser.add_argument("--format", type=str.lower, choices=FORMATS, help="default: by --out's name, or pbn")
    parser.add_argument("--double-dummy", action="store_true", help="solve each deal, and add its table of tricks")
    parser.add_argument("--title", metavar="TEXT", help="the handout's heading, or the PBN event")


def _format(args: argparse.Namespace) -> str:
    ending = args.out.suffix[1:].lower() if args.out else ""
    format = args.format or {"lin": "lin", "html": "html", "htm": "html"}.get(ending, "pbn")
    if format == "lin" and args.double_dummy:
        raise BidforgeError("LIN has no place for a double-dummy table: use PBN or HTML")
    if format == "html" and args.count > MAX_HANDOUT:
        raise BidforgeError(f"a handout can have at most {MAX_HANDOUT:,} boards")
    return format


def _pieces(args: argparse.Namespace, boards: Boards, auctions: Auctions, database: Database) -> Iterator[bytes]:
    stamp, format = f"bidforge deal, seed {args.seed}", _format(args)
    if format == "pbn":
        return pbn_games(boards, auctions, database, event=args.title or stamp)
    if format == "lin":
        return map(str.encode, lin_games(boards, auctions, database))
    from bidforge.exchange.handout import handout  # the others need no templates

    title = args.title or args.convention or args.auction or "Practice boards"
    return (text.encode(errors="replace") for text in handout(boards, auctions, database, title, stamp))


def _frame(boards: Boards, auctions: Auctions) -> pl.DataFrame:
    frame = board_frame(boards, auctions).with_row_index("board", 1)
    tables = [
        {seat: dict(zip(STRAIN_NAMES, tricks, strict=True)) for seat, tricks in zip(SEATS, table, strict=True)}
        for table in boards.tricks.transpose(0, 2, 1).tolist()
    ]
    return frame.with_columns(tricks=pl.Series(tables)) if tables else frame


def run(args: argparse.Namespace) -> None:
    check_outputs(args, "out")
    request, say = read_request(args), partial(print, file=sys.stderr)
    _format(args)
    database = open_database(args.workspace)
    dealers, vuls = args.dealer is None and dealer_may_move(request), args.vul is None
    boards, irregular = deal_numbered(database, request, args.count, args.seed, args.patience, dealers, vuls)
    if irregular:
        say(f"{irregular:,} of the boards have another dealer or vulnerability: with their own, no deal would fit")
    if args.double_dummy:
        announce_solving(len(boards), say)
        boards = replace(boards, tricks=solve(boards.hands, usable_cores()).tricks)
    auctions = bid_on(database, boards, request.auction)
    if args.out:
        save_bytes(args.out, _pieces(args, boards, auctions, database))
    if args.json:
        sys.stdout.write(_frame(boards, auctions).write_ndjson())
    elif args.out:
        print(f"Wrote {len(boards):,} board{'s' * (len(boards) != 1)} to {args.out} (seed {args.seed}).")
    else:
        sys.stdout.buffer.writelines(_pieces(args, boards, auctions, database))
