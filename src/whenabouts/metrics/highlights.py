"""QVHighlights' highlight metrics: how well a query's relevance curve ranks the clips that raters liked."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike, NDArray

from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.rows import row_edges
from whenabouts.core.spans import Floats
from whenabouts.labels.label import Label
from whenabouts.labels.validation import place_of
from whenabouts.metrics.recall import by_size, interpolated

CLIP_SECONDS = 2
# The suffix of a metric's name, and the rating from which a clip is a highlight. Papers report "very good".
_GRADES = {"": 4, "-good": 3, "-fair": 2}


def clip_relevance(row_relevance: ArrayLike, duration: float, seconds_per_row: float | None) -> list[float]:
    """A curve with a score for each row, averaged over each two-second clip."""
    rows = np.asarray(row_relevance, float)
    times = row_edges(seconds_per_row, len(rows), duration)
    area = np.concatenate([[0], np.cumsum(rows * np.diff(times))])
    # The last row also stands for any of the video that the rows do not reach.
    times, area = np.append(times, times[-1] + duration), np.append(area, area[-1] + rows[-1] * duration)
    edges = np.minimum(np.arange(max(1, math.ceil(duration / CLIP_SECONDS - 1e-3)) + 1) * CLIP_SECONDS, duration)
    return (np.diff(np.interp(edges, times, area)) / np.diff(edges)).tolist()


def is_rated(label: Label) -> bool:
    return label.duration is not None and bool(label.extra.get("saliency_scores"))


def per_query(labels: Sequence[Label], curves: Sequence[Sequence[float] | None]) -> dict[str, Floats]:
    """`HL-mAP` and `HL-Hit1` at each grade for each rated label, in 0..1. A query without a curve is a miss."""
    names = [f"HL-{name}{grade}" for grade in _GRADES for name in ("mAP", "Hit1")]
    scores: dict[str, Floats] = {name: np.zeros(len(labels)) for name in names}
    clip_counts = [
        max(1, int((label.duration or 0) / CLIP_SECONDS)) if curve else 0
        for label, curve in zip(labels, curves, strict=True)
    ]
    for clips, queries in by_size(clip_counts):
        if not clips:
            continue
        predicted = np.zeros((len(queries), clips))
        for row, query in zip(predicted, queries, strict=True):
            curve = (curves[query] or ())[:clips]
            row[: len(curve)] = curve
        order = np.argsort(-predicted, axis=1, kind="stable")
        ranked = np.take_along_axis(predicted, order, axis=1)
        ends_tie = np.diff(ranked, axis=1, append=-np.inf) != 0
        ratings = np.take_along_axis(_ratings([labels[query] for query in queries], clips), order[None], axis=2)
        for grade, least in _GRADES.items():
            positive = ratings >= least  # (raters, queries, clips), best clip first
            scores[f"HL-Hit1{grade}"][queries] = positive[..., 0].any(axis=0)
            scores[f"HL-mAP{grade}"][queries] = _average_precision(positive, ends_tie).mean(axis=0)
    return scores


def _ratings(labels: Sequence[Label], clips: int) -> NDArray[np.int8]:
    """`(raters, queries, clips)`, 0 outside the clips that were rated."""
    try:
        ids = [label.extra["relevant_clip_ids"] for label in labels]
        given = [label.extra["saliency_scores"] for label in labels]
        counts = list(map(len, ids))
        (raters,) = set(map(len, chain.from_iterable(given)))
        clip = np.fromiter(chain.from_iterable(ids), np.intp)
        flat = np.fromiter(chain.from_iterable(chain.from_iterable(given)), np.int8).reshape(len(clip), raters)
        if counts != list(map(len, given)) or clip.min() < 0 or not raters:
            raise ValueError
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        if len(labels) > 1:
            for label in labels:
                _ratings([label], clips)
        raise WhenaboutsError(
            f"labels, {place_of(labels[0])}: `saliency_scores` needs as many ratings for each of `relevant_clip_ids`"
        ) from error
    ratings = np.zeros((raters, len(labels), clips + 1), np.int8)  # the spare clip takes ratings past the end
    ratings[:, np.repeat(np.arange(len(labels)), counts), clip.clip(max=clips)] = flat.T
    return ratings[..., :clips]


def _average_precision(positive: NDArray[np.bool_], ends_tie: NDArray[np.bool_]) -> Floats:
    """Mean interpolated precision over the steps of recall. Clips with equal scores enter together."""
    hits = positive.cumsum(axis=-1, dtype=np.float32) * ends_tie
    precision = interpolated(hits / np.arange(1, hits.shape[-1] + 1, dtype=np.float32))
    steps = np.diff(np.maximum.accumulate(hits, axis=-1), axis=-1, prepend=np.float32(0)) > 0
    return (precision * steps).sum(axis=-1) / np.maximum(steps.sum(axis=-1), 1)
