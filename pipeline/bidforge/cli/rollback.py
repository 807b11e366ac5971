"""`bidforge rollback`: make an old version current again, as a new version."""

import argparse
from pathlib import Path

from bidforge.cli.options import add_json, add_workspace, print_json
from bidforge.errors import BidforgeError
from bidforge.store.snapshots import read_snapshot, shipped_database
from bidforge.store.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", metavar="VERSION", help="a version's number, a snapshot file, or `shipped`")
    add_workspace(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    workspace = Workspace(args.workspace)
    if args.target.removeprefix("v").isdecimal() and len(args.target) < 10:
        version = workspace.rollback(int(args.target.removeprefix("v")))
    elif args.target == "shipped":
        version = workspace.restore(shipped_database(), "the shipped database")
    elif Path(args.target).is_file():
        version = workspace.restore(read_snapshot(Path(args.target)), f"the snapshot {Path(args.target).name}")
    else:
        raise BidforgeError(f"{args.target!r} is not a version's number, a snapshot file, or `shipped`")
    manifest = workspace.manifest(version)
    if args.json:
        print_json(
            {"version": version, "parent": manifest.parent, "entries": manifest.entries} | manifest.note.to_json()
        )
    else:
        print(f"Version {version} is current: a copy of {manifest.note.restored}, with {manifest.entries:,} entries.")
