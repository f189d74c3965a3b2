"""Whether the labels run late or early as a habit."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from whenabouts.auditing.judging import Judgement
from whenabouts.inference.locating import Request, locate
from whenabouts.inference.model import Model
from whenabouts.inference.query import Query
from whenabouts.training.fitting import Fitted

SMALLEST_SHARE = 0.1
SMALLEST_COMMON_SHARE, FEWEST_LABELS, MOST_LABELS = 0.5, 30, 500


def systematic_lag(fitted: Fitted, judgements: Sequence[Judgement], too_weak: bool) -> tuple[float, float]:
    """The share of labels shifted one way beyond those shifted the other, and their typical shift in seconds."""
    if fitted.model.shared_space and (common := _common_lag(fitted))[0] >= SMALLEST_COMMON_SHARE:
        return common
    excess = fmean(each.lateness for each in judgements)
    if too_weak or abs(excess) < SMALLEST_SHARE:
        return 0.0, 0.0
    return abs(excess), fmean(each.shift for each in judgements) / abs(excess)


def _common_lag(fitted: Fitted) -> tuple[float, float]:
    """A lag that nearly all labels share is learnt as the truth, so only the training-free model can see it."""
    dataset, model = fitted.method.dataset, Model.training_free(fitted.model.recipe)
    examples = [example for example in dataset.examples if len(example.spans) == 1]
    examples = examples[:: len(examples) // MOST_LABELS + 1]
    requests = [Request(Query(dataset.texts[each.label]), [each.window]) for each in examples]
    found = locate(model, dataset.features, requests, 1)
    shifts, one_way = [], 0
    for example, located in zip(examples, found, strict=True):
        errors = np.add(example.spans[0], example.window.start) - located.moments[0][:2]
        if abs(errors.mean()) <= 1.5 * example.spans[0].length:  # else it is another moment
            shifts.append(float(errors.mean()))
            half_a_row = example.window.seconds_per_row / 2
            one_way += int(errors.min() > half_a_row) - int(errors.max() < -half_a_row)
    if len(shifts) < FEWEST_LABELS:
        return 0.0, 0.0
    return abs(one_way) / len(shifts), float(np.median([shift for shift in shifts if shift * one_way > 0] or [0]))
