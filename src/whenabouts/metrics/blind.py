"""The blind baseline: the same spans for every query, chosen from the training labels with no sight of any video."""

from collections.abc import Sequence

import numpy as np

from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.spans import ScoredSpan, iou
from whenabouts.labels.label import Label
from whenabouts.metrics.recall import MAP_MOMENTS

_GRID_STEPS = 50
_FITTING_IOU = 0.5
_MOST_LABELS = 5_000  # enough to place a span within a step of the grid


def blind_moments(train: Sequence[Label], labels: Sequence[Label]) -> list[list[ScoredSpan]]:
    """The blind guesses for each of `labels`, stretched to its video's duration."""
    shares = blind_shares(train)
    stretched = {
        duration: [ScoredSpan(start * duration, end * duration, score) for start, end, score in shares]
        for duration in set(map(_duration, labels))
    }
    return [stretched[_duration(label)] for label in labels]


def blind_shares(train: Sequence[Label]) -> list[ScoredSpan]:
    """Spans as shares of a video: the one that fits most labels, then the one that fits most of the rest, and so on."""
    labelled = [label for label in train if label.spans]
    if not labelled:
        raise WhenaboutsError("the blind baseline needs training labels with spans")
    labelled = labelled[:: -(-len(labelled) // _MOST_LABELS)]
    spans = np.array([np.divide(span, _duration(label)) for label in labelled for span in label.spans], np.float32)
    firsts = np.cumsum([0] + [len(label.spans) for label in labelled[:-1]])
    candidates = (np.transpose(np.triu_indices(_GRID_STEPS + 1, 1)) / _GRID_STEPS).astype(np.float32)
    # (candidates, labels)
    overlaps = np.array([np.maximum.reduceat(iou(spans, span[None]), firsts) for span in candidates])
    guesses: list[ScoredSpan] = []
    while overlaps.size and len(guesses) < MAP_MOMENTS:
        fits = overlaps >= _FITTING_IOU
        counts = np.count_nonzero(fits, axis=1)
        best = (counts + overlaps.mean(axis=1)).argmax()  # the mean IoU settles ties
        start, end = candidates[best].tolist()
        guesses.append(ScoredSpan(start, end, float(counts[best] / len(labelled))))
        overlaps = overlaps[:, ~fits[best]]
    return guesses


def _duration(label: Label) -> float:
    if label.duration is None:
        raise WhenaboutsError(f"the blind baseline needs the duration of {label.video!r}; add {setting('durations')}")
    return label.duration
