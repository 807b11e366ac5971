"""Cutting many small pieces of work into a few jobs."""

from collections.abc import Sequence

import numpy as np

_SIZES = (0.55, 0.25, 0.13, 0.07)  # each worker's jobs get smaller, so that the workers finish together


def spread[Piece](pieces: Sequence[Piece], costs: Sequence[float], workers: int) -> list[list[Piece]]:
    """Shares of the pieces, the costliest first. What becomes of a piece must not depend on its share."""
    order = np.argsort(-np.array(costs, float), kind="stable")
    before = np.cumsum(np.array(costs, float)[order]) - np.array(costs, float)[order]
    ends = np.searchsorted(before, np.cumsum(np.repeat(_SIZES, workers))[:-1] / workers * sum(costs))
    return [[pieces[place] for place in share] for share in np.split(order, ends) if len(share)]
