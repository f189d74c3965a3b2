"""Everyday sentences in an encoder's space, against which a similarity is measured.

A raw similarity means little: its scale is the encoder's own, some rows are close to every sentence, and some
sentences to every row. The bank begins with single things, and ends with empty phrases and nonsense,
because bland frames are close to any text that depicts nothing.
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

from whenabouts import encoders
from whenabouts.core.caching import cached_array
from whenabouts.core.console import log

_VERSION = 2  # the first took the mean of the tokens, whatever pooling the encoder asked for
_DIRECTIONS = 96
_THINGS = 112  # the bank's first lines, which keep its mean from being all people, but would blur its spread


@dataclass(frozen=True)
class SentenceBank:
    """The everyday sentences in one encoder's space."""

    sentences: Tensor  # (bank, width), unit vectors

    @staticmethod
    @cache
    def of(encoder: str) -> SentenceBank:
        return SentenceBank(torch.from_numpy(_embedded_bank(encoder)))

    def to(self, device: torch.device) -> SentenceBank:
        return self if self.sentences.device == device else SentenceBank(self.sentences.to(device))

    @cached_property
    def mean(self) -> Tensor:
        return self.sentences.mean(dim=0)

    def centred(self, sentences: Tensor) -> Tensor:
        return sentences - self.mean

    def spread(self, rows: Tensor) -> Tensor:
        """The standard deviation of each of `(..., width)` rows' similarities to the everyday sentences."""
        return (rows @ self._main_directions).norm(dim=-1).clamp(min=1e-6)

    @cached_property
    def _main_directions(self) -> Tensor:
        """Nearly all the spread lies along these, at a quarter of the cost of the whole bank."""
        sentences = self.sentences[_THINGS:].cpu()
        centred = sentences - sentences.mean(dim=0)
        directions = torch.linalg.eigh(centred @ centred.T).eigenvectors[:, -_DIRECTIONS:]
        return (centred.T @ directions / len(centred) ** 0.5).to(self.sentences.device)


def _embedded_bank(encoder: str) -> NDArray[np.float32]:
    sentences = files(__package__).joinpath("bank.txt").read_text(encoding="utf-8").splitlines()
    # A folder's weights can be replaced under the same name.
    stamps = sorted(file.stat().st_mtime_ns for file in [Path(encoder), *Path(encoder).glob("*")] if file.is_file())
    key = hashlib.sha256(repr((_VERSION, encoder, stamps, sentences)).encode()).hexdigest()[:32]
    path = platformdirs.user_cache_path("whenabouts") / "background" / f"{key}.npy"

    def embed() -> NDArray[np.float32]:
        log.info("Calibrating %s (once)", encoder)
        return np.stack([encoded.sentence for encoded in encoders.text_encoder(encoder).encode(sentences)])

    return cached_array(path, embed)
