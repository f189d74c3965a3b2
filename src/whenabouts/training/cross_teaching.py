"""Co-teaching across folds: each label is judged by the one network that never trains on its video.

The judge's verdict, not the label, is what the other networks learn from. Every label is thus held out from one
network and teaches the rest, and the model is all of them together.
"""

from dataclasses import dataclass, field, replace
from random import Random

import torch
from torch import Tensor
from torch.nn.functional import normalize

from whenabouts.data.labelled_batch import LabelledBatch
from whenabouts.networks.seam import Scores
from whenabouts.training import label_noise, processes
from whenabouts.training.error_kinds import Chances, chances_of, effects
from whenabouts.training.label_noise import Evidence, Noise, Verdict
from whenabouts.training.method import Method, Step, Teaching, Validation, own_or_guessed, recall
from whenabouts.training.objectives import Nearby, likelihood_loss, span_ious
from whenabouts.training.supervised import as_labelled

WRONG_BELOW_IOU = 0.5
# Judges that start from nothing know only what these labels taught them. They need a few epochs first, and even
# then cannot tell a label that is wrong from one that they fail to understand: see docs/methods/training.md.
WARM_UP_EPOCHS, BLIND_SPOT = 2, 0.35
UNSURE, SURE = 0.4, 0.65  # the credit that judges expect of their first answers: between these the blind spot closes


@dataclass
class CrossTeaching(Method):
    """An example's fold is also the network that judges it."""

    _seen: list[list[Tensor]] = field(default_factory=list)

    @property
    def noise(self) -> Noise | None:
        """None while the judges know nothing yet."""
        return Noise._make(map(self.memory.__getitem__, Noise._fields)) if self.memory else None

    @property
    def weakness(self) -> float:
        """From 0, for judges that can tell a wrong label from a hard one, to 1."""
        return float(self.memory.get("weakness", 0))

    @property
    def blind_spot(self) -> float:
        """The share of careful labels that the judges are taken to mistake for misplaced ones."""
        return BLIND_SPOT * self.weakness

    def folds(self) -> list[list[int]]:
        members = range(len(self.teachers.networks))
        return [[example for example in self.train if self.dataset.examples[example].fold == fold] for fold in members]

    def plan(self, epoch: int, random: Random) -> list[Step]:
        folds = self.folds() if self.noise else [self.labelled(fold) for fold in self.folds()]
        steps = [
            Step(tuple(other for other in range(len(folds)) if other != fold), batch)
            for fold, examples in enumerate(folds)
            for batch in self.batches(examples, random)
        ]
        random.shuffle(steps)
        return steps

    def teach(self, batch: LabelledBatch, step: Step, scores: Scores, through_epoch: float) -> Teaching:
        judge = self.teachers.only(self.dataset.examples[step.examples[0]].fold)
        scores, labelled = self.scores_of(judge, batch), batch.spans.counts > 0
        chances = chances_of(scores, batch)
        self._seen.append([each[labelled].cpu() for each in self.observe(scores, batch, chances)])
        if self.noise is None:
            return as_labelled(batch, scores, self.settings)
        # Teaching sharpened beliefs would feed on itself, until one favourite span is the answer to everything.
        noise = self.noise._replace(sharpness=self.noise.sharpness.clamp(max=1))
        # So would weak judges that overrule most labels, whose errors at least cancel out.
        misplaced = float(noise.priors(batch.agreement, batch.labellers)[:, -1].mean())
        blind_spot = max(self.blind_spot, self.weakness * misplaced**2)
        verdict = label_noise.judge(scores, batch, chances, noise, blind_spot)
        otherwise = torch.where(labelled[:, None], _if_not_careful(batch, verdict), verdict.belief)
        nearby, trust = Nearby.of(scores, batch.spans), verdict.kinds[:, 0] * labelled

        def loss(student: Scores) -> Tensor:
            if_careful = nearby.distribution(student, self.settings.latitude)
            return likelihood_loss(student, otherwise.lerp(if_careful, trust[:, None]))

        bags, confidence = batch.answers, trust
        if batch.inputs.coarser:
            keep, credit = labelled & (suspicion(scores, batch, verdict) < 0.5), judge.beliefs(scores).credit
            bags, confidence = own_or_guessed(batch, scores, credit, keep), torch.where(keep, 1, credit.amax(1))
        return Teaching(loss, trust, bags, confidence)

    def validate(self, epoch: int) -> Validation:
        if epoch:  # the judges have just seen every label, which saves a pass of its own
            seen, self._seen = processes.gather(self._seen), []
        elif self.starts_training_free:
            seen = [self.measure(self.teachers.only(0), self.labelled(self.train), self.observe)]
        else:
            return Validation(eligible=False)
        *columns, overlaps, sureness = map(torch.cat, zip(*seen, strict=True))
        evidence = Evidence(*columns)
        noise, fit = self.fit_noise(evidence, epoch)
        weakness = ((SURE - sureness.mean()) / (SURE - UNSURE)).clamp(0, 1) * (not self.starts_training_free)
        if epoch >= WARM_UP_EPOCHS or self.starts_training_free:
            self.memory = noise._asdict() | {"weakness": weakness}
        own = Validation(fit, recall(overlaps), round(float(noise.sharpness), 2))
        priors = noise.priors(evidence.agreement, evidence.labellers)
        wrong = label_noise.excuse(priors, priors, BLIND_SPOT * float(weakness)) @ effects(noise.habits)[1]
        return replace(self.validate_held_out() if self.held_out else own, distrusted=float(wrong.mean()))

    def fit_noise(self, evidence: Evidence, epoch: int) -> tuple[Noise, float]:
        """Until the judges have learnt what most labels mean by a start and an end, that would pass for a habit."""
        return label_noise.fit(evidence, int(self.dataset.labellers.max()) + 1, epoch >= WARM_UP_EPOCHS)

    def observe(self, scores: Scores, batch: LabelledBatch, chances: Chances | None = None) -> list[Tensor]:
        """Each label's `Evidence`, and the IoU and the credit of its judge's first answer."""
        evidence = label_noise.evidence_of(scores, batch, chances or chances_of(scores, batch))
        return [*evidence, *self.first_answers(scores, batch)]


def _if_not_careful(batch: LabelledBatch, verdict: Verdict) -> Tensor:
    """`(examples, candidates)`: where the truth then is, given both the label and the judge's belief."""
    return normalize(batch.spans.sum(label_noise.span_weights(batch.spans)[:, None] * verdict.truth), p=1)


def suspicion(scores: Scores, batch: LabelledBatch, verdict: Verdict) -> Tensor:
    """The chance that each label overlaps the truth by less than half."""
    spans, weights = batch.spans, label_noise.span_weights(batch.spans)
    wrong = (verdict.truth * (span_ious(scores, spans) < WRONG_BELOW_IOU)).sum(1)
    return spans.sum(weights * wrong) / spans.sum(weights).clamp(min=1)
