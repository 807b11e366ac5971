"""The workspace: a folder of numbered versions, candidates, verdicts, run records and solved deals."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from bidforge.bidding.database import Database
from bidforge.bidding.model import Model
from bidforge.errors import BidforgeError
from bidforge.shards import DAMAGED, Damaged, log, read_shard, set_aside, shard_names, writing
from bidforge.store import master
from bidforge.store.candidates import Candidate, Verdict
from bidforge.store.ledger import CANDIDATES, VERDICTS, append, candidate_row, ledger, row_candidate
from bidforge.store.manifests import Conflict, Manifest, Note, list_versions, plain, read_manifest, write_manifest
from bidforge.store.parts import from_parts, scan
from bidforge.store.rollbacks import ROLLBACK, after_rollbacks
from bidforge.store.snapshots import shipped_database

if TYPE_CHECKING:
    from bidforge.solving.bank import Bank

__all__ = ["Conflict", "Manifest", "Note", "Workspace"]

FORMAT = 2  # 1 had no auction lists, and no candidate that is a whole list
MARKER = "workspace.json"
VERSIONS, MASTER, BANK, OPTIMA, RUNS, SCRATCH = "versions", "master", "bank", "optima", "runs", "scratch"
CHECKS, CRITIC, NIGHTS, REMOVED = "checks", "critic", "nights", "removed"
STORED = (
    MARKER,
    VERSIONS,
    MASTER,
    CANDIDATES,
    VERDICTS,
    BANK,
    OPTIMA,
    RUNS,
    SCRATCH,
    CHECKS,
    CRITIC,
    NIGHTS,
    REMOVED,
    DAMAGED,
)
_HARMLESS = re.compile(r"\..*|lost\+found|Thumbs\.db|desktop\.ini")  # in a folder that counts as empty
_CACHED = re.compile(r"\.lock|\..*\.partial|[\d-]+[0-9a-f]{24}\.parquet|.*\.tricks")
_RUN_ID = re.compile(r"\w[\w.+-]{0,99}")


def file_lock(path: Path) -> Any:
    """A lock that the system releases when its holder dies."""
    from filelock import FileLock  # slow to import, and a single bid does not need it

    return FileLock(path)


def _is_harmless(path: Path) -> bool:
    """Deals and optima can be stored before anything marks the workspace. Another's folder of that name is not."""
    if path.name in (BANK, OPTIMA) and path.is_dir():
        names = [child.name for child in path.iterdir()]
        return bool(names) and all(map(_CACHED.fullmatch, names))
    return bool(_HARMLESS.fullmatch(path.name))


class Workspace:
    """Readers need no lock, and a writer that dies at any moment leaves the old version or the new one."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path).expanduser().absolute()
        if self.path.exists() and not self.path.is_dir():
            raise BidforgeError(f"{self.path} is a file, and a workspace is a folder")
        children = list(self.path.iterdir()) if self.path.exists() else []
        self._format = 0
        self._known: tuple[pl.DataFrame, int, pl.DataFrame] | None = None
        if (self.path / MARKER).exists():
            self._format = self._marker()["format"]
        elif not all(map(_is_harmless, children)):
            raise BidforgeError(f"{self.path} is not empty and not a workspace (it has no {MARKER}): use a new folder")

    def __str__(self) -> str:
        return str(self.path)

    def _marker(self) -> dict[str, int]:
        """The format, and since format 2 the newest version, by which a lost manifest is noticed."""
        try:
            stored = dict(json.loads((self.path / MARKER).read_bytes()))
            marker = {"format": int(stored["format"])}
            if marker["format"] <= FORMAT and "newest" in stored:
                marker["newest"] = int(stored["newest"])
        except FileNotFoundError:
            return {"format": 0, "newest": 0}
        except ValueError, KeyError, TypeError, OverflowError:
            raise Damaged(f'{self.path / MARKER} is damaged: it should read {{"format": {FORMAT}}}') from None
        if marker["format"] > FORMAT:
            raise BidforgeError(
                f"{self.path} has workspace format {marker['format']}, which is newer than this bidforge reads "
                f"({FORMAT}): upgrade bidforge"
            )
        return marker

    def _mark(self) -> None:
        with writing(self.path / MARKER) as temporary:
            temporary.write_text(json.dumps({"format": FORMAT, "newest": self.current()}) + "\n")
        self._format = FORMAT

    def folder(self, name: str = "") -> Path:
        """A folder to write in. The first use marks the workspace as one, of this format."""
        if self._format < FORMAT or not (self.path / MARKER).exists():
            self._mark()
        (self.path / name).mkdir(parents=True, exist_ok=True)
        return self.path / name

    def lock(self) -> AbstractContextManager:
        """Held while a version is written, so that gc cannot take its shards before the manifest names them."""
        return file_lock(self.folder() / ".versions.lock")

    # Versions

    @property
    def exists(self) -> bool:
        """Whether it has a version of its own."""
        return self.current() > 0

    def current(self) -> int:
        """The newest version, or 0 while the workspace stands for the shipped database."""
        marked = self._marker().get("newest")
        listed = max(list_versions(self.path / VERSIONS), default=0)
        if marked is None:  # in format 1, only its shards show that there was a version
            return listed or int(bool(shard_names(self.path / MASTER)))
        return max(listed, marked)

    def lost(self) -> list[int]:
        """The versions whose manifest is gone."""
        current = self.current()
        return sorted(set(range(1, current + 1)) - set(list_versions(self.path / VERSIONS)))

    def kept(self) -> list[int]:
        """The versions that gc has not removed, oldest first."""
        return [version for version, removed in list_versions(self.path / VERSIONS).items() if not removed]

    def manifest(self, version: int | None = None) -> Manifest:
        current = self.current()
        version = current if version is None else version
        if not 1 <= version <= current:
            versions = f"its versions are 1 to {current}" if current else "it has none yet"
            raise BidforgeError(f"{self.path} has no version {version}: {versions}")
        with self._explained(version):
            return read_manifest(self.path / VERSIONS, version)

    def history(self) -> list[Manifest]:
        """Every version, oldest first."""
        manifests = []
        for version in list_versions(self.path / VERSIONS):
            try:
                manifests.append(read_manifest(self.path / VERSIONS, version))
            except Damaged as error:
                log.warning("bidforge: %s", error)
        return manifests

    def database(self, version: int | None = None) -> Database:
        version = self.current() if version is None else version
        if version == 0:
            return shipped_database()
        manifest = self._kept(version)
        with self._explained(version):
            parts = master.read_parts(self.path / MASTER, manifest)
            model = master.read_model(self.path / MASTER, manifest)
        info = {"version": version, "system": manifest.system, "switches": manifest.switches}
        return from_parts(parts, model, manifest.scoring, info)

    def create(
        self,
        database: Database,
        system: str,
        switches: Mapping[str, bool] | None = None,
        note: Note | None = None,
    ) -> int:
        """Write the first version. Raises Conflict if there is one."""
        with self.lock():
            if self.exists:
                raise Conflict(f"{self.path} already holds a database")
            return self._write_whole(database, system, switches, note)

    def ensure(self) -> int:
        """The current version, after copying in the shipped database if there is none."""
        with self.lock():
            if not self.exists:
                shipped = shipped_database()
                self._write_whole(shipped, "sayc", shipped.info.get("switches"), Note(restored="the shipped database"))
            return self.current()

    def commit(
        self,
        parent: int,
        put: pl.DataFrame,
        drop: Sequence[str] = (),
        model: Model | None = None,
        note: Note | None = None,
        system: str | None = None,
        switches: Mapping[str, bool] | None = None,
        scoring: str | None = None,
    ) -> int:
        """Make the next version: `put` adds entries or replaces those with its ids. What is not given stays."""
        with self.lock():
            if parent != self.current():
                raise Conflict(f"version {parent} is no longer current: version {self.current()} is")
            old = self.manifest(parent)
            with self._explained(parent):
                if model is None:
                    read_shard(self.path / MASTER / old.model)
                changed = master.write_changes(self.path / MASTER, old, put, drop)
            return self._publish(
                changed,
                note,
                model=old.model if model is None else master.write_model(self.path / MASTER, model),
                system=old.system if system is None else system,
                switches=dict(old.switches if switches is None else switches),
                scoring=scoring or old.scoring,
            )

    def rollback(self, version: int) -> int:
        """Make an old version current, as a new version that shares its shards."""
        self.manifest(version)  # so that a mistake creates no folder
        with self.lock():
            old = self._kept(version)
            with self._explained(version):
                self.check_shards(old)
            return self._publish(old, Note(restored=f"version {version}"), put=0, dropped=0)

    def restore(self, database: Database, source: str) -> int:
        """Make a whole database current, as a new version that needs nothing from the earlier ones."""
        with self.lock():
            system, switches = database.info.get("system", "sayc"), database.info.get("switches")
            followed = [m.system for m in self.history() if Path(m.system).is_absolute()]
            # A snapshot names a user's system file without its folder. This workspace may know where that is.
            system = next((path for path in reversed(followed) if Path(path).name == system), system)
            return self._write_whole(database, system, switches, Note(restored=source))

    def check_shards(self, manifest: Manifest) -> None:
        for name in manifest.shards:
            read_shard(self.path / MASTER / name)

    def _write_whole(
        self, database: Database, system: str, switches: Mapping[str, bool] | None, note: Note | None
    ) -> int:
        manifest = Manifest(
            version=0,
            parent=0,
            system=str(system),
            switches=dict(switches or {}),
            scoring=database.scoring,
            note=Note(),
            entries=len(database.entries),
            base=master.write_base(self.path / MASTER, database.entries),
            changes=[],
            model=master.write_model(self.path / MASTER, database.model),
        )
        return self._publish(manifest, note)

    def _publish(self, manifest: Manifest, note: Note | None, **changes: Any) -> int:
        parent = self.current()
        changes |= {"version": parent + 1, "parent": parent, "time": datetime.now(UTC), "note": note or Note()}
        write_manifest(self.path / VERSIONS, replace(manifest, **changes))
        with suppress(BidforgeError):  # the version is made, even if the disk is now full
            self._mark()
        return parent + 1

    def _kept(self, version: int) -> Manifest:
        manifest = self.manifest(version)
        if manifest.removed:
            raise BidforgeError(f"version {version} of {self.path} was removed by gc")
        return manifest

    @contextmanager
    def _explained(self, version: int) -> Iterator[None]:
        try:
            yield
        except Damaged as error:
            raise Damaged(f"version {version} cannot be read: {error}. {self.way_forward()}") from None

    def way_forward(self) -> str:
        """What to do about a damaged version."""
        for version, removed in reversed(list_versions(self.path / VERSIONS).items()):
            try:
                shards = read_manifest(self.path / VERSIONS, version).shards
            except Damaged:
                continue
            if not removed and all((self.path / MASTER / name).exists() for name in shards):
                if version == self.current():
                    return "The current version does not need it"
                return f"Put back a good copy, or go on with `bidforge rollback {version}`"
        return "Put back a good copy, or go on with `bidforge rollback SNAPSHOT` or `bidforge rollback shipped`"

    # Candidates

    def add_candidates(self, candidates: Iterable[Candidate]) -> None:
        append(self.folder(CANDIDATES), map(candidate_row, candidates))

    def add_verdicts(self, verdicts: Iterable[Verdict]) -> None:
        append(self.folder(VERDICTS), map(vars, verdicts))

    def candidates(self) -> pl.LazyFrame:
        """One row a candidate, oldest first: its own fields, its entry's, and those of the verdict that stands.

        Names that would clash are `entry_id`, `entry_boards`, `entry_gain`, `entry_margin` and `verdict_parent`.
        `expected_gain` is frequency times gain. Without a verdict, `verdict`, `verdict_parent` and `time` are null.
        """
        return self._standing().lazy()

    def _standing(self) -> pl.DataFrame:
        """Kept until a verdict or a version is added."""
        stored, current = ledger(self.path).joined(), self.current()
        if stored.is_empty() or not current:
            return stored
        known = self._known
        if known is None or known[0] is not stored or known[1] != current:
            rows, history = stored, self.history()
            if any(manifest.note.restored and manifest.parent for manifest in history):
                with self._explained(current):
                    entries = scan(master.read_parts(self.path / MASTER, self.manifest(current)))
                rows = after_rollbacks(stored, ledger(self.path).verdicts(), history, entries)
            known = self._known = (stored, current, rows)
        return known[2]

    def load_candidates(self, ids: Iterable[str]) -> list[Candidate]:
        """In the order asked for."""
        ids = list(ids)
        rows = self.candidates().filter(pl.col("id").is_in(pl.Series(ids, dtype=pl.String).implode())).collect()
        found = {row["id"]: row_candidate(row) for row in rows.iter_rows(named=True)}
        if missing := [name for name in ids if name not in found]:
            raise BidforgeError(f"there is no candidate {missing[0][:60]!r} in {self.path}")
        return [found[name] for name in ids]

    def verdicts(self, candidate_id: str) -> list[Verdict]:
        """Every verdict on one candidate, oldest first."""
        rows = ledger(self.path).verdicts().filter(pl.col("candidate") == candidate_id)
        since = self._standing().filter(id=candidate_id, by=ROLLBACK).drop("parent")
        since = since.rename({"id": "candidate", "verdict_parent": "parent"}).select(rows.columns)
        return [Verdict(**row) for row in [*rows.iter_rows(named=True), *since.iter_rows(named=True)]]

    # Runs

    def save_run(self, run_id: str, record: Mapping[str, Any]) -> None:
        """Store a run's record, with its `run` and `time`, in place of any earlier one."""
        record = {"run": run_id, "time": datetime.now(UTC).isoformat(), **record}
        with writing(self.folder(RUNS) / f"{_checked_run(run_id)}.json") as temporary:
            temporary.write_text(json.dumps(record, indent=1, default=plain) + "\n")

    def runs(self) -> list[dict[str, Any]]:
        """The records of the runs, oldest first."""
        records = []
        for path in (self.path / RUNS).glob("*.json"):
            try:
                records.append(read_run(path))
            except Damaged as error:
                log.warning("bidforge: %s; going on without it", error)
        return sorted(records, key=lambda record: str(record.get("time")))

    def scratch(self, run_id: str) -> Path:
        """A run's folder for work in hand. The run removes it; if the run is killed, it stays for the next."""
        return self.folder(f"{SCRATCH}/{_checked_run(run_id)}")

    @contextmanager
    def running(self, run_id: str) -> Iterator[None]:
        """Mark a run as live: gc spares its scratch folder, and every version from the current one on."""
        with ExitStack() as held:
            with self.lock():
                held.enter_context(file_lock(self.folder(SCRATCH) / f".{self.current()}.{_checked_run(run_id)}.live"))
            yield

    def live_runs(self) -> dict[str, int]:
        """The runs that are inside `running`, each with the version that was current when it began."""
        live = {}
        for path in (self.path / SCRATCH).glob(".*.live"):
            try:
                with file_lock(path).acquire(blocking=False):
                    pass
            except TimeoutError:
                version, run_id = path.stem[1:].split(".", 1)
                live[run_id] = int(version)
        return live

    def abandoned_runs(self) -> list[str]:
        """Runs that left a scratch folder and are not live, oldest first: the next run can resume from them."""
        folders = [path for path in (self.path / SCRATCH).glob("*") if path.is_dir()]
        live = self.live_runs()
        return [path.name for path in sorted(folders, key=lambda path: path.stat().st_mtime) if path.name not in live]

    # Solved deals

    @property
    def bank(self) -> Bank:
        from bidforge.solving.bank import Bank  # a single bid does not need it

        return Bank(self.path / BANK)

    @property
    def optima(self) -> Path:
        """The cache for `ten_deal_optimum`."""
        return self.path / OPTIMA


def read_run(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except ValueError, TypeError:
        raise set_aside(path, "it is not JSON") from None


def _checked_run(run_id: str) -> str:
    if not _RUN_ID.fullmatch(run_id):
        raise BidforgeError(f"{run_id[:60]!r} cannot name a run: use letters, digits, dots and dashes")
    return run_id
