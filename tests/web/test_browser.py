"""The main paths, in Chromium."""

import re

from playwright.sync_api import expect

from bidforge.review import decisions

expect.set_options(timeout=120_000)
MARKUP = "<img src=x onerror=alert(1)> 2H"


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def go(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def test_the_queue_by_keyboard(page, bench):
    page.goto("/")
    go(page, "q")
    verdicts = page.locator("tbody .verdict")
    press(page, "a s n")
    page.keyboard.type("absurd")
    press(page, "Enter r")
    expect(verdicts).to_have_text(["accepted", "skipped", "rejected", "waiting"])
    expect(page.locator("#version")).to_have_text("Version 2")
    assert bench.item("loser1").verdict.note == "absurd"
    press(page, "u u u")
    expect(verdicts).to_have_text(["waiting"] * 4)
    assert bench.call("KQ2.AK32.Q432.32", "1S P") == "P"

    press(page, "* a")
    expect(verdicts).to_have_text(["accepted", "accepted", "rejected", "rejected"])
    expect(page.get_by_role("button", name="Accept anyway")).to_have_count(1)  # a fault cannot be overridden
    press(page, "o")
    expect(verdicts.nth(2)).to_have_text("accepted")
    assert bench.item("loser1").verdict.override


def test_filtering_and_deciding_all_that_match(page, bench):
    for number in range(51):
        bench.plant(f"many{number}", "partner-doubled/game/suit/both-acted/free", "P", "hcp 9+", gain=0)
    page.goto("/queue")
    press(page, "/")
    page.keyboard.type("partner doubled")
    go(page, "Enter")
    page.get_by_label("all 51").check()
    press(page, "r")
    expect(page.locator("#status")).to_have_text("Rejected 51 candidates.")
    assert bench.verdicts("many50", "good01") == ["rejected", "waiting"]


def test_one_candidate_after_another(page, bench):
    page.goto("/queue")
    go(page, "Enter")
    expect(page.locator(".example:visible")).to_have_count(2)
    example = page.locator(".example").first
    assert [example.locator(part).count() for part in (".hand span:not(:text('–'))", ".auction", ".tricks")] == [
        52,
        2,
        1,
    ]
    north, west, east, south = (
        example.locator(f".seat.{seat}").bounding_box() for seat in ("north", "west", "east", "south")
    )
    assert north["y"] < west["y"] == east["y"] < south["y"] and west["x"] < north["x"] < east["x"]
    page.get_by_role("button", name="ten-deal optimum").click()
    expect(page.locator(".optimum")).to_contain_text("of 10 layouts")

    page.get_by_label("Note").fill(MARKUP)
    press(page, "Enter Escape p")
    go(page, "a")
    expect(page).to_have_url(re.compile("good02"))
    assert bench.choice("KQ2.AK32.Q432.32", "1S P").entry.pinned
    page.goto("/candidates/good01")
    expect(page.locator("#history q")).to_have_text(MARKUP)
    page.goto("/candidates/loser1")
    page.get_by_label("Note").fill("worth a try")
    press(page, "Escape")
    go(page, "a")
    expect(page.get_by_label("Note")).to_have_value("worth a try")
    go(page, "o")
    expect(page).to_have_url(re.compile("faulty"))  # the next as it was before the refusal
    assert bench.item("loser1").verdict.note == "worth a try"


def test_editing_is_validated_before_it_can_be_accepted(page, bench):
    page.goto("/candidates/good01")
    go(page, "e")
    page.get_by_label("one condition a line").fill("hpc 13+")
    expect(page.locator("#reading")).to_contain_text("did you mean 'hcp'")
    page.get_by_label("one condition a line").fill("hcp 13+\npartner 3+")
    expect(page.locator("#reading")).to_contain_text("13+ HCP")
    accept = page.get_by_role("button", name="Accept a", exact=True)
    page.get_by_role("button", name="Validate").click()
    expect(accept).to_be_visible()
    page.get_by_label("Explanation").fill(MARKUP)
    expect(accept).to_have_count(0)
    page.get_by_label("Note").fill("tighter")
    go(page, "Enter")
    expect(page.get_by_label("Note")).to_have_value("tighter")
    expect(page.locator("#whole")).to_be_visible()
    accept.click()
    expect(page.locator(".flash")).to_contain_text("Accepted 1 candidate")
    page.goto("/explore?auction=1S P")
    expect(page.locator("#entries em")).to_have_text(MARKUP.replace("H", "♥") + ".")


def test_exploring_and_switching(page):
    page.goto("/explore")
    for call in ("1NT", "P"):
        page.locator(f"[data-call='{call}']").click()
    expect(page.locator("#shows")).to_contain_text("15-17 HCP")
    expect(page.locator("[data-call='1S']")).to_have_count(0)
    page.get_by_label("South's hand").fill("kq32 k432 432 32")
    go(page, "Enter")
    expect(page.locator("#answer h1")).to_have_text("2♣")
    page.get_by_role("main").get_by_role("link", name="Conventions").click()
    page.get_by_role("switch", name="stayman").click()
    page.get_by_role("link", name="To the explorer").click()
    page.get_by_label("South's hand").fill("KQ32.K432.432.32")
    go(page, "Enter")
    expect(page.locator("#answer h1")).to_have_text("Pass")
    expect(page.locator("#entries")).to_contain_text("No: needs 12+ HCP, but has 8 HCP")


def test_practice_and_disagreeing(page, bench):
    page.goto("/practice?convention=stayman")
    expect(page.locator(".hand")).to_have_count(1)
    press(page, "h")
    expect(page.locator("#hint .made")).to_be_visible()
    for call in ("7NT", "P"):
        if page.locator(".box").count():
            with page.expect_navigation():
                page.locator(f"[data-call='{call}']").click()
    expect(page.locator("#best")).to_contain_text("Your best contract is")
    expect(page.locator(".hand")).to_have_count(4)
    page.locator("tr.chosen").get_by_role("link", name="I disagree").click()
    expect(page.locator("[name=call]")).to_have_value("7NT")
    hand, auction = (page.locator(f"[name={name}]").input_value() for name in ("hand", "auction"))
    page.get_by_role("button", name="Validate").click()
    page.get_by_role("button", name="Accept anyway").click()
    expect(page.locator("#best")).to_be_visible()  # back at the deal
    assert bench.call(hand, auction) == "7NT"


def test_disagreeing_asks_for_the_call_before_it_drafts_conditions(page):
    page.goto("/explore?auction=1S P&hand=K32.A432.5432.32")
    page.get_by_role("link", name="I disagree").click()
    page.locator("[data-call='2S']").click()
    expect(page.get_by_label("one condition a line")).to_have_value("hcp 6-8\nspades 3+")
    page.get_by_role("link", name="Back").click()
    expect(page.locator("#answer h1")).to_have_text("Pass")


def test_an_auction_list_line_by_line(page, bench):
    bench.plant_list("raises", "1S P", "4S: spades 3+, hcp 12+\nP: any")
    page.goto("/queue")
    expect(page.locator(".group").first).to_have_text("After an opening of 1♠")
    go(page, "Enter")
    expect(page.locator("#whole")).to_contain_text("+0.")
    expect(page.locator("#lines .before").first).to_contain_text("Pass 100%")
    page.get_by_role("button", name="Boards").first.click()
    expect(page.locator("#boards-1 h3").first).to_contain_text("4♠ instead of Pass")
    page.locator("#lines").get_by_role("link", name="Edit").first.click()
    expect(page.locator("[name=lines]")).to_be_focused()
    page.keyboard.type("4S: spades 3+, hcp 11+")
    page.get_by_role("button", name="Validate").click()
    page.get_by_role("button", name="Accept a", exact=True).click()
    expect(page.locator(".flash")).to_contain_text("Accepted 1 candidate")
    assert bench.call("KQ2.AQ32.5432.32", "1S P") == "4S" and bench.verdicts("raises") == ["rejected"]


def test_two_tabs_a_double_click_and_a_phone(page, bench):
    page.set_viewport_size({"width": 380, "height": 700})
    page.goto("/queue")
    assert page.locator("tr[data-id] .entry").first.bounding_box()["width"] > 250
    page.get_by_role("button", name="Reject").dblclick()
    expect(page.locator(".undoes")).to_contain_text("rejecting the entry")
    assert bench.verdicts("good01", "good02") == ["rejected", "waiting"]
    decisions.accept(bench.desk, bench.candidates("good02"))  # in the other tab
    page.get_by_label("Note").fill("no")
    press(page, "Escape r")
    expect(page.locator("#status")).to_contain_text("has been accepted since")
    expect(page.get_by_label("Note")).to_have_value("no")
    press(page, "u")
    expect(page.locator("#status")).to_contain_text("the latest decision is now accepting")
    assert bench.verdicts("good01", "good02") == ["rejected", "accepted"]
