"""Boards that reach an auction, however rare it is.

From one board that does, swap a few cards between two seats, and keep the swap if both still make their calls. Every
move is as likely as its reverse, so such a walk visits the boards of the auction as often as random dealing would.
Boards from one walk resemble each other, and share a `deal` number, by which margins must be computed.

Auctions count from the opening bid, which North makes. A board's dealer says how many passes came first.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bidding.entry import EXACT, LIST_ORDER, SITUATION
from bidforge.bidding.evaluation import pick_up, take_turn
from bidforge.bidding.index import NONE, TIER_WIDTH, Index, is_gap
from bidforge.bidding.matcher import choose
from bidforge.bidding.play import hear_call, sit_down
from bidforge.bidding.state import TABLE
from bidforge.bridge.auction import CONTRACT, NOBODY, replay
from bidforge.bridge.boards import Boards, random_boards
from bidforge.bridge.calls import CALL_SLOTS, PASS
from bidforge.bridge.cards import SUIT_BITS, side_of
from bidforge.compiled import as_int, inlined, kernel
from bidforge.simulation.trying import Seating, fits_call, roll_out, seat, start_board, tell_table

TRIES = 12  # swaps tried between one board and the next
PASSES = 3  # places are numbered from the earliest possible pass, so the opening bid is at this one
NO_CALL = 255  # fills the rest of a row of calls
AT_GAP = -1  # in place of a last call: the book must leave the decision open
# What a walk asks of each call. A board on which somebody made a call that is not the database's keeps that freedom.
EXACTLY, FITTING, ANYTHING = range(3)
_ANY_CARDS, _IN_SUIT, _IN_STRENGTH = range(3)
_MOVES = ((_ANY_CARDS, 1), (_ANY_CARDS, 2), (_IN_SUIT, 16), (_IN_STRENGTH, 5), (_IN_STRENGTH, 10))  # and pairs drawn
_TEN = 8  # the rank at and below which cards count no points
_NEW_CONDITIONS = 0.08  # of tries change the dealer or the vulnerability


@kernel
def _lay_tables(seating: Seating, calls: np.ndarray, tables: np.ndarray) -> None:
    """For each dealer and place, the table as the seat to call sees it."""
    for dealer in range(4):
        for view in range(seating.views):
            table, mind = seating.tables[view], seating.minds[view]
            sit_down(table, mind, dealer)
            for place in range(_first_place(dealer), len(calls)):
                if side_of(_seat_at(place)) & (seating.views - 1) == view:
                    tables[dealer, place] = table
                if calls[place] != AT_GAP:
                    hear_call(seating.sides[view], table, mind, calls[place])


@inlined
def _first_place(dealer: int) -> int:
    return (dealer + PASSES) & 3


@inlined
def _seat_at(place: int) -> int:
    return (place - PASSES) & 3


@inlined
def _is_open(index: Index, row: int) -> bool:
    """Whether the book left a choice open. It may have gone to an auction list that a person has pinned."""
    return is_gap(index, row) or EXACT * TIER_WIDTH + LIST_ORDER <= index.rules[row]["rank"] < SITUATION * TIER_WIDTH


@inlined
def _meets(seating: Seating, tables: np.ndarray, place: int, call: int, demand: int) -> bool:
    """Whether the hand that was picked up last for the seat at this place does what is asked."""
    index, table, mind = seating.sides[side_of(_seat_at(place))], tables[place], seating.minds[0]
    take_turn(table, mind)
    if demand == EXACTLY:
        own = choose(index, table, mind, as_int(0), as_int(NONE))
        return _is_open(index, mind["row"]) if call == AT_GAP else own == call
    return demand == ANYTHING or (call != AT_GAP and fits_call(index, table, mind, call))


@kernel
def _seat_fits(
    seating: Seating, tables: np.ndarray, calls: np.ndarray, demands: np.ndarray, board: tuple[int, int, int, int]
) -> bool:
    who, hand, dealer, vul = board
    pick_up(seating.minds[0], who, hand, vul, seating.matchpoints)
    for place in range(_first_place(who), len(calls), 4):
        if place >= _first_place(dealer) and not _meets(seating, tables[dealer], place, calls[place], demands[place]):
            return False
    return True


@kernel
def _find_demands(
    seating: Seating, tables: np.ndarray, calls: np.ndarray, boards: tuple, first: int, demands: np.ndarray
) -> None:
    """For each board and each place from `first`, the strictest demand that the board meets."""
    hands, dealers, vuls = boards
    for board in range(len(hands)):
        for place in range(max(first, _first_place(dealers[board])), len(calls)):
            pick_up(seating.minds[0], _seat_at(place), hands[board, _seat_at(place)], vuls[board], seating.matchpoints)
            while not _meets(seating, tables[dealers[board]], place, calls[place], demands[board, place]):
                demands[board, place] += 1


@inlined
def _swap(cards: np.ndarray, one: int, other: int, pairs: np.ndarray) -> int:
    """Exchange some cards between two seats, and note which in `pairs`. Returns how many pairs that was."""
    kind, draws = _MOVES[np.random.randint(len(_MOVES))]
    count = 0
    for _ in range(draws):
        mine, theirs = divmod(int(np.random.random() * 169), 13)
        (suit, rank), (their_suit, their_rank) = (
            divmod(cards[one, mine], SUIT_BITS),
            divmod(cards[other, theirs], SUIT_BITS),
        )
        same_suit, same_points = suit == their_suit, max(rank, _TEN) == max(their_rank, _TEN)
        if kind == _ANY_CARDS or (same_suit != same_points and same_suit == (kind == _IN_SUIT)):
            cards[one, mine], cards[other, theirs] = cards[other, theirs], cards[one, mine]
            pairs[count, 0], pairs[count, 1] = mine, theirs
            count += 1
    return count


@inlined
def _hand(cards: np.ndarray) -> int:
    hand = 0
    for place in range(13):
        hand |= 1 << cards[place]
    return hand


@kernel
def _walk(
    seating: Seating,
    tables: np.ndarray,
    calls: np.ndarray,
    starts: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    rules: tuple[int, int, int, int],
    pairs: np.ndarray,
    out: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    all_cards, dealers, vuls, all_demands = starts
    held, settling, tries, seed = rules
    hands, out_dealers, out_vuls = out
    np.random.seed(seed)
    for start in range(len(dealers)):
        cards, dealer, vul, demands = all_cards[start], dealers[start], vuls[start], all_demands[start]
        for step in range(hands.shape[1]):
            for _ in range(tries if step else settling):
                if held == NOBODY and np.random.random() < _NEW_CONDITIONS:
                    drawn = np.random.randint(8)
                    new_dealer, new_vul, who = (drawn, vul, 0) if drawn < 4 else (dealer, drawn - 4, 0)
                    while who < 4 and _seat_fits(
                        seating, tables, calls, demands, (who, _hand(cards[who]), new_dealer, new_vul)
                    ):
                        who += 1
                    dealer, vul = (new_dealer, new_vul) if who == 4 else (dealer, vul)
                    continue
                one = other = held
                while held in (one, other) or one == other:
                    one, other = divmod(np.random.randint(16), 4)
                count = _swap(cards, one, other, pairs)
                if count and not (
                    _seat_fits(seating, tables, calls, demands, (one, _hand(cards[one]), dealer, vul))
                    and _seat_fits(seating, tables, calls, demands, (other, _hand(cards[other]), dealer, vul))
                ):
                    for pair in range(count - 1, -1, -1):
                        mine, theirs = pairs[pair, 0], pairs[pair, 1]
                        cards[one, mine], cards[other, theirs] = cards[other, theirs], cards[one, mine]
            for who in range(4):
                hands[start, step, who] = _hand(cards[who])
            out_dealers[start, step], out_vuls[start, step] = dealer, vul


@kernel
def sit_through(seating: Seating, hands: np.ndarray, dealer: int, vul: int, auction: np.ndarray) -> None:
    """Start a board, and make its opening passes and then the calls of a `padded` auction."""
    start_board(seating, hands, dealer, vul)
    for place in range(_first_place(dealer), PASSES + len(auction)):
        call = PASS if place < PASSES else as_int(auction[place - PASSES])
        if call == NO_CALL:
            break
        tell_table(seating, call)


@kernel
def _roll_out(seating: Seating, boards: tuple, auction: np.ndarray, wanted: np.ndarray, contracts: np.ndarray) -> None:
    hands, dealers, vuls = boards
    for board in range(len(hands)):
        if wanted[board].any():
            sit_through(seating, hands[board], dealers[board], vuls[board], auction)
            for call in range(CALL_SLOTS):
                if wanted[board, call]:
                    roll_out(seating, call, contracts[board, call])


def final_contracts(seating: Seating, boards: Boards, auction: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """CONTRACT [board, call], for the calls wanted."""
    contracts = np.zeros((len(boards), CALL_SLOTS), CONTRACT)
    _roll_out(seating, (boards.hands, boards.dealer, boards.vul), auction, np.ascontiguousarray(wanted), contracts)
    return contracts


def padded(calls: Sequence[int], width: int = 0) -> np.ndarray:
    return np.array([*calls, *[NO_CALL] * (width - len(calls))], np.uint8)


def from_north(boards: Boards, opener: np.ndarray | int) -> Boards:
    """Unsolved copies of boards, turned so that the seat that opened each is North."""
    turn = np.broadcast_to(opener, len(boards)).astype(np.int64)
    hands = np.take_along_axis(boards.hands, (np.arange(4) + turn[:, None]) % 4, 1)
    vul = np.where(side_of(turn), np.array([0, 2, 1, 3])[boards.vul], boards.vul)
    return Boards.unsolved(hands, (boards.dealer - turn) % 4, vul)


def opening_passes(dealer: int) -> list[int]:
    """The calls before North's opening bid."""
    return [PASS] * (-int(dealer) % 4)


class Reach:
    """One auction from the opening bid. `database` plays the side that calls next, and the rival, if any, the other.

    With `at_gap`, only boards on which the book leaves that next call open count as reaching it.
    """

    def __init__(
        self, database: Database, calls: Sequence[int], rival: Database | None = None, at_gap: bool = False
    ) -> None:
        replay(calls)
        self.caller = len(calls) % 4
        self.seating = seat(database, rival, side_of(self.caller))
        self._calls = np.array([*[PASS] * PASSES, *calls, *[AT_GAP] * at_gap], np.int64)
        self._tables = np.zeros((4, len(self._calls)), TABLE)
        _lay_tables(self.seating, self._calls, self._tables)

    def _demands(self, boards: Boards, first: int, end: int) -> np.ndarray:
        demands = np.full((len(boards), end), EXACTLY)
        dealt = tuple(np.array(part, np.int64) for part in (boards.hands, boards.dealer, boards.vul))
        _find_demands(self.seating, self._tables, self._calls[:end], dealt, first, demands)
        return demands

    def _walk(self, starts: Boards, each: int, rules: tuple[int, int, int, int], end: int) -> Boards:
        bits = np.unpackbits(np.ascontiguousarray(starts.hands, "<i8").view(np.uint8), bitorder="little")
        cards = (np.flatnonzero(bits) % 64).reshape(len(starts), 4, 13)
        given = cards, np.array(starts.dealer, np.int64), np.array(starts.vul, np.int64), self._demands(starts, 0, end)
        hands, (dealers, vuls) = np.empty((len(starts), each, 4), np.int64), np.empty((2, len(starts), each), np.int64)
        pairs = np.empty((max(draws for _, draws in _MOVES), 2), np.int64)
        _walk(self.seating, self._tables, self._calls[:end], given, rules, pairs, (hands, dealers, vuls))
        boards = Boards.unsolved(hands.reshape(-1, 4), dealers.ravel(), vuls.ravel())
        return replace(boards, deal=np.repeat(np.arange(len(starts)), each))

    def walk(
        self,
        starts: Boards,
        each: int,
        rng: np.random.Generator,
        *,
        held: int = NOBODY,
        settling: int = 100,
        tries: int = TRIES,
    ) -> Boards:
        """`each` boards from every start, the first after `settling` tries. A start may be given many times.

        A `held` seat keeps its cards, and the dealer and vulnerability then stay too.
        """
        return self._walk(starts, each, (held, settling, tries, int(rng.integers(1 << 31))), len(self._calls))

    def find(self, count: int, rng: np.random.Generator, sifted: int = 4000) -> Boards:
        """Starts, when no board is at hand: sift boards call by call, walking from the survivors to get more.

        A call that the database makes with none of the sifted hands is taken from hands that fit it, or else from any.
        With `at_gap`, there are none if the book takes every hand.
        """
        boards = random_boards(sifted, rng)
        for end in range(PASSES + 1, len(self._calls) + 1):
            first = 0 if end == PASSES + 1 else end - 1
            demands = self._demands(boards, first, end)
            passing = np.flatnonzero(~demands[:, first:PASSES].any(1))
            boards, demands = boards[passing], demands[passing, end - 1]
            kept = np.flatnonzero(demands == (EXACTLY if self._calls[end - 1] == AT_GAP else demands.min()))
            if end == len(self._calls) or not len(kept):
                return boards[np.resize(rng.permutation(kept), count if len(kept) else 0)]
            starts = boards[np.resize(rng.permutation(kept), sifted // 8)]
            boards = self._walk(starts, 8, (NOBODY, TRIES, TRIES // 2, int(rng.integers(1 << 31))), end)
        return boards[np.flatnonzero(~self._demands(boards, 0, PASSES).any(1))[:count]]
