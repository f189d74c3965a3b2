"""The default network: a small 2D-map model that adds what it learns to the training-free score."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout, gelu, normalize, pad

from whenabouts.data.batch import Batch, Text
from whenabouts.networks import cues
from whenabouts.networks.evidence import CHANGE_REACHES, appearance_of, match_of
from whenabouts.networks.grid import Candidates, candidates_of
from whenabouts.networks.seam import Backbone, Inputs, Scores
from whenabouts.networks.training_free import row_relevance, starting_log_probabilities
from whenabouts.settings.compact import CompactSettings

PLACES = 8  # bumps over a video's length that tell a row where it is
LENGTHS = 8  # bumps over the logarithm of a candidate's length
# Wide inputs enter softly and the few general cues loudly, so that what carries over to new videos is learnt first.
ROW_GAIN, TEXT_GAIN, CUE_GAIN = 0.2, 0.3, 2.0
ALIGNMENT_GAIN, ALIGNMENT_WEIGHT = 0.2, 2.0
ALIKE_SENTENCES = 0.07  # the temperature at which sentences of like meaning share their videos
ROW_OUTPUTS = {"start": 1, "end": 1, "inside": 3, "relevance": 1, "offsets": 2, "from": LENGTHS, "to": LENGTHS}


@dataclass(frozen=True)
class EncodedVideo:
    content: Tensor  # (videos, time, width), to be multiplied by the sentence
    setting: Tensor  # (videos, time, width), what holds for any sentence: places and changes
    gist: Tensor  # (videos, width), of the mean row


@dataclass(frozen=True)
class EncodedText:
    source: Text
    gate: Tensor  # (queries, width)
    shift: Tensor  # (queries, width)
    gist: Tensor  # (queries, width)


def bumps(positions: Tensor, count: int) -> Tensor:
    """Spread each position in 0..1 over its two nearest of `count` channels."""
    centres = torch.arange(count, device=positions.device)
    return (1 - (positions[..., None] * (count - 1) - centres).abs()).clamp(min=0)


class TemporalBlock(nn.Module):
    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(width)
        self.mix = nn.Linear(3 * width, width)

    def forward(self, rows: Tensor, mask: Tensor) -> Tensor:
        # A dilated convolution as one product: on a CPU it beats conv1d at these sizes, and needs no transposing.
        active = gelu(self.norm(rows)) * mask
        padded, time = pad(active, (0, 0, self.dilation, self.dilation)), rows.shape[1]
        return rows + self.mix(torch.cat([padded[:, :time], active, padded[:, -time:]], dim=-1))


class Compact(Backbone[EncodedVideo, EncodedText]):
    scores_presence = True

    def __init__(self, settings: CompactSettings, inputs: Inputs) -> None:
        super().__init__()
        width = self.fused_width = settings.width
        self.settings, self.inputs = settings, inputs
        self.content = nn.Linear(inputs.row_width, width, bias=False)
        self.gist = nn.Linear(inputs.row_width, width)
        self.setting = nn.Linear(PLACES + 2 * len(CHANGE_REACHES) + 4, width)
        self.sentence = nn.Linear(inputs.text_width, 3 * width)
        self.place_gate = nn.Linear(PLACES, width, bias=False)
        self.cues = nn.Linear(cues.MATCH_CUES, width, bias=False) if inputs.shared_space else None
        reads_words = settings.word_cues and inputs.shared_space
        self.word_cues = nn.Linear(cues.WORD_CUES, width, bias=False) if reads_words else None
        self.likeness_cues = nn.Linear(cues.LIKENESS_CUES, width, bias=False) if settings.alignment else None
        self.blocks = nn.ModuleList(TemporalBlock(width, 2**depth) for depth in range(settings.blocks))
        self.norm = nn.LayerNorm(width)
        self.head = nn.Linear(width, sum(ROW_OUTPUTS.values()))
        self.presence = nn.Linear(width + 1, 1)
        for layer in (self.head, self.presence):  # untrained, the network is its start
            nn.init.zeros_(layer.weight)
            nn.init.zeros_(layer.bias)

    def encode_video(self, batch: Batch) -> EncodedVideo:
        appearance, counts = appearance_of(batch), batch.row_counts[:, None]
        videos, time, row_width = batch.rows.shape
        rows, spread = appearance.centred, appearance.spread[:, None, None]
        kept = rows * self._drop(rows.new_ones(videos, 1, row_width)) if self.training else rows
        content = self.content(kept) * (ROW_GAIN * math.sqrt(row_width) / spread)
        gist = self.gist(self._drop(normalize(appearance.mean)) * math.sqrt(row_width) * TEXT_GAIN)
        index = torch.arange(time, device=counts.device).expand(videos, -1)
        places = bumps((index + 0.5) / counts, PLACES)
        facts = [
            index == 0,
            index == counts - 1,
            (counts / 50).log().expand(-1, time),
            (spread[..., 0].log() + 1).expand(-1, time),
        ]
        changes = appearance.changes / 2
        setting = self.setting(torch.cat([places, changes[:, :-1], changes[:, 1:], torch.stack(facts, -1)], dim=-1))
        return EncodedVideo(content + self.place_gate(places), setting + content / 2, gist)

    def encode_text(self, text: Text) -> EncodedText:
        scaled = self._drop(text.sentence) * math.sqrt(self.inputs.text_width) * TEXT_GAIN
        return EncodedText(text, *self.sentence(scaled).chunk(3, dim=-1))

    def fuse(self, video: EncodedVideo, text: EncodedText, batch: Batch) -> Tensor:
        content = batch.for_queries(video.content)
        fused = torch.addcmul(batch.for_queries(video.setting), content, text.gate[:, None]) + text.shift[:, None]
        if self.cues is not None:
            fused = fused + self.cues(cues.match_cues(batch, text.source)) * CUE_GAIN
        if self.word_cues is not None:
            fused = fused + self.word_cues(cues.word_cues(batch, text.source))
        if self.likeness_cues is not None:
            likeness = (content.detach() @ text.gate.detach()[..., None])[..., 0].float() * ALIGNMENT_GAIN
            fused = fused + self.likeness_cues(cues.likeness_cues(batch, likeness)) / 2
        return fused

    def own_loss(self, batch: Batch, inside: Tensor) -> Tensor | None:
        """Tell each moment's sentence from the others'. Videos differ far more than the rows of one, so this learns
        what things look like from fewer labels than finding them does, and from labels whose times are wrong.
        """
        if not self.settings.alignment:
            return None
        moments = (inside[:, None] @ batch.rows.index_select(0, batch.video_of_query[: len(inside)]))[:, 0]
        moments = moments - moments.mean(0)
        gain = ROW_GAIN * math.sqrt(self.inputs.row_width) / moments.norm(dim=1).mean().clamp(min=1e-2)
        gates, sentences = self.encode_text(batch.text).gate[: len(inside)], batch.text.sentence[: len(inside)]
        logits = ALIGNMENT_GAIN * gates @ self.content(self._drop(moments) * gain).T
        targets = (sentences @ sentences.T / ALIKE_SENTENCES).softmax(1)
        both_ways = (cross_entropy(each, targets, reduction="none") for each in (logits, logits.T))
        return ALIGNMENT_WEIGHT * torch.stack(list(both_ways)).mean(0)

    def score(self, fused: Tensor, video: EncodedVideo, text: EncodedText, batch: Batch) -> Scores:
        videos, candidates = batch.video_of_query, candidates_of(batch)
        mask = batch.row_mask[videos, :, None].to(fused.dtype)
        rows = fused * dropout(
            fused.new_ones(len(fused), 1, self.fused_width), self.settings.dropout / 6, self.training
        )
        for block in self.blocks:
            rows = block(rows, mask)
        rows = self.norm(rows) * mask
        outputs = dict(
            zip(ROW_OUTPUTS, (self.head(rows) * mask).float().split(list(ROW_OUTPUTS.values()), -1), strict=True)
        )
        logits, relevance = _span_logits(outputs, candidates), outputs["relevance"][..., 0]
        if self.inputs.shared_space:
            match = match_of(batch, text.source)
            logits = logits + starting_log_probabilities(batch, match) + 3
            relevance = relevance + row_relevance(match)
        focus = relevance.masked_fill(mask[..., 0] == 0, -torch.inf).softmax(1).detach()
        gist = (video.gist[videos] * text.gist).mean(-1, keepdim=True)
        presence = 3 * self.presence(torch.cat([(focus[..., None] * rows).sum(1), gist], dim=-1))[:, 0]
        presence = presence + (focus * outputs["relevance"][..., 0]).sum(1)
        offsets = _offsets(outputs["offsets"], candidates) * batch.seconds_per_row[videos, None, None]
        similarity = None
        if self.training and batch.coarser:
            similarity = candidates.means(relevance.detach().sigmoid() * mask[..., 0])
        return Scores(logits, candidates.mask, candidates.spans, offsets, similarity, relevance, presence)

    def _drop(self, values: Tensor) -> Tensor:
        return dropout(values, self.settings.dropout, self.training)


def _span_logits(outputs: dict[str, Tensor], candidates: Candidates) -> Tensor:
    """Each candidate's logit from its first row, its last row and its inside, with no vector per candidate."""
    grid = candidates.grid
    lengths, length_of = grid.lengths, grid.length_of
    by_length = bumps((lengths.log2() / (LENGTHS - 1)).clamp(max=1), LENGTHS).T
    # (queries, time, lengths): how well a span of each length starts, or ends, at each row
    opening = (outputs["start"] + outputs["from"] @ by_length).flatten(1)
    closing = (outputs["end"] + outputs["to"] @ by_length).flatten(1)
    mean, root, total = outputs["inside"].unbind(-1)
    return (
        opening.index_select(1, grid.starts * len(lengths) + length_of)
        + closing.gather(1, (candidates.ends - 1) * len(lengths) + length_of)
        + candidates.means(mean)
        + grid.sums(root) * candidates.lengths.rsqrt()
        + grid.sums(total) / 8
    ).float()


def _offsets(per_row: Tensor, candidates: Candidates) -> Tensor:
    """How far, in rows, to move each candidate's ends: up to half its scale's step."""
    grid, moves = candidates.grid, per_row.tanh() / 2
    starts, ends = moves[..., 0].index_select(1, grid.starts), moves[..., 1].gather(1, candidates.ends - 1)
    return torch.stack([starts, ends], dim=-1) * grid.steps[:, None]
