"""`bidforge diff`: the entries that differ between two databases, and how many boards each touches."""

import argparse

from bidforge.bridge.boards import random_boards
from bidforge.cli.options import add_json, add_workspace, number, print_json
from bidforge.match.changes import difference
from bidforge.match.players import DATABASES, database_named, label, version_before
from bidforge.match.sources import MAX_BOARDS
from bidforge.statistics import as_json
from bidforge.store.opening import open_store

BOARDS, LISTED = 100_000, 50


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", nargs="?", metavar="OLD", help=f"{DATABASES}; default: previous, or else book")
    parser.add_argument("new", nargs="?", default="current", metavar="NEW", help="the same; default: current")
    parser.add_argument(
        "--boards", type=number(int, 1, MAX_BOARDS), default=BOARDS, metavar="N", help=f"default: {BOARDS:,}"
    )
    parser.add_argument("--seed", type=number(int, 0), default=0, metavar="N")
    parser.add_argument(
        "--top", type=number(int, 0), metavar="N", help=f"entries to list; default: {LISTED}, or all with --json"
    )
    add_workspace(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    workspace = open_store(args.workspace)
    before = args.old or version_before(workspace, workspace.current())
    old, new = (database_named(name, workspace) for name in (before, args.new))
    top = LISTED if args.top is None and not args.json else args.top
    found = difference(new, old, random_boards(args.boards, args.seed), top)
    names = {"old": label(before, workspace), "new": label(args.new, workspace)}
    if args.json:
        print_json(names | as_json(found))
    else:
        print(f"From {names['old']} to {names['new']}", *found.lines(), sep="\n")
