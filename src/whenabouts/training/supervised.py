"""One network that takes every label at its word."""

from random import Random

import torch
from torch import Tensor

from whenabouts.data.labelled_batch import LabelledBatch
from whenabouts.networks.seam import Scores
from whenabouts.settings.training import Settings
from whenabouts.training.method import Method, Step, Teaching, Validation
from whenabouts.training.objectives import Nearby, cross_entropy, iou_target, likelihood_loss


class Supervised(Method):
    def plan(self, epoch: int, random: Random) -> list[Step]:
        return [Step((0,), batch) for batch in self.batches(self.labelled(self.train), random)]

    def teach(self, batch: LabelledBatch, step: Step, scores: Scores, through_epoch: float) -> Teaching:
        return as_labelled(batch, scores, self.settings)

    def validate(self, epoch: int) -> Validation:
        return self.validate_held_out()


def as_labelled(batch: LabelledBatch, scores: Scores, settings: Settings) -> Teaching:
    trust = torch.ones_like(batch.durations)
    if settings.objective == "iou":
        target = iou_target(scores, batch.answers, settings.iou_range)
        return Teaching(lambda student: cross_entropy(student, target), trust, batch.answers, trust)
    nearby = Nearby.of(scores, batch.spans)

    def loss(student: Scores) -> Tensor:
        return likelihood_loss(student, nearby.distribution(student, settings.latitude))

    return Teaching(loss, trust, batch.answers, trust)
