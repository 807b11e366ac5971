"""`bidforge lint`: the faults of a system, each with its file and line."""

import argparse

from bidforge.bidding.database import Database
from bidforge.bidding.entry import to_frame
from bidforge.check.lint import lint
from bidforge.cli.options import add_json, add_workspace, print_json
from bidforge.store.opening import open_system
from bidforge.systems.loading import load_system

FAULTY = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--system", metavar="NAME_OR_FILE", help="default: the workspace's, with its switches")
    add_workspace(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    system = load_system(args.system) if args.system else open_system(args.workspace)
    problems = lint(Database(to_frame(system.entries)))
    if args.json:
        faults = [problem.to_json() for problem in problems]
        print_json({"system": system.name, "entries": len(system.entries), "faults": faults})
    else:
        count = f"{len(problems) or 'no'} fault{'s' * (len(problems) != 1)}"
        print(*problems, f"{system.name}: {len(system.entries):,} entries, {count}", sep="\n")
    return FAULTY if problems else 0
