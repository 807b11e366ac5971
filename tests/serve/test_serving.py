import json
import subprocess
import sys
from dataclasses import replace
from urllib.request import ProxyHandler, build_opener

import pytest

from bidforge import Bidder
from bidforge.bridge.boards import random_boards
from bidforge.bridge.calls import format_calls
from bidforge.bridge.cards import BIDDER_VULNERABILITY, format_hand
from bidforge.exchange.exporting import export
from bidforge.serve.answers import Answers
from bidforge.serve.app import MAX_BATCH, create_app
from bidforge.serve.watching import Watcher
from bidforge.store.workspace import Workspace

HAND = "AK2.KQ2.A432.J32"
PAGE = "http://localhost:3000"


@pytest.fixture(scope="module")
def small(database_of):
    return database_of(
        ("", "2C", {"vulnerable": (1, 1), "they_vulnerable": (0, 0)}, {"artificial": True, "alert": True}),
        ("", "1D", {"matchpoints": (1, 1)}),
        ("", "1NT", {"hcp": (15, 17)}, {"explanation": "Balanced", "source": "/home/ann/my.bids:3"}),
        ("1NT", "X", {"hcp": (15, 37)}),
        ("1NT X", "XX", {"hcp": (15, 37)}),
    )


@pytest.fixture(scope="module")
def client(small):
    answers = Answers(small)
    return create_app(lambda: answers, origins=[PAGE]).test_client()


def test_one_bid_and_its_working(client):
    answer = client.get(f"/bid?hand={HAND}&auction=P+P&vul=they").json
    assert (answer["call"], answer["entry"]["id"], answer["shows"]["explanation"]) == ("1NT", "e3", "Balanced")
    assert answer["entry"]["source"] == "my.bids:3"
    details = client.post("/bid?details=true", json={"hand": HAND}).json
    assert [miss["feature"] for miss in details["why"]] == ["vulnerable", "matchpoints"]
    assert details["features"]["hcp"] == 17


def test_a_batch_bids_as_the_library_does(shipped):
    answers, bidder, boards = Answers(shipped), Bidder(shipped), random_boards(20, 1)
    auctions = shipped.play(boards)
    questions = [
        {"hand": format_hand(hands[n % 4]), "auction": format_calls(calls[:n]), "vul": BIDDER_VULNERABILITY[n % 4]}
        for hands, calls in zip(boards.hands, map(auctions.calls_of, range(20)), strict=True)
        for n in range(len(calls))
    ]
    client = create_app(lambda: answers).test_client()
    choices = [bidder.bid(**question) for question in questions]
    full, brief = (client.post(path, json=questions).json["results"] for path in ("/bid", "/bid?brief=true"))
    assert [answer["shows"]["text"] for answer in full] == [str(choice.shows) for choice in choices]
    assert brief == [{"call": str(choice.call)} for choice in choices]


def test_a_bad_question_spoils_no_other(client):
    results = client.post("/bid", json=[{"hand": "AK"}, {"hand": HAND}, 7, {"hand": HAND, "auction": []}]).json
    assert [result.get("call") or "error" in result for result in results["results"]] == [True, "1NT", True, True]


def test_explanations(client):
    answer = client.get("/explain?auction=1NT&details=true").json
    assert (answer["calls"][0]["ranges"]["hcp"], answer["entries"][0]["call"]) == ([15, 17], "X")
    results = client.post("/explain", json=[{"auction": "P P P P"}] * (MAX_BATCH // 4 + 1)).json["results"]
    assert results[-2]["over"] and "at most 10,000 calls" in results[-1]["error"]


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("/bid", None, 400, "'hand' is missing"),
        (f"/bid?hand={HAND}&auctoin=1S", None, 400, "did you mean 'auction'"),
        (f"/bid?hand={HAND}&auction=1S+1C", None, 400, "illegal auction"),
        (f"/bid?hand={HAND}&auction=P+P+P+P", None, 400, "already over"),
        (f"/bid?hand={HAND}&vul=NS", None, 400, "not a vulnerability"),
        ("/bid?vul=we", json.dumps({"hand": HAND}), 400, "cannot be in the address"),
        ("/bid", "{", 400, "not JSON"),
        ("/bid", b"\xff\xfe\xfd", 400, "not JSON"),
        pytest.param("/bid", "[" * 100_000, 400, "not JSON", id="nested"),
        pytest.param("/bid", json.dumps([0] * (MAX_BATCH + 1)), 400, "at most 10,000", id="many"),
        pytest.param("/bid", " " * (2 << 20), 413, "exceeds", id="large"),
        ("/lead", None, 404, "not found"),
        (f"/bid?hand={HAND}&ctx=1N&seat=S&dealer=N", None, 400, "not S's turn"),
        (f"/bid?hand={HAND}&ctx=1N--2&seat=S&dealer=N", None, 400, "two characters a call"),
        (f"/bid?hand={HAND}&ctx=&seat=N&dealer=N&ourSystem=ACOL", None, 400, "'ACOL' is not known"),
    ],
)
def test_faults_are_named(client, path, body, status, message):
    response = client.get(path) if body is None else client.post(path, data=body)
    assert response.status_code == status and message in response.json["error"]


@pytest.mark.parametrize(
    ("query", "bid"),
    [
        ("seat=S&dealer=N&vul=&ctx=----", "1N"),
        ("seat=S&dealer=N&vul=&ctx=PaPa&matchtype=MP", "1D"),
        ("seat=E&dealer=E&vul=@v&ctx=", "2C"),
        ("seat=E&dealer=E&vul=@V&ctx=", "1N"),
        ("seat=E&dealer=E&vul=@v@V&ctx=", "1N"),
        ("seat=E&dealer=E&vul=EW&ctx=", "2C"),
        ("seat=E&dealer=E&vul=NS&ctx=", "1N"),
        ("seat=N&dealer=S&vul=&ctx=--1N", "X"),
        ("seat=S&dealer=N&vul=&ctx=1NDb", "XX"),
        ("seat=W&dealer=N&vul=&ctx=P-1N-X", "XX"),
        ("seat=W&dealer=N&vul=&ctx=1NDbRd", "PASS"),
    ],
)
def test_bens_form(client, query, bid):
    assert client.get(f"/bid?hand={HAND.replace('.', '_')}&{query}").json["bid"] == bid


def test_bens_details_and_explanations(client):
    answer = client.get(f"/bid?hand={HAND}&seat=N&dealer=N&vul=@v&ctx=&details=true").json
    assert (answer["alert"], answer["hcp"], len(answer["shape"])) == ("True", [10, 10, 10], 12)
    assert "15-17 HCP" in client.get("/explain?ctx=--1N").json["explanation"]


def test_only_this_machine_and_the_named_pages_are_answered(client):
    assert client.get("/", headers={"Host": "elsewhere.test"}).status_code == 403
    stranger = client.get("/", headers={"Origin": "http://elsewhere.test"})
    assert stranger.status_code == 403 and "Access-Control-Allow-Origin" not in stranger.headers
    asked = client.options("/bid", headers={"Origin": PAGE, "Sec-Fetch-Site": "cross-site"})
    assert (asked.status_code, asked.headers["Access-Control-Allow-Origin"]) == (200, PAGE)


def test_a_new_version_is_taken_up(small, tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    workspace.create(small, "small")
    watcher = Watcher(workspace.path)
    client = create_app(lambda: watcher.answers).test_client()
    assert client.get(f"/bid?hand={HAND}&brief=1").json == {"call": "1NT", "version": 1}
    workspace.commit(1, small.entries.clear(), ["e3"])
    watcher.look()
    assert client.get(f"/bid?hand={HAND}&brief=1").json == {"call": "P", "version": 2}


def test_a_damaged_snapshot_leaves_the_old_one_in_use(small, tmp_path, caplog):
    path = export(small, tmp_path / "db.parquet", "parquet").path
    watcher = Watcher(path)
    path.write_bytes(path.read_bytes()[:500])
    watcher.look()
    watcher.look()
    assert (watcher.answers.size, caplog.text.count("still serving")) == (5, 1)
    export(replace(small, entries=small.entries.head(2)), path, "parquet")
    watcher.look()
    assert watcher.answers.size == 2


def test_the_command_serves_on_loopback(client):
    words = [sys.executable, "-c", "from bidforge.cli import main; main()", "serve", "--port", "0", "--json"]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            assert url.startswith("http://127.0.0.1:")
            with build_opener(ProxyHandler({})).open(f"{url}bid?hand={HAND}", timeout=20) as response:
                assert json.load(response)["call"] == "1NT"
        finally:
            server.kill()
