"""`bidforge deal`: boards that meet conditions, with their auctions explained."""

import argparse
import re
import secrets
import sys
from pathlib import Path

from bidforge.bridge.auction import parse_auction
from bidforge.bridge.auctions import board_frame
from bidforge.bridge.cards import parse_hand, parse_seat
from bidforge.cli.options import add_json, add_workspace, number
from bidforge.errors import BidforgeError
from bidforge.exchange.lin import lin_games
from bidforge.exchange.pbn import pbn_games
from bidforge.exchange.records import read_vulnerability
from bidforge.exchange.saving import check_target, save_text
from bidforge.simulation.dealing import MAX_DEALS, SEAT_NAMES, Request, deal_boards
from bidforge.simulation.rollout import bid_on
from bidforge.store.opening import open_database
from bidforge.systems.language import parse_conditions

_CARDS_ONLY = re.compile(r"[AKQJT\dXSHDC♠♥♦♣♤♡♢♧\ufe0e\ufe0f.:,\s\-–—]+|\w*(\.\w*){3}", re.IGNORECASE)


def add_request(parser: argparse.ArgumentParser, deals: int, most: int) -> None:
    """The options that say what to deal, which `simulate` shares."""
    for name in SEAT_NAMES:
        about = 'a hand, or conditions such as "hcp 15-17, balanced"' if name == "North" else "likewise"
        parser.add_argument(f"--{name.lower()}", action="append", default=[], metavar="HAND_OR_CONDITIONS", help=about)
    parser.add_argument("--auction", default="", metavar="CALLS", help="how the bidding starts, from the dealer")
    parser.add_argument("--convention", default="", metavar="NAME", help="a convention that must come up")
    parser.add_argument("--by", default="NESW", metavar="SEATS", help="who may start the convention, such as S or NS")
    parser.add_argument("--dealer", metavar="SEAT", help="N, E, S or W")
    parser.add_argument("--vul", help="None, NS, EW or All")
    parser.add_argument("-n", "--count", "--deals", type=number(int, 1, most), default=deals, help=f"default {deals}")
    parser.add_argument("--seed", type=number(int, 0), default=secrets.randbelow(10**9), help="to repeat a sample")
    parser.add_argument("--patience", type=number(float, 1), default=1, metavar="N", help="search N times as long")
    add_workspace(parser)
    add_json(parser)


def read_request(args: argparse.Namespace) -> Request:
    fixed, conditions = [], []
    for name in SEAT_NAMES:
        texts = getattr(args, name.lower())
        try:
            hands = [parse_hand(text) for text in texts if _CARDS_ONLY.fullmatch(text)]
            conditions.append(parse_conditions(",".join(text for text in texts if not _CARDS_ONLY.fullmatch(text))))
            if len(hands) > 1:
                raise BidforgeError("a seat has only one hand")
        except BidforgeError as error:
            raise BidforgeError(f"--{name.lower()}: {error}") from None
        fixed.append(hands[0] if hands else 0)
    return Request(
        fixed=fixed,
        conditions=conditions,
        auction=parse_auction(args.auction),
        convention=args.convention,
        callers=[parse_seat(seat) for seat in re.findall(r"north|east|south|west|\w", args.by.lower())],
        dealer=None if args.dealer is None else parse_seat(args.dealer),
        vul=None if args.vul is None else read_vulnerability(args.vul, ""),
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_request(parser, 16, MAX_DEALS)
    parser.add_argument("--out", type=Path, metavar="FILE", help="write here instead of printing")
    parser.add_argument("--format", type=str.lower, choices=("pbn", "lin"), help="default: by --out's name, or pbn")


def run(args: argparse.Namespace) -> None:
    request = read_request(args)
    if args.out:
        check_target(args.out)
    database = open_database(args.workspace)
    boards = deal_boards(database, request, args.count, args.seed, args.patience)
    auctions = bid_on(database, boards, request.auction)
    if args.format == "lin" or (not args.format and args.out and args.out.suffix.lower() == ".lin"):
        games = lin_games(boards, auctions, database)
    else:
        games = pbn_games(boards, auctions, database, event=f"bidforge deal, seed {args.seed}")
    if args.out:
        save_text(args.out, games)
    if args.json:
        sys.stdout.write(board_frame(boards, auctions).write_ndjson())
    elif args.out:
        print(f"Wrote {len(boards):,} board{'s' * (len(boards) != 1)} to {args.out} (seed {args.seed}).")
    else:
        sys.stdout.writelines(games)
