"""What the one training loop asks of a way of teaching."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random

import torch
from torch import Tensor

from whenabouts.data.dataset import Dataset
from whenabouts.data.labelled_batch import LabelledBatch, Spans
from whenabouts.inference.model import Model
from whenabouts.networks.seam import Scores
from whenabouts.settings.training import Settings
from whenabouts.training import processes
from whenabouts.training.objectives import SHARPNESSES, Nearby, span_ious

FEWEST_STEPS_IN_AN_EPOCH, SMALLEST_BATCH = 16, 4
JUDGED_AT_ONCE = 96


@dataclass(frozen=True)
class Step:
    students: tuple[int, ...]
    examples: list[int]


@dataclass(frozen=True, eq=False)
class Teaching:
    """What to learn from a batch."""

    loss: Callable[[Scores], Tensor]
    trust: Tensor  # (examples,), in the label as given: weights the offsets and the rows' relevance
    spans: Spans  # where the coarser levels' bags lie
    confidence: Tensor  # (examples,), in those


@dataclass(frozen=True)
class Validation:
    """How the teachers stand after an epoch."""

    fit: float | None = None
    """To the held-out labels, higher being better; None where there are none."""
    recall: float | None = None
    """Held-out R1@0.5."""
    sharpness: float = 1.0
    distrusted: float | None = None
    """The share of labels."""
    eligible: bool = True
    """Whether these weights may be the ones kept."""


@dataclass
class Method(ABC):
    dataset: Dataset
    settings: Settings
    teachers: Model
    """Copies of the networks, in evaluation mode: their running average, or their weights as of the last epoch."""
    train: list[int]
    held_out: list[int]
    memory: dict[str, Tensor] = field(default_factory=dict)
    """All that a method keeps from one epoch to the next, so that a run can be saved whole."""

    @abstractmethod
    def plan(self, epoch: int, random: Random) -> list[Step]: ...

    @abstractmethod
    def teach(self, batch: LabelledBatch, step: Step, scores: Scores, through_epoch: float) -> Teaching:
        """`scores` is a student's, for its candidates only."""

    @abstractmethod
    def validate(self, epoch: int) -> Validation:
        """Called before the first epoch with 0, and after each."""

    @property
    def starts_training_free(self) -> bool:
        """Whether the untrained networks are the training-free model, and so worth hearing from the first."""
        return self.teachers.shared_space and self.settings.backbone == "compact"

    def batches(self, examples: Sequence[int], random: Random) -> list[list[int]]:
        """Smaller than usual for a small set, so that an epoch still takes several steps."""
        size = min(self.settings.batch_size, max(SMALLEST_BATCH, len(self.train) // FEWEST_STEPS_IN_AN_EPOCH))
        return self.dataset.batches(examples, size, random)

    def labelled(self, examples: Sequence[int]) -> list[int]:
        return [example for example in examples if self.dataset.examples[example].spans]

    def scores_of(self, teacher: Model, batch: LabelledBatch) -> Scores:
        return teacher.score(batch.inputs, pooled=False).first(len(batch))

    @torch.no_grad()
    def measure(
        self, teacher: Model, examples: Sequence[int], measures: Callable[[Scores, LabelledBatch], Sequence[Tensor]]
    ) -> list[Tensor]:
        """Each of `measures` for each example, in the order given, with the work shared among the processes."""
        size = self.settings.queries_per_pass or JUDGED_AT_ONCE
        parts = []
        for indices in processes.own_share(self.dataset.batches(examples, size)):
            batch = self.dataset.batch(indices)
            values = measures(self.scores_of(teacher, batch), batch)
            parts.append([batch.examples, *(each.cpu() for each in values)])
        ids, *columns = (torch.cat(column) for column in zip(*processes.gather(parts), strict=True))
        order = ids.argsort()[torch.tensor(examples).argsort().argsort()]
        return [column[order] for column in columns]

    def first_answers(self, scores: Scores, batch: LabelledBatch) -> tuple[Tensor, Tensor]:
        """Their IoU with the labels, and the credit that the teacher expects of them."""
        beliefs = self.teachers.beliefs(scores)
        answers, hidden = (spans.max(span_ious(scores, spans)) for spans in (batch.answers, batch.hidden))
        return answers.maximum(hidden).gather(1, beliefs.best[:, None])[:, 0], beliefs.credit.amax(1)

    def validate_held_out(self) -> Validation:
        if not self.held_out:
            return Validation()
        if self.settings.objective == "iou":
            overlaps, _ = self.measure(self.teachers, self.held_out, self.first_answers)
            return Validation(float(overlaps.mean()), recall(overlaps))

        def measures(scores: Scores, batch: LabelledBatch) -> list[Tensor]:
            target = Nearby.of(scores, batch.spans).distribution(scores)
            fits = [(target * scores.log_probabilities(each)).sum(1) for each in SHARPNESSES]
            return [torch.stack(fits, dim=1), self.first_answers(scores, batch)[0]]

        fits, overlaps = self.measure(self.teachers, self.held_out, measures)
        fit, best = fits.mean(0).max(0)
        return Validation(float(fit), recall(overlaps), SHARPNESSES[int(best)])


def recall(overlaps: Tensor) -> float:
    return 100 * float((overlaps >= 0.5).float().mean())


def own_or_guessed(batch: LabelledBatch, scores: Scores, guess: Tensor, keep: Tensor) -> Spans:
    """Each label's own spans where `keep`, and elsewhere the candidate that `guess` rates highest."""
    spans, guessed = batch.spans, (~keep).nonzero()[:, 0]
    best = guess.masked_fill(~scores.mask, -1).argmax(1)[guessed]
    owners, order = torch.cat([spans.owners[keep[spans.owners]], guessed]).sort(stable=True)
    return Spans(torch.cat([spans.times[keep[spans.owners]], scores.spans[guessed, best]])[order], owners, len(batch))
