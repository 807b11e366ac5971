"""Which call or contract does best on a sample of solved boards."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.position import Position
from bidforge.bridge.auction import CONTRACT, NOBODY, cheapest_level, format_contract, is_legal, replay
from bidforge.bridge.auctions import board_frame
from bidforge.bridge.boards import Boards
from bidforge.bridge.calls import CALL_NAMES, DOUBLE, FIRST_BID, GAME_LEVEL, LAST_BID, PASS, parse_call, strain_of
from bidforge.bridge.cards import NOTRUMP, SEATS, holding, parse_seat, partner_of, side_of
from bidforge.bridge.scoring import scores, swings
from bidforge.errors import AuctionError, BidforgeError
from bidforge.simulation.rollout import bid_on
from bidforge.statistics import Estimate, by_deal

_CONTRACT = re.compile(r"([1-7](?:NT|[^\W\d]|[♣♦♥♠]))(X{0,2})(?:[-:/=]?([NESW]))?|P|PASS")
_SUPPORTED_FIT = 7.5  # cards expected between the two hands


@dataclass(frozen=True)
class Alternative:
    """One call or contract, played on every board. Scores are for the side that chooses."""

    name: str
    scores: np.ndarray
    makes: float  # the share of boards on which the final contract makes, whoever declares it
    reaches: dict[str, float]  # for a call: the commonest final contracts, and their shares


@dataclass(frozen=True)
class Standing:
    trial: Alternative
    score: Estimate
    swing: Estimate  # against the baseline, board by board


def parse_contracts(text: str, auction: Sequence[int], dealer: int, seat: int) -> list[tuple[int, int, int]]:
    """Read `3NT 4H-N 5DX-E` as (bid, doubled, declarer).

    With no declarer, it is whoever of `seat`'s side first bid the strain in the auction, or else `seat`.
    """
    named, contracts = replay(auction, dealer)["named"][side_of(seat)], []
    for word in re.sub(r"\s+BY\s+", "-", text.upper()).replace(",", " ").split():
        written = _CONTRACT.fullmatch(word)
        if not written:
            raise BidforgeError(f"{word[:20]!r} is not a contract (write 3NT, 4H-N or 5DX-E)")
        bid = parse_call(written[1] or "P")
        usual = seat if named[strain_of(bid)] == NOBODY else int(named[strain_of(bid)])
        contracts.append((bid, len(written[2] or ""), parse_seat(written[3]) if written[3] else usual))
    return contracts


def plausible_calls(database: Database, auction: Sequence[int], hand: int) -> list[int]:
    """Pass, double, and the cheapest bid and game in notrump and in each long suit or likely fit."""
    state = replay(auction)
    partners = Position(database, auction).picture((len(auction) + 2) % 4).lengths
    lengths = [holding(hand, suit).bit_count() for suit in range(4)]
    strains = [suit for suit in range(4) if lengths[suit] >= 5 or lengths[suit] + partners[suit] >= _SUPPORTED_FIT]
    bids = {5 * level + s for s in (*strains, NOTRUMP) for level in (cheapest_level(state, s), GAME_LEVEL[s])}
    return [call for call in (PASS, DOUBLE, *sorted(bids)) if is_legal(state, call)]


def check_calls(auction: Sequence[int], calls: Sequence[int]) -> None:
    """Refuse an illegal call before any time goes on solving."""
    if not calls:
        raise AuctionError("there is no call to compare")
    for call in calls:
        replay([*auction, call])


def _trial(name: str, contracts: np.ndarray, boards: Boards, seat: int, reaches: dict[str, float]) -> Alternative:
    north_south = scores(contracts, boards.vul, boards.tricks)
    makes = np.where(contracts["declarer"] % 2, -north_south, north_south) > 0
    return Alternative(name, -north_south if seat % 2 else north_south, float(makes.mean()), reaches)


def try_contract(boards: Boards, contract: tuple[int, int, int], seat: int) -> Alternative:
    bid, doubled, declarer = contract
    name = format_contract(bid, doubled) + ("" if bid == PASS else f" by {SEATS[declarer]}")
    return _trial(name, np.array([contract], CONTRACT).repeat(len(boards)), boards, seat, {})


def try_call(database: Database, boards: Boards, auction: Sequence[int], call: int) -> Alternative:
    """Make the call after the auction, and let the database finish at all four seats. The boards have one dealer."""
    auctions = bid_on(database, boards, [*auction, call])
    final = pl.concat_str("contract", "declarer", separator=" by ", ignore_nulls=True)
    counts = board_frame(boards, auctions).group_by(final).len().sort("len", "contract", descending=[True, False])
    reaches = {name: count / len(boards) for name, count in counts.head(3).iter_rows()}
    return _trial(CALL_NAMES[call], auctions.contracts, boards, (int(boards.dealer[0]) + len(auction)) % 4, reaches)


def best_contracts(boards: Boards, seat: int) -> list[Alternative]:
    """For `seat`'s side, the contract with the best mean score in each strain; the best of all first."""
    best = []
    for strain in range(5):
        bids = range(FIRST_BID + strain, LAST_BID + 1, 5)
        trials = [
            try_contract(boards, (bid, PASS, declarer), seat) for declarer in (seat, partner_of(seat)) for bid in bids
        ]
        best.append(max(trials, key=lambda trial: trial.scores.sum()))
    return sorted(best, key=lambda trial: -trial.scores.sum())


def rank(trials: Sequence[Alternative], boards: Boards, form: int) -> list[Standing]:
    """Best first, by the swing against the first trial. Pairing by board takes the luck of the deal out of it."""
    results = [
        Standing(
            trial,
            by_deal(trial.scores, boards.deal),
            by_deal(swings(trial.scores - trials[0].scores, form), boards.deal),
        )
        for trial in trials
    ]
    return sorted(results, key=lambda result: -result.swing.mean)
