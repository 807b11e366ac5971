"""The geometry of the charts, which a template draws as SVG."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

WIDTH, HEIGHT = 360, 190
LEFT, RIGHT, TOP, BOTTOM = 46, WIDTH - 12, 10, HEIGHT - 26
_TICKS = 4


@dataclass(frozen=True)
class Line:
    name: str
    points: list[tuple[float, float, str]]  # x, y, and the figures in words

    @property
    def path(self) -> str:
        return " ".join(f"{x},{y}" for x, y, _ in self.points)


@dataclass(frozen=True)
class Chart:
    lines: list[Line]
    levels: list[tuple[float, str]]  # y, and its label
    versions: list[tuple[float, int]]  # x, and its label
    box = (WIDTH, HEIGHT, LEFT, RIGHT)


def _round_step(span: float) -> float:
    """1, 2 or 5 times a power of ten, so that a few steps cover the span."""
    power = 10.0 ** math.floor(math.log10(span / _TICKS))
    return next(power * size for size in (1, 2, 5, 10) if power * size * _TICKS >= span)


def chart(series: Mapping[str, Mapping[int, float]], label: Callable[[float], str]) -> Chart | None:
    """Lines of values by version. None if there is nothing to draw."""
    known = [point for values in series.values() for point in values.items()]
    if not known:
        return None
    versions, values = zip(*known, strict=True)
    first, last = min(versions), max(versions)
    step = _round_step(max(max(values) - min(values), 0.04))
    low = math.floor(min(values) / step)
    high = max(math.ceil(max(values) / step), low + 1)

    def x(version: int) -> float:
        return round(LEFT + (RIGHT - LEFT) * ((version - first) / (last - first) if last > first else 0.5), 1)

    def y(value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (value / step - low) / (high - low), 1)

    return Chart(
        [
            Line(name, [(x(at), y(value), f"Version {at}: {label(value)}") for at, value in points.items()])
            for name, points in series.items()
        ],
        [(y(level * step), label(level * step)) for level in range(low, high + 1)],
        [(x(version), version) for version in range(first, last + 1, (last - first) // 8 + 1)],
    )
