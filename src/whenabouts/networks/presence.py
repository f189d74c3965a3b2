"""Is it here at all? With no training, where rows and sentences share a space; and a head that learns it."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from whenabouts.data.batch import Batch
from whenabouts.encoders.bank import SentenceBank

POOLED_ROWS = (1, 3, 9)  # a glimpse counts, and something that lasts counts for more
# A logistic fit, rounded, on training queries against their own and other videos; even odds are where present and
# absent things part in real footage. See docs/search.md.
CONTEXT_WEIGHT, SLOPE, EVEN_ODDS = 0.5, 1.6, 0.8


def presence(rows: Tensor, row_counts: Tensor, video_of_query: Tensor, sentences: Tensor, bank: SentenceBank) -> Tensor:
    """The logit `(queries,)` that each sentence happens in its window of `(videos, time, width)` zero-padded rows."""
    with torch.autocast(rows.device.type, enabled=False):  # the signal is a small difference of similarities
        rows, sentences, bank = rows.float(), sentences.float(), bank.to(rows.device)
        responses = bank.responses(rows).mT  # (videos, bank, time)
        queries = torch.arange(len(sentences), device=rows.device)
        similarity = (bank.probes(sentences) @ rows.mT)[video_of_query, queries]  # (queries, time)
        inside = torch.arange(rows.shape[1], device=rows.device) < row_counts[video_of_query, None]
        # Zero padding shrinks both sides of this ratio alike, so a video's ends need no care.
        standardised = torch.stack(
            [
                _pooled(similarity, size)
                / _pooled(responses, size).square().mean(1).clamp(min=1e-12).sqrt()[video_of_query]
                for size in POOLED_ROWS
            ]
        )
        peak = standardised.masked_fill(~inside, -torch.inf).amax(dim=-1).mean(dim=0)
        context = (standardised[0] * inside).sum(dim=-1) / inside.sum(dim=-1)
        return SLOPE * (peak + CONTEXT_WEIGHT * context - bank.commonness(sentences) - EVEN_ODDS)


def _pooled(values: Tensor, size: int) -> Tensor:
    return functional.avg_pool1d(values, size, stride=1, padding=size // 2)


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
