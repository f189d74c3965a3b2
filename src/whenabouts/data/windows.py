"""Cutting videos into the bounded windows that a network sees, so that cost is linear in a video's length."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool1d, normalize

from whenabouts.core.rows import row_seconds
from whenabouts.labels.label import Label
from whenabouts.library.recipe import FeatureSource

STEPS_IN_A_SHORT_MOMENT = 6
FEWEST_STEPS, USUAL_STEPS, MOST_STEPS = 32, 192, 256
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
    video_goes_on: bool = False

    @property
    def start(self) -> float:
        return self.first * self.seconds_per_row

    @property
    def steps(self) -> int:
        return math.ceil((self.last - self.first) / self.pooled)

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
        stated = features.recipe.seconds_per_row
        row = float(
            np.median([row_seconds(stated, features.row_count(name), each) for name, each in durations.items()])
        )
        longest_video = float(np.quantile(list(durations.values()), 0.99))
        needed = min(2.5 * float(np.quantile(lengths, 0.98)), longest_video)
        fine = float(np.quantile(lengths, 0.25)) / STEPS_IN_A_SHORT_MOMENT
        step = row * max(1, math.floor(fine / row), math.ceil(needed / MOST_STEPS / row))
        steps = max(FEWEST_STEPS, needed / step, min(longest_video / step, USUAL_STEPS))
        return Windowing(step, math.ceil(steps))

    def cut(self, features: FeatureSource, video: str, duration: float) -> list[Window]:
        """Windows that overlap by half or more and cover the video."""
        row = row_seconds(features.recipe.seconds_per_row, features.row_count(video), duration)
        count = max(1, min(features.row_count(video), math.ceil(duration / row - 1e-6)))
        pooled, length, starts = max(1, round(self.step_seconds / row)), count, [0]
        if self.steps is not None and count > STRETCH * self.steps * pooled:
            length = self.steps * pooled
            starts = np.linspace(0, count - length, math.ceil(2 * count / length) - 1).round().astype(int).tolist()
        ends = [(start + length) * row for start in starts[:-1]] + [duration]
        return [
            Window(video, start, start + length, pooled, row, end, start + length < count)
            for start, end in zip(starts, ends, strict=True)
        ]
