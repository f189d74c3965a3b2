"""Score a file of predictions against labels."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np

from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.spans import Floats
from whenabouts.core.storage import StrPath
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading, ReadingOptions
from whenabouts.labels.problems import counted, shown
from whenabouts.labels.reading import Labels, collection_paused, origin_of, read
from whenabouts.metrics import highlights, recall
from whenabouts.metrics.answers import Recurring, read_with_rule, right_answers
from whenabouts.metrics.blind import blind_moments
from whenabouts.metrics.predictions import Prediction
from whenabouts.metrics.predictions import read as read_predictions
from whenabouts.video.names import could_be_one_video

# QVHighlights' classes: the lengths in seconds, above the first and up to the second.
LENGTHS = {"short": (0, 10), "middle": (10, 30), "long": (30, np.inf)}
_RESAMPLES = 1000
_RESAMPLES_AT_ONCE = 20


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` measured. `evaluation["R1@0.5"]` gives one of its scores."""

    scores: dict[str, float]
    """Each metric by name, such as `R1@0.5`, in percent."""
    intervals: dict[str, tuple[float, float]]
    """95% confidence intervals from resampling the videos. Empty where there is only one."""
    by_length: dict[str, dict[str, float]]
    """The scores against only the short, middle or long spans, with the number of `queries` that have any."""
    blind: dict[str, float] | None
    """The scores of the blind baseline, given training labels."""
    queries: int
    """How many were scored."""
    videos: int
    """How many videos those are about."""
    unanswered: int
    """Queries without a prediction. Each counts as a miss."""
    recurring: Recurring
    """The rule used for a sentence with several labels in one video: `any` of their spans is right, or each's `own`."""

    def __getitem__(self, metric: str) -> float:
        return self.scores[metric]

    def as_dict(self) -> dict[str, Any]:
        return self.scores | {name: value for name, value in vars(self).items() if name != "scores"}


@collection_paused()
def evaluate(
    labels: Labels,
    predictions: StrPath | Sequence[Prediction],
    train: Labels | None = None,
    *,
    strict: bool = False,
    skip_missing: bool = False,
    recurring: Recurring | None = None,
    **reading: Unpack[ReadingOptions],
) -> Evaluation:
    """Score predictions against labels, which are matched by `qid`.

    Args:
        labels: A label file or folder, or a list of labels.
        predictions: A file that `predict` wrote, or the list that it returned.
        train: Training labels, from which the blind baseline is made and scored too.
        strict: Count a hit where IoU > t, rather than IoU ≥ t.
        skip_missing: Leave out a query that has no prediction, rather than count it as a miss.
        recurring: Where a sentence has several labels in a video, whether `any` of their spans is right, as in `train`,
            or only each label's `own`. The default is `own` for the published benchmarks' files, and else `any`.
        reading: What the file does not say about itself; see `whenabouts.labels.Reading`.

    Returns:
        The metrics, with their confidence intervals.

    Raises:
        WhenaboutsError: A file cannot be read, or the predictions do not belong to these labels.
    """
    given, recurring = read_with_rule(labels, Reading(**reading), recurring)
    predicted = (
        read_predictions(predictions, reading.get("encoding"))
        if isinstance(predictions, str | os.PathLike)
        else predictions
    )
    pairs = _paired(given, predicted, origin_of(labels), skip_missing)
    scored = [label for label, _ in pairs]
    moments = [prediction.moments if prediction else () for _, prediction in pairs]
    right, pooled = right_answers(scored, recurring, given)
    outcomes = recall.per_query(right, moments, strict, pooled)
    scores, intervals = _summary(outcomes, scored)
    rated = [label for label in scored if highlights.is_rated(label)]
    curves = [answer.relevance if answer else None for label, answer in pairs if highlights.is_rated(label)]
    if any(curve is not None for curve in curves):
        highlight_scores, highlight_intervals = _summary(highlights.per_query(rated, curves), rated)
        scores, intervals = scores | highlight_scores, intervals | highlight_intervals
    by_length = {}
    for name, (above, up_to) in LENGTHS.items():
        answers = [[span for span in spans if above < span.end - span.start <= up_to] for spans in right]
        if queries := [index for index, spans in enumerate(answers) if spans]:
            subset = recall.score(
                [answers[i] for i in queries], [moments[i] for i in queries], strict, [pooled[i] for i in queries]
            )
            by_length[name] = {"queries": len(queries), **subset}
    blind = None
    if train is not None:
        guesses = blind_moments(read(train, Reading(**reading)), scored)
        blind = recall.score(right, guesses, strict, pooled)
    unanswered = sum(prediction is None for _, prediction in pairs)
    videos = len({label.video for label in scored})
    return Evaluation(scores, intervals, by_length, blind, len(scored), videos, unanswered, recurring)


def _paired(
    labels: Sequence[Label], predictions: Sequence[Prediction], origin: str, skip_missing: bool
) -> list[tuple[Label, Prediction | None]]:
    by_qid = {str(prediction.qid): prediction for prediction in predictions}
    pairs = [(label, by_qid.pop(str(label.qid), None)) for label in labels]
    _refuse_mismatches(pairs, origin)
    pairs = [(label, answer) for label, answer in pairs if label.spans]
    answered = [(label, answer) for label, answer in pairs if answer]
    if not pairs:
        raise WhenaboutsError(f"no label in {origin} has spans, so there is nothing to score against")
    if len(pairs) < len(labels):
        log.warning("%s: left out %s without spans", origin, counted(len(labels) - len(pairs), "label"))
    if by_qid and not answered:
        raise WhenaboutsError(f"no prediction has the qid of a label in {origin}; predict again from these labels")
    if by_qid:
        log.warning("ignored %s whose qid no label has", counted(len(by_qid), "prediction"))
    skipping = skip_missing and bool(answered)
    if len(answered) < len(pairs):
        fate = "is left out" if skipping else "counts as a miss"
        log.warning(
            "no prediction for %s of %s; each %s", len(pairs) - len(answered), counted(len(pairs), "label"), fate
        )
    return list(answered) if skipping else pairs


def _refuse_mismatches(pairs: Sequence[tuple[Label, Prediction | None]], origin: str) -> None:
    """Formats without ids number their rows, so predictions made before a row was added would match by qid alone."""

    def refusal(label: Label, ours: str, theirs: str) -> WhenaboutsError:
        return WhenaboutsError(
            f"qid {label.qid!r} is about {shown(ours)} in {origin} but {shown(theirs)} in the predictions; "
            "predict again from these labels"
        )

    reworded = []
    for label, answer in pairs:
        if answer and answer.video and not could_be_one_video(answer.video, label.video):
            raise refusal(label, label.video, answer.video)
        if answer and answer.query != label.query:
            reworded.append((label, answer.query))
    # A mended spelling is harmless; another row's sentence means that the rows have shifted.
    asked = {(label.video, label.query) for label, _ in pairs} if reworded else set()
    for label, query in reworded:
        if (label.video, query) in asked and replace(label, query=query).sentence != label.sentence:
            raise refusal(label, label.query, query)


def _summary(
    outcomes: dict[str, Floats], labels: Sequence[Label]
) -> tuple[dict[str, float], dict[str, tuple[float, float]]]:
    """Means in percent, and their bootstrap intervals. Queries about one video rise and fall together."""
    scores = {name: 100 * float(values.mean()) for name, values in outcomes.items()}
    numbers: dict[str, int] = {}
    video = np.array([numbers.setdefault(label.video, len(numbers)) for label in labels])
    count = len(numbers)
    if count < 2:
        return scores, {}
    totals = np.array([np.bincount(video, values) for values in outcomes.values()] + [np.bincount(video)], np.float32)
    random = np.random.default_rng(0)
    sums = []
    for _ in range(_RESAMPLES // _RESAMPLES_AT_ONCE):
        draws = random.integers(count, size=(_RESAMPLES_AT_ONCE, count))
        sums.append(np.array([np.bincount(draw, minlength=count) for draw in draws], np.float32) @ totals.T)
    resampled = np.concatenate(sums).astype(float)
    lows, highs = 100 * np.percentile(resampled[:, :-1] / resampled[:, -1:], [2.5, 97.5], axis=0)
    return scores, dict(zip(outcomes, zip(lows.tolist(), highs.tolist(), strict=True), strict=True))
