"""What every network takes and gives. Losses, co-teaching, decoding and the audit see nothing else of a network."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, TypeVar

import torch
from torch import Tensor, nn

from whenabouts.data.batch import Batch, Text
from whenabouts.networks.presence import PresenceHead
from whenabouts.settings.section import Section


@dataclass(frozen=True, eq=False)
class Scores:
    """All queries of a batch share one grid of candidates, stretched to each one's video."""

    logits: Tensor  # (queries, candidates)
    mask: Tensor  # (queries, candidates), true for candidates that lie in the video
    spans: Tensor  # (queries, candidates, 2), seconds
    offsets: Tensor | None = None  # (queries, candidates, 2), seconds to add to the spans
    similarity: Tensor | None = (
        None  # (queries, candidates), cosine of candidate and query, for MI-PUL; else it takes the scores
    )
    relevance: Tensor | None = None  # (queries, time), a logit per row
    presence: Tensor | None = None  # (queries,), the logit that the query happens in this video at all
    coarser: tuple["Scores", ...] = ()  # the hierarchy's other levels, over the same candidates

    @property
    def best_logits(self) -> Tensor:
        return self.logits.masked_fill(~self.mask, -1e4).amax(1)

    def log_probabilities(self, sharpness: float = 1.0) -> Tensor:
        """The logits read as a distribution over where the moment is."""
        return (sharpness * self.logits).masked_fill(~self.mask, -1e4).log_softmax(1)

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
    """A network in four stages, so that a video is encoded once for all its sentences and their levels.

    A subclass gets the hierarchy, MI-PUL, co-teaching, presence, the audit and saving. It is built as
    `Subclass(settings, inputs)`, where `settings` is its `Settings` filled from the `custom.*` keys and `inputs` is an
    `Inputs`; it must then set `fused_width`.
    """

    Settings: ClassVar[type[Section]] = Section
    scores_presence: ClassVar[bool] = False
    """Whether `score` fills `Scores.presence`. If not, a head that learns it is added."""
    fused_width: int

    def __init__(self) -> None:
        super().__init__()
        self.presence_head: PresenceHead | None = None

    @abstractmethod
    def encode_video(self, batch: Batch) -> EncodedVideo:
        """Return anything that `fuse` and `score` need of `batch.rows`."""

    @abstractmethod
    def encode_text(self, text: Text) -> EncodedText:
        """Return anything that they need of the sentences. The hierarchy calls this once for each level."""

    @abstractmethod
    def fuse(self, video: EncodedVideo, text: EncodedText, batch: Batch) -> Tensor:
        """Return `(queries, ..., fused_width)`, the same shape whatever the sentences."""

    @abstractmethod
    def score(self, fused: Tensor, video: EncodedVideo, text: EncodedText, batch: Batch) -> Scores:
        """Return a logit for each candidate. `candidates_of(batch)` gives a ready grid of them."""

    def own_loss(self, batch: Batch, inside: Tensor) -> Tensor | None:
        """Return a further loss for each label, if the backbone has one.

        The batch's first queries are the labels. `inside` is `(labels, time)`: each row's share of the moment.
        """
        return None

    def forward(self, batch: Batch) -> Scores:
        video, text = self.encode_video(batch), self.encode_text(batch.text)
        return self.with_presence(self.score(self.fuse(video, text, batch), video, text, batch), batch)

    def with_presence(self, scores: Scores, batch: Batch) -> Scores:
        return replace(scores, presence=self.presence_head(batch, scores.best_logits)) if self.presence_head else scores


def average(each: Sequence[Scores], as_probabilities: bool) -> Scores:
    """Several networks' scores as one. CTR averages probabilities; distributions are multiplied."""
    if len(each) == 1:
        return each[0]
    means = {
        name: torch.stack([getattr(scores, name) for scores in each]).mean(0)
        for name in ("logits", "offsets", "relevance", "presence")
        if getattr(each[0], name) is not None
    }
    if as_probabilities:
        means["logits"] = torch.stack([scores.logits for scores in each]).sigmoid().mean(0).logit(1e-7)
    return replace(each[0], **means)  # type: ignore[arg-type]
