"""`bidforge history`: list the versions of the database."""

import argparse
from pathlib import Path

from bidforge.cli.options import add_json, add_workspace, number, print_json
from bidforge.match.units import in_units
from bidforge.store.checks import Check, checks
from bidforge.store.opening import Single, open_store
from bidforge.store.workspace import Manifest

_FIELDS = ("version", "parent", "system", "switches", "scoring", "entries", "put", "dropped", "removed")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--last", type=number(int, 1), metavar="N", help="only the newest N versions")
    add_workspace(parser)
    add_json(parser)


def _counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"


def _verdict(check: Check | None) -> str:
    if check is None or check.passed is None:
        return ""
    return (
        "accepted despite its check" if check.accepted else "passed its check" if check.passed else "FAILED its check"
    )


def _why(manifest: Manifest, check: Check | None) -> str:
    note, parts = manifest.note, []
    if manifest.put or manifest.dropped:
        parts.append(f"{manifest.put:,} put, {manifest.dropped:,} dropped")
    if note.lists:
        parts.append(_counted(note.lists, "auction list"))
    if note.gain is not None:
        margin = "" if note.margin is None else f" ±{in_units(note.margin, manifest.scoring):.3f}"
        parts.append(f"gain {in_units(note.gain, manifest.scoring):+.3f}{margin}")
    parts += [f"{name} {value}" for name in ("run", "book", "scoring", "restored") if (value := getattr(note, name))]
    if note.set_aside:
        parts.append(f"{_counted(len(note.set_aside), 'auction list')} set aside")
    parts += [_verdict(check), "removed by gc" * manifest.removed]
    return " ".join("; ".join(filter(None, parts)).split())


def run(args: argparse.Namespace) -> None:
    store, manifests, checked = open_store(args.workspace), [], {}
    if isinstance(store, Single):
        store.database()  # so that a file of another kind is an error
    elif store.exists:
        store.manifest()  # a damaged current version is an error, where an older one is a warning
        manifests, checked = store.history()[-(args.last or 0) :], {check.version: check for check in checks(store)}
    if args.json:
        print_json(
            [
                {name: getattr(m, name) for name in _FIELDS}
                | {"note": m.note.to_json(), "time": m.time.isoformat()}
                | {"passed": checked[m.version].passed if m.version in checked else None}
                for m in manifests
            ]
        )
    elif isinstance(store, Single):
        print(f"{store} is a {store.kind}, and has no history.")
    elif not manifests:
        print(f"{store} has no versions yet, and stands for the shipped database.")
    else:
        print(f"{'Version':>7}  {'Time':16}  {'System':10}  {'Entries':>10}  Change")
        for m in manifests:
            when = f"{m.time.astimezone():%Y-%m-%d %H:%M}"
            why = _why(m, checked.get(m.version))
            print(f"{m.version:>7}  {when}  {Path(m.system).name:10}  {m.entries:>10,}  {why}".rstrip())
