"""Cutting videos into the bounded windows that a network sees, so that cost is linear in a video's length."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool1d, normalize

from whenabouts.core.spans import Floats, Span
from whenabouts.labels.label import Label
from whenabouts.library.recipe import FeatureSource

STEPS_IN_A_SHORT_MOMENT = 6
FEWEST_STEPS, USUAL_STEPS, MOST_STEPS = 32, 192, 256
CUT_OFF_DISCOUNT = 0.8
STRETCH = 1.25  # a video this much longer than a window is still seen whole


@dataclass(frozen=True)
class Window:
    video: str
    first: int
    last: int
    """The source's rows `first` up to `last`."""
    pooled: int
    """How many of them are averaged into one step."""
    seconds_per_row: float
    end: float
    """In seconds from the video's zero, as `start` is."""

    @property
    def start(self) -> float:
        return self.first * self.seconds_per_row

    @property
    def steps(self) -> int:
        return math.ceil((self.last - self.first) / self.pooled)

    def cut_off_discount(self, spans: Floats, starts_at_a_cut: bool, ends_at_a_cut: bool) -> Floats:
        """For `(..., 2)` spans. One that runs into a cut is probably cut short, and the next window sees all of it."""
        step = self.seconds_per_row * self.pooled
        at_start, at_end = spans[..., 0] < self.start + step, spans[..., 1] > self.end - step
        return np.where(starts_at_a_cut & at_start | ends_at_a_cut & at_end, CUT_OFF_DISCOUNT, 1)

    def read(self, features: FeatureSource) -> Tensor:
        given = features.rows(self.video, self.first, self.last)
        # PyTorch widens half floats several times faster than NumPy does.
        rows = normalize(torch.from_numpy(np.array(given, np.half if given.dtype == np.half else np.single)).float())
        return rows if self.pooled == 1 else normalize(avg_pool1d(rows.T, self.pooled, ceil_mode=True).T)


@dataclass(frozen=True)
class Windowing:
    step_seconds: float
    """Rows that come more often than this are averaged."""
    steps: int | None
    """A window's length. None keeps every video whole."""

    @staticmethod
    def suited_to(labels: Sequence[Label], features: FeatureSource) -> "Windowing":
        """Steps fine enough for the short moments, in windows that hold the long ones with room around them."""
        lengths = [span.length for label in labels for span in label.spans]
        durations = {label.video: label.duration or 0.0 for label in labels}
        row = float(np.median([_seconds_per_row(features, video, duration) for video, duration in durations.items()]))
        longest_video = float(np.quantile(list(durations.values()), 0.99))
        needed = min(2.5 * float(np.quantile(lengths, 0.98)), longest_video)
        fine = float(np.quantile(lengths, 0.25)) / STEPS_IN_A_SHORT_MOMENT
        step = row * max(1, math.floor(fine / row), math.ceil(needed / MOST_STEPS / row))
        steps = max(FEWEST_STEPS, needed / step, min(longest_video / step, USUAL_STEPS))
        return Windowing(step, math.ceil(steps))

    def cut(self, features: FeatureSource, video: str, duration: float, within: Span | None = None) -> list[Window]:
        """Windows that overlap by half or more and cover the video, or the part of it `within`."""
        row = _seconds_per_row(features, video, duration)
        count = max(1, min(features.row_count(video), math.ceil(duration / row - 1e-6)))
        first, last = 0, count
        if within is not None:
            first = min(max(0, math.floor(within.start / row + 1e-6)), count - 1)
            last = max(first + 1, min(count, math.ceil(within.end / row - 1e-6)))
        pooled, length, starts = max(1, round(self.step_seconds / row)), last - first, [first]
        if self.steps is not None and length > STRETCH * self.steps * pooled:
            length = self.steps * pooled
            hops = math.ceil((last - first - length) / (length / 2))
            starts = np.linspace(first, last - length, hops + 1).round().astype(int).tolist()
        return [
            Window(
                video,
                start,
                start + length,
                pooled,
                row,
                duration if start + length == count else (start + length) * row,
            )
            for start in starts
        ]


def _seconds_per_row(features: FeatureSource, video: str, duration: float) -> float:
    return features.recipe.seconds_per_row or duration / features.row_count(video)
