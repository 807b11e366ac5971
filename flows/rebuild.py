"""Rebuild something that ships in data/, in place. data/README.md says what each takes."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from bidforge.files import DATA, atomic
from bidforge.generate.critic import SHIPPED_CRITIC
from bidforge.simulation import estimator, network
from bidforge.solving.bank import SHIPPED_BANK, Bank, shipped_bank, write_deals
from bidforge.solving.filling import fill
from bidforge.store.snapshots import write_snapshot
from bidforge.store.workspace import Workspace

MINUTES = {"sayc": 30, "2over1": 5, "goren": 5}
BANK_DEALS = 50_000


def ship(workspace: Workspace, system: str) -> None:
    write_snapshot(workspace.database(), DATA / "databases" / f"{system}.parquet")
    if system == "sayc":
        shutil.rmtree(SHIPPED_CRITIC)
        shutil.copytree(workspace.path / "critic", SHIPPED_CRITIC)


def database(system: str, folder: Path) -> None:
    """SAYC starts from its book alone, and the other systems from the shipped SAYC database."""
    options = ["--system", system, "--minutes", str(MINUTES[system]), "--seed", "1", "--workspace", str(folder)]
    if system == "sayc":
        options.append("--from-scratch")
    else:
        Workspace(folder).ensure()
    subprocess.run([sys.executable, str(Path(__file__).with_name("generate.py")), *options], check=True)
    ship(Workspace(folder), system)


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
    parser.add_argument("what", choices=[*MINUTES, "bank", "estimator"])
    what = parser.parse_args().what
    with tempfile.TemporaryDirectory() as scratch:
        if what == "estimator":
            trick_estimator()
        elif what == "bank":
            bank(Path(scratch))
        else:
            database(what, Path(scratch))
