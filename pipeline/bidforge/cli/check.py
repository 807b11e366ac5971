"""`bidforge check`: the regression gate. Exit 0 passes, 1 is a regression, and 2 is bad input."""

import argparse
from contextlib import suppress
from pathlib import Path

from bidforge.bridge.scoring import SCORING_FORMS
from bidforge.check.expectations import read_expectations
from bidforge.check.regression import BOARDS, MATCH_TOLERANCE, check
from bidforge.check.reports import write_html, write_json, write_junit
from bidforge.cli.match import add_boards, chosen_boards
from bidforge.cli.options import add_json, add_workspace, number, print_json
from bidforge.match.players import DATABASES, database_named, default_baseline, label, version_named, with_system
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
        help="default: the version before; with --system, the database as it is; for a file, the current version",
    )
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


def run(args: argparse.Namespace) -> int:
    workspace = Workspace(args.workspace)
    cases = read_expectations(args.expect) if args.expect else []
    candidate, name = database_named(args.candidate, workspace), label(args.candidate, workspace)
    version = version_named(args.candidate, workspace)
    against = "current" if version is None else default_baseline(workspace, version)
    if args.system:
        candidate, name, against = with_system(candidate, args.system), Path(args.system).name, args.candidate
    against = args.baseline or against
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
    for path, write in ((args.html, write_html), (args.junit, write_junit), (args.json_file, write_json)):
        if path:
            write(report, path)
    # A reader that stops early, such as `head`, must not turn a regression into a pass.
    with suppress(BrokenPipeError):
        if args.json:
            print_json(report.to_json())
        else:
            print(*report.lines(), sep="\n")
    return 0 if report.passed else REGRESSION
