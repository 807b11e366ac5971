"""`bidforge compare`: our auctions beside those of a PBN or LIN file."""

import argparse
import sys
from functools import partial
from pathlib import Path

import polars as pl

from bidforge.cli.options import add_json, add_workspace
from bidforge.exchange.reading import read_boards
from bidforge.jobs.workers import usable_cores
from bidforge.simulation.comparing import compare, side_by_side, summary
from bidforge.store.opening import open_database


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="boards in PBN or LIN")
    parser.add_argument("--score", action="store_true", help="add double-dummy scores, par and IMPs")
    parser.add_argument("--differences", action="store_true", help="list only the boards that we bid differently")
    add_workspace(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    database, file = open_database(args.workspace), read_boards(args.file)
    sys.stderr.writelines(f"{problem}\n" for problem in file.problems)
    solved = file.solved(usable_cores(), partial(print, file=sys.stderr)) if args.score else None
    frame = compare(database, file, solved)
    listed = frame.filter(pl.col("recorded") != pl.col("ours")) if args.differences else frame
    if args.json:
        sys.stdout.write(listed.write_ndjson())
    else:
        print(*side_by_side(listed), "\n".join(summary(frame)), sep="\n\n")
