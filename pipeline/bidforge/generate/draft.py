"""The draft: the master with what has passed its test since the last merge. A stopped run leaves it for the next."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import polars as pl
from pydantic import TypeAdapter

from bidforge.bidding.database import Database
from bidforge.errors import BidforgeError
from bidforge.generate.critic import Critic
from bidforge.generate.situations.jobs import checksum
from bidforge.generate.situations.training import Training
from bidforge.shards import log, read_shard, write_shard, writing
from bidforge.store.candidates import Candidate, Verdict
from bidforge.store.ledger import CANDIDATES, SCHEMAS, VERDICTS, candidate_row, row_candidate
from bidforge.store.scratch import Stored, load

STATE = "draft.json"


@dataclass
class Draft:
    stored: Stored
    critic: Path
    base: int  # the version that it is a change of
    candidates: list[Path] = field(default_factory=list)  # shards, since the last merge;
    verdicts: list[Path] = field(default_factory=list)  # and those of what their tests showed
    training: Training | None = None  # while rounds are working on a copy that is not validated yet
    measured: bool = False  # its model has been checked against a changed book

    @property
    def folder(self) -> Path:
        return self.critic.parent

    @property
    def database(self) -> Database:
        return load(self.stored)

    def _shard(self, kind: str, rows: Iterable[dict]) -> Path:
        return self.folder / write_shard(pl.DataFrame(list(rows), SCHEMAS[kind]), self.folder, kind)

    def add_candidates(self, candidates: Iterable[Candidate]) -> None:
        self.candidates.append(self._shard(CANDIDATES, map(candidate_row, candidates)))

    def add_verdicts(self, verdicts: Iterable[Verdict]) -> None:
        self.verdicts.append(self._shard(VERDICTS, map(vars, verdicts)))

    def judged(self) -> tuple[list[Candidate], dict[str, Verdict]]:
        """The candidates that have a verdict, oldest first, each as it was last written."""

        def rows(shards: list[Path]) -> Iterable[dict]:
            return (row for path in shards for row in pl.read_parquet(read_shard(path)).iter_rows(named=True))

        verdicts = {row["candidate"]: Verdict(**row) for row in rows(self.verdicts)}
        latest = {row["id"]: row for row in rows(self.candidates) if row["id"] in verdicts}
        return list(map(row_candidate, latest.values())), verdicts

    def _files(self) -> list[Path]:
        files = [self.stored.entries, self.stored.model, self.critic, *self.candidates, *self.verdicts]
        if training := self.training:
            files += [training.stored.entries, training.stored.model, *(part.path for part in training.pool)]
        return files

    def save(self) -> None:
        """Keep what the next run needs to resume, and remove the files that it does not."""
        with writing(self.folder / STATE) as temporary:
            temporary.write_bytes(TypeAdapter(Draft).dump_json(self))
        for path in {path for path in self.folder.glob("*-*") if path.is_file()} - set(self._files()):
            path.unlink()

    @staticmethod
    def adopt(left: Path, folder: Path) -> Draft | None:
        """Take over the draft that a stopped run left, if it is whole."""

        def moved(stored: Stored) -> Stored:
            return replace(stored, entries=folder / stored.entries.name, model=folder / stored.model.name)

        try:
            draft = TypeAdapter(Draft).validate_json((left / STATE).read_bytes())
            for name in {path.name for path in draft._files()}:
                (folder / name).unlink(missing_ok=True)
                (folder / name).hardlink_to(left / name)
            draft.stored, draft.critic = moved(draft.stored), folder / draft.critic.name
            draft.candidates = [folder / path.name for path in draft.candidates]
            draft.verdicts = [folder / path.name for path in draft.verdicts]
            load(draft.stored), Critic.load(draft.critic), draft.judged()
            if training := draft.training:
                load(stored := moved(training.stored))
                training.stored = stored
                for part in training.pool:
                    part.path = folder / part.path.name
                    if checksum(np.load(part.path, mmap_mode="r")) != part.checksum:
                        raise ValueError(f"{left / part.path.name} is damaged")
        except (OSError, ValueError, EOFError, BidforgeError) as error:
            if (left / STATE).exists():
                log.warning("bidforge: cannot resume from %s: %s", left, error)
            return None
        return draft
