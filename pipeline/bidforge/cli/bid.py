"""`bidforge bid`: one call, what it shows, and why earlier entries did not match."""

import argparse
import re

from bidforge.bridge.calls import parse_calls
from bidforge.bridge.cards import format_hand, parse_hand, parse_vulnerability
from bidforge.cli.explain import open_for_one_auction, origin_of
from bidforge.cli.options import add_json, add_workspace, print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    # A hand with a void in spades may start with a dash. argparse lets through only what looks like a number.
    parser._negative_number_matcher = re.compile(r"-[.\dAKQJT]", re.IGNORECASE)
    parser.add_argument("hand", nargs="+", metavar="HAND", help="spades first, as in AK2.KQ2.A432.J32")
    parser.add_argument("--auction", default="", metavar="CALLS", help='from the dealer\'s first call, as in "P 1S P"')
    parser.add_argument("--vul", default="none", help="none (the default), we, they or both")
    parser.add_argument("--why", action="store_true", help="list the condition that each earlier entry failed")
    add_workspace(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    hand, calls, vul = parse_hand(" ".join(args.hand)), parse_calls(args.auction), parse_vulnerability(args.vul)
    database = open_for_one_auction(args.workspace)
    from bidforge.bidding.explaining import entry_json, why
    from bidforge.bidding.position import Position
    from bidforge.bidding.wording import instruction, sentence
    from bidforge.exchange.vectors import feature_values

    result = why(database, calls, hand, vul)
    if args.json:
        entry = result.entry and entry_json(result.entry)
        answer = {"hand": format_hand(hand), "call": str(result.call), "entry": entry, "shows": result.shows.to_json()}
        position = Position(database, calls)
        answer |= {"reason": result.reason, "situation": position.situation}
        answer["features"] = feature_values(position, hand, vul)
        print_json(answer | ({"why": [miss.to_json() for miss in result.misses]} if args.why else {}))
        return
    print(result.call)
    print(f"Shows: {result.shows}")
    print(f"Reason: {result.reason}")
    print(f"Entry: {sentence(result.entry)} {origin_of(result.entry)}" if result.entry else "Entry: none matches.")
    if args.why:
        print("\nTried first:" if result.misses else "\nNo entry was tried before it.")
        for number, miss in enumerate(result.misses, 1):
            print(f"{number:3}. {instruction(miss.entry)} {origin_of(miss.entry)}\n     No: {miss.reason}.")
