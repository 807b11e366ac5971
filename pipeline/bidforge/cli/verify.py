"""`bidforge verify`: check every stored file. Exits with 1 if it finds damage."""

import argparse
from dataclasses import asdict

from bidforge.cli.options import add_json, add_workspace, print_json
from bidforge.store.verifying import verify
from bidforge.store.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_workspace(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    result = verify(Workspace(args.workspace))
    if args.json:
        print_json({"ok": result.ok} | asdict(result))
    elif result.faults:
        print("\n".join(result.faults))
    else:
        current = f"version {result.version}" if result.version else "the shipped database"
        print(f"OK: {result.files:,} files are sound, and {current} opens with {result.entries:,} entries.")
        for path in result.set_aside:
            print(f"Set aside earlier: {path}")
    return 0 if result.ok else 1
