"""The reports of `bidforge match`: one for two players, and a ranking for more."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bridge.auctions import Auctions
from bidforge.bridge.boards import Boards
from bidforge.bridge.scoring import SCORING_FORMS
from bidforge.exchange.pbn import write_pbn
from bidforge.match import findings
from bidforge.match.duplicate import Match, Player, play_table
from bidforge.match.findings import UNITS, Culprit, Kind, Sample
from bidforge.match.ranking import RANKINGS, play_field, seatings, standings
from bidforge.match.sources import Source
from bidforge.statistics import Estimate, by_deal

ENGINE_PAR_BOARDS = 2000  # an outside engine is slow, and par needs a third table where it holds all four hands
SHOWN_BOARDS = 3


@dataclass(frozen=True)
class MatchReport:
    """Results are the first player's."""

    players: tuple[str, str]
    boards: int
    source: str
    caveat: str
    scoring: str
    unit: str
    as_bid: Estimate
    doubled: Estimate  # with every failing contract doubled
    won: int
    lost: int
    from_par: list[Estimate]  # IMPs, for each player bidding all four hands
    breakdown: list[Kind]
    costliest: list[list[Culprit]]  # for each player; none for an outside engine
    worst: list[Sample]

    def lines(self) -> list[str]:
        tied = self.boards - self.won - self.lost
        par = ", ".join(f"{name} {far:.2f}" for name, far in zip(self.players, self.from_par, strict=True))
        lines = [
            f"{self.players[0]} against {self.players[1]}: {self.source}",
            "",
            f"As bid                     {self.as_bid} {self.unit}",
            f"Failing contracts doubled  {self.doubled}",
            f"Boards                     {self.won:,} won, {self.lost:,} lost, {tied:,} tied",
            f"IMPs from par              {par} (each in self-play, on {self.from_par[0].count:,} boards)",
            "",
            f"{'':24}{'Boards':>9}{'On these':>17}{'Adds':>9}",
        ]
        for kind in self.breakdown:
            name = f"{'Contested' if kind.contested else 'Uncontested'} {kind.level}"
            lines.append(f"{name:24}{kind.result.count:9,}{kind.result!s:>17}{kind.part:+9.3f}")
        for name, culprits in zip(self.players, self.costliest, strict=True):
            if culprits:
                lines += ["", f"Entries that cost {name} most, charged where the two tables first differ:"]
                lines += findings.culprit_lines(culprits)
        if self.worst:
            lines += ["", f"Worst boards for {self.players[0]}:"]
            lines += [line for sample in self.worst[:SHOWN_BOARDS] for line in sample.lines()]
        return [*lines, "", self.caveat]


def _costliest(match: Match, won: np.ndarray, player: int, count: int) -> list[Culprit]:
    database = match.players[player]
    if not isinstance(database, Database):
        return []
    won, rows = -won if player else won, findings.callers(match, player, database)
    worst = findings.costliest(match, won, rows, count)
    return [findings.culprit(match, won, rows == row, database, row) for row in worst]


def _self_play(players: Sequence[Player], boards: Boards) -> list[Estimate]:
    """Each player's distance from par, on the same boards."""
    if not all(isinstance(player, Database) for player in players):
        boards = boards[:: -(-len(boards) // ENGINE_PAR_BOARDS)]
    distances = findings.from_par(boards, [play_table(player, player, boards) for player in players])
    return [by_deal(distance, boards.deal) for distance in distances]


def match_report(
    match: Match, names: tuple[str, str], source: Source, form: int, non_scorer: str = "negative", top: int = 5
) -> MatchReport:
    won, punished = (findings.results(match, form, punish, non_scorer) for punish in (False, True))
    return MatchReport(
        players=names,
        boards=len(won),
        source=str(source),
        caveat=source.caveat,
        scoring=SCORING_FORMS[form],
        unit=UNITS[form],
        as_bid=by_deal(won, match.boards.deal),
        doubled=by_deal(punished, match.boards.deal),
        won=int((won > 0).sum()),
        lost=int((won < 0).sum()),
        from_par=_self_play(match.players, match.boards),
        breakdown=findings.breakdown(match, won),
        costliest=[_costliest(match, won, player, top) for player in range(2)],
        worst=findings.samples(match, won, names, top),
    )


def write_worst(path: Path, match: Match, report: MatchReport) -> None:
    """The report's worst boards as PBN: each twice, once with each table's auction."""
    boards = match.boards[np.repeat(np.array([sample.board for sample in report.worst], np.int64), 2)]
    calls = [table.calls_of(sample.board) for sample in report.worst for table in match.tables]
    comments = [
        f"North-South: {table.north_south}. East-West: {table.east_west}. {sample.parting} "
        f"Result for {report.players[0]}: {sample.result:+g}."
        for sample in report.worst
        for table in sample.tables
    ]
    auctions = Auctions.from_lists(calls, boards.dealer.tolist())
    write_pbn(path, boards, auctions, comments=comments, event=" against ".join(report.players))


@dataclass(frozen=True)
class Standing:
    player: str
    as_bid: Estimate
    doubled: Estimate
    behind: Estimate  # the leader, as bid and paired board by board
    from_par: Estimate


@dataclass(frozen=True)
class RankingReport:
    boards: int
    source: str
    caveat: str
    ranking: str
    unit: str
    standings: list[Standing]  # best first

    def lines(self) -> list[str]:
        width = max(len(standing.player) for standing in self.standings) + 4
        headings = ("As bid", "Failing doubled", "Behind the first", "IMPs from par")
        lines = [f"Ranking in {self.unit}: {self.source}", "", " " * width + "".join(f"{h:>18}" for h in headings)]
        spec = ".2f" if self.ranking == "matchpoints" else "+.2f"
        for place, found in enumerate(self.standings, 1):
            figures = (
                f"{found.as_bid:{spec}}",
                f"{found.doubled:{spec}}",
                f"{found.behind:.2f}",
                f"{found.from_par:.2f}",
            )
            lines.append(f"{f'{place:2}. {found.player}':{width}}" + "".join(f"{text:>18}" for text in figures))
        return [*lines, "", self.caveat]


def ranking_report(
    players: Sequence[Player], names: Sequence[str], source: Source, ranking: str, non_scorer: str = "negative"
) -> RankingReport:
    boards, seats = source.boards, seatings(len(players))
    as_bid, doubled = (standings(scores, seats, ranking) for scores in play_field(players, boards, non_scorer))
    order, par = np.argsort(-as_bid.mean(axis=1), kind="stable"), _self_play(players, boards)
    ranked = []
    for player in order:
        results = (as_bid[player], doubled[player], as_bid[order[0]] - as_bid[player])
        plain, punished, behind = (by_deal(result, boards.deal) for result in results)
        ranked.append(Standing(names[player], plain, punished, behind, par[player]))
    return RankingReport(len(boards), str(source), source.caveat, ranking, RANKINGS[ranking], ranked)
