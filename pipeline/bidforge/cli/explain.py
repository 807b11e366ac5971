"""`bidforge explain`: what each call of an auction shows, and the entries for the next one."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from bidforge import compiled
from bidforge.bridge.calls import format_calls, parse_calls
from bidforge.cli.options import add_json, add_workspace, print_json

if TYPE_CHECKING:
    from bidforge.bidding.database import Database
    from bidforge.bidding.entry import Entry

_SEATS = ("Dealer", "Second", "Third", "Fourth")
_WHO = ("the dealer", "second hand", "third hand", "fourth hand")


def open_for_one_auction(workspace: Path) -> Database:
    """Open a database without loading the compiler, unless it is here already. Import kernels only after this."""
    if "numba" not in sys.modules:
        compiled.interpret()
    from bidforge.store.opening import open_database

    return open_database(workspace)


def origin_of(entry: Entry) -> str:
    """Where to find an entry: its file's name and line, or its id."""
    place = Path(entry.source).name if entry.origin == "book" else f"{entry.origin} {entry.id}"
    return f"[{place}, {entry.convention}]" if entry.convention else f"[{place}]"


def _contract(calls: list[int]) -> str:
    from bidforge.bridge.auction import contract_of, format_contract

    bid, doubled, declarer = contract_of(calls, 0).tolist()
    return f"{format_contract(bid, doubled)} by {_WHO[declarer]}" if bid else "Passed out"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("auction", nargs="*", metavar="AUCTION", help='from the dealer\'s first call, as in "P 1NT P"')
    add_workspace(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    calls = parse_calls(" ".join(args.auction))
    database = open_for_one_auction(args.workspace)
    from bidforge.bidding.explaining import explain
    from bidforge.bidding.wording import instruction

    result = explain(database, calls)
    if args.json:
        shown, entries = [call.to_json() for call in result.calls], [option.to_json() for option in result.options]
        state = {"auction": format_calls(calls), "over": result.over, "forced": result.forced}
        print_json(state | {"calls": shown, "entries": entries})
        return
    for place, shows in enumerate(result.calls):
        text = f"\n{'':12}".join(filter(None, (shows.meaning, shows.average)))
        print(f"{_SEATS[place % 4]:7}{shows.call!s:5}{text}")
    gap = "\n" * bool(calls)
    if result.over:
        print(f"{gap}{_contract(calls)}. The auction is over.")
        return
    duty = ", who is expected to bid" if result.forced else ""
    print(f"{gap}Entries for {_WHO[len(calls) % 4]}{duty}, in order:")
    for number, option in enumerate(result.options, 1):
        print(f"{number:3}. {instruction(option.entry)} {origin_of(option.entry)}")
    if not result.options or result.options[-1].entry.conditions:
        print("     With no match, pass.")
