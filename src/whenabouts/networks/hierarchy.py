"""HLN's language hierarchy round any backbone: a fused map per level, a pyramid over them, one grounding module."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from whenabouts.data.batch import Batch
from whenabouts.networks.seam import Backbone, Scores, average
from whenabouts.settings.hierarchy import LevelSettings, Pooling


class Hierarchy(nn.Module):
    """Every link between levels starts at zero, so that the last level starts as the backbone alone."""

    def __init__(self, backbone: Backbone[Any, Any], settings: LevelSettings) -> None:
        super().__init__()
        self.backbone, self.settings = backbone, settings
        links = len(settings.texts) - 1
        self.joints = _zero_links(backbone.fused_width, links if settings.fusion == "joint" else 0)
        self.laterals = _zero_links(backbone.fused_width, 0 if settings.prediction == "separate" else links)

    def forward(self, batch: Batch, all_levels: bool = False) -> Scores:
        """The last level's scores, with the coarser levels' where training or pooling needs them."""
        backbone, settings = self.backbone, self.settings
        video = backbone.encode_video(batch)
        texts = [backbone.encode_text(text) for text in (*batch.coarser, batch.text)]
        maps = self._pyramid(self._join([backbone.fuse(video, text, batch) for text in texts]))
        if not settings.scores_each_level:
            end = 0 if settings.prediction == "bottom_up" else -1
            return backbone.with_presence(backbone.score(maps[end], video, texts[-1], batch), batch)
        scores = backbone.with_presence(backbone.score(maps[-1], video, texts[-1], batch), batch)
        if not (all_levels or self.training or settings.pooling != "last"):
            return scores
        levels = zip(maps[:-1], texts[:-1], strict=True)
        return replace(scores, coarser=tuple(backbone.score(fused, video, text, batch) for fused, text in levels))

    def own_loss(self, batch: Batch, inside: Tensor) -> Tensor | None:
        return self.backbone.own_loss(batch, inside)

    def _join(self, maps: list[Tensor]) -> list[Tensor]:
        """HLN figure 5 (b): a level's fusion also multiplies by the level before."""
        for level, joint in enumerate(self.joints, 1):
            maps[level] = maps[level] * (1 + joint(maps[level - 1]))
        return maps

    def _pyramid(self, maps: list[Tensor]) -> list[Tensor]:
        """HLN figure 5 (c) to (f): from the F of each level to its G."""
        for level, lateral in enumerate(self.laterals):
            match self.settings.prediction:
                case "top_down":
                    source, target = level, level + 1
                case "bottom_up":
                    source, target = -1 - level, -2 - level
                case _:
                    source, target = level, -1
            maps[target] = maps[target] + lateral(maps[source])
        return maps


def _zero_links(width: int, count: int) -> nn.ModuleList:
    links = nn.ModuleList(nn.Linear(width, width, bias=False) for _ in range(count))
    for weight in links.parameters():
        nn.init.zeros_(weight)
    return links


def each_level(networks: Sequence[nn.Module], batch: Batch) -> list[Scores]:
    """The networks' average at each level that they score, coarsest first; one level where there is no hierarchy."""
    every = [network(batch, True) if isinstance(network, Hierarchy) else network(batch) for network in networks]
    levels = zip(*((*scores.coarser, scores) for scores in every), strict=True)
    return [average(level, as_probabilities=False) for level in levels]


def pool_levels(scores: Scores, pooling: Pooling) -> Scores:
    """One score per candidate from all levels. Everything but the logits stays the last level's."""
    if pooling == "last" or not scores.coarser:
        return scores
    logits = torch.stack([level.logits for level in (*scores.coarser, scores)])
    return replace(scores, logits=logits.amax(0) if pooling == "max" else logits.mean(0))
