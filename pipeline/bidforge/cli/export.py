"""`bidforge export`: a snapshot of any version."""

import argparse
from pathlib import Path

from bidforge.cli.options import add_json, add_workspace, check_outputs, number, print_json
from bidforge.errors import BidforgeError
from bidforge.exchange.exporting import FORMATS, USUAL_AUCTIONS, export
from bidforge.exchange.importing import left_out_lines
from bidforge.store.opening import open_database

MAX_AUCTIONS = 20_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", type=str.lower, choices=FORMATS, help="default: the ending of --out")
    parser.add_argument("--out", type=Path, required=True, metavar="PATH", help="the file to write")
    parser.add_argument("--version", type=number(int, 0), metavar="N", help="default: the current one")
    parser.add_argument(
        "--auctions",
        type=number(int, 1, MAX_AUCTIONS),
        default=USUAL_AUCTIONS,
        metavar="N",
        help=f"how many of the commonest auctions to cover, or boards for vectors (default {USUAL_AUCTIONS})",
    )
    add_workspace(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    format = args.format or args.out.suffix[1:].lower()
    if format not in FORMATS:
        raise BidforgeError(
            f"the name {args.out.name!r} does not say which format: give --format ({', '.join(FORMATS)})"
        )
    check_outputs(args, "out")
    done = export(open_database(args.workspace, args.version), args.out, format, args.auctions)
    if args.json:
        print_json(vars(done) | {"left_out": len(done.left_out)})
    else:
        print(f"Wrote {done.system} version {done.version} ({done.entries:,} entries) to {done.path} as {format}.")
        print(f"SHA-256 {done.checksum}", *left_out_lines(done.path, done.left_out), sep="\n")
