"""Spans of time: overlap, suppression and clock text. Times are seconds from the player's zero; spans are half-open."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from whenabouts.core.errors import WhenaboutsError

if TYPE_CHECKING:
    from torch import Tensor

Floats = NDArray[np.floating]
Array = TypeVar("Array", Floats, "Tensor")
DISTINCT_NESTING = 0.25  # two moments that share more of the shorter are one occurrence


class Span(NamedTuple):
    """A half-open stretch of a video."""

    start: float
    """In seconds from the player's zero."""
    end: float
    """In the same seconds; the first instant that is not in it."""

    @property
    def length(self) -> float:
        return self.end - self.start


class ScoredSpan(NamedTuple):
    start: float
    end: float
    score: float


def shared_seconds(first: Array, second: Array) -> Array:
    """Of `(..., 2)` spans, broadcast against each other; for NumPy and PyTorch alike."""
    return (first[..., 1].clip(max=second[..., 1]) - first[..., 0].clip(min=second[..., 0])).clip(min=0)


def iou(first: Array, second: Array) -> Array:
    """Intersection over union."""
    shared = shared_seconds(first, second)
    return shared / (_lengths(first) + _lengths(second) - shared).clip(min=1e-9)


def nesting(first: Array, second: Array) -> Array:
    """The share of the shorter span that lies in the other. Unlike IoU, it is 1 for a part of a long span."""
    return shared_seconds(first, second) / _lengths(first).clip(max=_lengths(second)).clip(min=1e-9)


def _lengths(spans: Array) -> Array:
    return spans[..., 1] - spans[..., 0]


def label_iou(spans: Sequence[Span], truth: Sequence[Span]) -> float:
    """How close a label is to the truth: the mean, over its spans, of each one's best match."""
    return float(iou(np.array(spans, float)[:, None], np.array(truth, float)[None]).max(axis=1).mean())


def suppress(
    spans: Floats,
    scores: Floats,
    limit: int,
    most: float = DISTINCT_NESTING,
    overlap: Callable[[Floats, Floats], Floats] = nesting,
) -> list[int]:
    """Indices of up to `limit` spans, best first, none overlapping a better one by more than `most`."""
    # In order of start, all that touch a span lie in one short run, so a long video's are not all compared.
    by_start = np.argsort(spans[:, 0])
    firsts = np.searchsorted(np.maximum.accumulate(spans[by_start, 1]), spans[:, 0])
    lasts = np.searchsorted(spans[by_start, 0], spans[:, 1])
    is_left = np.ones(len(spans), bool)
    kept: list[int] = []
    for best in np.argsort(-scores, kind="stable").tolist():
        if len(kept) >= limit:
            break
        if is_left[best]:
            kept.append(best)
            near = by_start[firsts[best] : lasts[best]]
            is_left[near] &= overlap(spans[near], spans[best][None]) <= most
    return kept


def times_between(times: Floats, lows: Floats, highs: Floats) -> list[NDArray[np.intp]]:
    """For each low and its high, the indices of the times from the one to the other, both included."""
    order = np.argsort(times)
    firsts, lasts = np.searchsorted(times[order], lows), np.searchsorted(times[order], highs, "right")
    return [order[first:last] for first, last in zip(firsts, lasts, strict=True)]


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
