"""A quick guess at a deal's double-dummy table, so that proposing entries never runs out of deals.

The gate on a merge uses exactly solved deals. A small network reads each suit on its own, then combines the trump suit
with the sum of the others into a logistic distribution of tricks; tables are drawn from those distributions.
"""

from functools import cache

import numpy as np
import polars as pl

from bidforge.bridge.boards import Deals
from bidforge.bridge.calls import strain_of
from bidforge.bridge.cards import HOLDING, NOTRUMP
from bidforge.files import DATA
from bidforge.simulation import network
from bidforge.simulation.network import Weights

ESTIMATOR_FILE = DATA / "bank" / "estimator.parquet"
TABLES = 4
_AT_ONCE = 160  # declarers: few enough to stay in the processor's cache
_SUIT_CODE = 40
_SUIT_LAYERS = (4 * 21, 80, _SUIT_CODE)
_STRAIN_LAYERS = (3 * _SUIT_CODE, 96, 48, 2)
_SPLIT = len(_SUIT_LAYERS) - 1
_FROM_DECLARER = (np.arange(4)[:, None] + np.arange(4)) % 4


@cache
def _holding_inputs() -> np.ndarray:
    """For each holding, its 13 cards and whether it is longer than 0 to 7 cards."""
    cards = np.arange(HOLDING + 1)[:, None]
    inputs = np.hstack([cards >> np.arange(13) & 1, np.bitwise_count(cards) > np.arange(8)]).astype(np.float32)
    return inputs - np.float32(0.3)


def _layers(weights: Weights, hands: np.ndarray, strains: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """What the two networks see, for hands that start with declarer's. `strains` is bool [strain, deal]."""
    holdings = np.ascontiguousarray(hands).view("<u2").reshape(-1, 4, 4).transpose(2, 0, 1)
    by_suit = network.forward(weights[:_SPLIT], _holding_inputs().take(holdings, axis=0).reshape(4 * len(hands), -1))
    suits = np.zeros((5, len(hands), _SUIT_CODE), np.float32)
    np.maximum(by_suit[-1].reshape(4, len(hands), _SUIT_CODE), 0, out=suits[:NOTRUMP])
    strain, deal = np.nonzero(strains)
    # The trump suit, the side suits, and all the suits at notrump.
    parts = np.zeros((len(deal), 3, _SUIT_CODE), np.float32)
    parts[:, 0] = suits[strain, deal]
    parts[np.arange(len(deal)), 1 + (strain == NOTRUMP)] = suits.sum(0)[deal] - parts[:, 0]
    return by_suit, network.forward(weights[_SPLIT:], parts.reshape(len(deal), -1))


def _distribution(output: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return 6.5 + 2 * output[:, 0], np.exp(output[:, 1] - 1)


def predict(weights: Weights, hands: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The centre and scale of the tricks, each as [deal, strain, declarer], where that is `wanted`."""
    found, (deals, declarers) = np.zeros((2, *wanted.shape), np.float32), np.nonzero(wanted.any(1))
    for start in range(0, len(deals), _AT_ONCE):
        deal, declarer = deals[start : start + _AT_ONCE], declarers[start : start + _AT_ONCE]
        strains = wanted[deal, :, declarer].T
        output = _layers(weights, hands[deal[:, None], _FROM_DECLARER[declarer]], strains)[1][-1]
        strain, place = np.nonzero(strains)
        found[:, deal[place], strain, declarer[place]] = _distribution(output)
    return found


def played(deals: int, deal: np.ndarray, contracts: np.ndarray) -> np.ndarray:
    """The `wanted` tricks for some contracts, each with the number of its deal."""
    wanted = np.zeros((deals, 5, 4), bool)
    wanted[deal, strain_of(contracts["bid"]), contracts["declarer"] % 4] = True
    return wanted


def likely_tables(
    hands: np.ndarray, rng: np.random.Generator, count: int = TABLES, wanted: np.ndarray | None = None
) -> np.ndarray:
    """Plausible tricks, as uint8 [deal, table, strain, declarer]. The luck that helps one side hurts the other.

    A deal's tables are spread evenly from bad luck to good, so a mean over them has little of it left.
    Tricks that are not `wanted` are left at 0.
    """
    centre, scale = predict(_shipped(), hands, np.ones((len(hands), 5, 4), bool) if wanted is None else wanted)
    quantiles = (
        rng.random((len(hands), 1, 5, 1), np.float32) + np.arange(count, dtype=np.float32)[:, None, None] / count
    ) % 1
    luck = np.log((quantiles + 1e-7) / (1 - quantiles + 1e-7)) * np.array((1, -1, 1, -1), np.float32)
    return np.rint(centre[:, None] + scale[:, None] * luck).clip(0, 13).astype(np.uint8, order="C")


def estimate(hands: np.ndarray, rng: np.random.Generator) -> Deals:
    return Deals(hands, likely_tables(hands, rng, 1)[:, 0])


def _gradients(weights: Weights, hands: np.ndarray, tricks: np.ndarray) -> Weights:
    """Of the mean negative log-likelihood."""
    by_suit, by_strain = _layers(weights, hands, np.ones((5, len(hands)), bool))
    centre, scale = _distribution(by_strain[-1])
    taken = tricks.T.ravel().astype(np.float32)
    edges = (np.stack([taken - 0.5 - 9 * (taken == 0), taken + 0.5 + 9 * (taken == 13)]) - centre) / scale
    below = 0.5 + 0.5 * np.tanh(edges / 2)
    slope = below * (1 - below) / (below[1] - below[0] + 1e-5)
    error = np.column_stack([2 * (slope[1] - slope[0]) / scale, slope[1] * edges[1] - slope[0] * edges[0]])
    later, error = network.backward(weights[_SPLIT:], by_strain, (error / len(taken)).astype(np.float32))
    parts = (error @ weights[_SPLIT][:-1].T).reshape(5, len(hands), 3, _SUIT_CODE)
    error = parts[:4, :, 0] - parts[:4, :, 1] + parts[:4, :, 1].sum(0) + parts[4, :, 2]
    return network.backward(weights[:_SPLIT], by_suit, error.reshape(-1, _SUIT_CODE) * (by_suit[-1] > 0))[0] + later


def train(deals: Deals, steps: int = 80_000, seed: int = 0) -> Weights:
    rng = np.random.default_rng(seed)

    def gradients(weights: Weights) -> Weights:
        deal, declarer = rng.integers(len(deals), size=96), rng.integers(4, size=96)
        return _gradients(
            weights, deals.hands[deal[:, None], _FROM_DECLARER[declarer]], deals.tricks[deal, :, declarer]
        )

    start = [0.8 * layer for sizes in (_SUIT_LAYERS, _STRAIN_LAYERS) for layer in network.initial(sizes, rng)]
    return network.descend(start, gradients, np.linspace(0.004, 0.0002, steps))


@cache
def _shipped() -> Weights:
    return network.from_frame(pl.read_parquet(ESTIMATOR_FILE.read_bytes()))
