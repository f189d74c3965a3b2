"""From a model's rival answers in a window to every distinct occurrence, each with a score of its own."""

import math
from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.utils.rnn import pad_sequence

from whenabouts.features.source import FeatureSource
from whenabouts.model import Located, Model
from whenabouts.networks.presence import Background, presence
from whenabouts.search.moment import Moment
from whenabouts.spans import ScoredSpan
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
    spans = distinct(located.moments, len(located.moments))
    if len(spans) < 2:
        return spans
    best = spans[0].score
    relevance = np.array([located.relevance[_rows(span, window, 1)].mean() for span in spans])
    scores = best * np.minimum(1, relevance / max(relevance[0], 1e-9))
    if model.shared_space:
        logits = _presence_in(spans, window, features, sentence, Background.of(model.text_encoder))
        scores = np.minimum(scores, (torch.tensor(best).logit(1e-6) + logits - logits[0]).sigmoid().numpy())
    others = zip(spans[1:], scores[1:].tolist(), strict=True)
    return [spans[0], *(span._replace(score=_RUNNER_UP * score) for span, score in others)]


def _presence_in(
    spans: Sequence[ScoredSpan],
    window: Window,
    features: FeatureSource,
    sentence: NDArray[np.float32],
    background: Background,
) -> torch.Tensor:
    rows = window.read(features)
    parts = [rows[_rows(span, window, window.pooled)] for span in spans]
    counts, sentences = torch.tensor(list(map(len, parts))), torch.from_numpy(sentence).expand(len(parts), -1)
    return presence(pad_sequence(parts, batch_first=True), counts, torch.arange(len(parts)), sentences, background)


def _rows(span: ScoredSpan, window: Window, pooled: int) -> slice:
    """The window's rows under a span, counted in groups of `pooled`. Never empty."""
    first, last = (round((time - window.start) / (window.seconds_per_row * pooled)) for time in span[:2])
    first = min(first, math.ceil((window.last - window.first) / pooled) - 1)
    return slice(first, max(last, first + 1))
