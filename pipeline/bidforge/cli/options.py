"""Options and output that commands share."""

import argparse
import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from bidforge.files import default_workspace

LARGEST = 2**63 - 1  # what arrays and stored tables hold


def _place(text: str) -> Path:
    if not text.strip():  # an unset shell variable, which would otherwise mean the current folder
        raise argparse.ArgumentTypeError("is empty")
    return Path(text)


def add_workspace(parser: argparse.ArgumentParser, writes: bool = False) -> None:
    """Open it with `store.opening`, unless the command creates a workspace."""
    what = "the folder where the database lives"
    what += "" if writes else "; or a snapshot, a system file or a shipped system's name"
    parser.add_argument("--workspace", type=_place, default=default_workspace(), metavar="DIR", help=what)


def _files_named(value: object) -> Iterator[Path]:
    """The files in an argument, also within a name such as `book:FILE` or `FILE.py:object`."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from _files_named(item)
    elif isinstance(value, str | Path):
        text = os.fspath(value)
        for part in {text, text.partition(":")[2], text.rpartition(":")[0]}:
            if os.path.isfile(name := os.path.expanduser(part)):  # noqa: PTH111, PTH113 (these never raise)
                yield Path(name)


def check_outputs(args: argparse.Namespace, *options: str, replaces_system: bool = False) -> None:
    """Refuse, before any work, outputs that would overwrite each other, a system, stored data, or an input.

    Any file that another argument names is an input, so a new option is covered without being listed.
    """
    from bidforge.exchange.saving import check_targets  # these load kernels, which a command may not want yet
    from bidforge.store.opening import system_files

    if outputs := [Path(path) for option in options if (path := getattr(args, option))]:
        inputs = list(_files_named([value for name, value in vars(args).items() if name not in options]))
        check_targets(outputs, [*inputs, *system_files(getattr(args, "workspace", None))], replaces_system)


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def number(kind: Callable[[str], Any], low: float, high: float = LARGEST) -> Callable[[str], Any]:
    """An argument type for an int or float within limits."""

    def read(text: str) -> Any:
        value = kind(text)
        if not low <= value <= high:
            limits = f"from {low:,} to {high:,}" if high < LARGEST or value > high else f"{low:,} or more"
            raise argparse.ArgumentTypeError(f"must be {limits}, not {text}")
        return value

    read.__name__ = "number"
    return read


def print_json(result: object) -> None:
    """One result on one line."""
    print(json.dumps(result, default=str, allow_nan=False))
