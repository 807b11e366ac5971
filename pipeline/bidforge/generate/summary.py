"""What a run did."""

from dataclasses import dataclass, field

from bidforge.bidding.situations import describe_situation
from bidforge.store.candidates import ACCEPTED, REJECTED, WAITING

UNITS = {"imps": "IMPs", "matchpoints": "boards", "total-points": "points"}


@dataclass
class Summary:
    run: str
    seed: int
    method: str
    scoring: str
    parent: int
    version: int | None = None  # the last that it merged
    gaps_before: dict[str, float] = field(default_factory=dict)  # see gaps.gap_figures
    gaps_after: dict[str, float] = field(default_factory=dict)
    worst_gaps: list[tuple[str, float, float]] = field(default_factory=list)  # see Draft.ranked_gaps
    verdicts: dict[str, int] = field(default_factory=lambda: dict.fromkeys((ACCEPTED, REJECTED, WAITING), 0))
    tried: int = 0  # candidates validated, with those that went back into the draft for more work
    gain: float = 0.0  # a board, in duplicate against the parent
    margin: float = 0.0
    rounds: int = 0
    boards: int = 0  # rolled out
    solved: int = 0  # new deals
    seconds: float = 0.0
    task_seconds: float = 0.0  # CPU time in jobs
    merges: list[dict[str, float]] = field(default_factory=list)  # version, seconds, task_seconds, gain, margin

    def lines(self) -> list[str]:
        before, after = self.gaps_before, self.gaps_after
        lines = [
            f"Run {self.run}, seed {self.seed}, {self.seconds:.0f} s. "
            f"Rounds: {self.rounds}. Deals solved: {self.solved:,}.",
            f"Gaps: {after['gaps']:.1%} of decisions (were {before['gaps']:.1%}); "
            f"{after['unmatched']:.1%} fall through every entry (were {before['unmatched']:.1%}).",
            *(f"Costliest gap: {describe_situation(name)}" for name, _, _ in self.worst_gaps[:1]),
            f"Candidates: {self.verdicts[ACCEPTED]:,} accepted, {self.verdicts[REJECTED]:,} rejected, "
            f"{self.verdicts[WAITING]:,} waiting for review.",
        ]
        if self.version is None:
            return [*lines, f"Nothing was merged: version {self.parent} is unchanged."]
        gain = f"{self.gain:+.3f} ±{self.margin:.3f} {UNITS[self.scoring]} a board"
        return [*lines, f"Gain: {gain} against version {self.parent}.", f"New version: {self.version}."]
