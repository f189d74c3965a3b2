"""CBLN (Liu et al. 2021): local and global contexts of each clip, and a biaffine score for each pair of clips."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from whenabouts.data.batch import Batch, Text
from whenabouts.networks.published.attention import Attention, with_positions
from whenabouts.networks.published.sentence import Lstm, WordLstm, unit_variance
from whenabouts.networks.published.span_chain import average_rows, in_seconds
from whenabouts.networks.published.span_map import PublishedBackbone, Query, SpanMap, span_means, standard_similarity
from whenabouts.networks.seam import Inputs, Scores
from whenabouts.settings.backbones import INITIAL_LOGIT, CblnSettings


class Cbln(PublishedBackbone):
    cells: Tensor

    def __init__(self, settings: CblnSettings, inputs: Inputs) -> None:
        super().__init__(settings, inputs)
        width = settings.width
        self.clips, self.pools = settings.clips, settings.global_pools
        self.register_buffer("cells", torch.triu_indices(self.clips, self.clips).T, persistent=False)
        self.project_rows = nn.Linear(inputs.row_width, width)
        self.clip_attention, self.joint_attention = Attention(settings), Attention(settings)
        self.words = WordLstm(settings, inputs.text_width, "every") if settings.text == "words" else None
        self.project_text = nn.Linear(width if self.words else inputs.text_width, width)
        self.evidence = nn.Conv1d(2, width, 5, padding=2) if self.shared_space else None
        self.lstm = Lstm(width, width // 2, batch_first=True, bidirectional=True)
        self.maps = nn.ModuleList(_ContextBiaffine(settings, window) for window in settings.local_windows)

    def encode_video(self, batch: Batch) -> SpanMap:
        clip_seconds = batch.durations / self.clips
        clips = average_rows(batch, clip_seconds, self.clips)
        features = self.clip_attention(with_positions(self.project_rows(unit_variance(clips))))
        counts, seconds = torch.full_like(batch.row_counts, self.clips), in_seconds(self.cells, clip_seconds, batch)
        return SpanMap(features, clips, counts, self.cells, seconds)

    def encode_text(self, text: Text) -> Query:
        if self.words:
            return Query(self.project_text(self.words(text.tokens, text.mask)), text.sentence, text.mask)
        return Query(self.project_text(unit_variance(text.sentence))[:, None], text.sentence)

    def fuse(self, video: SpanMap, text: Query, batch: Batch) -> Tensor:
        """One query-aware vector per clip."""
        clips = video.features.index_select(0, batch.video_of_query)
        clips = clips * (1 + _mean_word(text)[:, None])
        mask = None if text.mask is None else F.pad(text.mask, (self.clips, 0), value=True)
        clips = self.joint_attention(clips, torch.cat([clips, text.features], 1), mask)
        if self.evidence:
            # From the running sum, a start's and an end's terms add up to the similarity between them.
            similarity = standard_similarity(video, text, batch)
            clips = clips + 2 * self.evidence(torch.stack([similarity, similarity.cumsum(1) / 2], 1)).mT
        return clips + self.lstm(clips)[0]

    def score(self, fused: Tensor, video: SpanMap, text: Query, batch: Batch) -> Scores:
        pooled = [F.max_pool1d(fused.mT, pool, ceil_mode=True).mT for pool in self.pools]
        logits = torch.stack([biaffine(fused, pooled) for biaffine in self.maps]).mean(0).flatten(1)
        logits = logits.index_select(1, self.cells[:, 0] * self.clips + self.cells[:, 1])
        return self.scores(logits + INITIAL_LOGIT, video, text, batch)

    def learned_similarity(self, video: SpanMap, query: Query, batch: Batch) -> Tensor:
        by_clip = F.cosine_similarity(video.features[batch.video_of_query], _mean_word(query)[:, None], dim=-1)
        return span_means(by_clip.float(), video.cells)


def _mean_word(text: Query) -> Tensor:
    if text.mask is None:
        return text.features[:, 0]
    return (text.features * text.mask[..., None]).sum(1) / text.mask.sum(1, keepdim=True)


class _ContextBiaffine(nn.Module):
    """One local scale: its window meets each global context, and gives a `(queries, starts, ends)` map."""

    def __init__(self, settings: CblnSettings, window: int) -> None:
        super().__init__()
        width, pools = settings.width, len(settings.global_pools)
        self.local = nn.Conv1d(width, width, window, padding=window // 2)
        self.within_global = nn.ModuleList(Attention(settings) for _ in range(pools))
        self.local_to_global = nn.ModuleList(Attention(settings) for _ in range(pools))
        self.start_and_end = nn.Linear((pools + 1) * width, 2 * width)
        # The last row and column of the matrix meet a constant 1, and so are the affine terms.
        self.biaffine = nn.Parameter(torch.zeros(width + 1, width + 1))

    def forward(self, clips: Tensor, pooled: list[Tensor]) -> Tensor:
        local = self.local(clips.mT).mT
        blocks = zip(pooled, self.within_global, self.local_to_global, strict=True)
        summaries = [attend(local, within(context)) for context, within, attend in blocks]
        both = self.start_and_end(torch.cat([clips, *summaries], -1)).relu().chunk(2, -1)
        starts, ends = (F.pad(side, (0, 1), value=1.0) for side in both)
        return starts @ self.biaffine @ ends.mT
