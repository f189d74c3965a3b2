"""One vector for a sentence, as the published backbones make it."""

from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from whenabouts.data.batch import Text
from whenabouts.settings.backbones import BackboneSettings


def unit_variance(vectors: Tensor) -> Tensor:
    """Unit vectors at the scale that a freshly made layer expects."""
    return vectors * vectors.shape[-1] ** 0.5


class Lstm(nn.LSTM):
    """Runs in float32 on CUDA. There autocast gives cuDNN float16 even if asked for bfloat16, and with no scaling of
    the loss, small gradients would vanish."""

    def forward(self, input: Any, hx: Any = None) -> Any:
        if not torch.is_autocast_enabled("cuda"):
            return super().forward(input, hx)
        with torch.autocast("cuda", enabled=False):
            return super().forward(input.float(), hx)


class WordLstm(nn.Module):
    """Gives its last state, the mean of its states, or every state."""

    def __init__(self, settings: BackboneSettings, word_width: int, summary: Literal["last", "mean", "every"]) -> None:
        super().__init__()
        self.summary, self.directions = summary, 1 + settings.two_way
        hidden = settings.width // self.directions
        self.lstm = Lstm(word_width, hidden, settings.text_layers, batch_first=True, bidirectional=settings.two_way)

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        counts = mask.sum(1)
        states, (last, _) = self.lstm(pack_padded_sequence(words, counts.cpu(), batch_first=True, enforce_sorted=False))
        if self.summary == "last":
            return torch.cat(last[-self.directions :].unbind(), -1)
        every = pad_packed_sequence(states, batch_first=True, total_length=words.shape[1])[0]
        return every if self.summary == "every" else every.sum(1) / counts[:, None]


class SentenceReader(nn.Module):
    """`(queries, width)`, from the words through an LSTM or from the text encoder's own sentence vector."""

    def __init__(self, settings: BackboneSettings, text_width: int, summary: Literal["last", "mean"]) -> None:
        super().__init__()
        self.lstm = WordLstm(settings, text_width, summary) if settings.text == "words" else None
        self.project = nn.Linear(settings.width if self.lstm else text_width, settings.width)

    def forward(self, text: Text) -> Tensor:
        return self.project(self.lstm(text.tokens, text.mask) if self.lstm else unit_variance(text.sentence))
