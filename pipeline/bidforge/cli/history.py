"""`bidforge history`: list the versions of the database."""

import argparse
from pathlib import Path

from bidforge.cli.options import add_json, add_workspace, number, print_json
from bidforge.store.workspace import Manifest, Workspace

_FIELDS = ("version", "parent", "system", "switches", "scoring", "entries", "put", "dropped", "removed")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--last", type=number(int, 1), metavar="N", help="only the newest N versions")
    add_workspace(parser)
    add_json(parser)


def _why(manifest: Manifest) -> str:
    note = manifest.note.to_json()
    parts = [f"{manifest.put:,} put, {manifest.dropped:,} dropped"] if manifest.put or manifest.dropped else []
    gain, margin = note.pop("gain", None), note.pop("margin", None)
    if gain is not None:
        parts.append(f"gain {gain:+.3f}" + ("" if margin is None else f" ±{margin:.3f}"))
    for name, value in note.items():
        if value not in ("", None) and not isinstance(value, list | dict):
            parts.append(f"{name} {value:.3g}" if isinstance(value, float) else f"{name} {value}")
    return " ".join("; ".join(parts + ["removed by gc"] * manifest.removed).split())


def run(args: argparse.Namespace) -> None:
    workspace = Workspace(args.workspace)
    if workspace.exists:
        workspace.manifest()  # a damaged current version is an error, where an older one is a warning
    manifests = workspace.history()[-(args.last or 0) :]
    if args.json:
        print_json(
            [
                {name: getattr(m, name) for name in _FIELDS} | {"note": m.note.to_json(), "time": m.time.isoformat()}
                for m in manifests
            ]
        )
    elif not manifests:
        print(f"{workspace.path} has no versions yet, and stands for the shipped database.")
    else:
        print(f"{'Version':>7}  {'Time':16}  {'System':10}  {'Entries':>10}  Change")
        for m in manifests:
            when = f"{m.time.astimezone():%Y-%m-%d %H:%M}"
            print(f"{m.version:>7}  {when}  {Path(m.system).name:10}  {m.entries:>10,}  {_why(m)}".rstrip())
