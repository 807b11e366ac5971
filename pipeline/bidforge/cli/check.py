"""`bidforge check`: the regression gate. Exit 0 passes, 1 is a regression, and 2 is bad input."""

import argparse
import os
from contextlib import suppress
from pathlib import Path

from bidforge.bridge.scoring import SCORING_FORMS
from bidforge.check.expectations import read_expectations
from bidforge.check.regression import BOARDS, MATCH_TOLERANCE, check
from bidforge.check.reports import write_html, write_json, write_junit
from bidforge.cli.match import add_boards, chosen_boards
from bidforge.cli.options import add_json, add_workspace, check_outputs, number, print_json
from bidforge.errors import BidforgeError
from bidforge.match.players import DATABASES, database_named, default_baseline, label, version_named, with_system
from bidforge.store.checks import baseline_for, record_check
from bidforge.store.opening import open_store
from bidforge.store.workspace import Workspace

REGRESSION = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("candidate", nargs="?", default="current", metavar="DATABASE", help=DATABASES)
    parser.add_argument(
        "--system", metavar="NAME_OR_FILE", help="check the database with this book in place of its own"
    )
    parser.add_argument(
        "--baseline",
        metavar="DATABASE",
        help="default: the last version that passed; for --system or a file, the database as it is",
    )
    parser.add_argument("--accept", action="store_true", help="make this version the baseline even if it fails")
    parser.add_argument("--expect", type=Path, metavar="CSV", help="your own cases: hand, auction and expected call")
    add_boards(parser, f"{BOARDS:,}")
    parser.add_argument("--scoring", choices=SCORING_FORMS, help="default: what the database was generated for")
    parser.add_argument(
        "--tolerance",
        type=number(float, 0, 10_000),
        metavar="LOSS",
        help=f"the largest loss a board that passes even if it is significant; default: {MATCH_TOLERANCE[0]} IMPs",
    )
    parser.add_argument("--html", type=Path, metavar="FILE", help="write the report as a page")
    parser.add_argument("--junit", type=Path, metavar="FILE", help="write it as JUnit XML")
    parser.add_argument("--json-file", type=Path, metavar="FILE", help="write it as JSON")
    add_workspace(parser)
    add_json(parser)


def _is_usual(args: argparse.Namespace, workspace: Workspace) -> bool:
    """Whether this is the check that a night would make, so that its result can stand for the version."""
    changed = (args.system, args.baseline, args.boards, args.deals, args.fresh, args.scoring, args.tolerance)
    return all(value is None for value in changed) and os.access(workspace.path, os.W_OK)


def run(args: argparse.Namespace) -> int:
    check_outputs(args, "html", "junit", "json_file")
    workspace = open_store(args.workspace, must_exist=True)
    cases = read_expectations(args.expect) if args.expect else []
    candidate, name = database_named(args.candidate, workspace), label(args.candidate, workspace)
    version = version_named(args.candidate, workspace)
    against = "current" if version is None else default_baseline(workspace, version)
    if args.system:
        candidate, name, against = with_system(candidate, args.system), Path(args.system).name, args.candidate
    against = args.baseline or against
    if args.accept and (args.system or not version):
        raise BidforgeError("--accept needs a version of a workspace, as it stands")
    report = check(
        candidate,
        database_named(against, workspace),
        chosen_boards(args, workspace, args.boards or BOARDS),
        names=(name, label(against, workspace)),
        cases=cases,
        scoring=args.scoring,
        tolerance=args.tolerance,
        seed=args.seed,
    )
    if version and isinstance(workspace, Workspace) and (args.accept or _is_usual(args, workspace)):
        record_check(workspace, version, baseline_for(workspace, version), report.passed, args.accept)
    for path, write in ((args.html, write_html), (args.junit, write_junit), (args.json_file, write_json)):
        if path:
            write(report, path)
    # A reader that stops early, such as `head`, must not turn a regression into a pass.
    with suppress(BrokenPipeError):
        if args.json:
            print_json(report.to_json())
        else:
            print(*report.lines(), sep="\n")
            if args.accept:
                print(f"Version {version} is the baseline from now on.")
    return 0 if report.passed or args.accept else REGRESSION
