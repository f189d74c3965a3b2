"""What the published backbones share: their encoded forms, and how a sentence meets a candidate."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from whenabouts.data.batch import Batch
from whenabouts.networks.seam import Backbone, Inputs, Scores
from whenabouts.settings.backbones import BackboneSettings


@dataclass(frozen=True)
class SpanMap:
    features: Tensor  # (videos, candidates, width); for CBLN, which scores pairs of clips, (videos, clips, width)
    clips: Tensor  # (videos, clips, row width), averaged rows
    clip_counts: Tensor  # (videos,)
    cells: Tensor  # (candidates, 2), first and last clip
    spans: Tensor  # (videos, candidates, 2), seconds


@dataclass(frozen=True)
class Query:
    features: Tensor  # (queries, width); for CBLN (queries, words, width)
    sentence: Tensor  # (queries, text width), as the text encoder gave it
    mask: Tensor | None = None  # (queries, words)


def clip_similarity(video: SpanMap, query: Query, batch: Batch) -> Tensor:
    """`(queries, clips)`: the dot product of clip and sentence, in full precision and zero past the video's end."""
    with torch.autocast(video.clips.device.type, enabled=False):
        every_pair = F.linear(video.clips, query.sentence)  # far cheaper than a copy of the clips per query
    similarity = every_pair[batch.video_of_query, :, torch.arange(len(query.sentence))]
    return similarity * _in_video(video, batch)


def standard_similarity(video: SpanMap, query: Query, batch: Batch) -> Tensor:
    """The same, with mean 0 and variance 1 within each video."""
    similarity, counts = clip_similarity(video, query, batch), video.clip_counts[batch.video_of_query, None]
    centred = (similarity - similarity.sum(1, keepdim=True) / counts) * _in_video(video, batch)
    return centred * (centred.square().sum(1, keepdim=True) / counts + 1e-8).rsqrt()


def span_means(values: Tensor, cells: Tensor) -> Tensor:
    """From `(queries, clips)` to `(queries, candidates)`."""
    sums = F.pad(values.cumsum(1), (1, 0))
    return (sums[:, cells[:, 1] + 1] - sums[:, cells[:, 0]]) / (cells[:, 1] + 1 - cells[:, 0])


def _in_video(video: SpanMap, batch: Batch) -> Tensor:
    return torch.arange(video.clips.shape[1], device=video.clips.device) < video.clip_counts[batch.video_of_query, None]


class PublishedBackbone(Backbone[SpanMap, Query]):
    def __init__(self, settings: BackboneSettings, inputs: Inputs) -> None:
        super().__init__()
        self.fused_width = settings.width
        self.shared_space = inputs.shared_space and settings.feed_similarity

    def learned_similarity(self, video: SpanMap, query: Query, batch: Batch) -> Tensor:
        """`(queries, candidates)`: the cosine of Q and M in HLN eq. 9."""
        candidates, sentences = F.normalize(video.features, dim=-1), F.normalize(query.features, dim=-1)
        return (candidates[batch.video_of_query] @ sentences[..., None])[..., 0]

    def scores(self, logits: Tensor, video: SpanMap, query: Query, batch: Batch) -> Scores:
        similarity = None
        if self.training and batch.coarser:
            with torch.no_grad():
                if self.shared_space:
                    similarity = span_means(clip_similarity(video, query, batch), video.cells)
                else:
                    similarity = self.learned_similarity(video, query, batch).float()
        mask = video.cells[:, 1] < video.clip_counts[batch.video_of_query, None]
        return Scores(logits.float(), mask, video.spans[batch.video_of_query], similarity=similarity)


class SpanEvidence(nn.Module):
    """A vector per candidate, from how the similarity of clips and sentence runs in and round it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Linear(7, width)

    def forward(self, video: SpanMap, query: Query, batch: Batch) -> Tensor:
        similarity, (first, last) = standard_similarity(video, query, batch), video.cells.T
        mean, length = span_means(similarity, video.cells), last + 1 - first
        counts = video.clip_counts[batch.video_of_query, None]
        contrast = mean * (length / (counts - length).clamp(min=1)).sqrt()  # correlation with being inside the span
        padded = F.pad(similarity, (1, 1))
        edges = [padded[:, clip + 1] for clip in (first - 1, first, last, last + 1)]
        return self.project(torch.stack([mean, 4 * contrast, *edges, (length / counts).log()], -1))


class HadamardFusion(nn.Module):
    """HLN eq. 1: each candidate times the sentence, at unit length."""

    def __init__(self, width: int, shared_space: bool) -> None:
        super().__init__()
        self.evidence = SpanEvidence(width) if shared_space else None

    def forward(self, video: SpanMap, query: Query, batch: Batch) -> Tensor:
        fused = F.normalize(video.features.index_select(0, batch.video_of_query) * query.features[:, None], dim=-1)
        return fused + self.evidence(video, query, batch) if self.evidence else fused
