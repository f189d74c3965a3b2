"""What a network is given: windows of rows, and the queries about them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from whenabouts.data.windows import Window
from whenabouts.encoders import EncodedSentence
from whenabouts.encoders.bank import SentenceBank


@dataclass(frozen=True, eq=False)
class Text:
    tokens: Tensor  # (queries, words, text width), zero past each sentence's end
    mask: Tensor  # (queries, words), true for real words
    sentence: Tensor  # (queries, text width), a unit vector; in the rows' space where that is shared


@dataclass(frozen=True, eq=False)
class Batch:
    """Each video once, and any number of queries about each."""

    rows: Tensor  # (videos, time, row width), unit vectors, zero past each video's end
    row_counts: Tensor  # (videos,)
    seconds_per_row: Tensor  # (videos,)
    durations: Tensor  # (videos,), seconds
    video_of_query: Tensor  # (queries,), an index into the videos
    text: Text
    coarser: tuple[Text, ...] = ()  # the hierarchy's levels before the last, coarsest first
    bank: SentenceBank | None = None  # everyday sentences, where rows and sentences share a space

    @property
    def row_mask(self) -> Tensor:
        """`(videos, time)`, true for real rows."""
        return torch.arange(self.rows.shape[1], device=self.rows.device) < self.row_counts[:, None]

    def for_queries(self, per_video: Tensor) -> Tensor:
        """Each query's own of `(videos, ...)` values, with no copy where every video has one query."""
        return per_video if self._is_one_each else per_video.index_select(0, self.video_of_query)

    @cached_property
    def _is_one_each(self) -> bool:
        return len(self.video_of_query) == len(self.rows) and bool((self.video_of_query.diff() == 1).all())


def make_batch(
    windows: Sequence[Window],
    rows: Sequence[Tensor],
    window_of_query: Sequence[int],
    levels: Sequence[Sequence[EncodedSentence]],
    device: torch.device,
    bank: SentenceBank | None = None,
) -> Batch:
    """`levels` holds, for each query, its sentence at each level of the hierarchy, or just the sentence."""
    *coarser, text = (_stack_sentences(level, device) for level in zip(*levels, strict=True))
    return Batch(
        pad_sequence(list(rows), batch_first=True).to(device, torch.float32),
        torch.tensor([len(each) for each in rows], device=device),
        torch.tensor(
            [window.seconds_per_row * window.pooled for window in windows], device=device, dtype=torch.float32
        ),
        torch.tensor([window.end - window.start for window in windows], device=device, dtype=torch.float32),
        torch.tensor(window_of_query, device=device),
        text,
        tuple(coarser),
        bank and bank.to(device),
    )


def _stack_sentences(sentences: Sequence[EncodedSentence], device: torch.device) -> Text:
    counts = np.array([len(sentence.tokens) for sentence in sentences])
    mask = np.arange(counts.max()) < counts[:, None]
    tokens = np.zeros((*mask.shape, sentences[0].tokens.shape[1]), sentences[0].tokens.dtype)
    tokens[mask] = np.concatenate([sentence.tokens for sentence in sentences])
    vectors = np.stack([sentence.sentence for sentence in sentences])
    return Text(
        *(
            torch.from_numpy(array).to(device, kind)
            for array, kind in ((tokens, torch.float32), (mask, torch.bool), (vectors, torch.float32))
        )
    )
