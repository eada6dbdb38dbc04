"""The geometry of the pages' charts. The templates draw it as SVG, in a 100 x 50 box."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

BINS = 24
BULLS_EYE_RANGE_MM = (3, 18)


@dataclass(frozen=True)
class Histogram:
    low: float
    high: float
    heights: list[float]
    """From 0 to 1."""
    median: float


@dataclass(frozen=True)
class Wedge:
    path: str
    x: float
    y: float
    label: str
    shade: float


def histogram(values: Sequence[float]) -> Histogram | None:
    if not values:
        return None
    low, high = math.floor(min(values)), math.floor(max(values)) + 1
    counts = Counter(int((value - low) / (high - low) * BINS) for value in values)
    ordered = sorted(values)
    median = (ordered[len(values) // 2] + ordered[~(len(values) // 2)]) / 2
    return Histogram(
        low, high, [counts[index] / max(counts.values()) for index in range(BINS)], median
    )


def curve(volumes_ml: Sequence[float | None], top_ml: float) -> str:
    step = 100 / max(len(volumes_ml) - 1, 1)
    return " ".join(
        f"{i * step:.1f},{50 - 50 * ml / top_ml:.1f}"
        for i, ml in enumerate(volumes_ml)
        if ml is not None
    )


def bulls_eye(thickness_mm: Sequence[float | None]) -> list[Wedge]:
    """As the AHA draws it: anterior at the top, the septum on the left, the apex in the middle."""
    wedges = []
    for index, value in enumerate(thickness_mm):
        ring, place = divmod(index, 6)
        width = math.tau / (4 if ring == 2 else 6)
        middle, outer, inner = math.pi / 2 + place * width, 48 - 13 * ring, 35 - 13 * ring
        corners = [
            _point(radius, middle + side * width / 2)
            for radius, side in ((outer, -1), (outer, 1), (inner, 1), (inner, -1))
        ]
        a, b, c, d = (f"{x:.1f} {y:.1f}" for x, y in corners)
        low, high = BULLS_EYE_RANGE_MM
        wedges.append(
            Wedge(
                f"M{a} A{outer} {outer} 0 0 0 {b} L{c} A{inner} {inner} 0 0 1 {d}Z",
                *_point((outer + inner) / 2, middle),
                label="" if value is None else f"{value:.0f}",
                shade=0 if value is None else min(max((value - low) / (high - low), 0.05), 1),
            )
        )
    return wedges


def _point(radius: float, angle: float) -> tuple[float, float]:
    return round(50 + radius * math.cos(angle), 1), round(50 - radius * math.sin(angle), 1)
