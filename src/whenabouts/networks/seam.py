"""What every network takes and gives. Losses, co-teaching, decoding and the audit see nothing else of a network."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from torch import Tensor, nn

from whenabouts.data.batch import Batch, Text


@dataclass(frozen=True, eq=False)
class Scores:
    """All queries of a batch share one grid of candidates, stretched to each one's video."""

    logits: Tensor  # (queries, candidates)
    mask: Tensor  # (queries, candidates), true for candidates that lie in the video
    spans: Tensor  # (queries, candidates, 2), seconds
    offsets: Tensor | None = None  # (queries, candidates, 2), seconds to add to the spans
    similarity: Tensor | None = None  # (queries, candidates), cosine of candidate and query, for MI-PUL
    relevance: Tensor | None = None  # (queries, time), a logit per row
    presence: Tensor | None = None  # (queries,), the logit that the query happens in this video at all
    coarser: tuple["Scores", ...] = ()  # the hierarchy's other levels, over the same candidates

    def first(self, queries: int) -> "Scores":
        return self._each(lambda values: values[:queries])

    def in_float32(self) -> "Scores":
        return self._each(lambda values: values.float() if values.is_floating_point() else values)

    def _each(self, change: Callable[[Tensor], Tensor]) -> "Scores":
        changed: dict[str, Any] = {
            name: change(value) for name, value in vars(self).items() if isinstance(value, Tensor)
        }
        return replace(self, **changed, coarser=tuple(level._each(change) for level in self.coarser))


@dataclass(frozen=True)
class Inputs:
    """What a network must know of its data to be built."""

    row_width: int
    text_width: int
    shared_space: bool  # whether the dot product of a row and a sentence means something


EncodedVideo = TypeVar("EncodedVideo")
EncodedText = TypeVar("EncodedText")


class Backbone(nn.Module, ABC, Generic[EncodedVideo, EncodedText]):
    """A network in four stages, so that a video is encoded once for all its sentences and their levels."""

    fused_width: int

    @abstractmethod
    def encode_video(self, batch: Batch) -> EncodedVideo: ...

    @abstractmethod
    def encode_text(self, text: Text) -> EncodedText: ...

    @abstractmethod
    def fuse(self, video: EncodedVideo, text: EncodedText, batch: Batch) -> Tensor:
        """Return `(queries, ..., fused_width)`, the same shape whatever the sentences."""

    @abstractmethod
    def score(self, fused: Tensor, video: EncodedVideo, text: EncodedText, batch: Batch) -> Scores: ...

    def forward(self, batch: Batch) -> Scores:
        video, text = self.encode_video(batch), self.encode_text(batch.text)
        return self.score(self.fuse(video, text, batch), video, text, batch)
