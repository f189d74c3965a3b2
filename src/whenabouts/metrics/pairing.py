"""Each label with its answer, whether `predict` or `detect` gave it."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.moments import Moment
from whenabouts.core.spans import ScoredSpan, suppress
from whenabouts.core.storage import StrPath
from whenabouts.labels.label import Label, sentence_of
from whenabouts.labels.problems import counted, shown
from whenabouts.metrics import detections_file
from whenabouts.metrics.predictions import Prediction
from whenabouts.metrics.predictions import read as read_predictions
from whenabouts.video.names import could_be_one_video

Predictions = StrPath | Sequence[Prediction] | Sequence[Moment]
Pairs = list[tuple[Label, Prediction | None]]


class Paired(NamedTuple):
    pairs: Pairs
    """The labels that say where their query is, or is not."""
    detections: list[Moment] | None
    """None where the answers are predictions."""

    def occurrences(self) -> list[Moment]:
        """Of predictions, one answer for each sentence and video, less the runners-up that overlap a better moment."""
        if self.detections is not None:
            return self.detections
        answers = {(label.video, label.sentence): answer.moments for label, answer in self.pairs if answer}
        return [
            Moment(video, *moments[at], query=sentence)
            for (video, sentence), moments in answers.items()
            for ranked in [np.array(moments, float).reshape(-1, 3)]
            for at in suppress(ranked[:, :2], ranked[:, 2], len(ranked))
        ]


def paired(
    labels: Sequence[Label], given: Predictions, origin: str, skip_missing: bool, encoding: str | None
) -> Paired:
    if not any(label.is_answered for label in labels):
        raise WhenaboutsError(f"no label in {origin} has spans, so there is nothing to score against")
    if not isinstance(given, str | os.PathLike):
        if detections := [each for each in given if isinstance(each, Moment)]:
            return _by_sentence(labels, detections, origin)
        return _by_qid(labels, [each for each in given if isinstance(each, Prediction)], origin, skip_missing)
    if detections_file.holds_detections(Path(given), encoding):
        return _by_sentence(labels, detections_file.read(Path(given), encoding), origin)
    return _by_qid(labels, read_predictions(given, encoding), origin, skip_missing)


def _by_sentence(labels: Sequence[Label], detections: Sequence[Moment], origin: str) -> Paired:
    detections = detections_file.of_labels(detections, labels, origin)
    found = defaultdict(list)
    for it in sorted(detections, key=lambda moment: -moment.score):
        found[it.video, sentence_of(it.query or "")].append(ScoredSpan(it.start, it.end, it.score))
    answers = (Prediction(it.qid, it.query, it.video, found[it.video, it.sentence]) for it in labels)
    return Paired([pair for pair in zip(labels, answers, strict=True) if pair[0].is_answered], detections)


def _by_qid(labels: Sequence[Label], predictions: Sequence[Prediction], origin: str, skip_missing: bool) -> Paired:
    by_qid = {str(prediction.qid): prediction for prediction in predictions}
    pairs = [(label, by_qid.pop(str(label.qid), None)) for label in labels]
    _refuse_mismatches(pairs, origin)
    pairs = [(label, answer) for label, answer in pairs if label.is_answered]
    is_answered = any(answer for _, answer in pairs)
    if by_qid and not is_answered:
        raise WhenaboutsError(f"no prediction has the qid of a label in {origin}; predict again from these labels")
    if by_qid:
        log.warning("ignored %s whose qid no label has", counted(len(by_qid), "prediction"))
    skipping = skip_missing and is_answered
    answers = [answer for label, answer in pairs if label.spans]
    if lacking := sum(answer is None for answer in answers):
        fate = "is left out" if skipping else "counts as a miss"
        log.warning("no prediction for %s of %s; each %s", lacking, counted(len(answers), "label"), fate)
    return Paired([(label, answer) for label, answer in pairs if answer or (label.spans and not skipping)], None)


def _refuse_mismatches(pairs: Pairs, origin: str) -> None:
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
