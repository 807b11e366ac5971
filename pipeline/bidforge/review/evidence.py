"""The evidence on one candidate: its place in its list, the hands that it moves, and boards that it wins and loses."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import Entry, from_frame
from bidforge.bridge.auctions import NO_ENTRY
from bidforge.bridge.calls import format_calls, parse_calls
from bidforge.bridge.cards import BIDDER_VULNERABILITY, format_deal, parse_deal, parse_vulnerability, seen_from
from bidforge.bridge.scoring import SCORING_FORMS, scores, swings
from bidforge.generate.optima import OptimumJob, work_example
from bidforge.match.duplicate import first_differences, play_match
from bidforge.review.desk import SAMPLE_BOARDS, Desk
from bidforge.review.queue import Item
from bidforge.review.reversing import reversal
from bidforge.review.submission import entries_by_id
from bidforge.review.table import Board, BoardResult, result_of
from bidforge.store.candidates import ACCEPTED, DROP, Candidate, apply_candidates
from bidforge.validate.test_cases import Case


def placement(database: Database, entry: Entry) -> tuple[list[Entry], int]:
    """The list that an entry is filed in, with the entry in its place, and that place."""
    others = database.entries.filter(pl.col("id") != entry.id, scope=entry.scope, where=entry.where)
    listed = sorted([*from_frame(others), entry], key=lambda one: (one.tier, one.order))
    return listed, listed.index(entry)


def replaced(database: Database, items: Sequence[Item]) -> dict[str, Entry]:
    """By candidate id, the entry that each would replace, for those that are not in the database yet."""
    changes = [i.candidate for i in items if i.candidate.change != DROP and i.verdict.verdict != ACCEPTED]
    old = entries_by_id(database, (change.entry.id for change in changes))
    return {change.id: old[change.entry.id] for change in changes if change.entry.id in old}


@dataclass(frozen=True)
class Shift:
    """Hands on which one entry made the call before, and another makes a different call after. None is no entry."""

    before: Entry | None
    after: Entry | None
    boards: int
    gain: float  # on each


@dataclass(frozen=True)
class Example:
    board: Board
    place: int  # the calls made before the one that changes
    before: BoardResult
    after: BoardResult  # with the change made for that seat's side only
    gain: float
    makers: tuple[Entry | None, Entry | None]  # of the call that changes, before and after

    @property
    def seat(self) -> int:
        return (self.board.dealer + self.place) % 4


@dataclass(frozen=True)
class Impact:
    searched: int
    changed: int
    won: int
    lost: int
    shifts: list[Shift]  # commonest first
    instead: list[tuple[int, int]]  # the commonest calls that it displaces, with their boards
    wins: list[Example]
    losses: list[Example]


def _examples(gains: np.ndarray, deals: np.ndarray) -> list[int]:
    """Boards with a gain, one a deal: the median first, as the extremes are often freaks, then two larger ones."""
    first = np.unique(deals, return_index=True)[1]
    ranked = sorted((int(board) for board in first if gains[board] > 0), key=lambda board: -gains[board])
    return list(dict.fromkeys(ranked[place] for place in (len(ranked) // 2, len(ranked) // 4, 0) if ranked))


def without_and_with(desk: Desk, item: Item) -> tuple[Database, Database]:
    """One of the two is the current version. A verdict that is not stored has merged nothing, whatever it says."""
    current = desk.database
    stored = desk.workspace.candidates().filter(id=item.candidate.id, verdict=ACCEPTED).select("id").collect()
    if len(stored):
        return apply_candidates(current, reversal(desk, [item], current)), current
    return current, apply_candidates(current, [item.candidate])


def impact(desk: Desk, item: Item, count: int = SAMPLE_BOARDS) -> Impact:
    """Bid about `count` boards with and without a candidate. Each change is played against the database without it."""
    current, (before, after) = desk.database, without_and_with(desk, item)
    other = after if before is current else before
    sample, usual = desk.sample(current.info["version"], count)
    boards = sample[first_differences(usual, other.play(sample))[0]]

    match, plain = play_match(after, before, boards), before.play(boards)
    split = match.divergence
    sides = (boards.dealer[split.boards] + split.place) % 2
    north_south = [scores(table.contracts, boards.vul, boards.tricks)[split.boards] for table in (*match.tables, plain)]
    points = np.where(sides == 0, north_south[0] - north_south[2], north_south[2] - north_south[1])
    gains = swings(points, SCORING_FORMS.index(current.scoring))

    def entry(database: Database, row: int) -> Entry | None:
        return None if row == NO_ENTRY else database.entry(row)

    def example(at: int) -> Example:
        number = int(split.boards[at])
        board, tricks = Board.of(boards, number), boards.tricks[number]
        old, new = (result_of(board, table.calls_of(number), tricks) for table in (plain, match.tables[sides[at]]))
        makers = entry(before, int(split.rows[1][at])), entry(after, int(split.rows[0][at]))
        return Example(replace(board, tricks=tricks), int(split.place[at]), old, new, float(gains[at]), makers)

    moves = pl.DataFrame({"after": split.rows[0], "before": split.rows[1], "gain": gains})
    moves = moves.group_by("before", "after", maintain_order=True).agg(pl.len(), pl.col("gain").mean())
    moves = moves.sort("len", descending=True, maintain_order=True)
    deals = boards.deal[split.boards]
    return Impact(
        len(sample),
        len(gains),
        int((gains > 0).sum()),
        int((gains < 0).sum()),
        [Shift(entry(before, old), entry(after, new), size, gain) for old, new, size, gain in moves.iter_rows()],
        Counter(split.calls[1].tolist()).most_common(3),
        [example(at) for at in _examples(gains, deals)],
        [example(at) for at in _examples(-gains, deals)],
    )


def with_test_board(desk: Desk, item: Item) -> Candidate | None:
    """The candidate with a whole deal around its test hand. If it came with none, that of a board that it changes."""
    candidate = item.candidate
    if candidate.test_deal:
        return candidate
    found = impact(desk, item)
    for example in (found.wins or found.losses)[:1]:  # on these boards North deals
        auction = format_calls(example.after.calls[: example.place])
        vul = BIDDER_VULNERABILITY[seen_from(example.seat, example.board.vul)]
        entry = replace(candidate.entry, test_auction=auction, test_vul=vul)
        return replace(candidate, entry=entry, test_deal=format_deal(example.board.hands))
    return None


def board_of(candidate: Candidate) -> tuple[Board, list[int]]:
    """A candidate's test board, and the calls before its own."""
    calls = parse_calls(candidate.entry.test_auction)
    vul = seen_from(len(calls), parse_vulnerability(candidate.entry.test_vul))
    return Board(parse_deal(candidate.test_deal), 0, vul), calls


def optimum(desk: Desk, candidate: Candidate) -> str:
    """The ten-deal optimum of the test board. Working it out takes seconds, and the workspace caches the result."""
    case = Case(candidate.entry.test_hand, candidate.entry.test_auction, candidate.entry.test_vul, candidate.test_deal)
    return candidate.optimum or work_example(OptimumJob(case, desk.workspace.optima))
