"""Score a file of predictions against labels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Unpack

import numpy as np

from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.spans import Floats, ScoredSpan
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading, ReadingOptions
from whenabouts.labels.problems import counted
from whenabouts.labels.reading import Labels, collection_paused, origin_of, read
from whenabouts.metrics import comparison, highlights, recall
from whenabouts.metrics.answers import Recurring, read_with_rule, right_answers
from whenabouts.metrics.blind import blind_moments
from whenabouts.metrics.comparison import Comparison, Difference
from whenabouts.metrics.detection import ClassScores, Matches, match_classes, mean_scores
from whenabouts.metrics.pairing import Paired, Predictions, paired

# QVHighlights' classes: the lengths in seconds, above the first and up to the second.
LENGTHS = {"short": (0, 10), "middle": (10, 30), "long": (30, np.inf)}
_MOST_CLASSES = 200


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
    classes: dict[str, ClassScores] = field(default_factory=dict)
    """By query, for detections, and for predictions whose sentences are few and recur."""
    min_score: float | None = None
    """The threshold at which the classes are scored."""
    against: Comparison | None = None
    """The differences from other predictions, if any were given."""

    def __getitem__(self, metric: str) -> float:
        return self.scores[metric]

    def as_dict(self) -> dict[str, Any]:
        plain = {name: value for name, value in vars(self).items() if name != "scores"}
        plain["classes"] = {name: each.as_dict() for name, each in self.classes.items()}
        if self.against:
            differences = {name: each._asdict() for name, each in self.against.differences.items()}
            plain["against"] = {"differences": differences, "verdict": self.against.verdict}
        return self.scores | plain | {"class_means": mean_scores(self.classes)}


@collection_paused()
def evaluate(
    labels: Labels,
    predictions: Predictions,
    train: Labels | None = None,
    *,
    against: Predictions | None = None,
    complete: bool = False,
    min_score: float = 0.5,
    strict: bool = False,
    skip_missing: bool = False,
    recurring: Recurring | None = None,
    **reading: Unpack[ReadingOptions],
) -> Evaluation:
    """Score predictions against labels, matched by `qid`, or detections, matched by query and video.

    Args:
        labels: A label file or folder, or a list of labels.
        predictions: A file that `predict` or `detect` wrote, or a list of their predictions or moments.
        train: Training labels, from which the blind baseline is made and scored too.
        against: Other predictions or detections, with which each metric is compared on the same videos.
        complete: The labels list every occurrence of their classes, so a video that does not list a class lacks it.
        min_score: The score from which a moment is listed, for each class's precision, recall and false alarms.
        strict: Count a hit where IoU > t, rather than IoU ≥ t.
        skip_missing: Leave out a query that has no prediction, rather than count it as a miss.
        recurring: Where a sentence has several labels in a video, whether `any` of their spans is right, as in `train`,
            or only each label's `own`. The default is `own` for the published benchmarks' files, and else `any`.
        reading: What the file does not say about itself; see `whenabouts.labels.Reading`.

    Returns:
        The metrics, with their confidence intervals, and any scores by class and comparison.

    Raises:
        WhenaboutsError: A file cannot be read, or the predictions do not belong to these labels.
    """
    if not 0 <= min_score <= 1:
        raise WhenaboutsError(f"{setting('min_score')} is {min_score}; it must be from 0 to 1")
    given, recurring = read_with_rule(labels, Reading(**reading), recurring)
    sides = [
        paired(given, each, origin_of(labels), skip_missing, reading.get("encoding"))
        for each in (predictions, against)
        if each is not None
    ]
    if waiting := sum(not label.is_answered for label in given):
        log.warning("%s: left out %s without spans", origin_of(labels), counted(waiting, "label"))
    sides = _on_shared_labels(sides)
    result = _of_queries(sides[0], given, strict, recurring, None if train is None else read(train, Reading(**reading)))
    matches = _class_matches(sides, given, complete)
    if not (result.queries or any(matches)):
        raise WhenaboutsError(f"no label in {origin_of(labels)} has both spans and a prediction")
    if matches:
        classes = {name: each.scores(min_score) for name, each in matches[0].items()}
        result = replace(result, classes=classes, min_score=min_score)
        if sides[0].detections and min(moment.score for moment in sides[0].detections) >= min_score > 0:
            log.info(
                "no detection scores under %g, so average precision may be too low; run `detect` with %s",
                *(min_score, setting("min_score", 0.01)),
            )
    if against is None:
        return result
    return replace(result, against=_compared(sides, matches, given, result, strict, min_score))


def _on_shared_labels(sides: list[Paired]) -> list[Paired]:
    if len(sides) == 1:
        return sides
    shared = set.intersection(*({label.qid for label, _ in side.pairs} for side in sides))
    if not shared:
        raise WhenaboutsError("the two sets of predictions answer no label in common")
    return [side._replace(pairs=[pair for pair in side.pairs if pair[0].qid in shared]) for side in sides]


def _with_spans(side: Paired) -> tuple[list[Label], list[Sequence[ScoredSpan]]]:
    """The labels that have a right answer to rank, and the moments given for each."""
    pairs = [(label, answer) for label, answer in side.pairs if label.spans]
    return [label for label, _ in pairs], [answer.moments if answer else () for _, answer in pairs]


def _highlights(side: Paired) -> tuple[list[Label], dict[str, Floats]]:
    pairs = [(label, answer) for label, answer in side.pairs if label.spans and highlights.is_rated(label)]
    rated, curves = [label for label, _ in pairs], [answer.relevance if answer else None for _, answer in pairs]
    return rated, highlights.per_query(rated, curves) if any(curve is not None for curve in curves) else {}


def _of_queries(
    side: Paired, given: Sequence[Label], strict: bool, recurring: Recurring, train: Sequence[Label] | None
) -> Evaluation:
    scored, moments = _with_spans(side)
    if not scored:
        return Evaluation({}, {}, {}, None, 0, 0, 0, recurring)
    right, pooled = right_answers(scored, recurring, given)
    scores, intervals = comparison.summary(recall.per_query(right, moments, strict, pooled), scored)
    rated, outcomes = _highlights(side)
    if outcomes:
        highlight_scores, highlight_intervals = comparison.summary(outcomes, rated)
        scores, intervals = scores | highlight_scores, intervals | highlight_intervals
    by_length = {}
    for name, (above, up_to) in LENGTHS.items():
        answers = [[span for span in spans if above < span.end - span.start <= up_to] for spans in right]
        if queries := [index for index, spans in enumerate(answers) if spans]:
            subset = recall.score(
                [answers[i] for i in queries], [moments[i] for i in queries], strict, [pooled[i] for i in queries]
            )
            by_length[name] = {"queries": len(queries), **subset}
    blind = None if train is None else recall.score(right, blind_moments(train, scored), strict, pooled)
    unanswered = sum(answer is None for _, answer in side.pairs)
    videos = len({label.video for label in scored})
    return Evaluation(scores, intervals, by_length, blind, len(scored), videos, unanswered, recurring)


def _class_matches(sides: Sequence[Paired], given: Sequence[Label], complete: bool) -> list[dict[str, Matches]]:
    """For each side; none for predictions whose sentences are free descriptions rather than classes."""
    labels = [label for label, _ in sides[0].pairs]
    if all(side.detections is not None for side in sides):
        labels = list(given) if complete else labels
    else:
        classes = len({label.sentence for label in labels})
        recur = 2 * classes <= len(labels) or any(label.absent or label.wrong for label in labels)
        if not (complete or sides[0].detections is not None or (recur and classes <= _MOST_CLASSES)):
            return []
        if complete:
            log.warning("`predict` asks only what the labels list, so no other video can count; `detect` asks all")
        complete = False
    seconds = {label.video: math.nan for label in labels}
    seconds |= {label.video: label.duration for label in given if label.duration and label.video in seconds}
    if unknown := sum(map(math.isnan, seconds.values())):
        log.info(
            "false alarms an hour need the duration of %s: add %s", counted(unknown, "video"), setting("durations")
        )
    return [match_classes(labels, side.occurrences(), seconds, complete=complete) for side in sides]


def _compared(
    sides: Sequence[Paired],
    matches: Sequence[dict[str, Matches]],
    given: Sequence[Label],
    result: Evaluation,
    strict: bool,
    min_score: float,
) -> Comparison:
    (scored, ours), (_, theirs) = map(_with_spans, sides)
    differences: dict[str, Difference] = {}
    if scored:
        right, pooled = right_answers(scored, result.recurring, given)
        first, second = (recall.per_query(right, moments, strict, pooled) for moments in (ours, theirs))
        differences |= comparison.query_differences(first, second, scored)
    (rated, first), (_, second) = map(_highlights, sides)
    if first and second:
        differences |= comparison.query_differences(first, second, rated)
    if matches:
        differences |= comparison.class_differences(matches[0], matches[1], min_score)
    if scored:
        metric, videos = "R1@0.5" if sides[0].detections is None else "class AP@0.3", result.videos
    else:
        metric, videos = "class false/hour", len({label.video for label, _ in sides[0].pairs})
    if metric not in differences:
        raise WhenaboutsError(f"labels without spans are compared by false alarms an hour: add {setting('durations')}")
    return Comparison(differences, comparison.verdict(metric, differences[metric], videos))
