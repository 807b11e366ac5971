"""The unit in which gains are shown. They are stored as swings, where a matchpoint board runs from -0.5 to 0.5."""

import numpy as np

_UNITS = {"imps": ("IMPs", 1), "matchpoints": ("percentage points", 100), "total-points": ("points", 1)}


def unit(scoring: str) -> str:
    """For one of SCORING_FORMS."""
    return _UNITS[scoring][0]


def in_units[Gain: (float, np.ndarray)](swing: Gain, scoring: str) -> Gain:
    """A gain or a margin as it is shown."""
    return swing * _UNITS[scoring][1]


def worded(gain: float, margin: float, scoring: str) -> str:
    """A small gain a board."""
    return f"{in_units(gain, scoring):+z.4f} ±{in_units(margin, scoring):.4f} {unit(scoring)} a board"
