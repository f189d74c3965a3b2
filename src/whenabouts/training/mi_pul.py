"""The loss of the hierarchy's coarser levels: MI-PUL (HLN eq. 9 to 11), and the alternatives of table IV.

A main clause happens somewhere inside the label, and may also happen outside it. So the candidates inside are a bag
that holds a positive, and those outside are unlabelled rather than negative.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from whenabouts.core.spans import iou
from whenabouts.networks.seam import Scores
from whenabouts.settings.hierarchy import LevelSettings
from whenabouts.training.objectives import masked_mean

PRIOR_RANGE = 0.01, 0.5


class CoarserLoss(NamedTuple):
    per_query: Tensor  # (queries,), weighted and summed over the levels
    closed: Tensor  # the share of the max(0, ·) in eq. 10 that were closed


def coarser_loss(
    scores: Scores, spans: Tensor, span_mask: Tensor, target: Tensor, is_whole: Tensor, settings: LevelSettings
) -> CoarserLoss:
    """`spans` is `(queries, spans, 2)`, `target` the scaled IoU, and `is_whole` `(queries, coarser levels)`.

    A level that reads the same text as the last, or whose label leaves nothing unlabelled, takes the IoU loss.
    """
    nothing = target.new_zeros(())
    if not scores.coarser:
        return CoarserLoss(nothing.expand(len(target)), nothing)
    labelled, valid = span_mask.any(1), scores.mask
    logits = torch.stack([level.logits for level in scores.coarser])  # (levels, queries, candidates)
    smoothed = target
    if settings.loss == "label_smoothing":
        smoothed = target * (1 - settings.smoothing) + settings.smoothing / 2
    each = F.binary_cross_entropy_with_logits(logits, smoothed.expand_as(logits), reduction="none")
    losses, closed = masked_mean(each, valid), nothing
    if settings.loss in ("mi_pul", "pul"):
        bag = bag_of(scores, spans, span_mask)
        unlabelled = valid & ~bag
        similarity = torch.stack([_similarity(level) for level in scores.coarser]).detach()
        risk, is_closed = _non_negative_risk(logits, similarity, bag, unlabelled, settings)
        applies = ~is_whole.T & unlabelled.any(1) & labelled
        losses, closed = torch.where(applies, risk, losses), (is_closed & applies).sum() / applies.sum().clamp(min=1)
    return CoarserLoss(settings.weight * losses.sum(0) * labelled, closed)


def bag_of(scores: Scores, spans: Tensor, span_mask: Tensor) -> Tensor:
    """`(queries, candidates)`: those inside a span snapped outward to candidates' edges, and each span's best."""
    owners, label = span_mask.nonzero()[:, 0], spans[span_mask]
    candidates, valid = scores.spans[owners], scores.mask[owners]  # (spans, candidates, ...)
    starts, ends, start, end = candidates[..., 0], candidates[..., 1], label[:, :1], label[:, 1:]
    slack = 1e-3  # seconds: an edge that equals the label's but for rounding must not snap a whole clip outward
    start = torch.where(valid & (starts <= start + slack), starts, -torch.inf).amax(-1, keepdim=True)
    end = torch.where(valid & (ends >= end - slack), ends, torch.inf).amin(-1, keepdim=True)
    inside = (starts >= start - slack) & (ends <= end + slack)
    best = iou(candidates, label[:, None]).masked_fill(~valid, -1).argmax(-1, keepdim=True)
    members = (inside.scatter(-1, best, True) & valid).float()
    return members.new_zeros(scores.mask.shape).index_add_(0, owners, members) > 0


def _non_negative_risk(
    logits: Tensor, similarity: Tensor, bag: Tensor, unlabelled: Tensor, settings: LevelSettings
) -> tuple[Tensor, Tensor]:
    """HLN eq. 10, or eq. 8 where every candidate of the bag counts alike; and where its clamp is closed."""
    affinity = similarity / settings.temperature if settings.loss == "mi_pul" else torch.zeros_like(similarity)
    weights = affinity.masked_fill(~bag, -1e4).softmax(-1)  # a, of eq. 9
    prior: Tensor | float | None = settings.prior
    if prior is None:
        # A bag is as similar as its best member.
        as_similar = similarity >= similarity.masked_fill(~bag, -torch.inf).amax(-1, keepdim=True)
        prior = masked_mean(as_similar.to(logits.dtype), unlabelled).clamp(*PRIOR_RANGE)
    as_negative = F.softplus(logits)
    if settings.risk == "printed":
        a = similarity if settings.loss == "mi_pul" else 1
        negative = masked_mean(as_negative, unlabelled) - prior * masked_mean(as_negative, bag)
        return prior * masked_mean(a * (as_negative - logits), bag) + negative.clamp(min=0), negative < 0
    positive = prior * (weights * (as_negative - logits)).sum(-1)
    negative = masked_mean(as_negative, unlabelled) - prior * (weights * as_negative).sum(-1)
    # nnPU's reverse step: under a closed clamp the value is eq. 10's, and the gradient only opens the clamp again.
    closed = negative < 0
    return torch.where(closed, (positive + negative).detach() - negative, positive + negative), closed


def _similarity(level: Scores) -> Tensor:
    return level.logits.sigmoid() if level.similarity is None else level.similarity
