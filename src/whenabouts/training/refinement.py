"""CTR eq. 6 to 9: refined targets, and the curriculum loss on them. Maps are `(queries, candidates)`."""

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity, softplus

from whenabouts.networks.seam import Scores
from whenabouts.settings.teaching import TeachingSettings
from whenabouts.training.objectives import cross_entropy, masked_mean

STAGE_DECAY = 0.2


def disagreement(scores: Scores, target: Tensor, settings: TeachingSettings) -> Tensor:
    """Cross-entropy follows a span's length more than its correctness; the cosine does not."""
    if settings.disagreement == "cross_entropy":
        return cross_entropy(scores, target)
    return 1 - cosine_similarity(scores.logits.sigmoid() * scores.mask, target, eps=1e-20)


def sharpen(target: Tensor, settings: TeachingSettings) -> Tensor:
    """Eq. 7, keeping the peak's height or, as printed, dividing by the sum."""
    peak = target.amax(1, keepdim=True)
    powered = (target / peak.clamp(min=1e-20)) ** (1 / settings.temperature)
    return powered * peak if settings.sharpening == "peak" else powered / powered.sum(1, keepdim=True).clamp(min=1)


def refine(
    target: Tensor, teacher: Tensor, student: Tensor, trust: Tensor, clean: Tensor, settings: TeachingSettings
) -> Tensor:
    """`teacher` and `student` are the two networks' maps; `trust` is w, and `clean` says which subset a label is in."""
    as_clean = torch.lerp(teacher, target, trust[:, None])  # eq. 6
    as_noisy = (teacher + student) / 2  # eq. 8
    return torch.where(
        clean[:, None],
        sharpen(as_clean, settings) if settings.sharpen_clean else as_clean,
        sharpen(as_noisy, settings) if settings.sharpen_noisy else as_noisy,
    )


def curriculum_loss(scores: Scores, target: Tensor, stage: int, settings: TeachingSettings) -> Tensor:
    """Eq. 9, per query; `stage` counts from 1."""
    positive, negative = target * softplus(-scores.logits), (1 - target) * softplus(scores.logits)
    if settings.controllers:  # η; with a gradient, being confidently wrong would lower the loss
        pace = 1 + STAGE_DECAY * stage
        positive, negative = (term * (-term.detach() / pace).exp() for term in (positive, negative))
    if not settings.balanced_weights:
        return masked_mean(positive + negative, scores.mask)
    counted = target if settings.counted_on == "targets" else scores.logits.detach().sigmoid() * scores.mask
    relevant = ((counted >= settings.relevant_threshold) | (counted == counted.amax(1, keepdim=True))) & scores.mask
    total, count = scores.mask.sum(1, keepdim=True), relevant.sum(1, keepdim=True)
    rare, common = total / count.clamp(min=1), total / (total - count).clamp(min=1)
    if settings.balancing == "terms":
        return masked_mean(rare * positive + common * negative, scores.mask)
    return masked_mean(torch.where(relevant, rare, common) * (positive + negative), scores.mask)
