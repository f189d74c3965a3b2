"""Intervals from resampling videos, and whether two sets of predictions differ by more than chance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whenabouts.core.spans import Floats
from whenabouts.labels.label import Label
from whenabouts.labels.problems import counted
from whenabouts.metrics.detection import Matches, mean_scores

Interval = tuple[float, float]
_RESAMPLES = 1000
_RESAMPLES_AT_ONCE = 20
# Each resample scores every class anew, so many classes get fewer.
_CLASS_SCORINGS, _FEWEST_RESAMPLES = 5000, 200
# With five videos, one side wins them all by luck more often than one time in twenty.
_FEWEST_VIDEOS = 6


class Difference(NamedTuple):
    """Of one metric."""

    score: float
    other: float
    difference: float
    """`score` less `other`."""
    interval: Interval | None
    """Its 95% confidence interval. None with one video."""


@dataclass(frozen=True)
class Comparison:
    """Two sets of predictions, scored on the same labels and the same resamples of their videos."""

    differences: dict[str, Difference]
    """By metric. Those named `class …` are means over the classes."""
    verdict: str
    """In a sentence: whether the difference in the main metric is more than chance."""


def summary(outcomes: Mapping[str, Floats], labels: Sequence[Label]) -> tuple[dict[str, float], dict[str, Interval]]:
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
        sums.append(_repeats(random, count, _RESAMPLES_AT_ONCE).astype(np.float32) @ totals.T)
    resampled = np.concatenate(sums).astype(float)
    lows, highs = 100 * np.percentile(resampled[:, :-1] / resampled[:, -1:], [2.5, 97.5], axis=0)
    return scores, dict(zip(outcomes, zip(lows.tolist(), highs.tolist(), strict=True), strict=True))


def _repeats(random: np.random.Generator, videos: int, resamples: int) -> NDArray[np.intp]:
    """`(resamples, videos)`: how often each video is drawn."""
    return np.array([np.bincount(draw, minlength=videos) for draw in random.integers(videos, size=(resamples, videos))])


def query_differences(
    ours: Mapping[str, Floats], theirs: Mapping[str, Floats], labels: Sequence[Label]
) -> dict[str, Difference]:
    """Of metrics that are means over the queries; both sides have an outcome for each of `labels`."""
    means, intervals = summary({name: ours[name] - theirs[name] for name in ours}, labels)
    return {
        name: Difference(100 * float(ours[name].mean()), 100 * float(theirs[name].mean()), mean, intervals.get(name))
        for name, mean in means.items()
    }


def class_differences(
    ours: Mapping[str, Matches], theirs: Mapping[str, Matches], threshold: float
) -> dict[str, Difference]:
    """Of the means over the classes; both sides were matched with the same labels and videos."""

    def means(repeats: NDArray[np.intp] | None) -> dict[str, tuple[float, float]]:
        first, second = (
            mean_scores({name: each.scores(threshold, repeats) for name, each in side.items()})
            for side in (ours, theirs)
        )
        return {name: (first[name], second[name]) for name in first}

    videos = len(next(iter(ours.values())).counted)
    resamples = min(max(_CLASS_SCORINGS // len(ours), _FEWEST_RESAMPLES), _RESAMPLES) if videos > 1 else 0
    resampled = [means(repeats) for repeats in _repeats(np.random.default_rng(0), videos, resamples)]
    differences = {}
    for name, (score, other) in means(None).items():
        gaps = [each[name][0] - each[name][1] for each in resampled if name in each]
        interval = (float(np.percentile(gaps, 2.5)), float(np.percentile(gaps, 97.5))) if gaps else None
        differences[f"class {name}"] = Difference(score, other, score - other, interval)
    return differences


def verdict(metric: str, found: Difference, videos: int) -> str:
    """`videos` is how many the metric rests on."""
    gap = f"{abs(found.difference):.1f} {'higher' if found.difference > 0 else 'lower'} than"
    said = f"These predictions' {metric} is {gap if found.difference else 'the same as'} the other's"
    if found.interval is None or videos < _FEWEST_VIDEOS:
        return f"{said}. With only {counted(videos, 'video')}, that cannot be told from chance; label more videos."
    low, high = found.interval
    said += f" (95% interval of the difference: {low:+.1f} to {high:+.1f})."
    if low <= 0 <= high:
        return f"{said} That could be chance: these labels do not show either to be better."
    is_better = (low > 0) != metric.endswith("false/hour")
    return f"{said} That is more than chance: they are {'better' if is_better else 'worse'}."
