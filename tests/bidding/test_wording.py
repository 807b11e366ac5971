import re
from math import inf

import pytest

from bidforge.bidding.entry import LAST_RESORT, Condition, from_frame
from bidforge.bidding.features import feature, feature_names
from bidforge.bidding.wording import describe_call, describe_condition, describe_miss, instruction, sentence


@pytest.mark.parametrize(
    ("name", "low", "high", "words"),
    [
        ("hcp", 15, 17, "15-17 HCP"),
        ("hcp", 0, 7, "at most 7 HCP"),
        ("hcp", 11.5, 40, "12+ HCP"),
        ("aces", 0, 0, "no aces"),
        ("aces", 1, 1, "1 ace"),
        ("aces", 4, inf, "4 aces"),
        ("spades.length", 5, inf, "5+ spades"),
        ("clubs.length", -inf, 1, "at most 1 club"),
        ("hearts.length", 0, 0, "a void in hearts"),
        ("their.stoppers", 1, 1, "1 stopper in their suit"),
        ("longest.top3", 0, 0, "none of the top three honours in my longest suit"),
        ("balanced", 0.5, inf, "a balanced hand"),
        ("balanced", -inf, 0.5, "an unbalanced hand"),
        ("agreed.exists", 0, 0, "no suit agreed"),
        ("second.length", 0, 13, "a second suit"),
        ("shape", 4441, 4441, "4-4-4-1 shape"),
        ("shape", 4432, inf, "any shape but 4-3-3-3"),
        ("shape", -inf, 5440, "a shape no wilder than 5-4-4-0"),
        ("shape", 5422, 5999, "a shape from 5-4-2-2 to 5-5-3-0"),
        ("shape", 5422, inf, "5-4-2-2 or a wilder shape"),
        ("spades.over_hearts", 0, inf, "spades at least as long as hearts"),
        ("spades.over_hearts", -inf, -2, "spades 2+ cards shorter than hearts"),
        ("contract_margin", -1.2, inf, "any hand, if the last bid rates to fail by at most 1.2 tricks"),
        ("contract_margin", -inf, -1.2, "any hand, if the last bid rates to fail by 1.2+ tricks"),
        ("contract_margin", 0, inf, "any hand, if the last bid rates to make"),
        ("extra_hcp", -inf, -2, "2+ fewer HCP than I have shown"),
        ("fit.extra", 0.600000024, inf, "0.6+ more cards in our best suit than I have shown"),
    ],
)
def test_conditions(name, low, high, words):
    assert describe_condition(Condition(name, low, high)) == words


def test_every_feature_can_be_worded_with_every_kind_of_range():
    for known in map(feature, feature_names()):
        some = max(known.low, -1), max(known.low + 1, 1), known.high
        ranges = [(-inf, inf), (some[0], some[1]), *((a, b) for x in some for a, b in ((x, x), (x, inf), (-inf, x)))]
        texts = [describe_condition(Condition(known.name, *ends)) for ends in ranges]
        for text in [*texts, describe_miss(Condition(known.name, *ranges[1]), some[2])]:
            assert text
            assert not re.search(r"[{}|]|\binf\b|(^| )-\d|  ", text), (known.name, text)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("XX", "redouble"),
        ("2C", "bid 2C"),
        ("game notrump", "bid 3NT"),
        ("cheapest their", "cue-bid their suit"),
        ("jump partner", "jump in partner's suit"),
        ("3 longest", "bid my longest suit at the three level"),
    ],
)
def test_calls(call, words):
    assert describe_call(call) == words


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (
            ("", "1NT", {"hcp": (15, 17), "balanced": (1, 1)}),
            "When nobody has bid: with 15-17 HCP and a balanced hand, bid 1NT.",
        ),
        (
            ("1H|1S P", "2C", {"seat": (1, 2)}, {"artificial": True, "forcing": "round", "agrees": "partner"}),
            "After 1H or 1S - (P): in first or second seat, bid 2C (artificial, agrees partner's suit, forcing).",
        ),
        (
            ("@stayman X", "P", {}, {"share": 0.5}),
            "After partner's “stayman” call, then (X): with any hand not yet covered, pass on 50% of such hands.",
        ),
        (
            ("* 4NT 5C..5S", "X", {}, {"tier": LAST_RESORT}),
            "After any auction that ends 4NT - (5C to 5S): failing all else, double.",
        ),
        (
            ("P 1C P", "1S", {"spades.length": (4, 13)}, {"scope": "auction"}),
            "After exactly (P) - 1C - (P): with 4+ spades, bid 1S.",
        ),
    ],
)
def test_sentences(database_of, line, words):
    assert sentence(database_of(line).entry(0)) == words


def test_a_suit_is_named_once(database_of):
    ranges = {"major.length": (5, inf), "hcp": (6, inf), "major.top5": (3, inf)}
    assert instruction(database_of(("", "game major", ranges)).entry(0)) == (
        "With 6+ HCP, 5+ cards in our best major and 3+ of the top five honours in it, bid game in it."
    )


@pytest.mark.parametrize(
    ("call", "ranges", "words"),
    [
        (
            "game fit",
            {"fit.game_spare": (-0.4, inf), "aces": (1, inf)},
            "With 1+ aces, if game in our best suit rates to fail by at most 0.4 tricks, bid it.",
        ),
        (
            "cheapest notrump",
            {"notrump.spare": (1, inf)},
            "If the cheapest bid in notrump rates to make with 1+ tricks to spare, make that bid.",
        ),
        (
            "jump new",
            {"new.spare": (0, inf)},
            "If the cheapest bid in my best unbid suit rates to make, jump in it.",
        ),
    ],
)
def test_a_forecast_is_a_clause(database_of, call, ranges, words):
    assert instruction(database_of(("", call, ranges)).entry(0)) == words


def test_a_missed_forecast_is_set_beside_the_real_one():
    assert describe_miss(Condition("contract_margin", 0, inf), -1) == (
        "applies only if the last bid rates to make, but the last bid rates to fail by 1 trick"
    )


def test_every_shipped_entry_has_a_sentence(shipped):
    for text in map(sentence, from_frame(shipped.entries.head(6000))):
        assert re.fullmatch(r"[A-Z][^{}|_]+\.", text), text
