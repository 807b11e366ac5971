"""What a run did."""

from dataclasses import dataclass, field

from bidforge.bidding.notes import system_notes
from bidforge.match.units import worded
from bidforge.store.candidates import ACCEPTED, GAINS, REJECTED, WAITING
from bidforge.store.manifests import Manifest
from bidforge.validate.validation import Validation

EXAMPLES = 3


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


@dataclass
class Summary:
    run: str
    seed: int
    method: str
    scoring: str
    parent: int  # the version that it generated from
    version: int | None = None  # the last that it merged
    prepared: list[str] = field(default_factory=list)  # the versions made before that, each with why
    gaps_before: dict[str, float] = field(default_factory=dict)  # see gap_figures
    gaps_after: dict[str, float] = field(default_factory=dict)
    worst_gaps: list[tuple[str, float, float]] = field(default_factory=list)  # situation, frequency, IMPs lost at each
    worst_auctions: list[tuple[str, float, float]] = field(default_factory=list)  # the same, of those worked on
    verdicts: dict[str, int] = field(default_factory=lambda: dict.fromkeys((ACCEPTED, REJECTED, WAITING), 0))
    tried: int = 0  # candidates
    lists_added: int = 0  # auction lists merged, for auctions that had none,
    lists_renewed: int = 0  # and in place of stale ones
    lists: int = 0  # in the database at the end
    situations: int = 0  # situation lists merged
    examples: list[tuple[float, str]] = field(default_factory=list)  # new auction lists, by the least that they gain
    gain: float = 0.0  # a board, in duplicate against the parent on the gate's deals; until the end, its merges' sum
    margin: float = 0.0
    rounds: int = 0
    boards: int = 0  # bid to find gaps
    solved: int = 0  # new deals
    seconds: float = 0.0
    task_seconds: float = 0.0  # CPU time in jobs
    merges: list[dict[str, float]] = field(default_factory=list)  # version, gain, margin, and the run's figures then
    refused: list[dict[str, float]] = field(default_factory=list)  # by the gate: gain, margin

    def note_prepared(self, manifest: Manifest) -> None:
        note = manifest.note
        why = f"scoring changed to {note.scoring}" if note.scoring else f"the book, {note.book}"
        why = f"a copy of {note.restored}" if note.restored else "the book alone" if not manifest.parent else why
        aside = f"; {_counted(len(note.set_aside), 'auction list')} set aside" if note.set_aside else ""
        self.prepared.append(f"Version {manifest.version}: {why}{aside}.")

    def count(self, validation: Validation) -> None:
        """Take in candidates whose verdicts are final."""
        self.tried += len(validation.candidates)
        listed = set(validation.parent.entries.filter(scope="list")["where"].unique())
        for candidate in validation.candidates:
            verdict = validation.verdicts[candidate.id]
            self.verdicts[verdict.verdict] += 1
            if verdict.verdict != ACCEPTED:
                continue
            self.situations += candidate.entry.scope == "situation"
            if candidate.is_auction_list:
                self.lists_added += candidate.entry.where not in listed
                self.lists_renewed += candidate.entry.where in listed
                if verdict.shown == GAINS:
                    least = (verdict.gain - verdict.margin) * verdict.frequency
                    self.examples.append((least, system_notes(candidate.lines)))
        self.examples = sorted(self.examples, reverse=True)[:EXAMPLES]

    def worded(self, gain: float, margin: float) -> str:
        return worded(gain, margin, self.scoring)

    def lines(self) -> list[str]:
        before, after = self.gaps_before, self.gaps_after
        renewed = f", {self.lists_renewed:,} fitted again" if self.lists_renewed else ""
        situations = f" Situation lists improved: {self.situations:,}." if self.situations else ""
        lines = [
            f"Run {self.run}, seed {self.seed}, {self.seconds:.0f} s. "
            f"Rounds: {self.rounds}. Deals solved: {self.solved:,}.",
            *self.prepared,
            f"Auction lists: {self.lists_added:,} added{renewed}, {self.lists:,} in all.{situations}",
            f"Plain calls: auction lists make {after['plain']:.1%} of the bids and doubles that the book leaves open "
            f"(were {before['plain']:.1%}).",
            f"Candidates: {self.verdicts[ACCEPTED]:,} accepted, {self.verdicts[REJECTED]:,} rejected, "
            f"{self.verdicts[WAITING]:,} waiting for review.",
            *(f"The gate refused a merge: {self.worded(one['gain'], one['margin'])}." for one in self.refused),
        ]
        if self.version is None:
            return [*lines, f"Nothing was merged: version {self.parent} is unchanged."]
        versions = ", ".join(str(merge["version"]) for merge in self.merges)
        return [
            *lines,
            f"Gain: {self.worded(self.gain, self.margin)} against version {self.parent}, on deals that chose nothing.",
            f"New version{'s' * (len(self.merges) > 1)}: {versions}.",
            *(line for _, notes in self.examples for line in ("", *notes.rstrip().splitlines())),
        ]
