"""Duplicate: each board is bid at two tables, with the players changing directions, and scored double dummy."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bidding.position import Position
from bidforge.bridge.auction import AUCTION, CONTRACT, add_call, is_legal, is_over, start_auction, write_contract
from bidforge.bridge.auctions import NO_ENTRY, Auctions
from bidforge.bridge.boards import Boards
from bidforge.bridge.calls import CALL_NAMES, format_calls, strain_of
from bidforge.bridge.cards import format_hand, seen_from
from bidforge.bridge.scoring import IMPS, MATCHPOINTS, scores, swings
from bidforge.errors import BidforgeError
from bidforge.match.engines import Engine
from bidforge.statistics import Estimate, by_deal

Player = Database | Engine
# Paul Hauff's three ways to treat the side that did not score, at matchpoints.
NON_SCORER = ("negative", "zero", "tricks")
POINTS_A_TRICK = 10


def _call_by_call(sides: tuple[Player, Player], boards: Boards) -> Auctions:
    made: list[int] = []
    rows: list[int] = []
    starts, contracts, auction = [0], np.zeros(len(boards), CONTRACT), np.zeros(1, AUCTION)[0]
    given = zip(boards.hands.tolist(), boards.dealer.tolist(), boards.vul.tolist(), strict=True)
    for board, (hands, dealer, vul) in enumerate(given):
        calls: list[int] = []
        start_auction(auction, dealer)
        while not is_over(auction):
            seat = (dealer + len(calls)) % 4
            player = sides[seat % 2]
            if isinstance(player, Database):
                call, row = Position(player, calls).choose(hands[seat], seen_from(seat, vul))
            else:
                call, row = player.choose(hands[seat], calls, seen_from(seat, vul)), NO_ENTRY
                if call not in CALL_NAMES or not is_legal(auction, call):
                    raise BidforgeError(
                        f"{player.name} made the illegal call {CALL_NAMES.get(call, call)} "
                        f"with {format_hand(hands[seat])} after {format_calls(calls)!r}"
                    )
            add_call(auction, call)
            calls.append(call)
            rows.append(row)
        made += calls
        starts.append(len(made))
        write_contract(auction, contracts[board])
    return Auctions(np.array(made, np.uint8), np.array(rows, np.int32), np.array(starts), contracts)


def play_table(north_south: Player, east_west: Player, boards: Boards) -> Auctions:
    """Bid the boards at one table. Each side reads every call by its own methods."""
    if isinstance(north_south, Database) and isinstance(east_west, Database):
        return north_south.play(boards, None if east_west is north_south else east_west)
    return _call_by_call((north_south, east_west), boards)


def side_scores(boards: Boards, table: Auctions, punish: bool = False, non_scorer: str = "negative") -> np.ndarray:
    """The scores at one table, as [side, board]. `punish` doubles every contract that fails."""
    if len(boards.tricks) != len(boards):
        raise BidforgeError("boards must be solved before they can be scored")
    north_south = scores(table.contracts, boards.vul, boards.tricks, punish)
    both = np.stack([north_south, -north_south])
    if non_scorer == "tricks":
        declarer = table.contracts["declarer"]
        taken = boards.tricks[np.arange(len(boards)), strain_of(table.contracts["bid"]), declarer].astype(np.int64)
        won = np.where(declarer % 2 == np.arange(2)[:, None], taken, 13 - taken)
        return np.where(both < 0, POINTS_A_TRICK * won, both)
    return both if non_scorer == "negative" else both.clip(0)


@dataclass(frozen=True)
class Divergence:
    """Where the two tables first differ. There, with the same cards after the same calls, each player chose its own."""

    boards: np.ndarray  # the boards on which they differ at all; the other arrays run beside this one
    place: np.ndarray  # how many calls came before
    rows: np.ndarray  # [player, board]: the row of the entry that made its call, or NO_ENTRY
    calls: np.ndarray  # [player, board]


def first_differences(one: Auctions, other: Auctions) -> tuple[np.ndarray, np.ndarray]:
    """The boards on which two sets of auctions differ, and for each how many calls came before the difference."""
    place, lengths = np.full(len(one), -1), np.diff(one.starts)
    alike, made = np.arange(len(one)), 0
    while len(alike):  # auctions that are alike so far end together
        differ = one.calls[one.starts[alike] + made] != other.calls[other.starts[alike] + made]
        place[alike[differ]] = made
        made += 1
        alike = alike[~differ & (lengths[alike] > made)]
    boards = np.flatnonzero(place >= 0)
    return boards, place[boards]


@dataclass(frozen=True)
class Match:
    """Both tables of a match. Results are the first player's."""

    players: tuple[Player, Player]
    boards: Boards
    tables: tuple[Auctions, Auctions]  # the first player sits North-South at the first, and East-West at the second

    def swings(self, form: int = IMPS, punish: bool = False, non_scorer: str = "negative") -> np.ndarray:
        """The result on each board. At matchpoints it runs from -0.5, a bottom both ways, to 0.5."""
        treatment = non_scorer if form == MATCHPOINTS else "negative"
        first, second = (side_scores(self.boards, table, punish, treatment) for table in self.tables)
        return (swings(first[0] - second[0], form) + swings(second[1] - first[1], form)) / 2

    def result(self, form: int = IMPS, punish: bool = False) -> Estimate:
        return by_deal(self.swings(form, punish), self.boards.deal)

    @cached_property
    def divergence(self) -> Divergence:
        boards, place = first_differences(*self.tables)
        north_south = (self.boards.dealer[boards] + place) % 2 == 0
        rows = np.stack([table.rows[table.starts[boards] + place] for table in self.tables])
        calls = np.stack([table.calls[table.starts[boards] + place] for table in self.tables])
        return Divergence(boards, place, *(np.where(north_south, pair, pair[::-1]) for pair in (rows, calls)))


def play_match(a: Player, b: Player, boards: Boards) -> Match:
    return Match((a, b), boards, (play_table(a, b, boards), play_table(b, a, boards)))


def _table_from(
    players: tuple[Player, Player], alone: Sequence[Auctions], boards: Boards, apart: np.ndarray
) -> Auctions:
    """One table, North-South's player first, bidding only the boards that are `apart` and copying the others."""
    bid, lengths = play_table(*players, boards[apart]), np.diff(alone[0].starts)
    lengths[apart] = np.diff(bid.starts)
    starts, new = np.cumsum(np.append(0, lengths)), np.repeat(apart, lengths)
    seats = np.arange(starts[-1]) + np.repeat(boards.dealer - starts[:-1], lengths)
    ours, theirs = (np.repeat(~apart, np.diff(table.starts)) for table in alone)
    calls, rows, contracts = np.empty(len(new), np.uint8), np.empty(len(new), np.int32), alone[0].contracts.copy()
    calls[new], rows[new], contracts[apart] = bid.calls, bid.rows, bid.contracts
    calls[~new] = alone[0].calls[ours]
    rows[~new] = np.where(seats[~new] & 1, alone[1].rows[theirs], alone[0].rows[ours])
    return Auctions(calls, rows, starts, contracts)


def match_after_self_play(players: tuple[Player, Player], alone: Sequence[Auctions], boards: Boards) -> Match:
    """The same as play_match, given each player's auctions with itself: where those agree, so do both tables."""
    apart = np.zeros(len(boards), bool)
    apart[first_differences(*alone)[0]] = True
    first, second = _table_from(players, alone, boards, apart), _table_from(players[::-1], alone[::-1], boards, apart)
    return Match(players, boards, (first, second))


def duplicate(a: Player, b: Player, boards: Boards, form: int = IMPS, punish: bool = False) -> np.ndarray:
    """What `a` wins from `b` on each board."""
    return play_match(a, b, boards).swings(form, punish)
