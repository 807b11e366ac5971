"""`bidforge generate`"""

import argparse
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from bidforge.cli.options import add_json, add_workspace, number, print_json
from bidforge.flows.stopping import stop_on_signals

if TYPE_CHECKING:
    from bidforge.generate.profile import Profile


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_options(parser, "how long to run (default 3)")
    parser.add_argument("--seed", type=number(int, 0), metavar="N", help="default: a new one, given in the summary")
    parser.add_argument(
        "--from-scratch", action="store_true", default=None, help="start a new workspace from the authored book alone"
    )
    parser.add_argument(
        "--auction",
        action="append",
        metavar="CALLS",
        help='fit an auction list for the next call after these, such as "1C P 1H 2D", before any other; repeatable',
    )


def add_run_options(parser: argparse.ArgumentParser, minutes_help: str) -> None:
    parser.add_argument("--minutes", type=float, metavar="M", help=minutes_help)
    parser.add_argument("--system", metavar="NAME_OR_FILE", help="the name of a shipped system, or a system file")
    parser.add_argument("--config", type=Path, metavar="FILE", help="a TOML profile; these options override it")
    parser.add_argument("--workers", type=int, metavar="N", help="worker processes (default: one a core)")
    add_workspace(parser, writes=True)
    add_json(parser)


def begin(args: argparse.Namespace, **flags: object) -> Profile:
    """Set this process up for a long run, and read the profile that the options give."""
    stop_on_signals()
    from bidforge.flows.profiles import load_profile

    return load_profile(args.config, minutes=args.minutes, system=args.system, workers=args.workers, **flags)


def run(args: argparse.Namespace) -> None:
    started = datetime.now(UTC)
    profile = begin(args, seed=args.seed, from_scratch=args.from_scratch, auctions=args.auction)
    from bidforge.flows.launching import run_generation

    summary = run_generation(args.workspace, profile, started)
    if args.json:
        print_json(asdict(summary))
    else:
        print(*summary.lines(), sep="\n")
