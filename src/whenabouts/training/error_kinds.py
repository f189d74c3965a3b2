"""The kinds of error that a label may have: the chance of each labelled span, were each candidate the truth.

A few kinds are always allowed for. Beside them lie some hundreds of *habits*, each one error of the start paired with
one of the end, of which the labels themselves choose those that they show.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from whenabouts.core.spans import iou
from whenabouts.data.labelled_batch import LabelledBatch
from whenabouts.networks.seam import Scores

# The common errors are in lengths of the true span. Spreads are the scales of logistic distributions.
CAREFUL_SPREAD = 0.04
LOOSE_SPREAD = 0.15
LAGS = (0.3, 0.6, 0.9)
LAG_SPREAD = 0.08
# The common kinds, in order: careful, loose, moved, late, early, misplaced. This is how far each shifts a label.
SHIFTS = torch.tensor([0, 0, 0, *LAGS, *(-lag for lag in LAGS), 0])
# How often each leaves a label overlapping the truth by less than half.
WRONG_CHANCES = torch.tensor([0, 0.15, 0.6, *[0.4, 1, 1] * 2, 0.85])

# People react in seconds, whatever a span's length, so a habit's errors are in lengths of the set's usual span.
_STEPS = 0.2, 0.4, 0.65, 0.95, 1.35, 1.8
OFFSETS = torch.tensor([0, *_STEPS, *(-step for step in _STEPS), 0, 0])
SPREADS = torch.cat([0.03 + 0.05 * OFFSETS[:-2].abs(), torch.tensor([0.15, 0.3])])
ROUNDINGS = torch.tensor([5.0, 10, 30])  # seconds
END_ERRORS = len(OFFSETS) + len(ROUNDINGS)


@dataclass(frozen=True, eq=False)
class Chances:
    common: Tensor  # (spans, common kinds, candidates)
    starts: Tensor  # (spans, END_ERRORS, distinct starts), of the labelled start alone
    ends: Tensor  # the same, of its end
    start_of: Tensor  # (candidates,), which of the distinct starts each has
    end_of: Tensor

    def under(self, beliefs: Tensor) -> tuple[Tensor, Tensor]:
        """`(spans, common kinds, beliefs)` and `(spans, all habits, beliefs)`, from `(spans, beliefs, candidates)`."""
        shape = self.starts.shape[-1], self.ends.shape[-1]
        cells, habits = self.start_of * shape[1] + self.end_of, []
        for belief in beliefs.unbind(1):
            table = belief.new_zeros(len(belief), shape[0] * shape[1]).scatter_add_(1, cells.expand_as(belief), belief)
            habits.append(self.starts @ table.unflatten(1, shape) @ self.ends.mT)
        return self.common @ beliefs.mT, torch.stack(habits, -1).flatten(1, 2)

    def of_kinds(self, habits: Tensor) -> Tensor:
        """`(spans, kinds, candidates)`."""
        starts, ends = self.starts[:, habits // END_ERRORS], self.ends[:, habits % END_ERRORS]
        return with_habits(self.common, starts[..., self.start_of] * ends[..., self.end_of])


def with_habits(common: Tensor, habits: Tensor) -> Tensor:
    """Along the second axis. Careful stays the first kind, and misplaced the last."""
    return torch.cat([common[:, :-1], habits, common[:, -1:]], dim=1)


def effects(habits: Tensor) -> tuple[Tensor, Tensor]:
    """`SHIFTS` and `WRONG_CHANCES` for all kinds."""
    offsets = torch.cat([OFFSETS, 0 * ROUNDINGS])[torch.stack([habits // END_ERRORS, habits % END_ERRORS], 1)]
    shifts = offsets.mean(1) * (offsets.prod(1) > 0)
    wrong = (3 - 5 * iou(torch.tensor([0.0, 1]), torch.tensor([0.0, 1]) + offsets)).clamp(0.15, 1)
    return with_habits(SHIFTS[None], shifts[None])[0], with_habits(WRONG_CHANCES[None], wrong[None])[0]


class _Labelled(NamedTuple):
    """One end of each span, as the row's length of time round it. What falls off the video is labelled at its edge."""

    time: Tensor
    low: Tensor
    high: Tensor
    step: Tensor

    @staticmethod
    def at(time: Tensor, step: Tensor, duration: Tensor) -> "_Labelled":
        low = torch.where(time < step / 20, -torch.inf, time - step / 2)
        return _Labelled(time, low, torch.where(time > duration - step / 20, torch.inf, time + step / 2), step)

    def logistic(self, centre: Tensor, spread: Tensor) -> Tensor:
        precision = 1 / (spread + self.step / 4)
        return ((self.high - centre) * precision).sigmoid_() - ((self.low - centre) * precision).sigmoid_()

    def uniform(self, centre: Tensor, reach: Tensor) -> Tensor:
        high, low = (((edge - centre) / (reach + self.step)).clamp_(-1, 1) for edge in (self.high, self.low))
        return (high - low) / 2

    def by_habit(self, true: Tensor, usual_length: float, window_start: Tensor) -> Tensor:
        offsets, spreads, roundings = (each.to(true)[:, None] for each in (OFFSETS, SPREADS, ROUNDINGS))
        multiples = (self.time + window_start) / roundings
        is_round = ((multiples - multiples.round()).abs() * roundings < 0.01) | (self.high - self.low).isinf()
        rounded = is_round * ((roundings / 2 - (self.time - true).abs()) / self.step + 0.5).clamp_(0, 1)
        return torch.cat([self.logistic(true + offsets * usual_length, spreads * usual_length), rounded], dim=1)


def chances_of(scores: Scores, batch: LabelledBatch) -> Chances:
    owners = batch.spans.owners
    step, duration = batch.seconds_per_row[owners, None, None], batch.durations[owners, None, None]
    start, end = (_Labelled.at(time, step, duration) for time in batch.spans.times[:, None, None].unbind(-1))
    true_start, true_end = scores.spans[owners, None].unbind(-1)
    length = (true_end - true_start).clamp(min=0)
    spreads = length.new_tensor([CAREFUL_SPREAD, LOOSE_SPREAD])[:, None] * length
    near = start.logistic(true_start, spreads) * end.logistic(true_end, spreads)
    # CTR's noise: uniform, up to a length either way, so the ends may have crossed.
    moved = start.uniform(true_start, length) * end.uniform(true_end, length)
    moved += start.uniform(true_end, length) * end.uniform(true_start, length)
    lags, spread = length.new_tensor(LAGS)[:, None] * length, LAG_SPREAD * length
    end_follows = end.logistic(start.time + length, spread)
    late = start.logistic(true_start + lags, spread) * end_follows
    early = end.logistic(true_end - lags, spread) * start.logistic(end.time - length, spread)
    misplaced = end_follows * step / (duration - (end.time - start.time) + step)
    setting = batch.usual_length, batch.window_starts[owners, None, None]
    common = torch.cat([near, moved, late, early, misplaced], dim=1)
    (starts, start_of), (ends, end_of) = _distinct(true_start), _distinct(true_end)
    return Chances(common, start.by_habit(starts, *setting), end.by_habit(ends, *setting), start_of, end_of)


def _distinct(times: Tensor) -> tuple[Tensor, Tensor]:
    """The few times in `(spans, 1, candidates)`, and which each candidate has. All spans share their order."""
    distinct, which = times.sum((0, 1)).unique(return_inverse=True)
    return times.new_zeros(len(times), 1, len(distinct)).scatter_(2, which.expand_as(times), times), which
