"""The chance that each occurrence is right."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from whenabouts.data.batch import Batch
from whenabouts.encoders.bank import SentenceBank
from whenabouts.inference.decoder import Beliefs
from whenabouts.inference.model import Model
from whenabouts.networks.presence import SLOPE


def occurrence_chances(model: Model, batch: Batch, beliefs: Beliefs, spans: Tensor) -> Tensor:
    """`(queries, spans)`: the first has its window's presence, and the rest that less what their rows lack."""
    videos, scores = batch.video_of_query, beliefs.scores
    edges, rows = spans / batch.seconds_per_row[videos, None, None], torch.arange(batch.rows.shape[1]).to(spans)
    inside = normalize((edges[..., 1:].minimum(rows + 1) - edges[..., :1].maximum(rows)).clamp(min=0), p=1, dim=-1)
    relevance = beliefs.row_relevance(batch) if scores.relevance is None else scores.relevance.sigmoid()
    means, presence = (inside @ relevance[..., None])[..., 0], model.presence(batch, scores)[:, None]
    chances = presence.sigmoid() * (means / means[:, :1].clamp(min=1e-9)).clamp(max=1).sqrt()
    if model.shared_space:
        bank = SentenceBank.of(model.text_encoder).to(spans.device)
        spread = bank.spread(batch.rows[:, ::8].flatten(0, 1)).view(len(batch.rows), -1).mean(1)[videos, None]
        similarity = (batch.rows[videos] @ bank.probes(batch.text.sentence)[..., None]).mT / spread[..., None]
        means, peaks = (inside * similarity).sum(-1), similarity.masked_fill(inside == 0, -torch.inf).amax(-1)
        lacking = (means[:, :1] - means).maximum(similarity.amax(-1) - peaks - 1.5).clamp(min=0)
        chances = chances.minimum((presence - SLOPE * lacking).sigmoid())
    return torch.cat([chances[:, :1], 0.98 * chances[:, 1:]], 1)
