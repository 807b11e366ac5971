import html
import json
import re
import signal
import socket
import subprocess
import sys
from dataclasses import replace

import httpx
import pytest

from bidforge.cli import main
from bidforge.review.desk import Desk
from bidforge.store.workspace import Workspace
from bidforge.systems.language import parse_conditions
from bidforge.web.app import create_app
from bidforge.web.charts import BOTTOM, LEFT, RIGHT, TOP, chart

PAGES = ("/", "/queue", "/explore?auction=1NT+P", "/conventions", "/practice", "/edit")
REJECTION = {"action": "reject", "id": "good01"}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.example"},
        {"Host": "localhost.elsewhere.example:8752"},
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://localhost:9"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "empty"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
    ],
)
def test_strangers_are_refused(client, bench, headers):
    for response in (client.get("/queue", headers=headers), client.post("/decisions", data=REJECTION, headers=headers)):
        assert response.status_code == 403 and str(bench.workspace.path) not in response.text
    assert bench.verdicts("good01") == ["waiting"]


def test_own_names_and_plain_links_are_let_in(bench):
    client = create_app(bench.desk, ["Study"]).test_client()
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    for headers in ({"Host": "[::1]:8752"}, {"Host": "study:1", "Origin": "http://study:1"}, link):
        response = client.get("/queue", headers=headers)
        assert response.status_code == 200 and "default-src 'none'" in response.headers["Content-Security-Policy"]
    assert client.post("/decisions", data=REJECTION, headers=link).status_code == 403


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("/queue?where=1S+1C", "not higher than 1S"),
        ("/queue?verdict=<b>", "Unknown verdict"),
        ("/queue?page=99999999999999999999999&run=<b>", "No candidate matches"),
        ("/candidates/<b>", "no candidate"),
        ("/explore?auction=1S+<b>", "not a call"),
        ("/explore?hand=AA2.KQ2.A432.J32", "duplicate card"),
        ("/explore?vul=<b>", "not a vulnerability"),
        ("/edit?entry=<b>", "no entry"),
        ("/practice?board=00-1-2-3-4", "whole board"),
        ("/practice?convention=<b>", "No convention"),
        ("/practice/result", "could not understand"),
    ],
)
def test_bad_input_is_explained_as_text(client, path, message):
    response = client.get(path)
    assert response.status_code < 500 and message in response.text
    assert "<b>" not in response.text.replace("<b><span", "")


def test_deciding_everything_needs_the_queue_that_was_shown(client, bench):
    assert "has changed" in client.post("/decisions", data={"action": "reject", "all": 3}).text
    assert bench.verdicts("good01") == ["waiting"]


def test_every_page_opens_without_a_workspace_and_makes_none(tmp_path):
    client = create_app(Desk(Workspace(tmp_path / "none"))).test_client()
    assert [client.get(path, follow_redirects=True).status_code for path in PAGES] == [200] * len(PAGES)
    assert not (tmp_path / "none").exists()


def test_charts_span_their_box():
    drawn = chart({"": {1: 0.0, 3: 2.0}}, "{:g}".format)
    assert [point[:2] for point in drawn.lines[0].points] == [(LEFT, BOTTOM), (RIGHT, TOP)]
    assert [label for _, label in drawn.levels] == ["0", "0.5", "1", "1.5", "2"]
    assert chart({"": {}}, str) is None and chart({"": {1: 0.0}}, str)


def test_the_command_serves_on_loopback_until_stopped(bench):
    command = "import sys; from bidforge.cli import main; sys.exit(main())"
    words = ["review", "--port", "0", "--json", "--workspace", bench.workspace.path]
    with subprocess.Popen([sys.executable, "-c", command, *words], stdout=subprocess.PIPE) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            assert url.startswith("http://127.0.0.1:")
            assert "4 waiting candidates" in httpx.get(f"{url}queue", trust_env=False).text
            server.send_signal(signal.SIGINT)
            assert server.wait(30) == 0
        finally:
            server.kill()


def test_a_taken_port_is_named(bench, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["review", "--port", str(taken.getsockname()[1]), "--workspace", str(bench.workspace.path)]) == 2
    assert "try another --port" in capsys.readouterr().err


def test_the_morning_report_is_shown_as_text(client, bench):
    (bench.workspace.folder("nights") / "latest.md").write_text("Version 2 failed <b>")
    assert "Version 2 failed &lt;b&gt;" in client.get("/").text


def test_a_change_is_marked_against_the_entry_that_it_replaces(client, bench):
    opening = bench.choice("AK2.KQ2.A432.J32").entry
    wider = replace(opening, conditions=parse_conditions("hcp 14-17, balanced"))
    bench.workspace.add_candidates([replace(bench.candidates("good01")[0], id="wider1", change="change", entry=wider)])
    for path in ("/queue", "/candidates/wider1"):
        assert re.findall("<mark>(.*?)</mark>", client.get(path).text) == ["14-17", "15-17"]


def test_the_explorer_keeps_hands_and_vulnerability_with_their_seats(client):
    page = client.get("/explore?auction=1NT (P)&hand=KQxx Kxxx xxx xx&vul=we").text
    assert "This hand has 8 HCP" in page
    for call in ("2C", "P", "2H", "P"):
        page = client.get(html.unescape(re.search(rf'data-call="{call}" href="(.*?)"', page)[1])).text
        assert re.findall(r'<th class="vul">(\w+)', page) == ["North", "South"]
        assert ('id="answer"' in page) == ("South's hand" in page)
    assert "This hand has 8 HCP" in page
    assert "1NT dbl by East" in client.get("/explore?auction=P 1NT X P P P").text


def test_a_page_past_the_last_shows_the_last(client):
    assert "good01" in client.get("/queue?page=2").text


@pytest.mark.parametrize("back", ["//elsewhere.example", "https://elsewhere.example/explore", "javascript:alert(1)"])
def test_the_way_back_never_leaves_the_pages(client, back):
    assert ">Back<" not in client.get("/edit", query_string={"back": back}).text
