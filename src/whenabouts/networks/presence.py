"""Is it here at all? With no training, where rows and sentences share a space; and a head that learns it."""

from __future__ import annotations

from functools import lru_cache

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from whenabouts.core.spans import Array
from whenabouts.data.batch import Batch
from whenabouts.networks.evidence import appearance_of, match_of, smooth
from whenabouts.settings.fitted import FITTED

POOLED_ROWS = (1, 3, 9)  # a glimpse counts, and something that lasts counts for more
TOKENS = 2, 24  # fewer or more than these say no more about how close a true sentence comes


@lru_cache(maxsize=1)
def row_evidence(batch: Batch) -> Tensor:
    """`(queries, pools, time)`: how far the sentence leads everyday ones, for the rows pooled round each row."""
    with torch.autocast(batch.rows.device.type, enabled=False):  # the signal is a small difference of similarities
        centred, videos = match_of(batch, batch.text).centred, batch.video_of_query
        lengths = _pooled_lengths(batch)[videos]
        pooled = torch.stack([smooth(centred, size // 2) for size in POOLED_ROWS], dim=1)
        return (pooled / lengths).masked_fill(~batch.row_mask[videos, None], -torch.inf)


def _pooled_lengths(batch: Batch) -> Tensor:
    """`(videos, pools, time)`. Rows that differ partly cancel when pooled, and what they share then counts for more."""
    appearance, mask, lengths = appearance_of(batch), batch.row_mask, []
    # The rows' products follow from those of the centred rows, which are at hand.
    along = (batch.rows @ appearance.mean[..., None]) - appearance.mean.square().sum(1)[:, None, None] / 2
    products = (appearance.products + along + along.mT) * (mask[:, None] & mask[..., None])
    for size in POOLED_ROWS:
        blocks = pad(products, (size // 2,) * 4).unfold(1, size, 1).unfold(2, size, 1).diagonal(dim1=1, dim2=2)
        lengths.append(blocks.mean((1, 2)))
    return torch.stack(lengths, 1).clamp(min=1e-6).sqrt()


def seen_logit(evidence: Array, log_tokens: Array | float) -> Array:
    """That a sentence's things are seen, at even odds. A long sentence comes closer to frames, true or not."""
    weights = FITTED.scores
    return weights.evidence * evidence + weights.log_tokens * log_tokens + weights.bias


def log_tokens(batch: Batch) -> Tensor:
    return batch.text.mask.sum(1).clamp(*TOKENS).log()


def untrained_presence(batch: Batch) -> Tensor:
    """`(queries,)`: the logit that each sentence is in its window."""
    return seen_logit(row_evidence(batch).amax(-1).mean(-1), log_tokens(batch))


class PresenceHead(nn.Module):
    """For a backbone that scores only spans. No gradient reaches the backbone, so a paper's trains as published."""

    def __init__(self, row_width: int, text_width: int, width: int = 64) -> None:
        super().__init__()
        self.rows, self.sentence = nn.Linear(row_width, width), nn.Linear(text_width, width)
        self.mix = nn.Linear(2, 1)
        nn.init.zeros_(self.mix.bias)
        nn.init.constant_(self.mix.weight, 0.1)

    def forward(self, batch: Batch, best_logits: Tensor) -> Tensor:
        videos, sentence = batch.video_of_query, batch.text.sentence
        rows = self.rows(batch.rows * batch.rows.shape[-1] ** 0.5)[videos]
        matches = (rows @ self.sentence(sentence * sentence.shape[-1] ** 0.5)[..., None])[..., 0] / 2
        best = matches.masked_fill(~batch.row_mask[videos], -torch.inf).logsumexp(1) - batch.row_counts[videos].log()
        return self.mix(torch.stack([best, best_logits.detach()], dim=1))[:, 0]
