"""Scoring: what the network that never saw a label's video makes of that label."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from whenabouts.dataset import Lesson
from whenabouts.model import Model
from whenabouts.networks import decoding
from whenabouts.networks.seam import Scores
from whenabouts.spans import Span, iou, suppress
from whenabouts.training import label_noise
from whenabouts.training.cross_teaching import CrossTeaching, suspicion
from whenabouts.training.fitting import Fitted
from whenabouts.training.label_noise import Noise
from whenabouts.training.method import JUDGED_AT_ONCE

# Of labels that fall in a judge's blind spot, this share are wrong all the same.
WRONG_IN_THE_BLIND_SPOT = 0.35
SUGGESTIONS_OVERLAP = 0.1
EM_STEPS = 30


@dataclass(frozen=True)
class Judgement:
    suspicion: float
    absent: float
    """The chance that the sentence is not in the video at all, which is a part of the suspicion."""
    suggested: tuple[Span, ...]
    """Where the truth is likeliest to be, if the label is wrong."""
    sureness: float
    """The IoU that the suggestion is expected to have with the truth, in that case."""
    late: float
    early: float
    """The chances that the label is shifted whole."""
    shift: float
    """The expected shift, in seconds."""


def judge_labels(fitted: Fitted, method: CrossTeaching) -> dict[int, Judgement]:
    """By index into the dataset's labels. One whose spans lie in several windows is as suspect as its worst part."""
    judges = [(fitted.model.only(fold), method.labelled(examples)) for fold, examples in enumerate(method.folds())]
    seen = [method.measure(judge, examples, method.observe) for judge, examples in judges]
    evidence, company, *_ = map(torch.cat, zip(*seen, strict=True))
    noise, _ = label_noise.fit(evidence, company)
    parts = [part for judge, examples in judges for part in _judge_examples(method, judge, examples, noise)]
    absent = _absence(np.array([odds for *_, odds in parts]), method.blind_spot)
    by_label: dict[int, list[Judgement]] = defaultdict(list)
    for (index, judge, judgement, _), chance in zip(parts, absent.tolist(), strict=True):
        judgement = replace(judgement, suspicion=chance + (1 - chance) * judgement.suspicion, absent=chance)
        if judgement.suspicion >= 0.5 and len(method.dataset.windows[method.dataset.labels[index].video]) > 1:
            judgement = _with_the_whole_video(judgement, fitted, judge, index)
        by_label[index].append(judgement)
    return {index: _joined(judgements) for index, judgements in by_label.items()}


@torch.no_grad()
def _judge_examples(
    method: CrossTeaching, judge: Model, examples: list[int], noise: Noise
) -> Iterator[tuple[int, Model, Judgement, float]]:
    """Each example's label, judge and judgement, and the log-odds that its evidence gives to the sentence's absence."""
    for indices in method.dataset.batches(examples, JUDGED_AT_ONCE):
        lesson = method.dataset.lesson(indices)
        scores = method.scores_of(judge, lesson)
        chances = label_noise.kernels(scores, lesson)
        strict, lenient = (label_noise.judge(scores, lesson, chances, noise, each) for each in (0, method.blind_spot))
        doubts = torch.lerp(
            suspicion(scores, lesson, lenient), suspicion(scores, lesson, strict), WRONG_IN_THE_BLIND_SPOT
        )
        # An absent sentence's span has no more to do with the video than a misplaced one has.
        aimless = strict.kinds[:, -1] / noise.shares.to(doubts)[lesson.company, -1]
        odds = (aimless + label_noise.TINY).log() - judge.presence(lesson.batch, scores)
        late, early = (lenient.kinds[:, side * label_noise.SHIFTS > 0].sum(1) for side in (1, -1))
        shift = lenient.kinds @ label_noise.SHIFTS.to(doubts) * lesson.spans.max(lesson.spans.times.diff()[:, 0])
        numbers = torch.stack([doubts.clamp(0, 1), late, early, shift, odds], dim=1).tolist()
        for index, (spans, sureness), row in zip(
            indices, _suggestions(scores, lesson, lenient.truth), numbers, strict=True
        ):
            example = method.dataset.examples[index]
            moved = tuple(Span(start + example.window.start, end + example.window.start) for start, end in spans)
            yield example.label, judge, Judgement(row[0], 0.0, moved, sureness, *row[1:4]), row[4]


def _suggestions(scores: Scores, lesson: Lesson, truth: Tensor) -> Iterator[tuple[list[list[float]], float]]:
    """For each example, the best guess at each of its spans, less any that repeat a surer one."""
    owners, beliefs = lesson.spans.owners, normalize(truth, p=1, eps=1e-30)
    best = decoding.expected_credit(scores, beliefs).masked_fill(~scores.mask[owners], -1).argmax(1)
    guesses = scores.spans[owners, best].cpu().numpy()
    sureness = (decoding.overlaps(scores)[0][best] * beliefs).sum(1).cpu().numpy()
    first = 0
    for count in lesson.spans.counts.tolist():
        own = slice(first, first + count)
        kept = suppress(guesses[own], sureness[own], SUGGESTIONS_OVERLAP, count)
        kept = [each for each in kept if 2 * sureness[own][each] >= sureness[own].max()]
        yield sorted(guesses[own][kept].tolist()), float(sureness[own][kept].mean())
        first += count


def _absence(log_odds: np.ndarray, blind_spot: float) -> np.ndarray:
    """The chance of each sentence being absent, with the share of absent ones fitted by EM."""
    odds, share = np.exp(log_odds.clip(-30, 30)), 0.05
    odds /= 1 - blind_spot + blind_spot * odds  # in the blind spot, a sentence that is there looks absent too
    for _ in range(EM_STEPS):
        chances = share * odds / (share * odds + 1 - share)
        share = (chances.sum() + 0.2) / (len(odds) + 20)
    return chances


def _with_the_whole_video(judgement: Judgement, fitted: Fitted, judge: Model, label: int) -> Judgement:
    """A sentence that is missing from its window may be elsewhere in a long video."""
    start, end, score = fitted.locate(judge, [label], 1)[0].moments[0]
    if score < 0.5 or iou(np.array(judgement.suggested), np.array([[start, end]])).max() > SUGGESTIONS_OVERLAP:
        return replace(judgement, absent=judgement.absent * (score < 0.5))
    return (
        replace(judgement, absent=0.0, suggested=(Span(start, end),), sureness=score / 2)
        if judgement.absent >= 0.3
        else judgement
    )


def _joined(parts: list[Judgement]) -> Judgement:
    worst = max(parts, key=lambda part: part.suspicion)
    return replace(worst, suggested=tuple(sorted({span for part in parts for span in part.suggested})))
