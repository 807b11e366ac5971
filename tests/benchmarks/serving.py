"""Requests a second that `bidforge serve` answers on loopback: python tests/benchmarks/serving.py [WORKSPACE]

The questions are the decisions of self-play, each with a new hand. Times are by the clock, and the server's CPU.
"""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import psutil

from bidforge import Bidder

REQUESTS = 5000


def questions(place, seed):
    found = []
    for dealer, deal, auction in Bidder.open(place).bid_random(1200, seed)["dealer", "deal", "auction"].iter_rows():
        hands, calls, first = deal[2:].split(), auction.split(), "NESW".index(dealer)
        found += [{"hand": hands[(first + n) % 4], "auction": " ".join(calls[:n])} for n in range(len(calls))]
    return found


def send(port, requests):
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    for path, body in requests:
        connection.request("POST" if body else "GET", path, body)
        response = connection.getresponse()
        response.read()
        assert response.status == 200


def measure(name, server, port, requests, count, clients=1):
    used, began = sum(server.cpu_times()[:2]), time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(send, [port] * clients, [requests[n::clients] for n in range(clients)]))
    used, took = sum(server.cpu_times()[:2]) - used, time.perf_counter() - began
    print(f"{name:36}{count / used:9,.0f} per CPU second{count / took:9,.0f} per second")


def main(place="sayc"):
    def singles(seed, **more):
        return [(f"/bid?{urlencode(question | more)}", None) for question in questions(place, seed)[:REQUESTS]]

    def batch(path, seed):
        return [(path, json.dumps(questions(place, seed)[:10_000]))]

    command = [sys.executable, "-c", "from bidforge.cli import main; main()", "serve", "--port", "0", "--json"]
    with subprocess.Popen([*command, "--workspace", place], stdout=subprocess.PIPE) as process:
        try:
            at = psutil.Process(process.pid), urlsplit(json.loads(process.stdout.readline())["url"]).port
            measure("single, from a cold start", *at, singles(1), REQUESTS)
            measure("single, new boards", *at, singles(2), REQUESTS)
            measure("single, new boards, four clients", *at, singles(3), REQUESTS, clients=4)
            measure("single, brief", *at, singles(4, brief="true"), REQUESTS)
            measure("batch of 10,000", *at, batch("/bid", 5), 10_000)
            measure("batch of 10,000, brief", *at, batch("/bid?brief=true", 6), 10_000)
        finally:
            process.kill()


if __name__ == "__main__":
    main(*sys.argv[1:])
