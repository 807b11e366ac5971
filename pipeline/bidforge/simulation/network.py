"""Small dense networks in numpy. They only help to propose entries: no call ever comes from one."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

import numpy as np
import polars as pl

Weights = list[np.ndarray]  # float32, one matrix a layer, with the bias as its last row
DECAY = 0.06


def initial(sizes: Sequence[int], rng: np.random.Generator) -> Weights:
    return [rng.normal(0, rows**-0.5, (rows + 1, columns)).astype(np.float32) for rows, columns in pairwise(sizes)]


def forward(weights: Weights, inputs: np.ndarray) -> list[np.ndarray]:
    """The input of every layer, then the output. All but the last layer are rectified."""
    seen = [inputs]
    for layer in weights:
        out = seen[-1] @ layer[:-1]
        out += layer[-1]
        seen.append(out if layer is weights[-1] else np.maximum(out, 0, out=out))
    return seen


def backward(weights: Weights, seen: list[np.ndarray], error: np.ndarray) -> tuple[Weights, np.ndarray]:
    """The gradients for an error at the output, and the error at the first layer's output."""
    gradients = []
    for depth in reversed(range(len(weights))):
        gradients.append(np.vstack([seen[depth].T @ error, error.sum(0)]))
        if depth:
            error = error @ weights[depth][:-1].T
            error *= seen[depth] > 0
    return gradients[::-1], error


def descend(start: Weights, gradients: Callable[[Weights], Weights], rates: Iterable[float]) -> Weights:
    """AdamW, a step for each rate. Returns an average of the steps that favours the later ones."""
    weights, average = [layer.copy() for layer in start], [layer.copy() for layer in start]
    momentum, squares = [np.zeros_like(layer) for layer in start], [np.zeros_like(layer) for layer in start]
    for step, rate in enumerate(map(float, rates), 1):
        for depth, gradient in enumerate(gradients(weights)):
            momentum[depth] += 0.1 * (gradient + 1e-12 - momentum[depth])  # numbers near zero are slow to multiply
            squares[depth] += max(0.005, 1 / step) * (gradient * gradient + 1e-14 - squares[depth])
            weights[depth] -= rate * (momentum[depth] / np.sqrt(squares[depth]) + DECAY * weights[depth])
            if step % 8 == 1:
                average[depth] += 24 / (step + 23) * (weights[depth] - average[depth])
    return [np.where(np.abs(layer) < 1e-6, 0, layer) for layer in average]


def to_frame(matrices: Sequence[np.ndarray]) -> pl.DataFrame:
    return pl.DataFrame({"rows": map(len, matrices), "numbers": [pl.Series(matrix.ravel()) for matrix in matrices]})


def from_frame(frame: pl.DataFrame) -> list[np.ndarray]:
    return [numbers.to_numpy().reshape(rows, -1) for rows, numbers in zip(frame["rows"], frame["numbers"], strict=True)]
