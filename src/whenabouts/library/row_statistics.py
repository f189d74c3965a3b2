"""Telling one extractor's rows from another's, where nothing names the extractor and the widths agree.

An extractor's rows lie mostly along a few directions, whatever the video shows. Another's put no more along those
than along any others. New footage lands between the two, so only rows that are nearer to chance are told apart.
"""

import base64
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whenabouts.core.spans import Floats
from whenabouts.library.recipe import FeatureSource

_DIRECTIONS = 16
_PIECES, _FEWEST_PIECES, _ROWS_PER_PIECE = 128, 8, 16
_STANDARD_ERRORS = 3
_SIZE_RATIO = 5
_NEGATIVE_SHARE_GAP = 0.3


@dataclass(frozen=True)
class RowStatistics:
    size: float
    """The root mean square of the values."""
    negative_share: float
    directions: str
    """`(directions, width)` in float16, as base64: those that hold most of the rows' energy."""
    share: float
    share_deviation: float
    """The energy along such directions in footage that they were not fitted on, and its spread from piece to piece."""

    @staticmethod
    def of(features: FeatureSource, videos: Sequence[str]) -> "RowStatistics":
        pieces = _sample(features, videos)
        first, second = pieces[: len(pieces) // 2], pieces[len(pieces) // 2 :]
        shares = np.zeros(1)  # too little footage has no usual directions
        if len(pieces) >= _FEWEST_PIECES:
            shares = np.concatenate([_shares(second, _directions(first)), _shares(first, _directions(second))])
        directions = base64.b64encode(_directions(pieces).astype("<f2").tobytes()).decode()
        return RowStatistics(*_size_and_negative_share(pieces), directions, float(shares.mean()), float(shares.std()))

    def difference(self, features: FeatureSource, videos: Sequence[str]) -> str | None:
        """How these videos' rows are plainly unlike those summed up here, if they are."""
        pieces = _sample(features, videos)
        size, negative_share = _size_and_negative_share(pieces)
        if not self.size / _SIZE_RATIO <= size <= self.size * _SIZE_RATIO:
            return f"their values are about {size:.2g} in size, not {self.size:.2g}"
        if abs(negative_share - self.negative_share) > _NEGATIVE_SHARE_GAP:
            return f"{negative_share:.0%} of their values are negative, not {self.negative_share:.0%}"
        width = features.recipe.width
        directions = np.frombuffer(base64.b64decode(self.directions), "<f2").reshape(-1, width).astype(np.float32)
        share, chance = float(_shares(pieces, directions).mean()), len(directions) / max(1, width - 1)
        doubt = _STANDARD_ERRORS * self.share_deviation / min(len(videos), len(pieces)) ** 0.5
        if self.share > 1.5 * chance and share < min((self.share * chance) ** 0.5, self.share - doubt):
            return f"{share:.0%} of their energy lies in the usual directions, not {self.share:.0%}"
        return None


def _sample(features: FeatureSource, videos: Sequence[str]) -> list[Floats]:
    """Short runs of rows that do not overlap, spread evenly over the videos and in their order."""
    starts: dict[tuple[str, int], None] = {}
    for place in (np.arange(_PIECES) + 0.5) * len(videos) / _PIECES:
        video = videos[int(place)]
        starts[video, int(place % 1 * (features.row_count(video) // _ROWS_PER_PIECE)) * _ROWS_PER_PIECE] = None
    return [features.rows(video, first, first + _ROWS_PER_PIECE).astype(np.float32) for video, first in starts]


def _size_and_negative_share(pieces: Sequence[Floats]) -> tuple[float, float]:
    values = np.concatenate(pieces)
    return float(np.sqrt(np.square(values, dtype=float).mean())), float((values < 0).mean())


def _shapes(rows: Floats) -> Floats:
    """Unit rows less their own means, which the rows of all extractors that end in a ReLU would have in common."""
    centred = rows - rows.mean(axis=1, keepdims=True)
    return centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(min=1e-12)


def _directions(pieces: Sequence[Floats]) -> Floats:
    """The leading right singular vectors, by a few rounds of subspace iteration: a full SVD of wide rows is slow."""
    rows = _shapes(np.concatenate(pieces))
    count = min(_DIRECTIONS, max(1, rows.shape[1] // 6))
    basis = np.random.default_rng(0).standard_normal((rows.shape[1], count), np.float32)
    for _ in range(8):
        basis = np.linalg.qr(rows.T @ (rows @ basis)).Q
    return basis.T


def _shares(pieces: Sequence[Floats], directions: Floats) -> Floats:
    return np.array([np.square(_shapes(piece) @ directions.T).sum(axis=1).mean() for piece in pieces])
