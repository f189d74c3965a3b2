"""Whether the judges know anything: their score on held-out labels, against what can be had without looking."""

import copy
import math
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

import numpy as np

from whenabouts.core.spans import Floats
from whenabouts.library.recipe import FeatureSource, Recipe
from whenabouts.training.fitting import Fitted
from whenabouts.training.held_out import held_out_scores

SMALLEST_LEAD = 3.0  # points of R1@0.5


class Skill(NamedTuple):
    labels: int
    recall: float
    blind_recall: float

    @property
    def is_too_weak(self) -> bool:
        """The judges' lead must be both useful and more than chance."""
        error_of_the_lead = math.sqrt(2 * self.blind_recall * (100 - self.blind_recall) / self.labels)
        return self.recall - self.blind_recall < max(SMALLEST_LEAD, 2 * error_of_the_lead)


def skill_of(fitted: Fitted) -> Skill:
    """Sentences alone tell roughly when things happen, so a network beats a constant span even on random features.

    The blind score is therefore the better of that span's, and the judges' own on footage that is out of step.
    """
    labels, scores = held_out_scores(fitted, training_free=False)
    dataset = copy.copy(fitted.method.dataset)
    dataset.features = _OutOfStep(dataset.features)
    _, unseeing = held_out_scores(replace(fitted, method=replace(fitted.method, dataset=dataset)), training_free=False)
    blind = max(scores["blind"]["R1@0.5"], unseeing["trained"]["R1@0.5"])
    return Skill(labels, scores["trained"]["R1@0.5"], blind)


@dataclass(frozen=True)
class _OutOfStep:
    """Each window's rows, rotated in time by an amount of its own."""

    features: FeatureSource

    @property
    def recipe(self) -> Recipe:
        return self.features.recipe

    def row_count(self, video: str) -> int:
        return self.features.row_count(video)

    def rows(self, video: str, first: int = 0, last: int | None = None) -> Floats:
        rows = self.features.rows(video, first, last)
        return np.roll(rows, Random(f"{video!a} {first}").randrange(len(rows)), axis=0)
