"""Whether the labels run late or early as a habit."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from whenabouts.auditing.judging import Judgement
from whenabouts.auditing.skill import Skill
from whenabouts.core.spans import Floats, iou
from whenabouts.inference.locating import Request, locate
from whenabouts.inference.model import Model
from whenabouts.inference.query import Query
from whenabouts.metrics.recall import ROUNDING
from whenabouts.training.fitting import Fitted

SMALLEST_SHARE, SMALLEST_COMMON_SHARE = 0.1, 0.4
MOST = 0.6  # imprecise answers hide a part of any lag: one in every label of the demo's footage is seen in 0.7
FEWEST_LABELS, MOST_LABELS = 10, 500
SMALLEST_LAG = 0.9  # rows: the answers themselves are known only to a row
SURE_FROM = 4  # standard errors, which is many since the best of several shifts is tested


class Lag(NamedTuple):
    share: float = 0.0
    """Of the labels, those shifted one way beyond those shifted the other."""
    seconds: float = 0.0
    """Their typical shift, late being positive."""

    def cure(self, skill: Skill) -> float | None:
        """The seconds to add to every label, where most share the lag or it leaves them worse than a blind guess."""
        if self.share < MOST and skill.recall >= skill.blind_recall:
            return None
        return -round(self.seconds, 1 if abs(self.seconds) >= 0.5 else 3)


def lag_by_judges(judgements: Sequence[Judgement]) -> Lag:
    excess = fmean(each.lateness for each in judgements)
    if abs(excess) < SMALLEST_SHARE:
        return Lag()
    return Lag(abs(excess), fmean(each.shift for each in judgements) / abs(excess))


def common_lag(fitted: Fitted) -> Lag | None:
    """A lag that most labels share is learnt as the truth, so only the training-free model can see it."""
    dataset = fitted.method.dataset
    examples = [example for example in dataset.examples if len(example.spans) == 1]
    examples = examples[:: len(examples) // MOST_LABELS + 1]
    if not fitted.model.shared_space or len(examples) < FEWEST_LABELS:
        return None
    requests = [Request(Query(dataset.texts[each.label]), [each.window]) for each in examples]
    found = locate(Model.training_free(fitted.model.recipe), dataset.features, requests, 1)
    windows = np.array([(each.window.start, each.window.end) for each in examples])
    answers = np.array([each.moments[0][:2] for each in found]) - windows[:, :1]
    row = float(np.median([each.window.seconds_per_row for each in examples]))
    return lag_between(np.array([each.spans[0] for each in examples]), answers, np.diff(windows), row)


def lag_between(spans: Floats, answers: Floats, durations: Floats, row_seconds: float) -> Lag | None:
    """The shift that brings most `(labels, 2)` spans nearer to their answers, in videos of `(labels, 1)` durations."""

    def gains(seconds: Floats | float, against: Floats = answers) -> Floats:
        return (iou(spans - seconds, against) - iou(spans, against)).clip(min=0)

    errors = (spans - answers).mean(1)
    best = errors[gains(errors[:, None, None]).sum(1).argmax()]
    if not (helped := gains(best) > ROUNDING).any():
        return None
    seconds = float(np.median(errors[helped]))
    late, early = gains(seconds) > ROUNDING, gains(-seconds) > ROUNDING
    near = late | early | (iou(spans, answers) >= 0.5)  # the other answers are other moments, or too vague to tell
    share = float(late.sum() - early.sum()) / max(1, int(near.sum()))
    # Labels that crowd at one end of their videos gain from a shift against anyone's answers, which proves nothing.
    lead = gains(seconds) - gains(seconds, (answers / durations)[:, None] * durations).mean(0)
    is_sure = lead.mean() > SURE_FROM * lead.std() / np.sqrt(len(lead))
    is_a_habit = share >= SMALLEST_COMMON_SHARE and abs(seconds) >= SMALLEST_LAG * row_seconds
    return Lag(share, seconds) if is_sure and is_a_habit else None
