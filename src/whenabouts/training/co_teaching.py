"""CTR's algorithm 1: after a warm-up, each of two networks divides and refines the labels for the other."""

from dataclasses import replace
from random import Random

import torch
from torch import Tensor

from whenabouts.core.console import log
from whenabouts.data.labelled_batch import LabelledBatch
from whenabouts.networks.seam import Scores
from whenabouts.training.method import Method, Step, Teaching, Validation, own_or_guessed
from whenabouts.training.mixture import clean_probabilities
from whenabouts.training.objectives import iou_target
from whenabouts.training.refinement import curriculum_loss, disagreement, refine
from whenabouts.training.supervised import as_labelled

LONGEST_WARM_UP, WARM_UP_WITHOUT_A_HOLDOUT = 30, 3
UNDIVIDED_TRUST = 0.5  # with no mixture to give w, eq. 6 takes label and teacher in equal parts


class CoTeaching(Method):
    """Its memory holds `trust`, `(2, examples)`, once the warm-up is over."""

    def plan(self, epoch: int, random: Random) -> list[Step]:
        steps = [
            (index / len(batches), Step((student,), batch))
            for student in range(2)
            for batches in [self.batches(self._examples_for(student), random)]
            for index, batch in enumerate(batches)
        ]
        return [step for _, step in sorted(steps, key=lambda placed: placed[0])]

    def teach(self, batch: LabelledBatch, step: Step, scores: Scores, through_epoch: float) -> Teaching:
        if "trust" not in self.memory:
            return as_labelled(batch, scores, self.settings)
        settings, (student,) = self.settings.teaching, step.students
        trust = self.memory["trust"][1 - student, batch.examples].to(scores.logits.device)
        clean = self._is_clean(trust)
        target = iou_target(scores, batch.answers, self.settings.iou_range)
        if settings.refine:
            own, other = (
                self.scores_of(self.teachers.only(member), batch).logits.sigmoid() * scores.mask
                for member in (student, 1 - student)
            )
            target = refine(target, other, own, trust, clean, settings)
        stage = 1 + int(through_epoch * settings.stages)
        return Teaching(
            lambda learner: curriculum_loss(learner, target, stage, settings),
            trust * clean,
            own_or_guessed(batch, scores, target, clean),
            torch.where(clean, 1, target.amax(1)),
        )

    def validate(self, epoch: int) -> Validation:
        validation = self.validate_held_out()
        taught = "trust" in self.memory
        if not taught and not self._warm_up_is_over(epoch, validation.fit):
            return replace(validation, eligible=False)
        labelled = self.labelled(self.train)
        trust = torch.zeros(2, len(self.dataset.examples))  # a query without spans counts as noisy
        trust[:, labelled] = torch.stack([self._trust(member) for member in range(2)])
        self.memory = {"trust": trust}
        distrusted = float((~self._is_clean(trust[:, labelled])).float().mean())
        return replace(validation, distrusted=distrusted, eligible=taught)

    def disagreements(self, member: int) -> Tensor:
        """Of one network with each training label as it was given."""

        def measures(scores: Scores, batch: LabelledBatch) -> list[Tensor]:
            return [
                disagreement(scores, iou_target(scores, batch.answers, self.settings.iou_range), self.settings.teaching)
            ]

        return self.measure(self.teachers.only(member), self.labelled(self.train), measures)[0]

    def _trust(self, member: int) -> Tensor:
        if not self.settings.teaching.divide:
            return torch.full((len(self.labelled(self.train)),), UNDIVIDED_TRUST)
        losses, settings = self.disagreements(member).numpy(), self.settings.teaching
        return torch.from_numpy(clean_probabilities(losses, settings.mixture, settings.guard_mixture)).float()

    def _is_clean(self, trust: Tensor) -> Tensor:
        settings = self.settings.teaching
        return (trust > 0) & (trust >= (settings.clean_threshold if settings.divide else 0))

    def _examples_for(self, student: int) -> list[int]:
        if "trust" not in self.memory:
            return self.labelled(self.train)
        if self.settings.teaching.refine:
            return self.train
        clean = self._is_clean(self.memory["trust"][1 - student]).tolist()
        return [example for example in self.train if clean[example]] or self.labelled(self.train)

    def _warm_up_is_over(self, epoch: int, fit: float | None) -> bool:
        warm_up, epochs = self.settings.teaching.warm_up, self.settings.epochs
        if warm_up is not None:
            if epochs and warm_up >= epochs:
                warm_up = epochs // 2
                if epoch == 0:
                    log.info("The warm-up is cut to %d epochs, which leaves some for co-teaching", warm_up)
            return epoch >= warm_up
        if fit is None:
            return epoch >= WARM_UP_WITHOUT_A_HOLDOUT
        stalled = epoch > 1 and fit <= float(self.memory["fit"])
        self.memory = {"fit": torch.tensor(fit)}
        return stalled or epoch >= min(LONGEST_WARM_UP, (self.settings.epochs or 2 * LONGEST_WARM_UP) // 2)
