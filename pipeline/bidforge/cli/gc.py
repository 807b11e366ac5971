"""`bidforge gc`: remove files that nothing needs."""

import argparse
from dataclasses import asdict

from bidforge.cli.options import add_json, add_workspace, number, print_json
from bidforge.store.collecting import collect
from bidforge.store.opening import open_workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--keep", type=number(int, 1), metavar="N", help="keep the newest N versions (default: all)")
    parser.add_argument("--dry-run", action="store_true", help="say what would go, and remove nothing")
    add_workspace(parser, writes=True)
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    result = collect(open_workspace(args.workspace), args.keep, args.dry_run)
    if args.json:
        print_json(asdict(result) | {"dry_run": args.dry_run})
        return
    verb = "Would remove" if args.dry_run else "Removed"
    print(f"{verb} {result.bytes / 1e6:,.1f} MB. Versions: {len(result.versions):,}. Files: {len(result.files):,}.")
    if result.spared:
        print(f"Kept as a baseline, or for a candidate or a live run: versions {', '.join(map(str, result.spared))}.")
    if result.lost:
        print(f"No shard was removed, as {len(result.lost):,} of the versions to keep have lost their manifests.")
    elif args.keep is None:
        print("Every version is kept; --keep N removes all but the newest N.")
