"""Spans of time: overlap, suppression and clock text. Times are seconds from the player's zero; spans are half-open."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from whenabouts.core.errors import WhenaboutsError

if TYPE_CHECKING:
    from torch import Tensor

Floats = NDArray[np.floating]
Array = TypeVar("Array", Floats, "Tensor")


class Span(NamedTuple):
    start: float
    end: float

    @property
    def length(self) -> float:
        return self.end - self.start


class ScoredSpan(NamedTuple):
    start: float
    end: float
    score: float


def iou(first: Array, second: Array) -> Array:
    """Intersection over union of `(..., 2)` spans, broadcast against each other; for NumPy and PyTorch alike."""
    start, end, other_start, other_end = first[..., 0], first[..., 1], second[..., 0], second[..., 1]
    shared = (end.clip(max=other_end) - start.clip(min=other_start)).clip(min=0)
    return shared / ((end - start) + (other_end - other_start) - shared).clip(min=1e-9)


def label_iou(spans: Sequence[Span], truth: Sequence[Span]) -> float:
    """How close a label is to the truth: the mean, over its spans, of each one's best match."""
    return float(iou(np.array(spans, float)[:, None], np.array(truth, float)[None]).max(axis=1).mean())


def suppress(spans: Floats, scores: Floats, max_iou: float, limit: int) -> list[int]:
    """Indices of up to `limit` spans, best first, none overlapping a better one by more than `max_iou`."""
    remaining = np.argsort(-scores, kind="stable")
    kept: list[int] = []
    while len(remaining) and len(kept) < limit:
        best, remaining = remaining[0], remaining[1:]
        kept.append(int(best))
        remaining = remaining[iou(spans[remaining], spans[best][None]) <= max_iou]
    return kept


def clock_text(seconds: float, decimals: int = 1, *, with_hours: bool = False) -> str:
    """`1:02.5`, or `1:00:02.5` from an hour on; `with_hours` always gives `00:01:02.5`, as subtitle files want."""
    minutes, ticks = divmod(round(seconds * 10**decimals), 60 * 10**decimals)
    hours, minutes = divmod(minutes, 60)
    tail = f"{ticks / 10**decimals:0{decimals + 3 if decimals else 2}.{decimals}f}"
    if with_hours:
        return f"{hours:02}:{minutes:02}:{tail}"
    return f"{hours}:{minutes:02}:{tail}" if hours else f"{minutes}:{tail}"


def checked_span(start: float, end: float, duration: float) -> Span:
    """To the millisecond, and clipped to the video."""
    span = Span(round(start, 3), min(round(end, 3), duration))
    if not 0 <= span.start < span.end:
        raise WhenaboutsError(f"{start:g} to {end:g} is no span; it must run forwards, within 0 to {duration:g} s")
    return span
