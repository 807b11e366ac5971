"""What should I have bid? The question, and its answer from a sample of the unseen hands."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bidforge.bidding.database import Database
from bidforge.bidding.position import Position
from bidforge.bridge.auction import is_over, replay
from bidforge.bridge.boards import Boards
from bidforge.bridge.calls import CALL_NAMES, PASS, strain_of
from bidforge.bridge.cards import BOARD_VULNERABILITY, NORTH, SEATS, SOUTH, STRAIN_NAMES, partner_of, seen_from
from bidforge.bridge.scoring import SCORING_FORMS
from bidforge.simulation.choices import (
    Standing,
    best_contracts,
    check_calls,
    parse_contracts,
    plausible_calls,
    rank,
    try_call,
    try_contract,
)
from bidforge.simulation.dealing import SEAT_NAMES, Request
from bidforge.simulation.rollout import bid_on
from bidforge.solving.solver import UNSOLVED, solve
from bidforge.statistics import Estimate

_UNITS = ("IMPs", "Matchpoints", "Points")
_SWING_FORMATS = ("+.2f", "+.0%", "+.0f")


@dataclass(frozen=True)
class Question:
    request: Request  # with its dealer and vulnerability settled
    seat: int  # who chooses
    calls: Sequence[int] = ()
    contracts: Sequence[tuple[int, int, int]] = ()  # with neither, the best contract in each strain
    own_call: int | None = None  # the database's, if the hand on turn is known


def pose(database: Database, request: Request, calls: Sequence[int] | None = None, contracts: str = "") -> Question:
    """Fill in what the user left out.

    The asker holds the only fixed hand, or else South's, or else the first one. Unless a dealer is given, an unfinished
    auction ends at the asker's turn; with no fixed hand, North deals.
    """
    auction, over = request.auction, is_over(replay(request.auction))
    held = [seat for seat in (SOUTH, 0, 1, 3) if request.fixed[seat]]
    dealer = request.dealer
    if dealer is None:
        dealer = (held[0] - len(auction)) % 4 if held and not over else NORTH
    request = replace(request, dealer=dealer, vul=request.vul or 0)
    on_turn = (dealer + len(auction)) % 4
    hand = 0 if over else request.fixed[on_turn]
    own_call = Position(database, auction).choose(hand, seen_from(on_turn, request.vul or 0))[0] if hand else None
    if calls is None and own_call is not None and auction and not contracts:
        calls = [own_call, *plausible_calls(database, auction, hand)]
    if calls is not None:
        check_calls(auction, calls)
    seat = on_turn if calls or hand else held[0] if held else on_turn if auction and not over else SOUTH
    return Question(request, seat, calls or (), parse_contracts(contracts, auction, dealer, seat), own_call)


@dataclass(frozen=True)
class Answer:
    question: Question
    boards: Boards
    form: int
    baseline: str  # the name of the choice that the others are compared with
    results: list[Standing]

    def _tricks(self) -> dict[str, dict[str, float]]:
        """The means, in the strains that were solved on every board."""
        seat, tricks = self.question.seat, self.boards.tricks
        mean, strains = tricks.mean(axis=0).round(2).tolist(), np.flatnonzero((tricks != UNSOLVED).all(axis=(0, 2)))
        return {
            SEATS[s]: {STRAIN_NAMES[n]: mean[n][s] for n in strains} for s in (seat, partner_of(seat)) if len(strains)
        }

    def verdict(self) -> str:
        """The best choice, and those that this sample cannot tell from it."""
        best = self.results[0].trial
        against = rank([result.trial for result in self.results], self.boards, self.form)
        close = [r.trial.name for r in against if r.trial is not best and r.swing.high >= 0]
        return f"{best.name} did best" + (f", but within the margin of {', '.join(close)}." if close else ".")

    def lines(self) -> list[str]:
        question, request = self.question, self.question.request
        board = f"dealer {SEATS[request.first_caller]}, vul {BOARD_VULNERABILITY[request.vul or 0]}"
        lines = [f"{len(self.boards):,} deals for {SEAT_NAMES[question.seat]}; {board}."]
        if question.own_call is not None:
            lines.append(f"The database calls {CALL_NAMES[question.own_call]}.")
        rows = [
            (
                "Choice",
                f"{_UNITS[self.form]} against {self.baseline}",
                "Score",
                "Makes",
                "Ends in" * bool(question.calls),
            )
        ]
        for result in self.results:
            trial = result.trial
            swing = "" if trial.name == self.baseline else format(result.swing, _SWING_FORMATS[self.form])
            reaches = ", ".join(f"{name} {share:.0%}" for name, share in trial.reaches.items())
            rows.append((trial.name, swing, f"{result.score:+.0f}", f"{trial.makes:.0%}", reaches))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines += ["", *("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows), ""]
        for seat, tricks in self._tricks().items():
            lines.append(f"Mean tricks for {seat}: " + ", ".join(f"{name} {mean:.1f}" for name, mean in tricks.items()))
        return [*lines, *([self.verdict()] if len(self.results) > 1 else []), "Play is double dummy. Margins are 95%."]

    def to_json(self) -> dict[str, Any]:
        def estimate(value: Estimate) -> dict[str, float]:
            return {"mean": round(value.mean, 3), "margin": round(value.margin, 3)}

        question = self.question
        return {
            "deals": len(self.boards),
            "seat": SEATS[question.seat],
            "dealer": SEATS[question.request.first_caller],
            "vul": BOARD_VULNERABILITY[question.request.vul or 0],
            "scoring": SCORING_FORMS[self.form],
            "our_call": None if question.own_call is None else CALL_NAMES[question.own_call],
            "baseline": self.baseline,
            "choices": [
                {"choice": r.trial.name, "swing": estimate(r.swing), "score": estimate(r.score)}
                | {"makes": r.trial.makes, "ends_in": r.trial.reaches}
                for r in self.results
            ],
            "tricks": self._tricks(),
        }


def solved_for(database: Database, question: Question, boards: Boards, threads: int = 1) -> Boards:
    """The boards with their tricks, but only in the strains that some choice ends in: solving is most of the work."""
    ends = [bid_on(database, boards, [*question.request.auction, call]).contracts["bid"] for call in question.calls]
    ends += [np.full(len(boards), bid) for bid, _, _ in question.contracts]
    tricks = np.full((len(boards), 5, 4), UNSOLVED, np.uint8)
    for strain in range(5):
        needed = (
            np.any([(bids != PASS) & (strain_of(bids) == strain) for bids in ends], axis=0) if ends else slice(None)
        )
        tricks[needed, strain] = solve(boards.hands[needed], threads, [strain]).tricks[:, strain]
    return replace(boards, tricks=tricks)


def answer(database: Database, question: Question, boards: Boards, form: int) -> Answer:
    """Compare the choices on solved boards that were dealt for the question."""
    trials = [try_call(database, boards, question.request.auction, call) for call in dict.fromkeys(question.calls)]
    trials += [try_contract(boards, contract, question.seat) for contract in dict.fromkeys(question.contracts)]
    trials = trials or best_contracts(boards, question.seat)
    return Answer(question, boards, form, trials[0].name, rank(trials, boards, form))
