"""The most frequent auctions of a database's self-play, and what each call in them means."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bidding.entry import Condition
from bidforge.bidding.explaining import Shows, shows
from bidforge.bidding.wording import describe_condition, listed
from bidforge.bridge.boards import random_boards
from bidforge.bridge.calls import PASS
from bidforge.bridge.cards import HOLDING, STRAIN_NAMES, SUIT_BITS

BOARDS = 200_000
ENOUGH_HANDS = 10  # to say what is usual
_TAILS = (0.05, 0.95)
_EVERY_SUIT = sum(1 << SUIT_BITS * suit for suit in range(4))
_JACK = 9


@dataclass(frozen=True)
class Turn:
    """One auction from the opening bid, whatever passes came first, and the calls that came next."""

    calls: tuple[int, ...]
    share: float  # of all boards
    hands: dict[int, list[np.ndarray]]  # by call, then by the number of passes before the opening: who made it

    def share_of(self, call: int) -> float:
        """Among the hands at this turn."""
        return sum(map(len, self.hands[call])) / (self.share * BOARDS)


class Meaning(NamedTuple):
    seats: tuple[int, ...]  # of the opening bidder, from 1
    agreed: Shows  # what the entries say
    usually: str  # what self-play shows; empty if it was too rare there

    def __str__(self) -> str:
        agreement = self.agreed.meaning
        news = "" if self.usually.removeprefix("usually") in agreement else self.usually
        return "; ".join(filter(None, (agreement, news))) or "no special agreement"


def frequent_turns(database: Database, count: int) -> list[Turn]:
    """The `count` auctions that most often wait for a call, commonest first. Each comes after its beginnings."""
    boards = random_boards(BOARDS, seed=0)
    auctions = database.play(boards)
    first_round = auctions.calls[auctions.starts[:-1, None] + np.arange(4)] != PASS
    passes = first_round.argmax(axis=1)
    opened = np.flatnonzero(first_round.any(axis=1))
    waiting: list[tuple[int, tuple[int, ...], np.ndarray]] = [(-len(opened), (), opened)]
    turns: list[Turn] = []
    while waiting and len(turns) < count:
        _, calls, here = heapq.heappop(waiting)
        places = auctions.starts[here] + passes[here] + len(calls)
        if not len(here) or places[0] == auctions.starts[here[0] + 1]:
            continue
        made, hands = auctions.calls[places], {}
        for call in np.unique(made).tolist():
            went = here[made == call]
            held = boards.hands[went, (boards.dealer[went] + passes[went] + len(calls)) % 4]
            hands[call] = [held[passes[went] == number] for number in range(4)]
            heapq.heappush(waiting, (-len(went), (*calls, call), went))
        turns.append(Turn(calls, len(here) / BOARDS, hands))
    return turns


def usual_ranges(hands: np.ndarray) -> list[Condition]:
    """HCP, then the lengths from spades down, each leaving out the lowest and the highest 5% of the hands."""
    hcp = sum((honour + 1) * np.bitwise_count(hands & _EVERY_SUIT << _JACK + honour) for honour in range(4))
    values = {"hcp": hcp} | {
        f"{STRAIN_NAMES[suit]}.length": np.bitwise_count(hands >> SUIT_BITS * suit & HOLDING) for suit in (3, 2, 1, 0)
    }
    ends = np.quantile(np.array(list(values.values())), _TAILS, axis=1, method="nearest").T.tolist()
    return [Condition(name, low, high) for name, (low, high) in zip(values, ends, strict=True)]


def _usually(hands: np.ndarray) -> str:
    if len(hands) < ENOUGH_HANDS:
        return ""
    hcp, *lengths = usual_ranges(hands)
    telling = [hcp, *(length for length in lengths if length.low >= 3)]
    return "usually " + listed([describe_condition(condition) for condition in telling])


def meanings(database: Database, turn: Turn, call: int) -> list[Meaning]:
    """What a call means, once for each group of opening seats in which the agreement is the same."""
    groups: dict[str, tuple[Shows, list[int]]] = {}
    for passes in range(4):
        before = [PASS] * passes + list(turn.calls)
        shown = shows(database, [*before, call], len(before))[0]
        if shown.in_system:
            groups.setdefault(shown.meaning, (shown, []))[1].append(passes)
    return [
        Meaning(tuple(n + 1 for n in group), shown, _usually(np.concatenate([turn.hands[call][n] for n in group])))
        for shown, group in groups.values()
    ]


def merged_text(variants: Sequence[Meaning]) -> str:
    """A call's meanings as one line."""
    seats = [listed([str(seat) for seat in meaning.seats], "or") for meaning in variants]
    if len(variants) == 1 and len(variants[0].seats) < 4:
        return f"{variants[0]} (only if opened in seat {seats[0]})"
    others = [f"If opened in seat {where}: {meaning}" for where, meaning in zip(seats, variants, strict=True)]
    return ". ".join([*map(str, variants[:1]), *others[1:]])


def in_book_order(turns: Sequence[Turn]) -> list[Turn]:
    """By auction, so that each is followed by its continuations."""
    return sorted(turns, key=lambda turn: turn.calls)
