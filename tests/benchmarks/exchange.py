"""CPU seconds for reading boards, dealing and exporting: `python tests/benchmarks/exchange.py [BOARDS]`."""

import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from bidforge.bridge.boards import boards_from
from bidforge.bridge.calls import parse_calls
from bidforge.exchange.comparing import compare
from bidforge.exchange.exporting import FORMATS, export
from bidforge.exchange.lin import lin_games
from bidforge.exchange.pbn import pbn_games
from bidforge.exchange.reading import read_boards
from bidforge.exchange.saving import save_text
from bidforge.simulation.dealing import Request, TooRare, deal_boards
from bidforge.solving.bank import shipped_bank
from bidforge.store.opening import shipped_database


def timed(label, work, *arguments):
    start, result = time.process_time(), None
    with suppress(TooRare):
        result = work(*arguments)
    print(f"{time.process_time() - start:6.2f} s  {label}", flush=True)
    return result


def main(count, folder):
    database = shipped_database()
    deal_boards(database, Request(auction=parse_calls("1NT"), convention="stayman"), 1, 0)  # loads the kernels
    for label, request in {
        "100 deals for New Minor Forcing": Request(convention="new minor forcing"),
        "100 deals for 1C P 1H P 1NT P 2D": Request(auction=parse_calls("1C P 1H P 1NT P 2D")),
        "giving up on 7NT P": Request(auction=parse_calls("7NT P")),
    }.items():
        timed(label, deal_boards, database, request, 100, 1)

    boards = boards_from(shipped_bank().sample(count // 20, 0), 20, 0)
    auctions = database.play(boards)
    for name, games in (("PBN", pbn_games), ("LIN", lin_games)):
        path = folder / name
        timed(f"write {len(boards):,} boards as {name}", save_text, path, games(boards, auctions, database))
        file = timed(f"read them ({path.stat().st_size / 1e6:.0f} MB)", read_boards, path)
    timed("compare them", compare, database, file)
    for format in FORMATS:
        timed(f"export {len(database.entries):,} entries as {format}", export, database, folder / format, format)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(int(sys.argv[1]) if sys.argv[1:] else 100_000, Path(temporary))
