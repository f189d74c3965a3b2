"""MS-2D-TAN (Zhang et al. 2020): a (start, length) map per scale, so that cost is linear in the video's length."""

from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from whenabouts.data.batch import Batch, Text
from whenabouts.networks.published.sentence import SentenceReader, unit_variance
from whenabouts.networks.published.span_chain import SpanChain, average_rows, in_seconds
from whenabouts.networks.published.span_map import HadamardFusion, PublishedBackbone, Query, SpanMap
from whenabouts.networks.published.sparse_convolution import SparseConvolution, Taps
from whenabouts.networks.seam import Inputs, Scores
from whenabouts.settings.backbones import MsTanSettings


class MsTan(PublishedBackbone):
    def __init__(self, settings: MsTanSettings, inputs: Inputs) -> None:
        super().__init__(settings, inputs)
        width = settings.width
        self.settings = settings
        # The shorter half of each later map's spans already lie in the map before.
        self.chain = SpanChain([settings.lengths] + [settings.lengths // 2] * (settings.scales - 1))
        self.project_rows = nn.Linear(inputs.row_width, width)
        self.links = nn.ModuleList(_Link(kernel, width, settings.normalise_padding) for kernel, _ in self.chain.links)
        self.project_spans = nn.Linear(width, width)
        self.reader = SentenceReader(settings, inputs.text_width, "mean")
        self.fusion = HadamardFusion(width, self.shared_space)
        self.scales = nn.ModuleList(_GatedConvolutions(settings) for _ in range(settings.scales))

    def encode_video(self, batch: Batch) -> SpanMap:
        settings, clip_seconds = self.settings, batch.seconds_per_row
        if settings.clips:
            clip_seconds = batch.durations / settings.clips
        elif settings.clip_seconds:
            clip_seconds = torch.full_like(clip_seconds, settings.clip_seconds)
        # A last sliver of a clip is not worth a candidate.
        counts = (batch.durations / clip_seconds - 0.1).ceil().long().clamp(min=1)
        count, each = max(int(counts.max()), settings.padded_clips), settings.bins_per_clip
        bins = average_rows(batch, clip_seconds / each, count * each).unflatten(1, (count, each))
        clips = self.project_rows(unit_variance(bins) if settings.scale_rows else bins).relu().mean(2)
        clips = clips * (torch.arange(count, device=clips.device) < counts[:, None])[..., None]
        cells = self.chain.cells(count).to(clips.device)
        in_video = cells[:, 1] < counts[:, None]
        lengths = cells[:, 1] - cells[:, 0]
        by_link = in_video.split(lengths.unique_consecutive(return_counts=True)[1].tolist(), 1)
        chained = self.chain.features(clips, lambda link, parts: self.links[link](parts, by_link[link]))
        features = self.project_spans(torch.cat(list(chained), 1))
        return SpanMap(features, bins.mean(2), counts, cells, in_seconds(cells, clip_seconds, batch))

    def encode_text(self, text: Text) -> Query:
        return Query(self.reader(text), text.sentence)

    def fuse(self, video: SpanMap, text: Query, batch: Batch) -> Tensor:
        return self.fusion(video, text, batch)

    def score(self, fused: Tensor, video: SpanMap, text: Query, batch: Batch) -> Scores:
        """A span that lies in several maps is a candidate in each: losses add, and suppression keeps its maximum."""
        first, length = video.cells[:, 0], video.cells[:, 1] + 1 - video.cells[:, 0]
        counts = video.clip_counts[batch.video_of_query]
        in_video = video.cells[:, 1, None] < counts  # (candidates, queries)
        by_candidate, logits, members = fused.transpose(0, 1), [], []
        for scale, convolutions in enumerate(self.scales):
            stride = 2**scale
            in_map = (first % stride == 0) & (length % stride == 0) & (length <= stride * self.settings.lengths)
            if len(member := in_map.nonzero()[:, 0]):
                places = torch.stack([first[member], length[member]], 1) // stride
                values, starts = by_candidate.index_select(0, member), counts.clamp(min=self.settings.padded_clips)
                logits.append(convolutions(values, places, in_video[member, :, None], starts // stride))
                members.append(member)
        scores, member = self.scores(torch.cat(logits, 1), video, text, batch), torch.cat(members)
        similarity = None if scores.similarity is None else scores.similarity[:, member]
        return replace(scores, mask=scores.mask[:, member], spans=scores.spans[:, member], similarity=similarity)


class _Link(nn.Module):
    """Conv1d, BatchNorm and tanh. The convolution has no bias, which normalising would take off again."""

    mean: Tensor
    variance: Tensor

    def __init__(self, kernel: int, width: int, normalise_padding: bool) -> None:
        super().__init__()
        self.normalise_padding = normalise_padding
        self.convolve = nn.Linear(kernel * width, width, bias=False)
        self.gain, self.shift = nn.Parameter(torch.ones(width)), nn.Parameter(torch.zeros(width))
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("variance", torch.ones(width))

    def forward(self, parts: list[Tensor], in_video: Tensor) -> Tensor:
        values = self.convolve(torch.cat(parts, -1))
        places = (in_video | self.normalise_padding).flatten().nonzero()[:, 0]
        real = values.flatten(0, 1).index_select(0, places)
        real = F.batch_norm(real, self.mean, self.variance, self.gain, self.shift, self.training and len(real) > 1)
        values = torch.zeros_like(values).flatten(0, 1).index_copy(0, places, real.tanh()).view_as(values)
        return values * in_video[..., None]


class _GatedConvolutions(nn.Module):
    def __init__(self, settings: MsTanSettings) -> None:
        super().__init__()
        width, self.settings = settings.width, settings
        # The last output channel is the gate.
        self.layers = nn.ModuleList(
            SparseConvolution(width, width + 1, settings.kernel) for _ in range(settings.layers)
        )
        self.head = nn.Linear(width, 1)
        if settings.head_bias is not None:
            nn.init.constant_(self.head.bias, settings.head_bias)

    def forward(self, values: Tensor, places: Tensor, mask: Tensor, starts: Tensor) -> Tensor:
        """From `(spans, queries, width)`, each span at its (start, length) in `places`, to `(queries, spans)`.

        `starts` is `(queries,)`: how many each query's map has. Beyond them lies only the padding of the batch.
        """
        between, kept = places, mask
        if not self.settings.mask_layers:
            sides = int(starts.max()), self.settings.lengths
            between = torch.ones(sides, device=places.device).nonzero() + places.new_tensor([0, 1])
            kept = (between[:, :1] < starts)[..., None]
        values, inputs = values * mask, places
        for layer in self.layers:
            outputs, live = (places, mask) if layer is self.layers[-1] else (between, kept)
            values, gate = layer(values, Taps(inputs, outputs, self.settings.kernel)).split(values.shape[-1], -1)
            values, inputs = values.relu() * (gate.sigmoid() * live), outputs
        return self.head(values)[..., 0].T
