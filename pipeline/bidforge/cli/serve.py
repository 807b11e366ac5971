"""`bidforge serve`: bids and explanations as JSON over HTTP."""

import argparse
import json
import re
import threading

from flask import Flask

from bidforge.cli.options import add_json, add_workspace, number
from bidforge.serve.app import create_app
from bidforge.serve.watching import Watcher
from bidforge.shards import log
from bidforge.web.guards import LOOPBACK
from bidforge.web.listening import listen

PORT = 8085  # BEN's, so that its clients need no change
THREADS = 2  # one is free while the other works through a batch; more only contend for the interpreter


def _origin(text: str) -> str:
    if not re.fullmatch(r"[a-z][a-z+.-]*://[\w.:\[\]-]+", origin := text.lower().rstrip("/")):
        raise argparse.ArgumentTypeError("must be a scheme and a host, as in http://localhost:3000")
    return origin


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=number(int, 0, 65535), default=PORT, help=f"default {PORT}; 0 takes a free one")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on; by default, loopback")
    parser.add_argument("--allow-host", action="append", default=[], metavar="NAME", help="answer to this name too")
    parser.add_argument(
        "--allow-origin", type=_origin, action="append", default=[], metavar="ORIGIN", help="let its pages call"
    )
    add_workspace(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    stop = threading.Event()

    def make_app() -> Flask:
        watcher = Watcher(args.workspace)
        threading.Thread(target=watcher.watch, args=(stop,), daemon=True).start()
        return create_app(lambda: watcher.answers, [args.host, *args.allow_host], args.allow_origin)

    def announce(url: str) -> None:
        if args.host not in LOOPBACK:
            log.warning("bidforge: there is no password: whoever can reach %s can read the database", args.host)
        example = f"Serving at {url}bid?hand=AK2.KQ2.A432.J32&auction=P+P (Ctrl-C stops)"
        print(json.dumps({"url": url}) if args.json else example, flush=True)

    try:
        listen(make_app, args.host, args.port, announce, THREADS)
    finally:
        stop.set()
