"""What the rest of the program sees of a pretrained encoder."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Frames = NDArray[np.uint8] | Sequence[NDArray[np.uint8]]


@dataclass(frozen=True, eq=False)
class EncodedSentence:
    """A sentence's vectors."""

    tokens: NDArray[np.float16]
    """`(tokens, width)`: a state for each token of the sentence, without start, end or padding. Never empty."""
    sentence: NDArray[np.float32]
    """`(width,)`, of unit length."""


class TextEncoder(Protocol):
    """What `text_encoder` returns."""

    @property
    def width(self) -> int: ...

    @property
    def pooling(self) -> str:
        """How the tokens' states become the sentence's vector, such as `mean` or `cls`."""

    def pooled_by(self, pooling: str) -> "TextEncoder": ...

    def encode(self, sentences: Sequence[str]) -> list[EncodedSentence]:
        """Turn sentences into vectors.

        Args:
            sentences: Any number of them.

        Returns:
            The vectors of each, in their order.
        """


class FrameEncoder(Protocol):
    """What `frame_encoder` returns."""

    @property
    def width(self) -> int: ...

    @property
    def input_size(self) -> int:
        """The side, in pixels, of the square that the model sees."""

    def fit(self, frame: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """The square that the model sees of an RGB frame: its middle (CLIP) or all of it squashed (SigLIP)."""

    def encode(self, frames: Frames) -> NDArray[np.float32]:
        """Turn frames into rows.

        Args:
            frames: `n` RGB frames `(h, w, 3)`, which are scaled here unless they already fit.

        Returns:
            Unit rows `(n, width)`.
        """


def tidy(sentence: str) -> str:
    """One spelling for sentences that read alike: tokenizers tell apart spacing and the ways to write an accent."""
    return " ".join(unicodedata.normalize("NFC", sentence).encode(errors="replace").decode().split())
