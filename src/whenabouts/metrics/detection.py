"""Precision, recall, average precision and false alarms of detections, class by class."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whenabouts.core.moments import Moment
from whenabouts.core.spans import Floats, Span, iou
from whenabouts.labels.label import Label, sentence_of
from whenabouts.metrics.recall import ROUNDING, interpolated

IOUS = 0.1, 0.3, 0.5, 0.7
MATCHING_IOU = 0.3
_HOUR = 3600


@dataclass(frozen=True)
class ClassScores:
    """How well one class is detected. Shares are in percent, and NaN for a class that has no events."""

    events: int
    """How many true events there are."""
    listed: int
    """How many detections reach the threshold."""
    precision: float
    """The share of those that match an event, one to one, at IoU 0.3."""
    recall: float
    """The share of the events that they match."""
    f1: float
    """The harmonic mean of the two."""
    average_precision: dict[float, float]
    """Over all thresholds, by the IoU that a match needs."""
    false_alarms_per_hour: float
    """Listed detections that match no event, in an hour of the counted videos. NaN where a duration is unknown."""
    video_average_precision: float
    """Of telling which videos have the class, each being scored by its best detection."""
    best_f1: float
    """The highest F1 at any threshold."""
    best_threshold: float
    """The lowest score that is listed at that F1."""

    def metrics(self) -> dict[str, float]:
        """The figures that can be averaged over classes, by the names that tables and JSON give them."""
        return {
            "precision": self.precision,
            "recall": self.recall,
            "F1": self.f1,
            "best F1": self.best_f1,
            **{f"AP@{needed}": value for needed, value in self.average_precision.items()},
            "video AP": self.video_average_precision,
            "false/hour": self.false_alarms_per_hour,
        }

    def as_dict(self) -> dict[str, Any]:
        figures = {
            "events": self.events,
            "listed": self.listed,
            **self.metrics(),
            "best threshold": self.best_threshold,
        }
        return {name: None if math.isnan(value) else value for name, value in figures.items()}


def class_scores(
    labels: Sequence[Label],
    detections: Iterable[Moment],
    seconds_of_video: Mapping[str, float],
    threshold: float,
    *,
    complete: bool = False,
) -> dict[str, ClassScores]:
    """The scores of each class of the labels, under its query as first written.

    `detections` have their `query` set and the labels' video names, and include those below `threshold`. Only the
    videos in `seconds_of_video` count. If the labels are `complete`, a video that does not list a class lacks it;
    otherwise a class is scored only in the videos where it has spans, is absent or has wrong spans.
    """
    matches = match_classes(labels, detections, seconds_of_video, complete=complete)
    return {name: each.scores(threshold) for name, each in matches.items()}


def mean_scores(scores: Mapping[str, ClassScores]) -> dict[str, float]:
    """Each of `ClassScores.metrics`, averaged over the classes for which it is known."""
    known: dict[str, list[float]] = defaultdict(list)
    for each in scores.values():
        for name, value in each.metrics().items():
            if not math.isnan(value):
                known[name].append(value)
    return {name: fmean(values) for name, values in known.items()}


@dataclass(frozen=True)
class Matches:
    """One class's detections, best first, matched with its events. Videos are numbered as in `seconds_of_video`."""

    ranked: Floats
    """`(detections,)`: their scores."""
    video: NDArray[np.intp]
    """`(detections,)`"""
    hits: NDArray[np.bool_]
    """`(IOUS, detections)`"""
    events: NDArray[np.intp]
    """`(videos,)`"""
    counted: NDArray[np.bool_]
    """`(videos,)`: whether the labels say anything about the class there."""
    seconds: Floats
    """`(videos,)`"""

    def scores(self, threshold: float, repeats: NDArray[np.intp] | None = None) -> ClassScores:
        """`repeats` is how often each video was drawn, where the videos are resampled."""
        weights = self.counted * (1 if repeats is None else repeats)
        events = int(weights @ self.events)
        cuts, found, listed = _curve(self.ranked, self.hits, weights[self.video])
        matched = found[IOUS.index(MATCHING_IOU)]
        reached = int(np.count_nonzero(cuts >= threshold))
        right, shown = (int(matched[reached - 1]), int(listed[reached - 1])) if reached else (0, 0)
        hours = float(np.sum(weights * self.seconds, where=weights > 0)) / _HOUR
        false_alarms = (shown - right) / hours if hours else math.nan
        if not events:
            nan = math.nan
            return ClassScores(0, shown, nan, nan, nan, dict.fromkeys(IOUS, nan), false_alarms, nan, nan, nan)
        f1s = 200 * matched / (listed + events)
        precisions = 100 * (np.diff(found, prepend=0) * interpolated(found / listed)).sum(axis=1) / events
        return ClassScores(
            events,
            shown,
            precision=100 * right / max(shown, 1),
            recall=100 * right / events,
            f1=200 * right / (shown + events),
            average_precision=dict(zip(IOUS, precisions.tolist(), strict=True)),
            false_alarms_per_hour=false_alarms,
            video_average_precision=self._video_average_precision(weights),
            best_f1=float(f1s.max(initial=0)),
            best_threshold=float(cuts[f1s.argmax()]) if f1s.any() else math.nan,
        )

    def _video_average_precision(self, weights: NDArray[np.intp]) -> float:
        """Not interpolated, as in Charades' classification benchmark. Videos without a detection tie for last."""
        best = np.full(len(weights), -np.inf)
        np.maximum.at(best, self.video, self.ranked)
        order = np.argsort(-best)
        _, found, listed = _curve(best[order], self.events[order] > 0, weights[order])
        return 100 * float(np.diff(found, prepend=0) @ (found / listed) / found[-1])


def match_classes(
    labels: Sequence[Label], detections: Iterable[Moment], seconds_of_video: Mapping[str, float], *, complete: bool
) -> dict[str, Matches]:
    """The matching behind `class_scores`, which can then be scored at any threshold and for any draw of videos."""
    numbers = {video: number for number, video in enumerate(seconds_of_video)}
    seconds = np.array(list(seconds_of_video.values()), float)
    class_of = cache(sentence_of)
    labelled: dict[str, list[Label]] = defaultdict(list)
    for label in labels:
        labelled[class_of(label.query)].append(label)
    detected: dict[str, list[tuple[int, float, float, float]]] = defaultdict(list)
    for moment in detections:
        if moment.video in numbers:
            detected[class_of(moment.query or "")].append(
                (numbers[moment.video], moment.start, moment.end, moment.score)
            )
    matches = {}
    for sentence, own in labelled.items():
        searched = [(numbers[label.video], label) for label in own if label.video in numbers]
        counted = np.full(len(numbers), complete)
        counted[[video for video, _ in searched]] = False  # a query that is not labelled yet says nothing
        counted[[video for video, label in searched if label.is_answered]] = True
        truth: dict[int, dict[Span, None]] = defaultdict(dict)
        for video, label in searched:
            truth[video].update(dict.fromkeys(label.spans))
        if counted.any():
            matches[own[0].query] = _matched(
                np.array(detected[sentence], float).reshape(-1, 4), truth, counted, seconds
            )
    return matches


def _matched(
    found: Floats, truth: Mapping[int, Mapping[Span, None]], counted: NDArray[np.bool_], seconds: Floats
) -> Matches:
    """Each of `found` (video, start, end, score) in turn, best first, takes the free event that it overlaps most."""
    found = found[np.lexsort((found[:, 2], found[:, 1], -found[:, 3]))]
    video = found[:, 0].astype(np.intp)
    by_video = np.argsort(video, kind="stable")
    firsts = np.searchsorted(video[by_video], np.arange(len(counted) + 1))
    hits, events = np.zeros((len(IOUS), len(found)), bool), np.zeros(len(counted), np.intp)
    needed, levels = np.array(IOUS) - ROUNDING, np.arange(len(IOUS))
    for number, spans in truth.items():
        events[number] = len(spans)
        free, true = np.ones((len(IOUS), len(spans)), bool), np.array(list(spans), float)
        for rank in by_video[firsts[number] : firsts[number + 1]] if spans else ():
            offered = iou(found[rank, 1:3], true) * free
            hits[:, rank] = offered.max(axis=1) >= needed
            free[levels, offered.argmax(axis=1)] &= ~hits[:, rank]
    return Matches(found[:, 3], video, hits, events, counted, seconds)


def _curve(ranked: Floats, hits: NDArray[np.bool_], weights: NDArray[np.intp]) -> tuple[Floats, Floats, Floats]:
    """Each distinct score, with the hits and the count down to it. No threshold parts a tie, so its order is moot."""
    kept = weights > 0
    ranked, hits, weights = ranked[kept], hits[..., kept], weights[kept]
    last = ranked != np.append(ranked[1:], np.nan)
    return ranked[last], (hits * weights).cumsum(axis=-1, dtype=float)[..., last], weights.cumsum(dtype=float)[last]
