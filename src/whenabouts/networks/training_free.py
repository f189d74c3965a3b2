"""Scores candidates with no training, where rows and sentences share a space."""

from dataclasses import astuple

import torch
from torch import Tensor, nn

from whenabouts.data.batch import Batch
from whenabouts.networks.evidence import Match, appearance_of, match_of, smooth, standardise
from whenabouts.networks.grid import candidates_of
from whenabouts.networks.seam import Scores
from whenabouts.settings.fitted import FITTED


def span_terms(batch: Batch, match: Match) -> list[Tensor]:
    """`(queries, candidates)` each, in the order of `SpanWeights`."""
    candidates, appearance, videos = candidates_of(batch), appearance_of(batch), batch.video_of_query
    mask, counts, steps = batch.row_mask[videos], candidates.row_counts, appearance.steps[videos]
    motion = (steps[:, 1:] + steps[:, :-1]) / (1 + (steps[:, 1:] > 0) * (steps[:, :-1] > 0))
    # Standardising makes every curve look clear, so contrast counts by how much the similarity really varies.
    variation = ((match.centred - match.centred.sum(1, keepdim=True) / counts) * mask).norm(dim=1, keepdim=True)
    return [
        candidates.means(match.strength),
        candidates.means(standardise(match.scaled, mask)),
        candidates.contrasts(match.strength) * (variation * counts.rsqrt()).clamp(max=2),
        candidates.means(standardise(motion, mask)),
        _change_at_ends(batch),
        candidates.lengths.log(),
        candidates.lengths / counts,
        (candidates.grid.starts == 0).float() + (candidates.ends == counts),
    ]


def starting_log_probabilities(batch: Batch, match: Match) -> Tensor:
    """What the compact network adds to. Every stored model was trained on top of these very weights."""
    candidates = candidates_of(batch)
    logits = 0.6 * candidates.contrasts(match.strength) + 1.1 * candidates.means(match.strength)
    logits = logits + 0.8 * candidates.lengths.log() + 0.4 * _change_at_ends(batch)
    return logits.masked_fill(~candidates.mask, -1e4).log_softmax(1).masked_fill(~candidates.mask, 0)


def _change_at_ends(batch: Batch) -> Tensor:
    candidates, change = candidates_of(batch), appearance_of(batch).changes[batch.video_of_query, :, -1]
    return change[:, candidates.grid.starts] + change.gather(1, candidates.ends)


def row_relevance(match: Match) -> Tensor:
    return smooth(match.standardised) + smooth(match.standardised, 3) + match.feedback / 2 - 2


class TrainingFree(nn.Module):
    def forward(self, batch: Batch) -> Scores:
        candidates, match = candidates_of(batch), match_of(batch, batch.text)
        logits = torch.stack(span_terms(batch, match), -1) @ batch.rows.new_tensor(astuple(FITTED.spans))
        return Scores(logits, candidates.mask, candidates.spans, relevance=row_relevance(match))
