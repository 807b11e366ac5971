"""A quick guess at a deal's double-dummy table, so that proposing entries never runs out of deals.

Only exactly solved deals validate. A small network reads each suit on its own, then combines the trump suit
with the sum of the others into a logistic distribution of tricks; tables are drawn from those distributions.
"""

from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from bidforge.bridge.boards import Deals
from bidforge.bridge.cards import HOLDING
from bidforge.files import DATA, atomic

Weights = list[np.ndarray]  # one matrix a layer, with the bias as its last row
ESTIMATOR_FILE = DATA / "bank" / "estimator.parquet"
_SUIT_CODE = 40
_SUIT_LAYERS = (4 * 21, 80, _SUIT_CODE)
_STRAIN_LAYERS = (3 * _SUIT_CODE, 96, 48, 2)
_SHAPES = [(rows + 1, columns) for sizes in (_SUIT_LAYERS, _STRAIN_LAYERS) for rows, columns in pairwise(sizes)]
_FROM_DECLARER = (np.arange(4)[:, None] + np.arange(4)) % 4


@cache
def _holding_inputs() -> np.ndarray:
    """For each holding, its 13 cards and whether it is longer than 0 to 7 cards."""
    cards = np.arange(HOLDING + 1)[:, None]
    inputs = np.hstack([cards >> np.arange(13) & 1, np.bitwise_count(cards) > np.arange(8)]).astype(np.float32)
    return inputs - np.float32(0.3)


def _layers(weights: Weights, hands: np.ndarray) -> list[np.ndarray]:
    """The input of every layer, then the output, for hands that start with declarer's."""
    holdings = np.ascontiguousarray(hands).view("<u2").reshape(-1, 4, 4).transpose(2, 0, 1)
    seen = [_holding_inputs().take(holdings, axis=0).reshape(4 * len(hands), -1)]
    for depth, layer in enumerate(weights):
        out = seen[-1] @ layer[:-1]
        out += layer[-1]
        if depth < len(weights) - 1:
            np.maximum(out, 0, out=out)
        if depth == 1:  # by strain: the trump suit, the side suits, and all the suits at notrump
            suits = out.reshape(4, len(hands), _SUIT_CODE)
            out = np.zeros((5, len(hands), 3, _SUIT_CODE), np.float32)
            out[4, :, 2] = suits.sum(0)
            out[:4, :, 0], out[:4, :, 1] = suits, out[4, :, 2] - suits
            out = out.reshape(5 * len(hands), -1)
        seen.append(out)
    return seen


def _distribution(output: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return 6.5 + 2 * output[:, 0], np.exp(output[:, 1] - 1)


def predict(weights: Weights, hands: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre and scale of the tricks, each as [deal, strain, declarer]."""
    parts = []
    for start in range(0, len(hands), 32):  # small enough to stay in the processor's cache
        turned = hands[start : start + 32, _FROM_DECLARER].reshape(-1, 4)
        parts.append(np.reshape(_distribution(_layers(weights, turned)[-1]), (2, 5, -1, 4)))
    centre, scale = np.concatenate(parts, axis=2).transpose(0, 2, 1, 3)
    return centre, scale


def estimate(hands: np.ndarray, rng: np.random.Generator) -> Deals:
    """Plausible tables. The luck that helps one side in a strain hurts the other."""
    centre, scale = predict(_shipped(), hands)
    luck = rng.logistic(size=(len(hands), 5, 1)) * (1, -1, 1, -1)
    return Deals(hands, np.rint(centre + scale * luck).clip(0, 13).astype(np.uint8))


def _gradients(weights: Weights, hands: np.ndarray, tricks: np.ndarray) -> Weights:
    """Of the mean negative log-likelihood."""
    seen = _layers(weights, hands)
    centre, scale = _distribution(seen[-1])
    taken = tricks.T.ravel().astype(np.float32)
    edges = (np.stack([taken - 0.5 - 9 * (taken == 0), taken + 0.5 + 9 * (taken == 13)]) - centre) / scale
    below = 0.5 + 0.5 * np.tanh(edges / 2)
    slope = below * (1 - below) / (below[1] - below[0] + 1e-5)
    error = np.column_stack([2 * (slope[1] - slope[0]) / scale, slope[1] * edges[1] - slope[0] * edges[0]])
    error = (error / len(taken)).astype(np.float32)
    gradients = []
    for depth in reversed(range(len(weights))):
        gradients.append(np.vstack([seen[depth].T @ error, error.sum(0)]))
        if depth:
            error = (error @ weights[depth][:-1].T) * (seen[depth] > 0)
        if depth == 2:
            parts = error.reshape(5, len(hands), 3, _SUIT_CODE)
            error = parts[:4, :, 0] - parts[:4, :, 1] + parts[:4, :, 1].sum(0) + parts[4, :, 2]
            error = (error * (seen[2].reshape(parts.shape)[:4, :, 0] > 0)).reshape(-1, _SUIT_CODE)
    return gradients[::-1]


def train(deals: Deals, steps: int = 40_000, seed: int = 0) -> Weights:
    """AdamW with a falling rate."""
    rng = np.random.default_rng(seed)
    weights = [(rng.normal(size=shape) * 0.8 / np.sqrt(shape[0])).astype(np.float32) for shape in _SHAPES]
    drift, energy = [np.zeros_like(w) for w in weights], [np.full_like(w, 1e-3) for w in weights]
    for step in range(steps):
        deal, declarer = rng.integers(len(deals), size=96), rng.integers(4, size=96)
        hands = deals.hands[deal[:, None], _FROM_DECLARER[declarer]]
        rate = 0.004 * (1 - step / steps)
        for depth, gradient in enumerate(_gradients(weights, hands, deals.tricks[deal, :, declarer])):
            drift[depth] += 0.1 * (gradient + 1e-12 - drift[depth])
            energy[depth] += 0.01 * (gradient * gradient + 1e-14 - energy[depth])
            weights[depth] -= rate * (drift[depth] / np.sqrt(energy[depth]) + 0.08 * weights[depth])
    return [np.where(np.abs(w) < 1e-6, 0, w) for w in weights]  # numbers near zero are slow to multiply


def save(weights: Weights, path: Path = ESTIMATOR_FILE) -> None:
    with atomic(path) as temporary:
        pl.DataFrame({"weights": [pl.Series(layer.ravel()) for layer in weights]}).write_parquet(temporary)


@cache
def _shipped() -> Weights:
    layers = pl.read_parquet(ESTIMATOR_FILE)["weights"]
    return [layer.to_numpy().reshape(shape) for layer, shape in zip(layers, _SHAPES, strict=True)]
