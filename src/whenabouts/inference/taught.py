"""Queries that were taught by examples: a curve for each over a whole video, and its peaks as moments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields

import numpy as np
import torch
from pydantic import BaseModel
from torch import Tensor

from whenabouts.core.rows import row_seconds
from whenabouts.core.spans import Floats
from whenabouts.data.windows import Window
from whenabouts.inference.joining import Located
from whenabouts.inference.lessons import Lessons
from whenabouts.labels.label import sentence_of
from whenabouts.library.recipe import FeatureSource
from whenabouts.networks.probe import VIEWS, curves_of

THRESHOLD = 0.5
_STEPS_AT_ONCE = 4096


class TaughtClass(BaseModel, frozen=True):
    name: str
    threshold: float
    """The height of a peak that scores THRESHOLD."""
    steepness: float
    drop: float
    """An event lasts while the curve stays within this of its peak."""
    by_words: bool = False
    """Its words alone found the held-out examples better, so they answer it."""

    def scores(self, heights: Floats) -> Floats:
        return 1 / (1 + np.exp((self.steepness * (self.threshold - heights)).clip(-30, 30)))

    def events(self, curve: Floats, step_seconds: float, top: int, least: float = 0) -> Floats:
        """`(events, 3)`: start, end and score, best first."""
        found = peaks(curve, self.drop, top, self.scores(curve) >= least)
        return np.column_stack([found[:, :2] * step_seconds, self.scores(found[:, 2])])


class TaughtDescription(BaseModel, frozen=True):
    classes: tuple[TaughtClass, ...]
    pooled: int
    """How many rows make a step."""
    least_familiar: float
    """The cosine to the nearest anchor below which a step is unlike all that was taught."""


@dataclass(frozen=True, eq=False)
class Taught:
    description: TaughtDescription
    weights: Tensor  # (width, VIEWS, classes)
    centre: Tensor  # (width,)
    anchors: Tensor  # (some, width), steps of the lessons
    lessons: Lessons

    def tensors(self) -> dict[str, Tensor]:
        lessons = {f"lessons.{name}": values for name, values in self.lessons.tensors().items()}
        return {"weights": self.weights, "centre": self.centre, "anchors": self.anchors, **lessons}

    @staticmethod
    def of(description: TaughtDescription, tensors: Mapping[str, Tensor]) -> "Taught":
        lessons = Lessons(**{each.name: tensors[f"lessons.{each.name}"] for each in fields(Lessons)})
        return Taught(description, tensors["weights"], tensors["centre"], tensors["anchors"], lessons)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.description.classes)

    def number_of(self, sentence: str) -> int | None:
        """That of the class which the sentence names, if its examples answer it."""
        named = (
            n for n, each in enumerate(self.description.classes) if sentence_of(each.name) == sentence_of(sentence)
        )
        return next((number for number in named if not self.description.classes[number].by_words), None)

    def locate(
        self, features: FeatureSource, video: str, duration: float, numbers: Sequence[int], top: int, least: float = 0
    ) -> list[Located] | None:
        """Each class's `top` best (0 for all) that score `least`; None for a video unlike all that was taught."""
        row = row_seconds(features.recipe.seconds_per_row, features.row_count(video), duration)
        count, pooled = min(features.row_count(video), int(np.ceil(duration / row - 1e-6))), self.description.pooled
        whole = Window(video, 0, max(1, count), pooled, row, duration)
        weights, projected, likeness = self.weights[..., list(numbers)].flatten(1), [], []
        for first in range(0, whole.last, size := _STEPS_AT_ONCE * pooled):
            rows = Window(video, first, min(first + size, whole.last), pooled, row, duration).read(features)
            projected.append(rows @ weights - self.centre @ weights)
            likeness.append((rows @ self.anchors.T).amax(1))
        is_familiar = (torch.cat(likeness) >= self.description.least_familiar).numpy()
        if not is_familiar.any():
            return None
        found = []
        for number, curve in zip(numbers, curves_of(torch.cat(projected).unflatten(1, (VIEWS, -1))).T, strict=True):
            taught = self.description.classes[number]
            heights = np.where(is_familiar, curve.numpy(), -np.inf)
            table = taught.events(heights, row * pooled, top, least)[:, [0, 1, 2, 2]].clip(max=[duration] * 2 + [1, 1])
            by_row = taught.scores(heights).repeat(pooled)[: whole.last]
            found.append(Located(table, [whole], by_row, by_row, by_row, True))
        return found


def peaks(curve: Floats, drop: float, top: int, may_peak: np.ndarray | bool = True) -> Floats:
    """`(events, 3)`, highest first: the first step, the one after the last, and the height.

    A peak whose run reaches a higher one's is that one's shoulder, and no event.
    """
    around = np.pad(curve, 1, constant_values=-np.inf)
    tops = np.flatnonzero((curve > around[:-2]) & (curve >= around[2:]) & may_peak)
    heights, taken, events = curve.tolist(), bytearray(len(curve)), []
    for peak in tops[np.argsort(-curve[tops], kind="stable")].tolist():
        if taken[peak]:
            continue
        level, first, last = heights[peak] - drop, peak, peak + 1
        while first and heights[first - 1] >= level and not taken[first - 1]:
            first -= 1
        while last < len(heights) and heights[last] >= level and not taken[last]:
            last += 1
        if not (first and taken[first - 1]) and not (last < len(heights) and taken[last]):
            events.append((first, last, heights[peak]))
        taken[first:last] = b"\1" * (last - first)
        if len(events) == top:
            break
    return np.array(events, float).reshape(-1, 3)
