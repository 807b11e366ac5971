"""Where a match was won and lost: by kind of board, by entry and by board."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bidding.position import Position
from bidforge.bidding.situations import SITUATION_INDEX, SITUATIONS, describe_situation
from bidforge.bidding.wording import sentence
from bidforge.bridge.auction import format_contract
from bidforge.bridge.auctions import NO_ENTRY, Auctions
from bidforge.bridge.boards import Boards
from bidforge.bridge.calls import CALL_NAMES, GAME_LEVEL, PASS, format_calls, strain_of
from bidforge.bridge.cards import BOARD_VULNERABILITY, SEATS, format_deal
from bidforge.bridge.scoring import SCORING_FORMS, swings
from bidforge.match.duplicate import Match, side_scores
from bidforge.match.units import in_units, unit
from bidforge.solving.solver import par_scores
from bidforge.statistics import Estimate, by_deal

UNITS = tuple(unit(name) + " a board" * (name != "matchpoints") for name in SCORING_FORMS)
LEVELS = ("part-score", "game", "slam")
NO_MATCH = "No entry matches, so the hand passes."


def results(match: Match, form: int, punish: bool = False, non_scorer: str = "negative") -> np.ndarray:
    """The first player's result on each board in UNITS: at matchpoints, the percentage above 50."""
    return in_units(match.swings(form, punish, non_scorer), SCORING_FORMS[form])


def from_par(boards: Boards, tables: Sequence[Auctions]) -> list[np.ndarray]:
    """How many IMPs each table's score is from par on each board, in either direction."""
    par = par_scores(boards)
    return [np.abs(swings(side_scores(boards, table)[0] - par)) for table in tables]


@dataclass(frozen=True)
class Kind:
    contested: bool  # both sides bid or doubled, at either table
    level: str  # of the higher contract of the two tables
    result: Estimate  # on these boards
    part: float  # what they add to the result of the whole match


def _contested(table: Auctions) -> np.ndarray:
    acted = np.zeros((2, len(table)), bool)
    actions = np.flatnonzero(table.calls != PASS)
    board = table.board_of_call()[actions]
    acted[(actions - table.starts[board]) % 2, board] = True
    return acted[0] & acted[1]


def _level(table: Auctions) -> np.ndarray:
    level, strain = np.divmod(table.contracts["bid"], 5)
    return (level >= np.array(GAME_LEVEL)[strain]).astype(int) + (level >= 6)


def breakdown(match: Match, won: np.ndarray) -> list[Kind]:
    contested, level = np.logical_or(*map(_contested, match.tables)), np.maximum(*map(_level, match.tables))
    kinds = []
    for fought in (False, True):
        for number, name in enumerate(LEVELS):
            among = (contested == fought) & (level == number)
            result = by_deal(won[among], match.boards.deal[among])
            kinds.append(Kind(fought, name, result, float(won[among].sum() / len(won))))
    return kinds


@dataclass(frozen=True)
class Culprit:
    """An entry, charged with the boards on which the two tables first differed because of it."""

    id: str  # empty for a pass because no entry matched
    sentence: str
    source: str
    change: str  # how it differs from the baseline, in a check
    boards: int
    cost: Estimate  # what those boards add to the result of the whole match


def callers(match: Match, player: int, database: Database) -> np.ndarray:
    """On each board that diverges, the row of the player's entry; or if none matched, `~` the situation's number."""
    rows, table = match.divergence.rows[player].astype(np.int64), match.tables[0]
    unmatched = np.flatnonzero(rows == NO_ENTRY)
    starts, calls = table.starts[match.divergence.boards[unmatched]], table.calls.tobytes()
    before = [calls[start:end] for start, end in zip(starts, starts + match.divergence.place[unmatched], strict=True)]
    situations = {auction: SITUATION_INDEX[Position(database, list(auction)).situation] for auction in set(before)}
    rows[unmatched] = [~situations[auction] for auction in before]
    return rows


def costliest(match: Match, won: np.ndarray, charged: np.ndarray, count: int) -> list[int]:
    """Of the labels that `charged` gives to the boards that diverge, those that lose most in all, worst first."""
    labels, which = np.unique(charged, return_inverse=True)
    totals = np.bincount(which, won[match.divergence.boards], len(labels))
    return [int(labels[place]) for place in np.argsort(totals, kind="stable")[:count] if totals[place] < 0]


def culprit(
    match: Match, won: np.ndarray, charged: np.ndarray, database: Database, row: int, change: str = ""
) -> Culprit:
    """`row` is as `callers` gives it, and `charged` marks its boards among those that diverge."""
    part, boards = np.zeros(len(won)), match.divergence.boards[charged]
    part[boards] = won[boards]
    cost = by_deal(part, match.boards.deal)
    if row < 0:
        return Culprit("", f"{describe_situation(SITUATIONS[~row])} {NO_MATCH}", "", change, len(boards), cost)
    entry = database.entry(row)
    return Culprit(entry.id, sentence(entry), entry.source, change, len(boards), cost)


def culprit_lines(culprits: list[Culprit]) -> list[str]:
    lines = []
    for found in culprits:
        about = ", ".join(filter(None, (f"{found.boards:,} boards", found.change, found.id, found.source)))
        lines += [f"  {found.cost:+.3f}  {about}", f"      {found.sentence}"]
    return lines


@dataclass(frozen=True)
class Table:
    north_south: str  # the players' names
    east_west: str
    auction: str
    contract: str  # with its declarer and tricks
    score: int  # North-South's


@dataclass(frozen=True)
class Sample:
    board: int  # its place in the match
    dealer: str
    vul: str
    deal: str
    result: float
    place: int  # how many calls the tables have in common
    parting: str  # who called what there
    tables: list[Table]

    def lines(self) -> list[str]:
        return [
            f"  {self.result:+g}  {self.deal}  dealer {self.dealer}, vul {self.vul}",
            *(f"      {t.north_south} North-South: {t.auction} = {t.contract}, {t.score:+}" for t in self.tables),
            f"      {self.parting}",
        ]


def worst_boards(match: Match, won: np.ndarray, count: int) -> np.ndarray:
    """The boards that lose most, worst first, and no two from one deal."""
    losing = np.argsort(won, kind="stable")[: np.count_nonzero(won < 0)]
    return losing[np.sort(np.unique(match.boards.deal[losing], return_index=True)[1])[:count]]


def samples(match: Match, won: np.ndarray, names: tuple[str, str], count: int) -> list[Sample]:
    """The worst boards, written out."""
    boards, parted, found = match.boards, match.divergence, []
    scores = [side_scores(boards, table)[0] for table in match.tables]
    for board in worst_boards(match, won, count).tolist():
        tables = []
        for table, score, seated in zip(match.tables, scores, (names, names[::-1]), strict=True):
            bid, doubled, declarer = table.contracts[board].tolist()
            tricks = boards.tricks[board, strain_of(bid), declarer]
            played = f" by {SEATS[declarer]}, {tricks} trick{'s' * int(tricks != 1)}" if bid != PASS else ""
            auction = format_calls(table.calls_of(board))
            tables.append(Table(*seated, auction, format_contract(bid, doubled) + played, int(score[board])))
        at = np.searchsorted(parted.boards, board)
        place, dealer = int(parted.place[at]), boards.dealer[board]
        ours, theirs = (CALL_NAMES[call] for call in parted.calls[:, at])
        parting = (
            f"At call {place + 1} ({SEATS[(dealer + place) % 4]}), {names[0]} chose {ours} and {names[1]} {theirs}."
        )
        vul, deal = BOARD_VULNERABILITY[boards.vul[board]], format_deal(boards.hands[board])
        found.append(Sample(board, SEATS[dealer], vul, deal, float(won[board]), place, parting, tables))
    return found
