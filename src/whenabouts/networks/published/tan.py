"""2D-TAN (Zhang et al. 2020): a map of spans, fused with the sentence and read by 2D convolutions."""

import torch
from torch import Tensor, nn

from whenabouts.data.batch import Batch, Text
from whenabouts.networks.published.map_convolution import MapConvolutions
from whenabouts.networks.published.sentence import SentenceReader
from whenabouts.networks.published.span_chain import SpanChain, average_rows, in_seconds
from whenabouts.networks.published.span_map import HadamardFusion, PublishedBackbone, Query, SpanMap
from whenabouts.networks.seam import Inputs, Scores
from whenabouts.settings.backbones import TanSettings


class Tan(PublishedBackbone):
    cells: Tensor

    def __init__(self, settings: TanSettings, inputs: Inputs) -> None:
        super().__init__(settings, inputs)
        width = settings.width
        self.clips, self.bins_per_clip = settings.clips, settings.bins_per_clip
        self.chain = SpanChain(settings.lengths)
        self.register_buffer("cells", self.chain.cells(settings.clips), persistent=False)
        self.project_rows = nn.Linear(inputs.row_width, width)
        # A 1D convolution is a linear layer on the neighbours side by side.
        links = self.chain.links if settings.span_features == "convolved" else []
        self.links = nn.ModuleList(nn.Linear(kernel * width, width) for kernel, _ in links)
        self.project_spans = nn.Linear(width, width)
        self.reader = SentenceReader(settings, inputs.text_width, "last")
        self.fusion = HadamardFusion(width, self.shared_space)
        self.convolutions = MapConvolutions(settings, self.cells)

    def encode_video(self, batch: Batch) -> SpanMap:
        clip_seconds, by_clip = batch.durations / self.clips, (self.clips, self.bins_per_clip)
        bins = average_rows(batch, clip_seconds / self.bins_per_clip, self.clips * self.bins_per_clip)
        bins = bins.unflatten(1, by_clip)
        clips = self.project_rows(bins).relu().mean(2)
        if self.links:
            spans = torch.cat(list(self.chain.features(clips, self._convolve)), 1)
        else:
            spans = self.chain.maxima(clips)
        counts, seconds = torch.full_like(batch.row_counts, self.clips), in_seconds(self.cells, clip_seconds, batch)
        return SpanMap(self.project_spans(spans), bins.mean(2), counts, self.cells, seconds)

    def _convolve(self, link: int, parts: list[Tensor]) -> Tensor:
        return self.links[link](torch.cat(parts, -1))

    def encode_text(self, text: Text) -> Query:
        return Query(self.reader(text), text.sentence)

    def fuse(self, video: SpanMap, text: Query, batch: Batch) -> Tensor:
        return self.fusion(video, text, batch)

    def score(self, fused: Tensor, video: SpanMap, text: Query, batch: Batch) -> Scores:
        return self.scores(self.convolutions(fused), video, text, batch)
