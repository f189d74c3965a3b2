"""The one training loop. Its state saves whole, and all its randomness is keyed by seed, epoch and step."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from random import Random
from typing import Any

import torch
from torch import Tensor, nn

from whenabouts.core.console import log, progress
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.data.labelled_batch import LabelledBatch
from whenabouts.inference.decoder import DECISIVENESS
from whenabouts.inference.model import Model
from whenabouts.networks.seam import Scores
from whenabouts.training import processes
from whenabouts.training.checkpoint import Checkpoint
from whenabouts.training.method import Method, Step, Teaching, Validation
from whenabouts.training.mi_pul import coarser_loss
from whenabouts.training.objectives import iou_target, offset_loss, presence_loss, relevance_loss, rows_believed

MOST_EPOCHS = 60
FEWEST_UPDATES = 200  # a word that the encoder does not know takes a while to show any gain
EPOCHS_WITHOUT_A_HOLDOUT = 8
SMALLEST_GAIN = 5e-3  # in the held-out fit, for an epoch to count as progress
STANDARD_ERRORS_TO_BEAT = 1.5  # a label's log-likelihood differs between two models by about 1
FEWEST_STEPS_WITH_NEGATIVES = 8  # in an epoch
AVERAGED_EPOCHS = 1.2

Watcher = Callable[[Method], None]  # called before the first epoch and after each


@dataclass(frozen=True)
class Epoch:
    number: int
    """0 is the state before any training."""
    loss: float | None
    closed_clamps: float | None
    """The share of MI-PUL's clamps that closed."""
    validation: Validation


class Trainer:
    def __init__(self, method: Method, seed: int, watch: Watcher | None = None) -> None:
        self.method, self.settings, self.seed, self.watch = method, method.settings, seed, watch
        self.teachers = nn.ModuleList(method.teachers.networks)
        self.students = copy.deepcopy(self.teachers).train()
        self.teachers.eval().requires_grad_(False)
        self.optimisers = [self._optimiser(student) for student in self.students]
        self.updates = [0] * len(self.students)
        self.history: list[Epoch] = []
        self.best: dict[str, Any] = {}

    def run(self, checkpoint: Checkpoint | None = None) -> Model:
        """Train until done, and return the teachers as they were at their best."""
        if checkpoint and (state := checkpoint.load()):
            self._restore(state)
            log.info("Resuming after epoch %d", self.history[-1].number)
        while not self._is_done():
            number = len(self.history)
            loss, closed = self._epoch(number) if number else (None, None)
            self._record(Epoch(number, loss, closed, self.method.validate(number)))
            if self.watch:
                self.watch(self.method)
            if checkpoint and number:
                checkpoint.save(self._state())
        self.teachers.load_state_dict(self.best["teachers"])
        self.method.memory = self.best["memory"]
        return replace(
            self.method.teachers,
            sharpness=1.0 if self._is_untrained() else DECISIVENESS * self.kept.validation.sharpness,
        )

    @property
    def kept(self) -> Epoch:
        return self.history[self.best["number"]]

    def _optimiser(self, network: nn.Module) -> torch.optim.Optimizer:
        groups = [
            {
                "params": [each for each in network.parameters() if each.dim() > 1],
                "weight_decay": self.settings.weight_decay,
            },
            {"params": [each for each in network.parameters() if each.dim() <= 1], "weight_decay": 0.0},
        ]
        return torch.optim.AdamW(groups, self.settings.learning_rate, fused=True)

    def _stalled_epochs(self) -> int:
        stalled, best = 0, -torch.inf
        for epoch in self.history:
            fit = epoch.validation.fit
            if fit is None or not epoch.validation.eligible:
                stalled, best = 0, -torch.inf
            elif fit > best + SMALLEST_GAIN:
                stalled, best = 0, fit
            else:
                stalled += 1
        return stalled

    def _is_done(self) -> bool:
        if not self.history:
            return False
        last = self.history[-1]
        if self.settings.epochs is not None:
            return last.number >= self.settings.epochs
        if last.validation.fit is None:
            return last.number >= EPOCHS_WITHOUT_A_HOLDOUT and last.validation.eligible
        stalled = self._stalled_epochs() >= self.settings.patience and min(self.updates) >= FEWEST_UPDATES
        return stalled or (last.number >= MOST_EPOCHS and last.validation.eligible)

    def _is_untrained(self) -> bool:
        return self.kept.number == 0

    def _is_best(self, validation: Validation) -> bool:
        if not self.best or validation.fit is None or self.kept.validation.fit is None:
            return True
        margin = 0.0
        if self._is_untrained() and self.method.starts_training_free and self.settings.objective == "likelihood":
            # These weights are the training-free model, which only clear evidence should displace.
            margin = STANDARD_ERRORS_TO_BEAT / math.sqrt(len(self.method.held_out or self.method.train))
        return (validation.eligible, validation.fit) > (
            self.kept.validation.eligible,
            self.kept.validation.fit + margin,
        )

    def _record(self, epoch: Epoch) -> None:
        self.history.append(epoch)
        if self._is_best(epoch.validation):
            weights, memory = copy.deepcopy((self.teachers.state_dict(), self.method.memory))
            self.best = {"number": epoch.number, "teachers": weights, "memory": memory}
        stalled = self._stalled_epochs()
        if stalled and stalled % self.settings.patience == 0:
            for group in (group for optimiser in self.optimisers for group in optimiser.param_groups):
                group["lr"] *= self.settings.plateau_decay
        if epoch.loss is not None:
            recall = "" if epoch.validation.recall is None else f", held-out R1@0.5 {epoch.validation.recall:.1f}"
            closed = "" if epoch.closed_clamps is None else f", {epoch.closed_clamps:.0%} of MI-PUL's clamps closed"
            log.info("Epoch %d: loss %.3f%s%s", epoch.number, epoch.loss, recall, closed)

    def _epoch(self, number: int) -> tuple[float, float | None]:
        steps = self.method.plan(number, Random(f"{self.seed} {number}"))
        horizon = AVERAGED_EPOCHS * sum(len(step.students) for step in steps) / len(self.students)
        negatives = self.settings.negatives and max(self.settings.negatives, FEWEST_STEPS_WITH_NEGATIVES / len(steps))
        totals = []
        with progress(f"Epoch {number}", len(steps)) as advance:
            for index, step in enumerate(steps):
                random = Random(f"{self.seed} {number} {index} {processes.rank()}")
                torch.manual_seed(random.getrandbits(63))
                totals.append(self._accumulate(step, index / len(steps), negatives, random))
                for member in step.students:
                    self._update(member, horizon)
                advance(1)
        if not self.settings.average_weights:
            self.teachers.load_state_dict(self.students.state_dict())
        self._agree_on_buffers()
        loss, closed = torch.stack(processes.gather([torch.stack(totals).mean(0)])).sum(0).tolist()
        if not math.isfinite(loss):
            raise WhenaboutsError(
                f"training diverged; lower the rate, as with {setting('settings', {'learning_rate': 3e-4})}"
            )
        return loss, closed if self.settings.hierarchy else None

    def _accumulate(self, step: Step, through_epoch: float, negatives: float, random: Random) -> Tensor:
        """Add this process's share of a step's gradients; return its share of the loss and of the closed clamps."""
        own, totals = processes.own_share(step.examples), torch.zeros(2)
        size = self.settings.queries_per_pass or len(step.examples)
        for first in range(0, len(own), size):
            with_negatives = random.random() < negatives
            batch = self.method.dataset.batch(own[first : first + size], random if with_negatives else None)
            teaching = None
            for member in step.students:
                with self.method.teachers.autocast():
                    scores = self.students[member](batch.inputs)
                scores = scores.in_float32()
                if teaching is None:
                    with torch.no_grad():
                        teaching = self.method.teach(batch, step, scores.first(len(batch)), through_epoch)
                loss, closed = self._loss(self.students[member], scores, batch, teaching)
                (loss / len(step.examples)).backward()
                totals += torch.stack([loss.detach(), closed * len(batch)]).cpu()
        return totals / (len(step.examples) * len(step.students))

    def _loss(self, student: Any, scores: Scores, batch: LabelledBatch, teaching: Teaching) -> tuple[Tensor, Tensor]:
        """Summed over the batch; and the share of MI-PUL's clamps that closed."""
        settings, asked = self.settings, scores.first(len(batch))
        extras = teaching.trust * (offset_loss(asked, batch.spans) + relevance_loss(asked, batch))
        if len(scores.logits) > len(batch):
            extras = extras + presence_loss(self.method.teachers.presence(batch.inputs, scores), len(batch))
        if (own := student.own_loss(batch.inputs, rows_believed(asked, batch, teaching.trust))) is not None:
            extras = extras + own
        # A mean of cross-entropies over candidates is some twenty times smaller than a log-likelihood.
        losses = teaching.loss(asked) + extras * (0.05 if settings.objective == "iou" else 1)
        closed = losses.new_zeros(())
        if asked.coarser:
            target = iou_target(asked, teaching.spans, settings.iou_range)
            levels, closed = coarser_loss(asked, *teaching.spans.padded(), target, batch.is_whole, settings.levels)
            losses = losses + teaching.confidence * levels  # HLN eq. 11
        return losses.sum(), closed

    @torch.no_grad()
    def _update(self, member: int, horizon: float) -> None:
        weights: list[Tensor] = list(self.students[member].parameters())
        processes.add_up_gradients(weights)
        if self.settings.clip_norm:
            nn.utils.clip_grad_norm_(weights, self.settings.clip_norm)
        self.optimisers[member].step()
        self.optimisers[member].zero_grad()
        self.updates[member] += 1
        if self.settings.average_weights:
            rate = min(1, max(1 / horizon, 4 / (self.updates[member] + 4)))  # the first weights are soon forgotten
            torch._foreach_lerp_(list(self.teachers[member].parameters()), weights, rate)
            _copy(list(self.students[member].buffers()), list(self.teachers[member].buffers()))

    def _agree_on_buffers(self) -> None:
        """Running statistics differ between processes; the first one's stand for all."""
        if processes.count() > 1:
            own = [each.cpu() for each in self.students.buffers()] if processes.rank() == 0 else []
            first = processes.gather(own)
            for networks in (self.students, self.teachers):
                _copy(first, list(networks.buffers()))

    def _state(self) -> dict[str, Any]:
        return {
            "students": self.students.state_dict(),
            "teachers": self.teachers.state_dict(),
            "optimisers": [optimiser.state_dict() for optimiser in self.optimisers],
            "updates": self.updates,
            "memory": self.method.memory,
            "history": [asdict(epoch) for epoch in self.history],
            "best": self.best,
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self.students.load_state_dict(state["students"])
        self.teachers.load_state_dict(state["teachers"])
        for optimiser, saved in zip(self.optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        self.updates, self.method.memory, self.best = state["updates"], state["memory"], state["best"]
        self.history = [
            Epoch(**epoch | {"validation": Validation(**epoch["validation"])}) for epoch in state["history"]
        ]


def _copy(sources: Sequence[Tensor], targets: Sequence[Tensor]) -> None:
    for source, target in zip(sources, targets, strict=True):
        target.copy_(source)
