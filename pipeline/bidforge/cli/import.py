"""`bidforge import`: a spreadsheet of entries as a system file."""

import argparse
from pathlib import Path

from bidforge.cli.options import add_json, print_json
from bidforge.errors import BidforgeError
from bidforge.exchange.importing import import_table, left_out_lines, left_out_path
from bidforge.exchange.saving import check_targets
from bidforge.systems.reading import SUFFIX


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="CSV: our own export, or BidBase's table Bids")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.bids", help="the system file to write")
    parser.add_argument("--authored", action="store_true", help="leave out the rows that runs generated")
    parser.add_argument("--replace", action="store_true", help="write over a system file that is there")
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    if args.out.suffix.lower() != SUFFIX:
        raise BidforgeError(f"the name of a system file ends in {SUFFIX}, and {args.out.name!r} does not")
    if args.out.is_file() and not args.replace:
        raise BidforgeError(f"cannot write {args.out}: it is there already; name another file, or add --replace")
    check_targets([args.out, left_out_path(args.out)], [args.file], args.replace)
    done = import_table(args.file, args.out, args.authored, args.replace)
    if args.json:
        print_json(vars(done) | {"path": args.out, "left_out": [out._asdict() for out in done.left_out]})
    else:
        wrote = f"Wrote {done.entries:,} entries from {done.rows:,} rows to {args.out}."
        print(wrote, *left_out_lines(args.out, done.left_out), sep="\n")
