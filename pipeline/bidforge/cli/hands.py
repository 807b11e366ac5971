"""`bidforge hands`: find test hands for the lines of a system that have none, and keep them beside its file."""

import argparse

from bidforge.check.examples import write_test_hands
from bidforge.cli.options import add_json, add_workspace, print_json
from bidforge.store.opening import open_database

UNREACHED = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--system", required=True, metavar="NAME_OR_FILE")
    parser.add_argument(
        "--switches", action="store_true", help="also switch each convention in turn, and drop rows that no line uses"
    )
    add_workspace(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    found, unreached = write_test_hands(args.system, args.switches, [open_database(args.workspace).model])
    lines = {
        entry.source: f"{entry.source}: no hand found for {entry.call} after {entry.where!r}" for entry in unreached
    }
    if args.json:
        print_json({"found": found, "unreached": list(lines)})
    else:
        print(*lines.values(), f"{found:,} test hands found", sep="\n")
    return UNREACHED if unreached else 0
