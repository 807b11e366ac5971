"""`bidforge match`: a duplicate match between two players, or a ranking of more."""

import argparse
import sys
from functools import partial
from pathlib import Path

from bidforge.bidding.database import Database
from bidforge.bridge.scoring import SCORING_FORMS
from bidforge.cli.options import add_json, add_workspace, check_outputs, number, print_json
from bidforge.errors import BidforgeError
from bidforge.exchange.reading import MAX_SOLVED
from bidforge.match import sources
from bidforge.match.duplicate import NON_SCORER, play_match
from bidforge.match.players import DATABASES, ENGINES, label, player_named, version_before
from bidforge.match.report import MatchReport, RankingReport, match_report, ranking_report, write_worst
from bidforge.statistics import as_json
from bidforge.store.opening import Store, open_store

BOARDS, ENGINE_BOARDS = 100_000, 12_000  # for two players; with more, each shares them among its opponents
MAX_PLAYERS = 20
MAX_TABLE_BOARDS = 20_000_000  # boards times tables


def add_boards(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument("--boards", type=number(int, 1, sources.MAX_BOARDS), metavar="N", help=f"default: {default}")
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--deals",
        type=Path,
        metavar="FILE",
        help="PBN or LIN boards, or solved deals as Parquet or text (also .xz); default: the bank's validation deals",
    )
    source.add_argument(
        "--fresh", type=number(int, 1, MAX_SOLVED), metavar="DEALS", help="solve this many new deals to play"
    )
    parser.add_argument("--seed", type=number(int, 0), default=0, metavar="N")


def chosen_boards(args: argparse.Namespace, workspace: Store, count: int) -> sources.Source:
    notify = partial(print, file=sys.stderr)
    if args.deals:
        return sources.file_boards(args.deals, count, args.seed, notify)
    if args.fresh:
        return sources.fresh_boards(args.fresh, count, args.seed, notify)
    return sources.validation_boards(workspace.bank, count, args.seed)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    alone = "One alone plays the current version; with none, that plays the version before, or its bare book"
    parser.add_argument("players", nargs="*", metavar="PLAYER", help=f"{DATABASES}; {ENGINES}. {alone}")
    add_boards(parser, f"{BOARDS:,}, or {ENGINE_BOARDS:,} with an outside engine, shared among a player's opponents")
    parser.add_argument(
        "--scoring",
        choices=(*SCORING_FORMS, "cross-imps", "butler"),
        default="imps",
        help="with three or more players, imps means cross-imps",
    )
    parser.add_argument(
        "--non-scorer",
        choices=NON_SCORER,
        default="negative",
        help="what the side that did not score gets at matchpoints: minus the score, 0, or 10 points a trick won",
    )
    parser.add_argument(
        "--top", type=number(int, 0, 1000), default=5, metavar="N", help="costliest entries and worst boards to report"
    )
    parser.add_argument("--pbn", type=Path, metavar="FILE", help="write the first player's worst boards here")
    add_workspace(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    check_outputs(args, "pbn")
    workspace, given = open_store(args.workspace), args.players
    if len(given) < 2:
        given = ["current", *(given or [version_before(workspace, workspace.current())])]
    if len(given) > MAX_PLAYERS:
        raise BidforgeError(f"a ranking takes at most {MAX_PLAYERS} players")
    if args.non_scorer != "negative" and args.scoring != "matchpoints":
        raise BidforgeError("--non-scorer needs --scoring matchpoints")
    if args.scoring == "butler" and len(given) == 2:
        raise BidforgeError("Butler scoring needs three or more players")
    if args.pbn and len(given) > 2:
        raise BidforgeError("--pbn needs a match between two players")
    scoring = args.scoring if args.scoring in SCORING_FORMS else "imps"
    players = [player_named(name, workspace, scoring) for name in given]
    names = [label(name, workspace) for name in given]
    usual = BOARDS if all(isinstance(player, Database) for player in players) else ENGINE_BOARDS
    count, most = args.boards or usual // (len(players) - 1), MAX_TABLE_BOARDS // (len(players) * (len(players) - 1))
    if count > most:
        raise BidforgeError(f"{len(players)} players can play at most {most:,} boards")
    source = chosen_boards(args, workspace, count)
    report: MatchReport | RankingReport
    if len(players) == 2:
        match = play_match(players[0], players[1], source.boards)
        report = match_report(
            match, (names[0], names[1]), source, SCORING_FORMS.index(scoring), args.non_scorer, args.top
        )
    else:
        ranking = "cross-imps" if args.scoring == "imps" else args.scoring
        report = ranking_report(players, names, source, ranking, args.non_scorer)
    if args.json:
        print_json(as_json(report))
    else:
        print(*report.lines(), sep="\n")
    if args.pbn and isinstance(report, MatchReport):
        write_worst(args.pbn, match, report)
