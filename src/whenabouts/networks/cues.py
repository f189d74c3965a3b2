"""What the compact network is told of each row beside its content. All are `(queries, time, cues)`."""

from functools import lru_cache

import torch
from torch import Tensor
from torch.nn.functional import normalize

from whenabouts.data.batch import Batch, Text
from whenabouts.networks.evidence import appearance_of, like_the_best, match_of, smooth, standardise

MATCH_CUES, WORD_CUES, LIKENESS_CUES = 6, 8, 3
OF_THE_SENTENCE = 0.7  # taken off each word's vector, which holds much of the whole sentence


@lru_cache(maxsize=3)  # one for each level of the hierarchy
def match_cues(batch: Batch, text: Text) -> Tensor:
    match, mask = match_of(batch, text), batch.row_mask[batch.video_of_query]
    similarity, peak = match.similarity, smooth(match.similarity).masked_fill(~mask, -1).amax(1, keepdim=True)
    cues = [
        match.standardised,
        match.feedback,
        match.strength,
        smooth(match.standardised, 3),
        5 * similarity - 1,
        5 * (similarity - peak) + 1,
    ]
    return torch.stack(cues, dim=-1)


@lru_cache(maxsize=3)
def word_cues(batch: Batch, text: Text) -> Tensor:
    """A sentence's vector averages its words, which hides a row that matches one of them well, or lacks one."""
    with torch.autocast(batch.rows.device.type, enabled=False):
        videos, appearance, match = batch.video_of_query, appearance_of(batch), match_of(batch, text)
        mask, mean = batch.row_mask[videos], text.tokens.sum(1, keepdim=True) / text.mask.sum(1)[:, None, None]
        words = normalize(text.tokens - OF_THE_SENTENCE * mean, dim=-1) * text.mask[..., None]
        matches = words @ batch.for_queries(appearance.centred).mT
        leads = matches * (matches.square().sum(2, keepdim=True) / mask.sum(1)[:, None, None] + 1e-6).rsqrt()
        best_word = matches.masked_fill(~text.mask[..., None], -1).amax(1)
        recurrence = appearance.likeness.clamp(min=0).square().sum(2)[videos]
        curves = best_word, leads.clamp(min=0).sum(1), leads.clamp(max=0).sum(1), match.scaled, recurrence
        alike = [like_the_best(batch, sharpness * smooth(match.standardised, 2)) for sharpness in (1, 8)]
        return torch.stack([*(standardise(curve, mask) for curve in curves), match.scaled / 3, *alike], dim=-1)


def likeness_cues(batch: Batch, likeness: Tensor) -> Tensor:
    """From a likeness of each row to the sentence that the network has learnt itself."""
    mask = batch.row_mask[batch.video_of_query]
    standardised = standardise(likeness, mask)
    return torch.stack([likeness * mask, standardised, like_the_best(batch, 3 * smooth(standardised))], dim=-1)
