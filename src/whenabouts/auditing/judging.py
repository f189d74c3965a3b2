"""Scoring: what the network that never saw a label's video makes of that label."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from whenabouts.core import devices
from whenabouts.core.spans import Floats, Span, label_iou, suppress
from whenabouts.data.labelled_batch import LabelledBatch, Spans
from whenabouts.inference.decoder import Beliefs
from whenabouts.inference.model import Model
from whenabouts.networks.seam import Scores
from whenabouts.training import label_noise
from whenabouts.training.cross_teaching import WRONG_BELOW_IOU, CrossTeaching, suspicion
from whenabouts.training.error_kinds import chances_of, effects
from whenabouts.training.fitting import Fitted
from whenabouts.training.label_noise import Evidence, Noise, Verdict
from whenabouts.training.method import JUDGED_AT_ONCE
from whenabouts.training.objectives import rows_inside, span_ious

WRONG_IN_THE_BLIND_SPOT = 0.12  # of the careful-looking labels that a weak judge wholly disagrees with
USUAL_LOG_ODDS = -1.5  # of a label being wrong
WRONG_AMONG_RECURRENCES = 0.25
RECURRENCE_RAMP = 0.55, 0.8  # a label's relevance, from the video's usual (0) to the judge's own answer's (1)
ABSENT_AMONG_MISPLACED = 0.3  # prior odds
STRONGEST_ABSENCE = 100  # odds; an encoder is just as sure that a word it does not know is absent
DISTINCT_BELOW_IOU = 0.1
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
    lateness: float
    """The chance that the label is shifted late as a whole, less the chance that it is shifted early."""
    shift: float
    """The expected shift, in seconds."""


class _Opinion(NamedTuple):
    """A judgement of one example that has yet to allow for the sentence being absent."""

    label: int
    judge: Model
    judgement: Judgement
    absence_odds: float
    """From the evidence alone."""


def judge_labels(fitted: Fitted, method: CrossTeaching) -> dict[int, Judgement]:
    """By index into the dataset's labels. One whose spans lie in several windows is as suspect as its worst part."""
    judges = fitted.held_out
    seen = [method.measure(judge, examples, method.observe) for judge, examples in judges]
    *columns, _, _ = map(torch.cat, zip(*seen, strict=True))
    noise, _ = method.fit_noise(Evidence(*columns), fitted.kept.number)
    opinions = [opinion for judge, examples in judges for opinion in _opinions(method, judge, examples, noise)]
    absences = _absences(np.array([opinion.absence_odds for opinion in opinions]))
    by_label: dict[int, list[Judgement]] = defaultdict(list)
    for (label, judge, judgement, _), absent in zip(opinions, absences.tolist(), strict=True):
        doubt = absent + (1 - absent) * judgement.suspicion
        judgement = replace(judgement, suspicion=doubt, absent=max(absent, judgement.absent))
        if 2 * judgement.absent > doubt >= 0.3 and len(method.dataset.windows[method.dataset.labels[label].video]) > 1:
            judgement = _with_the_whole_video(judgement, fitted, judge, label)
        by_label[label].append(judgement)
    return {label: _joined(judgements) for label, judgements in by_label.items()}


@torch.no_grad()
def _opinions(method: CrossTeaching, judge: Model, examples: list[int], noise: Noise) -> Iterator[_Opinion]:
    blind_spot, shifts = method.blind_spot, effects(noise.habits)[0].to(devices.device())
    elsewhere = (1 - method.weakness) / 2  # weak judges are too unsure of absence to rely on it alone
    for indices in method.dataset.batches(examples, JUDGED_AT_ONCE):
        batch = method.dataset.batch(indices)
        scores = method.scores_of(judge, batch)
        verdict = label_noise.judge(scores, batch, chances_of(scores, batch), noise, blind_spot)
        doubts = _doubts(scores, batch, verdict, method.weakness)
        # A label's several spans are not the independent witnesses that the verdict takes them for.
        doubts = (USUAL_LOG_ODDS + (doubts.logit(1e-7) - USUAL_LOG_ODDS) / batch.spans.counts.sqrt()).sigmoid()
        presence = judge.presence(batch.inputs, scores)
        recurs = _recurrences(scores, batch, judge) * (presence > 0)
        doubts = doubts.minimum(1 - (1 - WRONG_AMONG_RECURRENCES) * recurs)

        def allowing_for_blindness(odds: Tensor) -> Tensor:
            return odds / (1 - blind_spot + blind_spot * odds)

        unseen, misplaced = (-presence).exp().clamp(max=STRONGEST_ABSENCE), verdict.misplaced
        if_misplaced = ABSENT_AMONG_MISPLACED * allowing_for_blindness(unseen)
        absent = doubts * misplaced * if_misplaced / (1 + if_misplaced)
        # An absent sentence's span lies anywhere, as a misplaced one does, or on some other event.
        anywhere = misplaced / noise.priors(batch.agreement, batch.labellers)[:, -1]
        odds = allowing_for_blindness(unseen * anywhere.lerp(torch.ones_like(anywhere), elsewhere))
        shift = verdict.kinds @ shifts * batch.spans.max(batch.spans.times.diff()[:, 0])
        numbers = torch.stack([doubts, absent, verdict.kinds @ shifts.sign(), shift, odds], dim=1).tolist()
        suggestions = _suggestions(scores, batch, verdict.truth)
        for index, (spans, sureness), row in zip(indices, suggestions, numbers, strict=True):
            example = method.dataset.examples[index]
            moved = tuple(map(Span._make, (spans.astype(float) + example.window.start).tolist()))
            yield _Opinion(example.label, judge, Judgement(row[0], row[1], moved, sureness, row[2], row[3]), row[4])


def _doubts(scores: Scores, batch: LabelledBatch, verdict: Verdict, weakness: float) -> Tensor:
    """A weak judge cannot tell one kind of error from another, so its plain disagreement counts beside the verdict."""
    doubts = suspicion(scores, batch, verdict)
    disagreement = (verdict.belief * (batch.spans.max(span_ious(scores, batch.spans)) < WRONG_BELOW_IOU)).sum(1)
    if_weak = (doubts * disagreement).lerp(torch.ones_like(doubts), WRONG_IN_THE_BLIND_SPOT * disagreement**3)
    return doubts.lerp(if_weak, weakness)


def _recurrences(scores: Scores, batch: LabelledBatch, judge: Model) -> Tensor:
    """In 0..1, how surely each label marks another occurrence: apart from the judge's answer, yet as relevant.

    A distribution over spans can favour one of two true occurrences a hundredfold; the rows' relevance does not.
    """
    if scores.relevance is None:
        return torch.zeros_like(batch.durations)
    queries = torch.arange(len(batch), device=scores.logits.device)
    best = judge.beliefs(scores).best
    real = batch.inputs.row_mask[batch.inputs.video_of_query]
    usual = scores.relevance.masked_fill(~real, torch.nan).nanquantile(0.25, dim=1)
    labelled, answered = (
        (normalize(rows_inside(spans, batch), p=1) * scores.relevance).sum(1) - usual
        for spans in (batch.spans, Spans(scores.spans[queries, best], queries, len(batch)))
    )
    apart = batch.spans.max(span_ious(scores, batch.spans))[queries, best] < DISTINCT_BELOW_IOU
    low, high = RECURRENCE_RAMP
    return apart * ((labelled / answered.clamp(min=2) - low) / (high - low)).clamp(0, 1)


def _suggestions(scores: Scores, batch: LabelledBatch, truth: Tensor) -> Iterator[tuple[Floats, float]]:
    """For each example, the best guess at each of its spans, less any that repeat a surer one or are far less sure."""
    owners, counts = batch.spans.owners, batch.spans.counts.tolist()
    of_each_span = Scores(scores.logits[owners], scores.mask[owners], scores.spans[owners])
    beliefs = Beliefs(of_each_span, normalize(truth, p=1, eps=1e-30).log())
    guesses = beliefs.spans(beliefs.best[:, None])[:, 0].cpu().split(counts)
    sureties = beliefs.expected_iou(beliefs.best).cpu().split(counts)
    for spans, sureness in zip(map(Tensor.numpy, guesses), map(Tensor.numpy, sureties), strict=True):
        distinct = suppress(spans, sureness, len(spans))
        kept = [each for each in distinct if 2 * sureness[each] >= sureness.max()]
        yield spans[kept], float(sureness[kept].mean())


def _absences(odds: Floats) -> Floats:
    """The chance of each sentence being absent, with the share of absent ones fitted by EM."""
    share = 0.05
    for _ in range(EM_STEPS):
        chances = share * odds / (share * odds + 1 - share)
        share = (chances.sum() + 0.2) / (len(odds) + 20)
    return chances


def _with_the_whole_video(judgement: Judgement, fitted: Fitted, judge: Model, label: int) -> Judgement:
    """A sentence that seems to be missing from its window may be elsewhere in a long video."""
    start, end, score = fitted.locate(judge, [label], 1)[0].moments[0]
    if score < 0.5:
        return judgement
    found = (Span(start, end),)
    if label_iou(found, judgement.suggested) < DISTINCT_BELOW_IOU:
        judgement = replace(judgement, suggested=found, sureness=score / 2)
    return replace(judgement, absent=0.0)


def _joined(parts: list[Judgement]) -> Judgement:
    worst = max(parts, key=lambda part: part.suspicion)
    return replace(worst, suggested=tuple(sorted({span for part in parts for span in part.suggested})))
