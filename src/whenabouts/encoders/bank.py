"""Everyday sentences in an encoder's space, against which a similarity is measured.

A raw similarity means little: its scale is the encoder's own, some rows are close to every sentence, and some
sentences to every row. The bank ends with empty phrases and nonsense, because bland frames are close to any text that
depicts nothing.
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
NEIGHBOURS = 10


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

    def centred(self, sentences: Tensor) -> Tensor:
        return sentences - self.sentences.mean(dim=0)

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
        return self.responses(rows).square().mean(dim=1).clamp(min=1e-12).sqrt()

    def commonness(self, sentences: Tensor) -> Tensor:
        """`(queries,)`: closeness to the nearest everyday sentences, in standard deviations, as in CSLS."""
        mean, deviation = self._among_themselves
        nearest = (sentences @ self.sentences.T).topk(NEIGHBOURS).values.mean(dim=-1)
        return ((nearest - mean) / deviation).clamp(min=0)  # being like nothing at all earns no bonus

    @cached_property
    def _among_themselves(self) -> tuple[float, float]:
        pairs = (self.sentences @ self.sentences.T).cpu().numpy()[np.triu_indices(len(self.sentences), k=1)]
        return float(pairs.mean()), max(float(pairs.std()), 1e-6)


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
