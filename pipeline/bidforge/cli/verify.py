"""`bidforge verify`: check every stored file. Exits with 1 if it finds damage."""

import argparse
from dataclasses import asdict

from bidforge.cli.options import add_json, add_workspace, print_json
from bidforge.store.opening import Single, open_store
from bidforge.store.verifying import verify


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_workspace(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    store = open_store(args.workspace, must_exist=True)
    result = verify(store)
    if args.json:
        print_json({"ok": result.ok} | asdict(result))
    elif result.faults:
        print("\n".join(result.faults))
    elif isinstance(store, Single):
        print(f"OK: the {store.kind} {store} opens with {result.entries:,} entries.")
    else:
        current = f"version {result.version}" if result.version else "the shipped database"
        print(f"OK: {result.files:,} files are sound, and {current} opens with {result.entries:,} entries.")
        for path in result.set_aside:
            print(f"Set aside earlier: {path}")
    return 0 if result.ok else 1
