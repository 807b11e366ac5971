"""`bidforge simulate`: which call or contract does best by double dummy, or a full deal's ten-deal optimum."""

import argparse
import sys

from bidforge.bridge.auction import format_contract
from bidforge.bridge.boards import random_hands
from bidforge.bridge.calls import PASS, parse_calls
from bidforge.bridge.cards import SEATS, STRAIN_NAMES, check_disjoint, parse_deal
from bidforge.bridge.scoring import SCORING_FORMS
from bidforge.cli.deal import add_request, read_request
from bidforge.cli.options import print_json
from bidforge.errors import BidforgeError
from bidforge.jobs.workers import usable_cores
from bidforge.simulation.dealing import deal_boards
from bidforge.simulation.questions import answer, pose, solved_for
from bidforge.solving.optimum import SideOptimum, ten_deal_optimum
from bidforge.store.opening import open_database

MAX_DEALS = 100_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_request(parser, 100, MAX_DEALS)
    parser.add_argument("--calls", nargs="+", metavar="CALL", help="calls to compare; the first is the baseline")
    parser.add_argument("--contracts", nargs="+", default=[], metavar="CONTRACT", help="such as 3NT 4H-N 5DX-E")
    parser.add_argument("--scoring", choices=SCORING_FORMS, help="default: what the database bids for")
    parser.add_argument("--deal", help="all four hands, as in PBN: give each side's ten-deal optimum")


def _side_json(side: SideOptimum) -> dict[str, object]:
    seats = SEATS[side.side :: 2]
    return {
        "contract": format_contract(side.bid, PASS),
        "declarer": None if side.bid == PASS else SEATS[side.declarer],
        "score": side.score,
        "made": side.made,
        "tricks": {
            seat: dict(zip(STRAIN_NAMES, side.tricks[:, n].tolist(), strict=True)) for n, seat in enumerate(seats)
        },
    }


def run(args: argparse.Namespace) -> None:
    request = read_request(args)
    if args.deal or sum(map(bool, request.fixed)) > 2:
        if args.calls or args.contracts or request.auction or request.convention or any(request.conditions):
            raise BidforgeError("a full deal gets its ten-deal optimum; to compare choices, fix at most two hands")
        hands = parse_deal(args.deal) if args.deal else request.fixed
        check_disjoint(hands)
        optimum = ten_deal_optimum(random_hands(1, 0, hands)[0], request.vul or 0, args.seed)
        if args.json:
            print_json({"NS": _side_json(optimum.sides[0]), "EW": _side_json(optimum.sides[1]), "seed": args.seed})
        else:
            print(*optimum.sides, f"Seed {args.seed}.", sep="\n")
        return
    if args.count < 2:
        raise BidforgeError("a margin needs at least 2 deals")
    database = open_database(args.workspace)
    question = pose(database, request, args.calls and parse_calls(" ".join(args.calls)), " ".join(args.contracts))
    boards = deal_boards(database, question.request, args.count, args.seed, args.patience)
    print(f"Solving {len(boards):,} deals", file=sys.stderr)
    boards = solved_for(database, question, boards, usable_cores())
    result = answer(database, question, boards, SCORING_FORMS.index(args.scoring or database.scoring))
    if args.json:
        print_json(result.to_json() | {"seed": args.seed})
    else:
        print("\n".join(result.lines()), f"Seed {args.seed}.")
