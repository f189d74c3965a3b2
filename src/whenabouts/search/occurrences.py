"""From a model's rival answers in a window to every distinct occurrence, each with a score of its own."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray

from whenabouts.features.source import FeatureSource
from whenabouts.model import Located, Model
from whenabouts.networks.presence import SLOPE, Background
from whenabouts.search.moment import Moment
from whenabouts.spans import Floats, ScoredSpan
from whenabouts.windows import Window

_MOST_SHARED = 0.25  # of the shorter of two distinct moments
_RUNNER_UP = 0.98  # keeps the model's first choice first

Timed = TypeVar("Timed", ScoredSpan, Moment)


def distinct(ranked: Iterable[Timed], limit: int) -> list[Timed]:
    """The first `limit` that are not part of an earlier one, and hold none. IoU would let nested spans through."""
    kept: list[Timed] = []
    for each in ranked:
        if len(kept) < limit and not any(_are_one(each, earlier) for earlier in kept):
            kept.append(each)
    return kept


def _are_one(first: Timed, second: Timed) -> bool:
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
    best = located.moments[0]
    apart = [span for span in located.moments[1:] if not _are_one(span, best) and not _is_flank(span, best)]
    if not apart:
        return [best]
    spans = [best, *apart]
    relevance = _means(located.relevance, spans, window, 1)
    scores = best.score * np.sqrt(np.minimum(1, relevance / max(relevance[0], 1e-9)))
    if model.shared_space:
        background, rows = Background.of(model.text_encoder), window.read(features)
        similarity = rows @ background.probes(torch.from_numpy(sentence)) / background.spread(rows[::8]).mean()
        evidence = SLOPE * torch.from_numpy(_means(similarity.numpy(), spans, window, window.pooled))
        scores = np.minimum(scores, (torch.tensor(best.score).logit(1e-6) + evidence - evidence[0]).sigmoid().numpy())
    # The model's own score still counts in choosing boundaries, or an occurrence would shrink to its best row.
    ranked = sorted(zip(apart, scores[1:].tolist(), strict=True), key=lambda pair: -pair[0].score * pair[1])
    return [best, *distinct((span._replace(score=_RUNNER_UP * score) for span, score in ranked), len(ranked))]


def _is_flank(span: ScoredSpan, best: ScoredSpan) -> bool:
    """A scrap left over beside the best span is more of the same occurrence."""
    touches = span.start <= best.end + 1e-3 and best.start <= span.end + 1e-3
    return touches and span.end - span.start < _MOST_SHARED * (best.end - best.start)


def _means(curve: Floats, spans: Sequence[ScoredSpan], window: Window, pooled: int) -> Floats:
    """The mean under each span of a curve with a value for every `pooled` rows of the window."""
    edges = np.round((np.array(spans)[:, :2] - window.start) / (window.seconds_per_row * pooled)).astype(int)
    firsts = edges[:, 0].clip(0, len(curve) - 1)
    lasts = edges[:, 1].clip(firsts + 1, len(curve))
    running = np.concatenate([[0], curve.cumsum(dtype=float)])
    return (running[lasts] - running[firsts]) / (lasts - firsts)
