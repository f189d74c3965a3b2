"""From a model's rival answers in a window to every distinct occurrence, each with a score of its own."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from whenabouts.core.moments import Moment
from whenabouts.core.spans import Floats, ScoredSpan
from whenabouts.data.windows import Window
from whenabouts.inference.model import Located, Model
from whenabouts.library.recipe import FeatureSource
from whenabouts.networks.presence import SLOPE, Background

_MOST_SHARED = 0.25  # of the shorter of two distinct moments
_RUNNER_UP = 0.98  # keeps the model's first choice first
_TIE_BREAK = 0.15
_PEAK_TOLERANCE = 1.5  # standard deviations by which a span may miss the window's peak at no cost

Timed = TypeVar("Timed", ScoredSpan, Moment)


def distinct(ranked: Iterable[Timed], limit: int) -> list[Timed]:
    """The first `limit` that are not part of an earlier one, and hold none. IoU would let nested spans through."""
    kept: list[Timed] = []
    for each in ranked:
        if len(kept) == limit:
            break
        if not any(_are_one(each, earlier) for earlier in kept):
            kept.append(each)
    return kept


def _are_one(first: Timed, second: Timed) -> bool:
    if first.end <= second.start or second.end <= first.start:
        return False
    if isinstance(first, Moment) and (first.video_id, first.matched) != (second.video_id, second.matched):
        return False
    shared = min(first.end, second.end) - max(first.start, second.start)
    return shared > _MOST_SHARED * min(first.end - first.start, second.end - second.start)


def occurrences(
    model: Model, features: FeatureSource, window: Window, located: Located, sentence: NDArray[np.float32]
) -> list[ScoredSpan]:
    """The model's spans compete for one answer, so a second occurrence scores low however plain it is.

    Here it scores as the best one does, less what it lacks in relevance or, if that is more, in likeness to the query.
    """
    inside = _inside(located.moments, window, 1, len(located.relevance))
    means = (inside * located.match).sum(axis=1) / inside.sum(axis=1)
    relevance_of = dict(zip(located.moments, means.tolist(), strict=True))
    # Torn between like occurrences, a model hedges with a span across them; relevance breaks such a near tie.
    best = max(located.moments, key=lambda span: span.score * relevance_of[span] ** _TIE_BREAK)
    others = [span for span in located.moments if not _are_one(span, best) and not _is_flank(span, best)]
    relevance = np.array([relevance_of[span] for span in (best, *others)])
    best = best._replace(score=located.moments[0].score)
    scores = best.score * np.sqrt(np.minimum(1, relevance / max(relevance[0], 1e-9)))
    if model.shared_space:
        background = Background.of(model.text_encoder)
        lacking = _evidence_lacking(window.read(features), sentence, [best, *others], window, background)
        odds = best.score * np.exp(-SLOPE * lacking)
        scores = np.minimum(scores, odds / (odds + max(1 - best.score, 1e-7)))
    # The model's own score still counts in choosing boundaries, or an occurrence would shrink to its best row.
    ranked = sorted(zip(others, scores[1:].tolist(), strict=True), key=lambda pair: -pair[0].score * pair[1])
    rescored = (ScoredSpan(span.start, span.end, _RUNNER_UP * score) for span, score in ranked)
    return [best._replace(score=float(scores[0])), *distinct(rescored, len(others))]


def _evidence_lacking(
    rows: Tensor, sentence: NDArray[np.float32], spans: Sequence[ScoredSpan], window: Window, background: Background
) -> Floats:
    """In standard deviations: how much less like the query each span is than the first, or than the window's peak.

    A glimpse can make a window's presence certain while the model chooses a longer span elsewhere.
    """
    similarity = (rows @ background.probes(torch.from_numpy(sentence)) / background.spread(rows[::8]).mean()).numpy()
    inside = _inside(spans, window, window.pooled, len(similarity))
    falling = -np.sort(np.where(inside, -similarity, np.inf)).astype(float)
    # A mean would let a span of background borrow from one row of the occurrence beside it.
    medians, peaks = falling[np.arange(len(spans)), (inside.sum(axis=1) - 1) // 2], falling[:, 0]
    return np.maximum(medians[0] - medians, similarity.max() - peaks - _PEAK_TOLERANCE).clip(min=0)


def _is_flank(span: ScoredSpan, best: ScoredSpan) -> bool:
    """A scrap left over beside the best span is more of the same occurrence."""
    touches = span.start <= best.end + 1e-3 and best.start <= span.end + 1e-3
    return touches and span.end - span.start < _MOST_SHARED * (best.end - best.start)


def _inside(spans: Sequence[ScoredSpan], window: Window, pooled: int, steps: int) -> NDArray[np.bool_]:
    """`(spans, steps)`: which steps, of `pooled` rows of the window each, lie under each span; never none."""
    times = np.array([[span.start for span in spans], [span.end for span in spans]])
    firsts, lasts = np.round((times[..., None] - window.start) / (window.seconds_per_row * pooled))
    firsts, step = firsts.clip(0, steps - 1), np.arange(steps)
    return (firsts <= step) & (step < np.maximum(lasts, firsts + 1))
