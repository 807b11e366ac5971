"""The critic: what each action is worth on average at a gap, learned from the rollouts of every situation at once.

One rollout is mostly luck, and one situation has few. Entries that are fitted to the critic's smooth values
find gains that are too small to see in their own samples.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from bidforge.bidding.situations import SITUATIONS
from bidforge.compiled import kernel
from bidforge.errors import BidforgeError
from bidforge.files import DATA
from bidforge.generate.samples import ACTIONS, FEATURE_COUNT, FEATURES, HOPELESS, OPTIONS
from bidforge.generate.search.rules import IMP, MISSING, UNAVAILABLE
from bidforge.shards import read_shard, write_shard
from bidforge.simulation import network
from bidforge.simulation.network import Weights

SHIPPED_CRITIC = DATA / "critic"  # a folder that holds one shard
BATCH = 512
RATE, LEAST_RATE = 3e-3, 3e-4
SETTLING = 2e6  # samples after which the rate starts to fall
TEMPERATURE = 1.0  # IMPs: errors count most on the calls that are within about this of the best
LEAST_ATTENTION = 0.02
_WORDS = np.array([name.split("/") for name in SITUATIONS])
_FACETS = (_WORDS[:, :, None] == np.unique(_WORDS)).any(1).astype(np.float32)  # [situation, whether it has each word]
_OUTPUTS = [*ACTIONS, "fallback"]
_INPUTS = [*FEATURES, *(f"may: {name}" for name in _OUTPUTS), *(f"in: {word}" for word in np.unique(_WORDS))]
_SIZES = (len(_INPUTS), 160, 96, OPTIONS)


@kernel
def _write_inputs(samples: np.ndarray, rows: np.ndarray, scales: np.ndarray, inputs: np.ndarray) -> None:
    for place in range(len(rows)):
        sample, line = samples[rows[place]], inputs[place]
        for feature in range(FEATURE_COUNT):
            steps = sample["bins"][feature]
            line[feature] = (steps != MISSING) * (np.float32(steps) - scales[0, feature]) * scales[1, feature]
        for option in range(OPTIONS):
            line[FEATURE_COUNT + option] = sample["calls"][option] >= 0
        for facet in range(_FACETS.shape[1]):
            line[FEATURE_COUNT + OPTIONS + facet] = _FACETS[sample["situation"], facet]


@kernel
def _to_errors(samples: np.ndarray, rows: np.ndarray, guesses: np.ndarray, attention: np.ndarray) -> None:
    """Turn guesses into the gradient of a weighted squared error. Only differences between a gap's calls count."""
    for place in range(len(rows)):
        values, guess = samples[rows[place]]["values"], guesses[place]
        best, total, mean = -np.inf, 1e-9, 0.0
        for option in range(OPTIONS):
            attention[option] = (values[option] != UNAVAILABLE) & (values[option] != HOPELESS)
            best = max(best, guess[option]) if attention[option] else best
        for option in range(OPTIONS):
            if attention[option]:
                attention[option] = np.exp((guess[option] - best) / TEMPERATURE) + LEAST_ATTENTION
                guess[option] -= values[option] / IMP
                total, mean = total + attention[option], mean + attention[option] * guess[option]
        for option in range(OPTIONS):
            guess[option] = attention[option] / (total * len(rows)) * (guess[option] - mean / total)


@kernel
def _to_values(samples: np.ndarray, guesses: np.ndarray, sums: np.ndarray, out: np.ndarray) -> None:
    """Actions that stand for the same call share one value. The best call is worth 0."""
    for place in range(len(samples)):
        calls, values, guess = samples[place]["calls"], samples[place]["values"], guesses[place]
        for option in range(OPTIONS):
            sums[calls[option], 0] = sums[calls[option], 1] = 0
        for option in range(OPTIONS):
            sums[calls[option], 0] += guess[option]
            sums[calls[option], 1] += 1
        best = -np.inf
        for option in range(OPTIONS):
            guess[option] = sums[calls[option], 0] / sums[calls[option], 1]
            best = max(best, guess[option]) if values[option] not in (UNAVAILABLE, HOPELESS) else best
        for option in range(OPTIONS):
            judged = values[option] not in (UNAVAILABLE, HOPELESS)
            out[option, place] = max(np.rint(IMP * (guess[option] - best)), 3 * HOPELESS) if judged else values[option]


@dataclass(frozen=True)
class Critic:
    scales: np.ndarray  # float32 [centre or factor, feature]
    weights: Weights  # where learning goes on from
    steady: Weights  # their average over the last few rounds, which gives the values
    seen: float = 0.0  # samples

    @staticmethod
    def untaught(samples: np.ndarray) -> Critic:
        bins = np.ma.masked_equal(samples["bins"][:: 1 + len(samples) // 20_000], MISSING)
        scales = np.array([bins.mean(0).filled(0), 1 / np.maximum(bins.std(0).filled(1), 0.5)], np.float32)
        weights = network.initial(_SIZES, np.random.default_rng(0))
        weights[-1] *= 0.1
        return Critic(scales, weights, weights)

    def _forward(self, weights: Weights, samples: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
        inputs = np.empty((len(rows), _SIZES[0]), np.float32)
        _write_inputs(samples, rows, self.scales, inputs)
        return network.forward(weights, inputs)

    def study(self, samples: np.ndarray, count: int, rng: np.random.Generator) -> Weights:
        """The weights after learning from `count` of these samples."""
        steps, attention = count // BATCH + 1, np.empty(OPTIONS)
        batches = iter(np.resize(rng.permutation(len(samples)), (steps, BATCH)))

        def gradients(weights: Weights) -> Weights:
            seen = self._forward(weights, samples, rows := next(batches))
            _to_errors(samples, rows, seen[-1], attention)
            return network.backward(weights, seen, seen[-1])[0]

        rate = max(RATE / np.sqrt(1 + self.seen / SETTLING), LEAST_RATE)
        return network.descend(self.weights, gradients, np.full(steps, rate))

    def taught(self, studied: Sequence[Weights], samples: int) -> Critic:
        """The mean of what several jobs learned from `samples` new samples in all."""
        weights = [np.mean(layers, axis=0) for layers in zip(*studied, strict=True)]
        step = min(max(8 * samples / (self.seen + samples), 0.25), 1)
        steady = [old + step * (new - old) for old, new in zip(self.steady, weights, strict=True)]
        return Critic(self.scales, weights, steady, self.seen + samples)

    def values(self, samples: np.ndarray) -> np.ndarray:
        """The samples' values without their luck, as int16 [option, sample]."""
        parts, sums = [], np.empty((64, 2), np.float32)
        for part in np.split(samples, range(BATCH, len(samples), BATCH)):
            parts.append(np.empty((OPTIONS, len(part)), np.int16))
            _to_values(part, self._forward(self.steady, part, np.arange(len(part)))[-1], sums, parts[-1])
        return np.hstack(parts)

    def write(self, folder: Path) -> Path:
        matrices = [np.full((1, 1), self.seen, np.float32), self.scales, *self.weights, *self.steady]
        names = [_OUTPUTS, list(FEATURES), _INPUTS, *[[]] * (len(matrices) - 3)]
        return folder / write_shard(network.to_frame(matrices).with_columns(names=pl.Series(names)), folder, "critic")

    @staticmethod
    def load(shard: Path) -> Critic:
        """Weights go by name. A feature or action that is new since they were stored starts with none."""
        frame = pl.read_parquet(read_shard(shard))
        if "names" not in frame.columns:
            raise BidforgeError(f"{shard} does not name its features")
        (outputs, features, inputs), (seen, scales, *layers) = frame["names"][:3].to_list(), network.from_frame(frame)
        scales = np.array([_by_name(scales[0], features, FEATURES), _by_name(scales[1], features, FEATURES, 0.3)])
        halves = layers[: len(layers) // 2], layers[len(layers) // 2 :]
        for half in halves:
            half[0] = _by_name(half[0], [*inputs, "bias"], [*_INPUTS, "bias"])
            half[-1] = np.ascontiguousarray(_by_name(half[-1].T, outputs, _OUTPUTS).T)
        return Critic(scales, *halves, seen.item())


def _by_name(rows: np.ndarray, names: Sequence[str], wanted: Sequence[str], new: float = 0.0) -> np.ndarray:
    padded = np.concatenate([rows, np.full_like(rows[:1], new)])
    return padded[[names.index(name) if name in names else len(rows) for name in wanted]]
