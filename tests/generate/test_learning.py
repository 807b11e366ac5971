"""The parts that learn, on problems whose answers are known."""

import math
from dataclasses import replace

import numpy as np
import pytest

from bidforge.bidding.entry import SITUATION, Condition, Entry
from bidforge.bidding.model import unmeasured_model
from bidforge.bidding.position import Position
from bidforge.bidding.situations import SITUATIONS
from bidforge.bridge.boards import boards_from, random_boards
from bidforge.bridge.calls import parse_calls
from bidforge.generate.critic import Critic
from bidforge.generate.measuring import observe, remeasure, trick_sums
from bidforge.generate.samples import ACTION_COST, ACTIONS, BASE, FEATURE_COUNT, FEATURES, HOPELESS, OPTIONS, SAMPLE
from bidforge.generate.search.lists import ListSearch, Terms
from bidforge.generate.search.rules import IMP, UNAVAILABLE
from bidforge.generate.situations.rollouts import sample_gaps
from bidforge.generate.situations.vocabulary import vocabulary
from bidforge.simulation import network
from bidforge.simulation.estimator import estimate, likely_tables
from bidforge.solving.bank import shipped_bank

BLANK = Entry(id="", tier=SITUATION, order=0, scope="situation", where="", call="P")
DOUBLE, HCP = ACTIONS.index("X"), FEATURES.index("hcp")


def doubling(count, noise, feature=HCP):
    """Samples in which a double gains with 13 or more of a feature, and loses with less."""
    rng, samples = np.random.default_rng(0), np.zeros(count, SAMPLE)
    samples["bins"] = rng.integers(20, size=(count, FEATURE_COUNT))
    samples["values"], samples["calls"] = UNAVAILABLE, -1
    samples["values"][:, [0, BASE]] = samples["calls"][:, [0, BASE]] = 0
    samples["calls"][:, DOUBLE] = 1
    samples["values"][:, DOUBLE] = 2 * np.rint(
        IMP * (0.25 * (samples["bins"][:, feature] - 12.5) + noise * rng.normal(size=count))
    )
    return samples


def fitted(samples, values, entries=(), position="rho-bid", refused=(), **terms):
    words = vocabulary(position)
    terms = Terms(cost=20, refuses=lambda rule: words.written(rule, BLANK) in refused, **terms)
    search = ListSearch(words, samples["bins"], values, map(words.rule, entries), terms)
    search.retune()
    search.grow(np.random.default_rng(0), 10)
    return [(entry.call, entry.conditions) for entry in (words.written(rule, BLANK) for rule in search.rules)]


RIGHT = [("X", (Condition("hcp", 13, math.inf),))]


@pytest.mark.parametrize("start", [(), [replace(BLANK, call="X", conditions=(Condition("hcp", 8, 17),))]])
def test_the_search_finds_a_planted_rule_or_mends_a_wrong_one(start):
    samples = doubling(5000, noise=0)
    assert fitted(samples, samples["values"].T, start) == RIGHT


def test_the_search_leaves_out_a_refused_rule_and_a_pointless_feature():
    samples = doubling(5000, noise=0)
    assert RIGHT[0] not in fitted(
        samples, samples["values"].T, refused=[replace(BLANK, call="X", conditions=RIGHT[0][1])]
    )
    samples = doubling(5000, noise=0, feature=FEATURES.index("their_actions"))
    assert fitted(samples, samples["values"].T)
    assert not fitted(samples, samples["values"].T, position="uncontested")


def test_a_trusted_entry_keeps_a_bound_that_no_sample_meets():
    samples, conditions = doubling(5000, noise=0), (Condition("hcp", 13, 25),)
    start = [replace(BLANK, call="X", conditions=conditions)]
    assert fitted(samples, samples["values"].T, start) == RIGHT
    assert fitted(samples, samples["values"].T, start, caution=1) == [("X", conditions)]


def test_the_critic_sees_through_luck_and_survives_a_round_trip(tmp_path):
    samples = doubling(60_000, noise=2)
    taught, unseen = samples[:50_000], samples[50_000:]
    critic = Critic.untaught(taught)
    critic = critic.taught([critic.study(taught, 100_000, np.random.default_rng(0))], len(taught))
    values = Critic.load(critic.write(tmp_path)).values(unseen)
    right = unseen["bins"][:, HCP] >= 13
    assert np.mean((unseen["values"][:, DOUBLE] > 0) == right) < 0.75
    assert np.mean((values[DOUBLE] > values[BASE]) == right) > 0.92
    assert (values == critic.values(unseen)).all() and (values[0] == values[BASE]).all()


def test_gradients_agree_with_differences():
    rng = np.random.default_rng(0)
    weights, inputs = [layer.astype(float) for layer in network.initial((3, 5, 2), rng)], rng.normal(size=(7, 3))
    seen = network.forward(weights, inputs)
    for layer, gradient in zip(weights, network.backward(weights, seen, np.ones((7, 2)))[0], strict=True):
        for place in np.ndindex(layer.shape):
            layer[place] += 1e-6
            rise = network.forward(weights, inputs)[-1].sum() - seen[-1].sum()
            layer[place] -= 1e-6
            assert rise / 1e-6 == pytest.approx(gradient[place], abs=1e-3)


def test_estimated_tables_are_near_the_real_ones_and_as_spread():
    deals = shipped_bank().validation(1000)
    guessed = estimate(deals.hands, np.random.default_rng(0)).tricks.astype(float)
    assert abs(guessed.mean() - deals.tricks.mean()) < 0.03 and abs(guessed.std() - deals.tricks.std()) < 0.05
    assert np.corrcoef(guessed.ravel(), deals.tricks.ravel())[0, 1] > 0.94


def test_estimating_only_some_tricks_gives_the_same_ones():
    hands, wanted = shipped_bank().validation(300).hands, np.random.default_rng(0).random((300, 5, 4)) < 0.1
    whole, some = (likely_tables(hands, np.random.default_rng(0), 1, part)[:, 0] for part in (None, wanted))
    assert (some == whole * wanted).all()


def rolled_out(database, deals):
    boards = boards_from(deals, 1, 0)
    return sample_gaps(database, boards, np.ascontiguousarray(boards.tricks[:, None]), np.ones(len(SITUATIONS)), 0)


def test_rollouts_value_each_call_against_the_one_made(book, deals):
    """With no generated entries, the call made is the base, and it is worth nothing but the charge for acting."""
    samples = rolled_out(book, deals).samples
    values, calls = samples["values"], samples["calls"]
    assert (values[:, BASE] == -ACTION_COST * (calls[:, BASE] != 0)).all()
    assert ((values == UNAVAILABLE) == (calls < 0)).all()
    for option in range(OPTIONS):
        assert (values == values[:, [option]])[(calls == calls[:, [option]])].all()
    doubles = values[(calls[:, DOUBLE] > 0) & (values[:, DOUBLE] != HOPELESS), DOUBLE]
    assert doubles.min() < -5 * IMP < 5 * IMP < doubles.max()


def test_measuring_finds_what_an_opening_shows(book, deals):
    tricks = trick_sums(rolled_out(book, deals).trick_rows)
    model = remeasure(unmeasured_model(), [observe(book, random_boards(20_000, 0))], tricks, 1.0)
    notrump, spade = (Position(replace(book, model=model), parse_calls(call)).picture(0) for call in ("1NT", "1S"))
    assert 15.6 < notrump.hcp < 16.1
    assert 5.2 < spade.lengths[3] < 5.7
