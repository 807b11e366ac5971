"""Strength against CPU minutes: `python tests/benchmarks/strength.py WORKSPACE EPBOT_LIBRARY DEALS_FILE`.

It plays the book, and each version that the workspace's runs merged, against EPBot and against the row before.
The deals must be ones that no run has seen.
"""

import sys
from pathlib import Path

from bidforge.match.duplicate import play_match
from bidforge.match.engines import EPBot
from bidforge.match.gap_figures import usual_figures
from bidforge.match.sources import file_boards
from bidforge.store.workspace import Workspace

ENGINE_BOARDS, OWN_BOARDS = 14_000, 140_000


def main(folder, library, deals):
    workspace, engine = Workspace(folder), EPBot(library)
    few, many = (file_boards(Path(deals), count, 0, print).boards for count in (ENGINE_BOARDS, OWN_BOARDS))
    runs = sorted(workspace.runs(), key=lambda run: run["run"])
    points, wall, cpu = [(0, 0, runs[0]["parent"])], 0, 0
    for run in runs:
        points += [(wall + merge["seconds"], cpu + merge["task_seconds"], merge["version"]) for merge in run["merges"]]
        wall, cpu = wall + run["seconds"], cpu + run["task_seconds"]

    print("| Minutes | CPU minutes | Auction lists | Plain | Against EPBot | Doubled | Against the row above |")
    before = None
    for seconds, task_seconds, version in points:
        database = workspace.database(version)
        match, lists = play_match(database, engine, few), database.entries.filter(scope="list")["key"].n_unique()
        entries = f"{lists:,} | {usual_figures(database)['plain']:.0%}"
        step = f"{play_match(database, before, many).result():+.2f}" if before else ""
        strength = f"{match.result():+.2f} | {match.result(punish=True).mean:+.2f}"
        print(f"| {seconds / 60:.1f} | {task_seconds / 60:.1f} | {entries} | {strength} | {step} |", flush=True)
        before = database

    print(f"{sum(run['tried'] for run in runs):,} candidates were validated in {cpu / 60:.1f} CPU minutes")
    for row in workspace.candidates().group_by("scope", "verdict", "shown").len().sort("len").collect().iter_rows():
        print(*filter(None, row), sep=", ")


if __name__ == "__main__":
    main(*sys.argv[1:])
