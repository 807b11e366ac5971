"""Rebuild something that ships in data/, in place. data/README.md says what each takes."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl

from bidforge.bidding.entry import to_frame
from bidforge.files import atomic
from bidforge.generate.critic import SHIPPED_CRITIC
from bidforge.generate.preparing import failed_auctions, failures_file
from bidforge.jobs.runner import InProcess
from bidforge.simulation import estimator, network
from bidforge.solving.bank import SHIPPED_BANK, Bank, shipped_bank, write_deals
from bidforge.solving.filling import fill
from bidforge.store.following import follow_system
from bidforge.store.snapshots import SHIPPED_DATABASES, shipped_database, write_snapshot
from bidforge.store.workspace import CRITIC, Workspace
from bidforge.systems.loading import SHIPPED_SYSTEMS
from bidforge.validate.evidence import Trial
from bidforge.validate.merging import renew_test_hands

MINUTES = {"sayc": 120, "2over1": 5, "goren": 35}
BANK_DEALS = 50_000


def ship(workspace: Workspace) -> None:
    """A workspace's current version becomes the shipped database of its system. SAYC's critic goes with it."""
    system = workspace.manifest().system
    if system not in SHIPPED_SYSTEMS or workspace.manifest().switches:
        raise SystemExit(f"{workspace} does not follow a shipped system as it stands")
    write_snapshot(workspace.database(), SHIPPED_DATABASES / f"{system}.parquet")
    failures_file(system).write_text(json.dumps(failed_auctions(workspace), indent=0, sort_keys=True) + "\n")
    if system == "sayc" and (workspace.path / CRITIC).is_dir():
        shutil.rmtree(SHIPPED_CRITIC)
        shutil.copytree(workspace.path / CRITIC, SHIPPED_CRITIC)


def renew_hands(workspace: Workspace, scratch: Path) -> None:
    """The book may have taken the test hands of generated entries, or left some entries none at all."""
    trial = Trial(InProcess(), scratch, workspace.bank.validation(), 30, seed=0)
    renewed, dead = renew_test_hands(workspace.database(), trial, pl.lit(True), handless=False)
    if renewed:
        workspace.commit(workspace.current(), to_frame(entry for entry in renewed if entry.id not in dead), dead)


def books(folder: Path) -> None:
    for system in SHIPPED_SYSTEMS:
        workspace = Workspace(folder / system)
        workspace.create(shipped_database(system), system)
        if follow_system(workspace) > 1:
            note = workspace.manifest().note
            renew_hands(workspace, folder)
            ship(workspace)
            print(f"{system}: book {note.book}; auction lists set aside: {len(note.set_aside or ()):,}")


def database(system: str, folder: Path) -> None:
    """Every system goes on from the shipped SAYC database, and keeps the auction lists that suit its book."""
    options = ["--system", system, "--minutes", str(MINUTES[system]), "--workspace", str(folder)]
    Workspace(folder).ensure()
    subprocess.run([sys.executable, str(Path(__file__).with_name("generate.py")), *options], check=True)
    ship(Workspace(folder))


def bank(folder: Path) -> None:
    solved = Bank(folder)
    fill(solved, BANK_DEALS, 1, os.cpu_count() or 1, progress=lambda added: print(f"{added:,} deals", file=sys.stderr))
    write_deals(solved.everything()[len(shipped_bank()) :], SHIPPED_BANK)


def trick_estimator() -> None:
    weights = estimator.train(shipped_bank().sample(len(shipped_bank()), seed=0))  # all but the validation deals
    with atomic(estimator.ESTIMATOR_FILE) as temporary:
        network.to_frame(weights).write_parquet(temporary)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=[*MINUTES, "books", "ship", "bank", "estimator"])
    parser.add_argument("workspace", nargs="?", type=Path, help="the one to ship")
    args = parser.parse_args()
    if (args.what == "ship") != bool(args.workspace):
        parser.error("give a workspace with ship, and with nothing else")
    with tempfile.TemporaryDirectory() as scratch:
        match args.what:
            case "ship":
                ship(Workspace(args.workspace))
            case "books":
                books(Path(scratch))
            case "bank":
                bank(Path(scratch))
            case "estimator":
                trick_estimator()
            case system:
                database(system, Path(scratch))
