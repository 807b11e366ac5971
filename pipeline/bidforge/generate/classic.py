"""BidBase's own method: at a gap, bid towards the ten-deal optimum, and make an entry from the hand that did."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.entry import EXACT, Condition, Entry, from_frame, make_id, to_frame
from bidforge.bidding.evaluation import new_mind, pick_up
from bidforge.bidding.features import HCP, LENGTH, SEMIBALANCED
from bidforge.bidding.index import changeable
from bidforge.bridge.auction import cheapest_level, is_game, replay
from bidforge.bridge.boards import Boards, boards_from
from bidforge.bridge.calls import CALL_NAMES, PASS, bid_of, format_calls, strain_of
from bidforge.bridge.cards import BIDDER_VULNERABILITY, NOTRUMP, STRAIN_NAMES, format_deal, format_hand, seen_from
from bidforge.match.gap_figures import against_par, unmatched_calls
from bidforge.solving.optimum import side_optimum
from bidforge.store.scratch import Stored, load
from bidforge.store.workspace import Workspace

SCREENED_DEALS = 4000


@dataclass(frozen=True)
class ClassicJob:
    database: Stored
    workspace: Path
    seed: tuple[int, ...]
    optima: int


def worst_gaps(database: Database, boards: Boards, count: int, rng: np.random.Generator) -> list[tuple[int, list[int]]]:
    """Boards and auctions where nothing matched, drawn by how much the auction and the board lose against par."""
    auctions = database.play(boards)
    board = auctions.board_of_call()
    made = np.arange(len(board)) - auctions.starts[board]
    lost = against_par(boards, auctions)[board] * np.where(made % 2, 1, -1)
    gaps = np.flatnonzero(unmatched_calls(database, auctions) & (lost > 0))
    prefixes = [auctions.calls[gap - made[gap] : gap].tobytes() for gap in gaps]
    frame = pl.DataFrame({"auction": pl.Series(prefixes, dtype=pl.Binary), "lost": lost[gaps]})
    weights = frame.select(pl.col("lost").sum().over("auction") * pl.col("lost")).to_series().to_numpy()
    chosen = np.argsort(rng.exponential(size=len(gaps)) / weights)[:count]  # weighted, without replacement
    return [(int(board[gaps[place]]), list(prefixes[place])) for place in chosen]


def entry_for(hand: int, calls: list[int], target: int) -> Entry | None:
    """The entry that heads for a contract: straight to game or slam once partner has spoken, else the cheapest bid."""
    auction, strain, mind = replay(calls), strain_of(target), new_mind()[0]
    pick_up(mind, 0, hand, 0, False)
    values, partner_spoke = mind["values"][0], any(calls[-2::-4])
    if target <= auction["bid"] or (strain != NOTRUMP and values[LENGTH + strain] < 4 - partner_spoke):
        return None
    call = target if partner_spoke and is_game(target) else bid_of(cheapest_level(auction, strain), strain)
    if strain == NOTRUMP:
        shape = Condition("semibalanced", values[SEMIBALANCED], 1)
    else:
        shape = Condition(f"{STRAIN_NAMES[strain]}.length", values[LENGTH + strain], math.inf)
    where = format_calls(calls)
    return Entry(
        id=make_id("classic", where, int(call)),
        tier=EXACT,
        order=float(40 - call),  # higher bids first
        scope="auction",
        where=where,
        call=CALL_NAMES[call],
        conditions=(Condition("hcp", values[HCP] - 1, values[HCP] + 2), shape),
        origin="generated",
        source="classic",
        test_hand=format_hand(hand),
        test_auction=where,
    )


def propose(job: ClassicJob) -> list[tuple[Entry, dict[str, str]]]:
    """Entries, each with the details of its candidate."""
    workspace, rng = Workspace(job.workspace), np.random.default_rng(job.seed)
    boards = boards_from(workspace.bank.sample(SCREENED_DEALS, rng), 2, rng)
    proposed = []
    for board, calls in worst_gaps(load(job.database), boards, job.optima, rng):
        hands, seat, vul = boards.hands[board], len(calls) % 4, int(boards.vul[board])
        optimum = side_optimum(hands, seat % 2, vul, cache=workspace.optima)
        if optimum.bid != PASS and (entry := entry_for(int(hands[seat]), calls, optimum.bid)):
            entry = replace(entry, test_vul=BIDDER_VULNERABILITY[seen_from(seat, vul)])
            proposed.append((entry, {"test_deal": format_deal(hands), "optimum": str(optimum)}))
    return proposed


def widen(entries: pl.DataFrame, proposed: list[Entry]) -> pl.DataFrame:
    """Add entries. Those for one auction and call share an id, and become one that covers the ranges of both."""
    present = pl.col("id").is_in([entry.id for entry in proposed])
    free = changeable(entries)
    held = set(entries.filter(present & ~free)["id"])
    merged = {entry.id: entry for entry in from_frame(entries.filter(present & free))}
    for entry in proposed:
        if entry.id not in held:
            pairs = zip(merged.get(entry.id, entry).conditions, entry.conditions, strict=True)
            wider = tuple(Condition(a.feature, min(a.low, b.low), max(a.high, b.high)) for a, b in pairs)
            merged[entry.id] = replace(entry, conditions=wider)
    return pl.concat([entries.filter(~(present & free)), to_frame(merged.values())])
