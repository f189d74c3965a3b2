"""The chance that each occurrence in a window is right, were that window all that is searched."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from whenabouts.data.batch import Batch
from whenabouts.inference.decoder import Beliefs
from whenabouts.inference.extents import LEAST_DROP, levels_of
from whenabouts.inference.model import Model
from whenabouts.inference.query import Query
from whenabouts.networks.evidence import appearance_of, everyday_of, similarities, smooth
from whenabouts.networks.presence import row_evidence
from whenabouts.settings.fitted import FITTED

PEAK_TOLERANCE = 1.0  # in the bank's spreads: by how much the first answer may miss the window's peak at no cost
EVEN_HEIGHT, HEIGHT_SCALE = 0.55, 0.06  # of a further occurrence, from the window's low (0) to the first's (1)
RUNNER_UP = 0.98  # keeps the model's first choice first
LEAST_LEAD, LEAD_SCALE = 0.1, 0.05  # in the bank's spreads; three true actions in four lead by more
UNCONFIRMED = 0.5  # on a sentence whose things are found, but not its action, its change or its order
SOME_CHANGE = 0.12  # between two unit rows; a fixed camera's noise moves them by about half of it


class ActionEvidence(NamedTuple):
    """`(queries, spans)` each."""

    lead: Tensor
    """Over the same things doing nothing in particular; measured only for a bare action."""
    stillness: Tensor
    is_bare: Tensor
    """The sentence has no object, so that finding its things says little."""

    def logit(self) -> Tensor:
        weights = FITTED.scores
        terms = weights.action_lead * self.lead + weights.action_stillness * self.stillness
        return terms + weights.bare_action * self.is_bare + weights.action_bias

    def chance(self) -> Tensor:
        """A bare action that leads its subject's mere presence by nothing has no evidence of its own."""
        lacks_lead = self.is_bare * ((LEAST_LEAD - self.lead) / LEAD_SCALE).sigmoid()
        return self.logit().sigmoid() * (1 - (1 - UNCONFIRMED) * lacks_lead)


def seen_chances(model: Model, batch: Batch, beliefs: Beliefs, spans: Tensor) -> Tensor:
    """`(queries, spans)`: the first has its window's presence, and the rest that less what their rows lack."""
    scores, inside = beliefs.scores, _inside(batch, spans)
    presence = model.presence(batch, scores)[:, None]
    shares = torch.ones_like(inside[..., 0])
    if model.settings is not None or not model.shared_space:
        relevance = beliefs.row_relevance(batch) if scores.relevance is None else scores.relevance.sigmoid()
        means = (normalize(inside, p=1, dim=-1) @ relevance[..., None])[..., 0]
        shares = (means / means[:, :1].clamp(min=1e-9)).clamp(max=1).sqrt()
    if model.shared_space:
        evidence, levels = row_evidence(batch), levels_of(batch)
        missed = evidence.amax(-1).mean(-1, keepdim=True) - span_evidence(batch, spans)
        presence = presence - FITTED.scores.evidence * (missed - PEAK_TOLERANCE).clamp(min=0)
        low = levels.quantile(0.1, dim=1, keepdim=True)
        heights = levels[:, None].masked_fill(inside == 0, torch.nan).nanquantile(0.75, dim=-1).nan_to_num() - low
        lacking = (heights[:, :1] - heights) / heights[:, :1].clamp(min=2 * LEAST_DROP)
        shares = shares.minimum(((1 - lacking - EVEN_HEIGHT) / HEIGHT_SCALE).sigmoid())
    shares[:, 0] = 1 / RUNNER_UP
    return RUNNER_UP * shares * presence.sigmoid()


def span_evidence(batch: Batch, spans: Tensor) -> Tensor:
    outside = _inside(batch, spans)[:, :, None] == 0
    return row_evidence(batch)[:, None].masked_fill(outside, -1e4).amax(-1).mean(-1)


def action_evidence(batch: Batch, queries: Sequence[Query], spans: Tensor) -> ActionEvidence:
    """Of no meaning for a query that is no action."""
    inside, videos = _inside(batch, spans) > 0, batch.video_of_query
    rivals = torch.from_numpy(np.array([[each.sentence for each in q.rivals or q.levels[-1:] * 2] for q in queries]))
    leads = [similarities(batch, batch.text.sentence - rival.to(spans)) for rival in rivals.unbind(1)]
    lead = smooth(torch.stack(leads).amin(0) / everyday_of(batch)[2][videos])
    peaks = row_evidence(batch)[:, None, 1].masked_fill(~inside, -torch.inf).argmax(-1)
    steps = appearance_of(batch).steps[videos]
    change = (steps[:, 1:].maximum(steps[:, :-1])[:, None] * inside).amax(-1)
    stillness = (1 - change / SOME_CHANGE).clamp(min=0) * (batch.row_counts[videos, None] > 1)
    is_bare = spans.new_tensor([[query.clause.is_bare_action] for query in queries])
    return ActionEvidence(lead.gather(1, peaks), stillness, is_bare)


def _inside(batch: Batch, spans: Tensor) -> Tensor:
    """`(queries, spans, time)`: the share of each row that lies in each span."""
    edges = spans / batch.seconds_per_row[batch.video_of_query, None, None]
    rows = torch.arange(batch.rows.shape[1], device=spans.device)
    return (edges[..., 1:].minimum(rows + 1) - edges[..., :1].maximum(rows)).clamp(min=0)
