"""`bidforge schedule`"""

import argparse
import sys
from dataclasses import asdict

from bidforge.cli.generate import add_run_options, begin
from bidforge.cli.options import number, print_json
from bidforge.errors import BidforgeError

NIGHT_MINUTES = 420


def add_arguments(parser: argparse.ArgumentParser) -> None:
    when = parser.add_mutually_exclusive_group()
    when.add_argument("--cron", default="0 1 * * *", help='when each run starts (default "%(default)s")')
    when.add_argument("--once", action="store_true", help="run one night now; exit 1 on a regression")
    parser.add_argument("--timezone", metavar="ZONE", help="such as Europe/Paris (default: this machine's)")
    parser.add_argument(
        "--port", type=number(int, 0, 65535), default=0, help="for the private Prefect server (default: a free one)"
    )
    add_run_options(parser, f"how long each night generates (default: the profile's, or {NIGHT_MINUTES} without one)")


def run(args: argparse.Namespace) -> int:
    if args.minutes is None and args.config is None:
        args.minutes = NIGHT_MINUTES
    profile = begin(args)
    if not args.once:
        from bidforge.flows.scheduling import checked_schedule, serve_nights

        schedule = checked_schedule(args.cron, args.timezone)
        serve_nights(args.workspace, profile, schedule, args.port, lambda facts: _announce(facts, args.json))
        raise KeyboardInterrupt  # nothing else ends it
    from bidforge.flows.launching import run_night

    night = run_night(args.workspace, profile)
    if night.error:
        raise BidforgeError(night.error)
    if args.json:
        print_json(asdict(night))
    else:
        print(night.markdown(), end="")
    return 0 if night.passed else 1


def _announce(facts: dict[str, str], as_json: bool) -> None:
    if as_json:
        print_json(facts)
    else:
        print(f'Running at "{facts["cron"]}" ({facts["timezone"]}) until stopped. Reports go to {facts["reports"]}')
        print(f"Deployment {facts['deployment']} on {facts['server'].removesuffix('/api')}")
        if "password_file" in facts:
            print(f"The password for those pages is in {facts['password_file']}")
    sys.stdout.flush()
