"""Open, bid, merge and export at scale: `python tests/benchmarks/scale.py 800000`.

Each database is the shipped one plus made-up auction lists: eight entries each, with four conditions, a test hand and
evidence. They cover the auctions that self-play reaches first, so the matcher really tries them.
Each step runs in a new process, and is timed after its imports.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from bidforge.bidding.entry import (
    EMPTY_LIST_KEY,
    ENTRY_SCHEMA,
    EXACT,
    KEY_MASK,
    KEY_MULTIPLIER,
    LIST_ORDER,
    Entry,
    entry_row,
)
from bidforge.bridge.auction import CONTRACT
from bidforge.bridge.auctions import Auctions, auction_texts, deal_texts
from bidforge.bridge.boards import random_boards, random_hands
from bidforge.bridge.calls import CALL_NAMES, FIRST_BID
from bidforge.exchange.exporting import export as write
from bidforge.generate.profile import Profile, Work
from bidforge.generate.run import generate
from bidforge.jobs.runner import InProcess
from bidforge.review.desk import Desk
from bidforge.store.opening import open_database, shipped_database
from bidforge.store.snapshots import write_snapshot
from bidforge.store.workspace import Workspace
from bidforge.web.app import create_app

EACH, LONGEST, BOARDS = 8, 12, 100_000
FEATURES = ["hcp", "losers", "controls", *(f"{suit}.length" for suit in ("spades", "hearts", "diamonds", "clubs"))]


def auction_table(calls, lengths):
    """The text and key of the first `lengths` calls of each row."""
    used = np.arange(LONGEST) < lengths[:, None]
    keys = np.full(len(calls), EMPTY_LIST_KEY, np.int64)
    for place in range(LONGEST):
        keys = np.where(used[:, place], (keys + calls[:, place] + 1) * KEY_MULTIPLIER & KEY_MASK, keys)
    starts = np.concatenate([[0], np.cumsum(lengths)])
    texts = auction_texts(Auctions(calls[used], np.empty(0), starts, np.zeros(len(calls), CONTRACT)))
    return pl.DataFrame({"where": texts, "key": keys})


def auctions(count, rng):
    played = shipped_database().play(random_boards(BOARDS, rng))
    calls = played.calls.take(played.starts[:-1, None] + np.arange(LONGEST), mode="clip")
    reached = auction_table(calls, rng.integers(np.diff(played.starts).clip(max=LONGEST)))
    least = np.arange(LONGEST) % 3 == 2  # a step of 0 is a pass, and three would end the auction
    steps = rng.integers(least, 4, (3 * count, LONGEST)).astype(np.uint8)
    calls = ((FIRST_BID - 1 + np.cumsum(steps, axis=1, dtype=np.uint8)).clip(max=39) * (steps > 0)).astype(np.uint8)
    made_up = auction_table(calls, np.full(len(calls), LONGEST))
    return (
        pl.concat([reached, made_up])
        .filter(pl.col("where").str.contains(r"^\d"), ~pl.col("key").is_in(shipped_database().entries["key"].implode()))
        .unique("key", keep="first", maintain_order=True)
        .head(count)
    )


def made_up_entries(count, seed):
    rng = np.random.default_rng(seed)
    places = auctions(count // EACH + 1, rng)
    lows = rng.integers(2, 7, 4 * count).astype(float)
    features = pl.Series(FEATURES, dtype=pl.Categorical).gather(rng.integers(len(FEATURES), size=4 * count))
    conditions = pl.DataFrame({"feature": features, "low": lows, "high": lows + rng.integers(3, size=4 * count)})
    ids = np.frombuffer(b"0123456789abcdef", np.uint8)[rng.integers(16, size=(count, 12), dtype=np.uint8)]
    ids[:, :6] = np.frombuffer(b"0123456789abcdef", np.uint8)[
        rng.permutation(count)[:, None] >> np.arange(0, 24, 4) & 15
    ]
    frame = places[rng.permutation(count) // EACH].with_columns(
        id=pl.Series(ids.view("S12").ravel()).cast(pl.String),
        order=LIST_ORDER + rng.random(count),
        call=pl.Series(list(CALL_NAMES.values())).gather(rng.integers(23, size=count)),
        conditions=conditions.to_struct().reshape((count, 4)).arr.to_list(),
        test_hand=deal_texts(random_hands(count, rng)).str.slice(2, 16),
        test_auction="where",
        boards=rng.integers(10, 500, count),
        gain=rng.random(count).round(3),
        margin=rng.random(count).round(3),
    )
    same = entry_row(Entry(id="", tier=EXACT, order=0, scope="list", where="", call="P", origin="generated"))
    return frame.select(
        name if name in frame.columns else pl.lit(same[name], kind).alias(name) for name, kind in ENTRY_SCHEMA.items()
    )


def timed(work):
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    return result, f"{time.perf_counter() - wall:.2f} s ({time.process_time() - cpu:.2f} CPU)"


def rates(*databases):
    """Boards per CPU second: the best of three turns each, on boards that none has seen."""
    seconds = np.zeros((3, len(databases)))
    for turn, place in np.ndindex(seconds.shape):
        boards = random_boards(BOARDS, [2, turn])
        start = time.process_time()
        databases[place].play(boards)
        seconds[turn, place] = time.process_time() - start
    return BOARDS / seconds.min(0)


def create(folder, count):
    shipped = shipped_database()
    database = replace(shipped, entries=pl.concat([shipped.entries, made_up_entries(count - len(shipped.entries), 1)]))
    _, took = timed(lambda: Workspace(folder / "workspace").create(database, "sayc"))
    size = sum(path.stat().st_size for path in folder.rglob("*.parquet"))
    return f"{took}, {size / 1e6:.0f} MB on disk"


def merge(folder, count):
    workspace = Workspace(folder / "workspace")
    some = pl.read_parquet(workspace.path / "master" / workspace.manifest().base[-1]).sample(1000, seed=1)
    put = pl.concat([made_up_entries(600, 2), some.head(300).with_columns(pl.col("order") + 1)])
    return timed(lambda: workspace.commit(1, put, some["id"].tail(100).to_list()))[1]


def open_and_bid(folder, count):
    def open_():
        database = open_database(folder / "workspace")
        assert len(database.index.rules) == count + 500
        return database

    database, took = timed(open_)
    entry = timed(lambda: database.entry(count // 2))[1]
    ours, usual = rates(database, shipped_database())
    return f"{took}; one entry {entry}; {ours:,.0f} boards per CPU second, {ours / usual:.0%} of the shipped one's"


def export(folder, count, format="parquet"):
    path = folder / f"snapshot.{format}"
    took = timed(lambda: write_snapshot(open_database(folder / "workspace"), path, format))[1]
    return f"{took}, {path.stat().st_size / 1e6:.0f} MB"


def open_snapshot(folder, count):
    return timed(lambda: open_database(folder / "snapshot.parquet").index)[1]


def export_sqlite(folder, count):
    return export(folder, count, "sqlite")


def review(folder, count):
    client = create_app(Desk(Workspace(folder / "workspace"))).test_client()
    pages = ("/explore", "/explore?auction=1S+2H", "/queue", "/conventions")
    return "; ".join(f"{page} {timed(lambda page=page: client.get(page))[1]}" for page in pages)


def run(folder, count):
    """One round of ten lists, with its merge."""
    profile = Profile(work=Work(rounds=1, lists=10), seed=1)
    return timed(lambda: generate(Workspace(folder / "workspace"), profile, InProcess(), str, time.monotonic()))[1]


def export_text(folder, count):
    database = open_database(folder / "workspace")
    formats = ("html", "bml", "bboalert", "dealer", "csv")
    return "; ".join(f"{name} {timed(lambda name=name: write(database, folder / name, name))[1]}" for name in formats)


def report(step, folder, count):
    result = step(folder, count)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{count:>11,} {step.__name__:14} {result}; peak {peak:.1f} GB", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--all", action="store_true", help="also export to SQLite and as text, which is slow")
    args = parser.parse_args()
    for size in args.sizes:
        with tempfile.TemporaryDirectory() as temporary:
            for step in (
                create,
                merge,
                open_and_bid,
                export,
                open_snapshot,
                review,
                run,
                *[export_sqlite, export_text] * args.all,
            ):
                process = multiprocessing.get_context("spawn").Process(
                    target=report, args=(step, Path(temporary), size)
                )
                process.start()
                process.join()
                if process.exitcode:
                    raise SystemExit(1)
