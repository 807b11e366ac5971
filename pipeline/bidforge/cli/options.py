"""Options and output that commands share."""

import argparse
import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bidforge.files import default_workspace


def add_workspace(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--workspace",
        type=Path,
        default=default_workspace(),
        metavar="DIR",
        help="where the database lives; an empty or missing one stands for the shipped database",
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def number(kind: Callable[[str], Any], low: float, high: float = math.inf) -> Callable[[str], Any]:
    """An argument type for an int or float within limits."""

    def read(text: str) -> Any:
        value = kind(text)
        if not low <= value <= high:
            limits = f"from {low:,} to {high:,}" if high < math.inf else f"{low:,} or more"
            raise argparse.ArgumentTypeError(f"must be {limits}, not {text}")
        return value

    read.__name__ = "number"
    return read


def print_json(result: object) -> None:
    """One result on one line."""
    print(json.dumps(result, default=str, allow_nan=False))
