"""One network that takes every label at its word."""

from random import Random

import torch

from whenabouts.dataset import Lesson
from whenabouts.networks.seam import Scores
from whenabouts.settings.model import Settings
from whenabouts.training.method import Method, Review, Step, Teaching
from whenabouts.training.objectives import cross_entropy, iou_target, label_distribution, likelihood_loss


class Alone(Method):
    def plan(self, epoch: int, random: Random) -> list[Step]:
        return [Step((0,), batch) for batch in self.batches(self.labelled(self.train), random)]

    def teach(self, lesson: Lesson, step: Step, scores: Scores, through_epoch: float) -> Teaching:
        return as_labelled(lesson, scores, self.settings)

    def review(self, epoch: int) -> Review:
        return self.review_held_out()


def as_labelled(lesson: Lesson, scores: Scores, settings: Settings) -> Teaching:
    trust = torch.ones_like(lesson.durations)
    if settings.objective == "iou":
        target = iou_target(scores, lesson.answers, settings.iou_range)
        return Teaching(lambda student: cross_entropy(student, target), trust, lesson.answers, trust)
    distribution = label_distribution(scores, lesson.spans)
    return Teaching(lambda student: likelihood_loss(student, distribution), trust, lesson.answers, trust)
