"""`bidforge audit`: the calls that lose most on simulation."""

import argparse
import sys
from pathlib import Path

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bridge.boards import random_boards
from bidforge.check.audit import DECISIONS, LAYOUTS, WALKS, Method, audit, draw_turns
from bidforge.check.audit_report import Report
from bidforge.check.audit_tables import Table, recorded_tables, self_play, varied_rivals, varied_tables
from bidforge.cli.options import add_json, add_workspace, check_outputs, number, print_json
from bidforge.errors import BidforgeError
from bidforge.exchange.reading import read_boards
from bidforge.exchange.saving import save_bytes
from bidforge.store.opening import open_database

MAX_DECISIONS = MAX_LAYOUTS = 100_000
_LEAST_BOARDS = 3000  # enough to count the calls a board


def add_arguments(parser: argparse.ArgumentParser) -> None:
    table = parser.add_mutually_exclusive_group()
    table.add_argument("file", nargs="?", type=Path, metavar="FILE", help="boards in PBN or LIN; default: self-play")
    table.add_argument("--varied", action="store_true", help="play other opponents, with partners who sometimes stray")
    parser.add_argument("--recorded", action="store_true", help="audit the file's own calls, not the database's")
    decisions, layouts = number(int, 1, MAX_DECISIONS), number(int, 2 * WALKS, MAX_LAYOUTS)
    parser.add_argument("-n", "--decisions", type=decisions, default=DECISIONS, help=f"default {DECISIONS}")
    parser.add_argument("--layouts", type=layouts, default=LAYOUTS, help=f"for each decision; default {LAYOUTS}")
    parser.add_argument("--no-redoubles", action="store_true", help="never try a redouble in place of the call")
    parser.add_argument("--worst", type=number(int, 0), default=10, metavar="N", help="how many to list; default 10")
    parser.add_argument("--pbn", type=Path, metavar="PATH", help="also write the boards of those listed")
    parser.add_argument("--seed", type=number(int, 0), default=0, help="for another sample; default 0")
    add_workspace(parser)
    add_json(parser)


def _tables(args: argparse.Namespace, database: Database, rng: np.random.Generator) -> list[Table]:
    if args.file:
        file = read_boards(args.file)
        sys.stderr.writelines(f"{problem}\n" for problem in file.problems)
        if args.recorded and not len(file.recorded.calls):
            raise BidforgeError(f"{args.file} has no auctions: leave out --recorded to let the database bid its boards")
        return recorded_tables(database, file, bid_the_rest=not args.recorded)
    if args.recorded:
        raise BidforgeError("--recorded needs a file of boards")
    boards = random_boards(max(args.decisions, _LEAST_BOARDS), rng)
    if args.varied:
        return list(varied_tables(database, varied_rivals(database), boards, args.seed))
    return [self_play(database, boards)]


def run(args: argparse.Namespace) -> None:
    check_outputs(args, "pbn")
    database, rng = open_database(args.workspace), np.random.default_rng(args.seed)
    tables = _tables(args, database, rng)
    turns = draw_turns(tables, args.decisions, rng)
    print(f"Auditing {len(turns):,} calls on {args.layouts:,} layouts each", file=sys.stderr)
    findings = list(audit(database, turns, Method(args.layouts, args.recorded, not args.no_redoubles), args.seed))
    calls_a_board = sum(int(table.judged.sum()) for table in tables) / sum(table.full_boards for table in tables)
    report = Report(findings, calls_a_board, database.scoring, args.worst)
    if args.json:
        print_json(report.to_json() | {"layouts": args.layouts, "seed": args.seed})
    else:
        print(*report.lines(), f"\nTricks are estimated. Margins are 95%. Seed {args.seed}.", sep="\n")
    if args.pbn:
        save_bytes(args.pbn, report.pbn())
