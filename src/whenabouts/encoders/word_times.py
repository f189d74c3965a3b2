"""When each word was said, from where Whisper's alignment heads listened as they wrote it."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from torch import Tensor
from torch.nn import functional

from whenabouts.text.words import is_unspaced

_SMOOTHED_FRAMES = 7


def first_frames(queries: Tensor, keys: Tensor) -> list[int]:
    """The frame at which each token begins, given `(heads, tokens, width)` and `(heads, frames, width)`."""
    attention = (queries.float() @ keys.float().mT * queries.shape[2] ** -0.5).softmax(2)
    centred = attention - attention.mean(1, keepdim=True)
    fit = (centred / centred.square().mean(1, keepdim=True).sqrt().clamp(min=1e-9)).mean(0)
    around = functional.pad(fit, (_SMOOTHED_FRAMES // 2,) * 2, "replicate").unfold(1, _SMOOTHED_FRAMES, 1)
    return _best_path(around.median(2).values.cpu().numpy().astype(float))


def _best_path(fit: np.ndarray) -> list[int]:
    """Dynamic time warping, a token at a time: each takes a run of frames that begins where the last one's ended."""
    sums = np.pad(fit.cumsum(axis=1), [(0, 0), (1, 0)])
    best, gains = sums[0], []
    for own in sums[1:]:
        gains.append(best - own)  # of handing over to this token at each frame
        best = own + np.maximum.accumulate(gains[-1])
    starts = [fit.shape[1]]
    for gain in reversed(gains):
        starts.append(int(gain[: starts[-1] + 1].argmax()))
    return [0, *starts[:0:-1]]


def words_in(tokens: Sequence[int], decode: Callable[[Sequence[int]], str]) -> Iterator[tuple[int, int, str]]:
    """Each word's tokens, from first up to last, and its text with any space before it and punctuation after."""
    first = done = 0
    word = ""
    for end in range(1, len(tokens) + 1):
        text = decode(tokens[done:end])
        if text.endswith("\ufffd") and end < len(tokens):
            continue  # a character can take several tokens
        if word.strip() and text and (text[0].isspace() or is_unspaced(text[0])):
            yield first, done, word
            first, word = done, ""
        done, word = end, word + text
    if word.strip():
        yield first, done, word
