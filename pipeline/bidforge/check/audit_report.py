"""An audit's findings, summed up as text, JSON and PBN."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bidforge.bidding.wording import instruction
from bidforge.bridge.auctions import Auctions
from bidforge.bridge.boards import Boards
from bidforge.bridge.calls import CALL_NAMES, format_calls
from bidforge.bridge.cards import BIDDER_VULNERABILITY, SEATS, format_deal, format_hand, seen_from
from bidforge.check.audit import Finding
from bidforge.exchange.pbn import pbn_games
from bidforge.match.units import in_units, unit
from bidforge.statistics import Estimate, as_json, by_deal

LARGE_LOSS = {"imps": 2, "matchpoints": 20, "total-points": 80}  # in the units shown
EVERY_CALL = "all"
KINDS = ("book, opponents silent", "book, in competition", "auction lists", "situation lists", "no entry")


def _kind(finding: Finding) -> str:
    silent, contested, listed, situation, none = KINDS
    if finding.entry is None:
        return none
    if finding.entry.origin != "generated":
        return contested if finding.turn.contested else silent
    return situation if finding.entry.scope == "situation" else listed


@dataclass(frozen=True)
class Figures:
    """For one kind of call."""

    kind: str
    calls: int
    calls_a_board: float
    lost_a_board: Estimate
    large_share: Estimate  # of these calls lose over LARGE_LOSS


@dataclass(frozen=True)
class Report:
    findings: Sequence[Finding]
    calls_a_board: float  # among the turns from which these were drawn
    scoring: str
    listed: int  # how many of the worst to show

    def figures(self) -> list[Figures]:
        loss = in_units(np.array([finding.loss.mean for finding in self.findings]), self.scoring)
        kinds = np.array([_kind(finding) for finding in self.findings])
        deal = np.unique([finding.turn.board.hands[0] for finding in self.findings], axis=0, return_inverse=True)[1]
        groups = {kind: kinds == kind for kind in KINDS if kind in kinds} | {EVERY_CALL: np.ones(len(loss), bool)}
        return [
            Figures(
                kind,
                int(among.sum()),
                float(among.mean()) * self.calls_a_board,
                by_deal(loss * among * self.calls_a_board, deal),
                by_deal(loss[among] > LARGE_LOSS[self.scoring], deal[among]),
            )
            for kind, among in groups.items()
        ]

    def worst(self) -> list[Finding]:
        """Only losses beyond their margin."""
        clear = [finding for finding in self.findings if finding.loss.low > 0]
        return sorted(clear, key=lambda finding: -finding.loss.mean)[: self.listed]

    def _loss(self, finding: Finding) -> Estimate:
        loss = finding.loss
        return Estimate(in_units(loss.mean, self.scoring), in_units(loss.margin, self.scoring), loss.count)

    def _row(self, finding: Finding) -> dict[str, Any]:
        turn, entry = finding.turn, finding.entry
        return {
            "hand": format_hand(int(turn.board.hands[0, turn.seat])),
            "auction": format_calls(turn.before),
            "vul": BIDDER_VULNERABILITY[seen_from(turn.seat, int(turn.board.vul[0]))],
            "call": CALL_NAMES[finding.call],
            "better": CALL_NAMES[finding.better],
            "loss": self._loss(finding),
            "entry": entry and {"id": entry.id, "source": entry.source, "text": instruction(entry)},
            "seat": SEATS[turn.seat],
            "deal": format_deal(turn.board.hands[0]),
        }

    def _verdict(self, finding: Finding) -> tuple[str, str]:
        """The loss, and the entry behind it."""
        entry, made, better = finding.entry, CALL_NAMES[finding.call], CALL_NAMES[finding.better]
        loss = f"{made} loses {self._loss(finding):.1f} {unit(self.scoring)} to {better}."
        if entry is None:
            return loss, "No entry makes that call with this hand."
        return loss, f"[{entry.id if entry.origin == 'generated' else entry.source or entry.id}] {instruction(entry)}"

    def lines(self) -> Iterator[str]:
        lost, large = f"{unit(self.scoring)} lost a board", f"losing over {LARGE_LOSS[self.scoring]}"
        yield f"{'Calls':24}{'audited':>8}{'a board':>9}  {lost}  {large:>15}"
        for row in self.figures():
            share = f"{row.large_share.mean:.1%} ±{row.large_share.margin:.1%}"
            loss = f"{row.lost_a_board:.2f}"
            line = f"{row.kind:24}{row.calls:8,}{row.calls_a_board:9.1f}  {loss:>{len(lost)}}  {share:>15}"
            yield line.replace(" ±inf%", " " * 6).replace(" ±inf", " " * 5)
        for finding in self.worst():
            shown, (loss, entry) = self._row(finding), self._verdict(finding)
            where = f"after {shown['auction']}" if shown["auction"] else "as dealer"
            yield f"\n{shown['hand']} {where}, vul {shown['vul']}: {loss}\n  {entry}"

    def to_json(self) -> dict[str, Any]:
        scale = {"unit": unit(self.scoring), "large_loss": LARGE_LOSS[self.scoring]}
        return dict(as_json(scale | {"figures": self.figures(), "worst": [*map(self._row, self.worst())]}))

    def pbn(self) -> Iterator[bytes]:
        """The worst on their real deals, each auction ending with the call in question."""
        worst = self.worst()
        hands, dealer, vul = (
            np.array([getattr(finding.turn.board, part)[0] for finding in worst], np.int64)
            for part in ("hands", "dealer", "vul")
        )
        auctions = Auctions.from_lists([[*finding.turn.before, finding.call] for finding in worst], dealer.tolist())
        comments = [f"{SEATS[finding.turn.seat]}: {' '.join(self._verdict(finding))}" for finding in worst]
        return pbn_games(Boards.unsolved(hands.reshape(-1, 4), dealer, vul), auctions, None, comments, "Audit")
