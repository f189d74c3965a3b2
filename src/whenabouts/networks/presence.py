"""Is it here at all? A calibrated answer with no training, for any encoder whose rows and sentences share a space.

A raw similarity means little: its scale is the encoder's own, some rows are close to every sentence, and some
sentences to every row. Measuring it against a bank of everyday sentences removes all three effects. The bank ends
with empty phrases and nonsense, because bland frames are close to any text that depicts nothing.
"""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path

import numpy as np
import platformdirs
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from whenabouts import encoders
from whenabouts.core.caching import cached_array
from whenabouts.core.console import log

POOLED_ROWS = (1, 3, 9)  # a glimpse counts, and something that lasts counts for more
NEIGHBOURS = 10
# A logistic fit, rounded, on training queries against their own and other videos; even odds are where present and
# absent things part in real footage. See docs/search.md.
CONTEXT_WEIGHT, SLOPE, EVEN_ODDS = 0.5, 1.6, 0.8


@dataclass(frozen=True)
class Background:
    """The everyday sentences in one encoder's space."""

    sentences: Tensor  # (bank, width), unit vectors

    @staticmethod
    @cache
    def of(encoder: str) -> Background:
        return Background(torch.from_numpy(_embedded_bank(encoder)))

    def to(self, device: torch.device) -> Background:
        return self if self.sentences.device == device else Background(self.sentences.to(device))

    def centred(self, sentences: Tensor) -> Tensor:
        return sentences - self._mean

    @cached_property
    def _mean(self) -> Tensor:
        return self.sentences.mean(dim=0)

    @cached_property
    def _centred_bank(self) -> Tensor:
        return self.centred(self.sentences)

    def probes(self, sentences: Tensor) -> Tensor:
        """What to multiply rows by. Little of a general sentence ("a person") survives centring, so it is scaled up."""
        centred = self.centred(sentences)
        share = centred.norm(dim=-1, keepdim=True) / self._centred_bank.norm(dim=-1).mean().clamp(min=1e-6)
        return centred / share.clamp(0.7, 1).square()

    def responses(self, rows: Tensor) -> Tensor:
        """`(..., bank)`: how much more similar each row is to each everyday sentence than to all of them."""
        return rows @ self._centred_bank.T

    def spread(self, rows: Tensor) -> Tensor:
        """The standard deviation of each of `(rows, width)`'s similarities to the everyday sentences."""
        return _spread(self.responses(rows))

    def commonness(self, sentences: Tensor) -> Tensor:
        """`(queries,)`: closeness to the nearest everyday sentences, in standard deviations, as in CSLS."""
        mean, deviation = self._among_themselves
        nearest = (sentences @ self.sentences.T).topk(NEIGHBOURS).values.mean(dim=-1)
        return ((nearest - mean) / deviation).clamp(min=0)  # being like nothing at all earns no bonus

    @cached_property
    def _among_themselves(self) -> tuple[float, float]:
        pairs = (self.sentences @ self.sentences.T).cpu().numpy()[np.triu_indices(len(self.sentences), k=1)]
        return float(pairs.mean()), max(float(pairs.std()), 1e-6)


def presence(
    rows: Tensor, row_counts: Tensor, video_of_query: Tensor, sentences: Tensor, background: Background
) -> Tensor:
    """The logit `(queries,)` that each sentence happens in its window of `(videos, time, width)` zero-padded rows."""
    with torch.autocast(rows.device.type, enabled=False):  # the signal is a small difference of similarities
        rows, sentences, background = rows.float(), sentences.float(), background.to(rows.device)
        responses = background.responses(rows).mT  # (videos, bank, time)
        queries = torch.arange(len(sentences), device=rows.device)
        similarity = (background.probes(sentences) @ rows.mT)[video_of_query, queries]  # (queries, time)
        inside = torch.arange(rows.shape[1], device=rows.device) < row_counts[video_of_query, None]
        # Zero padding shrinks both sides of this ratio alike, so a video's ends need no care.
        standardised = torch.stack(
            [_pooled(similarity, size) / _spread(_pooled(responses, size))[video_of_query] for size in POOLED_ROWS]
        )
        peak = standardised.masked_fill(~inside, -torch.inf).amax(dim=-1).mean(dim=0)
        context = (standardised[0] * inside).sum(dim=-1) / inside.sum(dim=-1)
        return SLOPE * (peak + CONTEXT_WEIGHT * context - background.commonness(sentences) - EVEN_ODDS)


def _pooled(values: Tensor, size: int) -> Tensor:
    return functional.avg_pool1d(values, size, stride=1, padding=size // 2)


def _spread(responses: Tensor) -> Tensor:
    return responses.square().mean(dim=1).clamp(min=1e-12).sqrt()


def _embedded_bank(encoder: str) -> NDArray[np.float32]:
    sentences = files(__package__).joinpath("background.txt").read_text(encoding="utf-8").splitlines()
    # A folder's weights can be replaced under the same name.
    stamps = sorted(file.stat().st_mtime_ns for file in [Path(encoder), *Path(encoder).glob("*")] if file.is_file())
    key = hashlib.sha256(repr((encoder, stamps, sentences)).encode()).hexdigest()[:32]
    path = platformdirs.user_cache_path("whenabouts") / "background" / f"{key}.npy"

    def embed() -> NDArray[np.float32]:
        log.info("Calibrating %s (once)", encoder)
        return np.stack([encoded.sentence for encoded in encoders.text_encoder(encoder).encode(sentences)])

    return cached_array(path, embed)
