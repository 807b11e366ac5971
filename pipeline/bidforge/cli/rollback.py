"""`bidforge rollback`: make an old version current again, as a new version."""

import argparse
from pathlib import Path

from bidforge.bidding.database import Database
from bidforge.cli.options import add_json, add_workspace, print_json
from bidforge.errors import BidforgeError
from bidforge.store.opening import open_workspace
from bidforge.store.snapshots import read_snapshot, shipped_database, shipped_systems
from bidforge.store.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", metavar="VERSION", help="a version's number, a snapshot file, or `shipped`")
    add_workspace(parser, writes=True)
    add_json(parser)


def _source(target: str, workspace: Workspace) -> tuple[Database, str]:
    """`shipped` is the database of the workspace's own system, if one ships."""
    if target == "shipped":
        own = [manifest.system for manifest in workspace.history()[-1:] if manifest.system in shipped_systems()]
        return shipped_database(*own), "the shipped database"
    if not Path(target).is_file():
        raise BidforgeError(f"{target!r} is not a version's number, a snapshot file, or `shipped`")
    return read_snapshot(Path(target)), f"the snapshot {Path(target).name}"


def run(args: argparse.Namespace) -> None:
    if args.target.removeprefix("v").isdecimal() and len(args.target) < 10:
        workspace = open_workspace(args.workspace)
        version = workspace.rollback(int(args.target.removeprefix("v")))
    else:
        workspace = Workspace(args.workspace)
        version = workspace.restore(*_source(args.target, workspace))
    manifest = workspace.manifest(version)
    if args.json:
        print_json(
            {"version": version, "parent": manifest.parent, "entries": manifest.entries} | manifest.note.to_json()
        )
    else:
        print(f"Version {version} is current: a copy of {manifest.note.restored}, with {manifest.entries:,} entries.")
