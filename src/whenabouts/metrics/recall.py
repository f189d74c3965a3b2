"""Recall, mean IoU and mean average precision of ranked moments."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from whenabouts.core.spans import Floats, ScoredSpan, Span, iou

RECALL_RANKS = 1, 5
RECALL_IOUS = 0.1, 0.3, 0.5, 0.7
MAP_IOUS = np.arange(50, 100, 5) / 100
MAP_MOMENTS = 10
# An IoU that is 0.5 on paper is 0.5 give or take rounding, and must count the same either way.
ROUNDING = 1e-9
_ANSWERS_AT_ONCE = 2**17


def score(
    answers: Sequence[Sequence[Span]],
    moments: Sequence[Sequence[ScoredSpan]],
    strict: bool = False,
    pooled: Sequence[bool] = (),
) -> dict[str, float]:
    """Each metric of `per_query`, averaged over the queries, in percent."""
    return {name: 100 * float(values.mean()) for name, values in per_query(answers, moments, strict, pooled).items()}


def per_query(
    answers: Sequence[Sequence[Span]],
    moments: Sequence[Sequence[ScoredSpan]],
    strict: bool = False,
    pooled: Sequence[bool] = (),
) -> dict[str, Floats]:
    """Each metric for each query, in 0..1. Moments come best first; a hit is IoU ≥ t, or > t if `strict`.

    Where a query's answers are `pooled` from several labels, mAP asks for no more of them than ten moments can find.
    """
    found = np.zeros((len(answers), MAP_MOMENTS, 2))  # the padding has no length, so it overlaps nothing
    counts = np.array([min(len(ranked), MAP_MOMENTS) for ranked in moments])
    flat = np.fromiter(chain.from_iterable(chain.from_iterable(ranked[:MAP_MOMENTS] for ranked in moments)), float)
    found[np.arange(MAP_MOMENTS) < counts[:, None]] = flat.reshape(-1, 3)[:, :2]
    margin = ROUNDING if strict else -ROUNDING
    best = np.zeros((len(answers), MAP_MOMENTS))
    precision = np.zeros((len(answers), len(MAP_IOUS)))
    for count, alike in by_size([len(spans) for spans in answers]):
        for queries in (
            np.array_split(alike, min(len(alike), 1 + len(alike) * count // _ANSWERS_AT_ONCE)) if count else ()
        ):
            truth = np.fromiter(chain.from_iterable(chain.from_iterable(answers[query] for query in queries)), float)
            overlaps = iou(found[queries, :, None], truth.reshape(-1, 1, count, 2))  # (queries, moments, answers)
            best[queries] = overlaps.max(axis=2)
            precision[queries] = _average_precision(overlaps, MAP_IOUS + margin)
    for query in np.flatnonzero(pooled).tolist():
        precision[query] *= max(1, len(answers[query]) / MAP_MOMENTS)
    recalls = {
        f"R{rank}@{needed}": (best[:, :rank].max(axis=1) >= needed + margin).astype(float)
        for rank in RECALL_RANKS
        for needed in RECALL_IOUS
    }
    at = dict(zip(MAP_IOUS, precision.T, strict=True))
    return recalls | {"mIoU": best[:, 0], "mAP": precision.mean(axis=1), "mAP@0.5": at[0.5], "mAP@0.75": at[0.75]}


def by_size(sizes: Sequence[int]) -> Iterator[tuple[int, NDArray[np.intp]]]:
    """Each size with the indices that have it, so that ragged lists become arrays without padding."""
    order = np.argsort(sizes, kind="stable")
    distinct, firsts = np.unique(np.asarray(sizes)[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, firsts[1:]), strict=False)


def interpolated(precision: Floats) -> Floats:
    """The best precision at each rank or any later one, along the last axis."""
    return np.maximum.accumulate(precision[..., ::-1], axis=-1)[..., ::-1]


def _average_precision(overlaps: Floats, needed: Floats) -> Floats:
    """`(queries, thresholds)`: each moment in turn takes the free answer that it overlaps most."""
    queries, ranks, answers = overlaps.shape
    free = np.ones((queries, len(needed), answers), bool)
    hits = np.zeros((queries, len(needed), ranks), bool)
    for rank in range(ranks):
        offered = overlaps[:, None, rank] * free
        hits[..., rank] = offered.max(axis=2) >= needed
        free &= ~(hits[..., rank, None] & (offered.argmax(axis=2)[..., None] == np.arange(answers)))
    precision = interpolated(hits.cumsum(axis=2) / np.arange(1, ranks + 1))
    return (precision * hits).sum(axis=2) / answers
