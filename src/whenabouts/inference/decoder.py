"""From scores over candidates to a few distinct moments."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from whenabouts.core.spans import iou
from whenabouts.data.batch import Batch
from whenabouts.networks.seam import Scores

NO_CREDIT_IOU, FULL_CREDIT_IOU = 0.35, 0.85
COVERAGE_WEIGHT = 3


@dataclass(frozen=True)
class Picks:
    spans: Tensor  # (queries, top, 2), seconds, best first
    worth: Tensor  # (queries, top), in 0..1; negative where the candidates ran out


def log_probabilities(scores: Scores, sharpness: float = 1.0) -> Tensor:
    """The logits read as a distribution over where the moment is."""
    return (sharpness * scores.logits).masked_fill(~scores.mask, -1e4).log_softmax(1)


def overlaps(scores: Scores) -> tuple[Tensor, Tensor]:
    """IoU between all candidates, and the credit that one earns if the other is the truth: `(candidates, candidates)`.

    Queries share a grid up to a stretch, which IoU ignores, so one query's candidates serve for all.
    """
    spans = scores.spans[scores.mask.sum(1).argmax()]
    # In whole steps of the grid, videos whose durations differ by part of a row share one result.
    step = torch.where(spans > 0, spans, torch.inf).min()
    return _overlaps((spans / step - 0.01).ceil().abs().cpu().numpy().tobytes(), spans.device)


@lru_cache(maxsize=2)
def _overlaps(spans: bytes, device: torch.device) -> tuple[Tensor, Tensor]:
    grid = torch.tensor(np.frombuffer(spans, np.float32), device=device).view(-1, 2)
    pairs = iou(grid[:, None], grid[None])
    return pairs, ((pairs - NO_CREDIT_IOU) / (FULL_CREDIT_IOU - NO_CREDIT_IOU)).clamp_(0, 1)


def expected_credit(scores: Scores, probabilities: Tensor) -> Tensor:
    """What each candidate is likely to earn as the answer; the likeliest span is seldom the one that earns most."""
    # Denormal floats, from candidates that are all but impossible, would slow the product many times over.
    return (probabilities * (probabilities > 1e-12)) @ overlaps(scores)[1]


def pick(scores: Scores, worth: Tensor, top: int, max_iou: float) -> Picks:
    """The `top` worthiest candidates of each query, none overlapping a better one by more than `max_iou`."""
    remaining = worth.masked_fill(~scores.mask, -1)
    best = [remaining.max(1)]
    for _ in range(top - 1):
        remaining = remaining.masked_fill(overlaps(scores)[0][best[-1].indices] > max_iou, -1)
        best.append(remaining.max(1))
    chosen = torch.stack([each.indices for each in best], dim=1)[..., None].expand(-1, -1, 2)
    spans = scores.spans.gather(1, chosen)
    if scores.offsets is not None:
        moved = (spans + scores.offsets.gather(1, chosen)).clamp(min=0)
        spans = torch.where(moved[..., 1:] > moved[..., :1], moved, spans)
    return Picks(spans, torch.stack([each.values for each in best], dim=1))


def row_relevance(scores: Scores, batch: Batch, weights: Tensor) -> Tensor:
    """`(queries, time)` in 0..1: the share of the candidates' `weights` over each row, and the network's own view."""
    time = batch.rows.shape[1]
    edges = (scores.spans / batch.seconds_per_row[batch.video_of_query, None, None]).round().long().clamp(0, time)
    shares = normalize(weights * scores.mask, p=1)
    changes = shares.new_zeros(len(shares), time + 1)
    changes.scatter_add_(1, edges[..., 0], shares).scatter_add_(1, edges[..., 1], -shares)
    covered = changes.cumsum(1)[:, :time].clamp(0, 1)
    return covered if scores.relevance is None else (scores.relevance + COVERAGE_WEIGHT * (covered - 0.5)).sigmoid()


def average(each: Sequence[Scores], as_probabilities: bool) -> Scores:
    """Several networks' scores as one. CTR averages probabilities; distributions are multiplied."""
    if len(each) == 1:
        return each[0]
    means = {
        name: torch.stack([getattr(scores, name) for scores in each]).mean(0)
        for name in ("logits", "offsets", "relevance", "presence")
        if getattr(each[0], name) is not None
    }
    if as_probabilities:
        means["logits"] = torch.stack([scores.logits for scores in each]).sigmoid().mean(0).logit(1e-7)
    return replace(each[0], **means)  # type: ignore[arg-type]
