"""The command line. Each command is a module with `add_arguments(parser)` and `run(args)`, imported only when used."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from bidforge.errors import BidforgeError

BAD_INPUT, INTERRUPTED = 2, 130
COMMANDS = {
    "generate": "find gaps, propose entries, validate them and merge the good ones",
    "solve": "add solved random deals to the bank",
    "bid": "give the call for one hand",
    "explain": "say what each call of an auction shows, and list the entries for the next",
    "lint": "find faults in a system",
    "hands": "find test hands for the lines of a system that have none",
    "review": "accept, reject and edit candidates, in the browser or here",
    "check": "compare with a baseline, and fail on a regression",
    "audit": "list the calls that lose most on simulation",
    "match": "play a duplicate match",
    "compare": "bid the boards of a PBN or LIN file",
    "deal": "deal boards that meet conditions",
    "simulate": "compare calls or contracts by double dummy",
    "export": "write a snapshot",
    "import": "turn a spreadsheet of entries into a system file",
    "serve": "answer requests for bids and explanations over HTTP",
    "history": "list the versions of the database",
    "diff": "list the entries that differ between two versions",
    "rollback": "make an old version current again",
    "verify": "check every stored file",
    "gc": "remove files that nothing needs",
    "schedule": "run every night",
}


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):  # on Windows a pipe or a file would get a code page with no suit symbols
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="bidforge", description="Write, check and use a bridge bidding database.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, job in COMMANDS.items():
        command = commands.add_parser(name, help=job, description=f"{job[0].upper()}{job[1:]}.")
        if words[:1] == [name]:
            module = import_module(f"bidforge.cli.{name}")
            module.add_arguments(command)
    args = parser.parse_args(words)
    try:
        return module.run(args) or 0
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (BidforgeError, OSError) as error:
        print(f"bidforge: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("bidforge: stopped", file=sys.stderr)
        return INTERRUPTED
