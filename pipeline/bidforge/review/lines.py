"""The lines of a whole list: how often each applies, what the database did with those hands before, and boards."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bidding.entry import Entry
from bidforge.bidding.index import NONE
from bidforge.bidding.position import Position
from bidforge.bridge.calls import parse_calls
from bidforge.bridge.cards import seen_from
from bidforge.bridge.scoring import SCORING_FORMS, swings
from bidforge.review.desk import SAMPLE_BOARDS, Desk
from bidforge.review.evidence import Example, without_and_with
from bidforge.review.queue import Item
from bidforge.review.table import Board, result_of
from bidforge.simulation.reaching import Reach, opening_passes
from bidforge.simulation.rollout import bid_on
from bidforge.solving.solver import solve

TURNS = 3000  # that the figures rest on
STARTS = 300
BOARDS_A_LINE = 2


@dataclass(frozen=True)
class Turn:
    board: Board
    calls: list[int]  # so far

    def choice(self, database: Database) -> tuple[int, Entry | None]:
        seat = (self.board.dealer + len(self.calls)) % 4
        call, row = Position(database, self.calls).choose(self.board.hands[seat], seen_from(seat, self.board.vul))
        return call, None if row == NONE else database.entry(row)


@dataclass
class Line:
    entry: Entry
    share: float = 0.0  # of the hands that the book leaves to the list
    before: Counter[int] = field(default_factory=Counter)  # the calls that its hands made without the list
    turns: list[Turn] = field(default_factory=list)  # those on which the call changes come first

    def commonest_before(self) -> list[tuple[int, float]]:
        shares = [(call, count / len(self.turns)) for call, count in self.before.most_common(3)]
        return [(call, share) for call, share in shares if share >= 0.05]


def _dealt_turns(database: Database, where: str) -> list[Turn]:
    calls, rng = parse_calls(where), np.random.default_rng(0)
    reach = Reach(database, calls, at_gap=True)
    starts = reach.find(STARTS, rng)
    boards = reach.walk(starts, TURNS // STARTS, rng, tries=40) if len(starts) else starts
    return [
        Turn(Board.of(boards, n), [*opening_passes(boards.dealer[n]), *calls]) for n in rng.permutation(len(boards))
    ]


def _met_turns(desk: Desk, database: Database, where: str) -> list[Turn]:
    """Those of self-play at which one of a situation's entries calls."""
    boards = desk.sample(desk.workspace.current(), SAMPLE_BOARDS)[0]
    played, own = database.play(boards), (database.entries["where"] == where).to_numpy()
    places = np.flatnonzero(np.append(own, False)[played.rows])[:TURNS]
    pairs = zip(played.board_of_call()[places].tolist(), places.tolist(), strict=True)
    return [Turn(Board.of(boards, board), played.calls[played.starts[board] : at].tolist()) for board, at in pairs]


def lines_of(desk: Desk, item: Item) -> list[Line]:
    """For a candidate that is a whole list, on boards that had no part in making it."""
    (before, after), heading = without_and_with(desk, item), item.candidate.entry
    lines = {entry.id: Line(entry) for entry in item.candidate.lines}
    turns = _dealt_turns(after, heading.where) if heading.scope == "list" else _met_turns(desk, after, heading.where)
    for turn in turns:
        (call, entry), old = turn.choice(after), turn.choice(before)[0]
        if line := lines.get(entry.id if entry else ""):
            line.share += 1 / len(turns)
            line.before[old] += 1
            line.turns.insert(0 if old != call else len(line.turns), turn)
    return list(lines.values())


def boards_for(desk: Desk, item: Item, line: Line) -> list[Example]:
    """A few of a line's boards, solved now. They are drawn without regard to how they turn out."""
    (before, after), examples = without_and_with(desk, item), []
    for turn in line.turns[:BOARDS_A_LINE]:
        board = replace(turn.board, tricks=(tricks := solve(np.array(turn.board.hands)).tricks[0]))
        (old_call, old_entry), (call, entry) = turn.choice(before), turn.choice(after)
        old, new = (
            result_of(board, bid_on(before, board.as_boards(), [*turn.calls, made]).calls_of(0), tricks)
            for made in (old_call, call)
        )
        points = (new.score - old.score) * (-1) ** (board.dealer + len(turn.calls))
        gain = float(swings(np.array([points]), SCORING_FORMS.index(after.scoring))[0])
        examples.append(Example(board, len(turn.calls), old, new, gain, (old_entry, entry)))
    return examples
