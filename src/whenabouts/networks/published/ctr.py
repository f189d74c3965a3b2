"""The backbone of CTR (Liu et al., section 3.2): context encoders, a max-pooled map and 2D-TAN's convolutions."""

import torch
from torch import Tensor, nn

from whenabouts.data.batch import Batch, Text
from whenabouts.networks.published.attention import Attention, with_positions
from whenabouts.networks.published.map_convolution import MapConvolutions
from whenabouts.networks.published.sentence import WordLstm, unit_variance
from whenabouts.networks.published.span_chain import SpanChain, average_rows, in_seconds
from whenabouts.networks.published.span_map import PublishedBackbone, Query, SpanEvidence, SpanMap
from whenabouts.networks.seam import Inputs, Scores
from whenabouts.settings.backbones import CtrSettings


class Ctr(PublishedBackbone):
    cells: Tensor

    def __init__(self, settings: CtrSettings, inputs: Inputs) -> None:
        super().__init__(settings, inputs)
        width = settings.width
        self.clips, self.chain = settings.clips, SpanChain(settings.lengths)
        self.register_buffer("cells", self.chain.cells(settings.clips), persistent=False)
        self.project_rows, self.project_text = nn.Linear(inputs.row_width, width), nn.Linear(inputs.text_width, width)
        self.clip_context = _ContextEncoder(settings)
        self.words = (
            nn.ModuleDict({"context": _ContextEncoder(settings), "lstm": WordLstm(settings, width, "last")})
            if settings.text == "words"
            else None
        )
        self.w1, self.w2, self.w3 = (nn.Linear(width, width, bias=False) for _ in range(3))
        self.evidence = SpanEvidence(width) if self.shared_space else None
        self.convolutions = MapConvolutions(settings, self.cells)

    def encode_video(self, batch: Batch) -> SpanMap:
        clip_seconds = batch.durations / self.clips
        clips = average_rows(batch, clip_seconds, self.clips)
        spans = self.chain.maxima(self.clip_context(self.project_rows(unit_variance(clips))))
        counts, seconds = torch.full_like(batch.row_counts, self.clips), in_seconds(self.cells, clip_seconds, batch)
        return SpanMap(self.w3(spans), clips, counts, self.cells, seconds)

    def encode_text(self, text: Text) -> Query:
        if self.words:
            sentence = self.words["lstm"](self.words["context"](self.project_text(text.tokens), text.mask), text.mask)
        else:
            sentence = self.project_text(unit_variance(text.sentence))
        return Query(self.w2(sentence), text.sentence)

    def fuse(self, video: SpanMap, text: Query, batch: Batch) -> Tensor:
        fused = self.w1(text.features[:, None] * video.features.index_select(0, batch.video_of_query))  # CTR eq. 1
        return fused + self.evidence(video, text, batch) if self.evidence else fused

    def score(self, fused: Tensor, video: SpanMap, text: Query, batch: Batch) -> Scores:
        return self.scores(self.convolutions(fused), video, text, batch)


class _ContextEncoder(nn.Module):
    """Positions, separable convolutions, attention and a feed-forward layer, each added to what came before."""

    def __init__(self, settings: CtrSettings) -> None:
        super().__init__()
        width, kernel, depth = settings.width, settings.encoder_kernel, settings.encoder_convolutions
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(depth))
        self.along_time = nn.ModuleList(
            nn.Conv1d(width, width, kernel, padding=kernel // 2, groups=width, bias=False) for _ in range(depth)
        )
        self.across_channels = nn.ModuleList(nn.Linear(width, width) for _ in range(depth))
        self.attention = Attention(settings)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width)
        )
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, values: Tensor, mask: Tensor | None = None) -> Tensor:
        values = with_positions(values)
        for norm, along_time, across_channels in zip(self.norms, self.along_time, self.across_channels, strict=True):
            normal = norm(values) if mask is None else norm(values) * mask[..., None]
            values = values + self.dropout(across_channels(along_time(normal.mT).mT).relu())
        values = self.attention(values, mask=mask)
        return values + self.dropout(self.feed_forward(values))
