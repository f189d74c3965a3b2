"""One source's words, made ready to search and kept in a file of arrays.

A track is a run of *pieces*, each with a time of its own: words of speech, or cues of subtitles. A match is a run of
pieces. A *passage* is a line, or two lines that a sentence runs across, and has a vector for its meaning.
"""

import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from whenabouts import encoders
from whenabouts.core.moments import Said
from whenabouts.core.storage import replacing
from whenabouts.search.words.lines import line_starts, runs_on
from whenabouts.text.words import plain_words

FORMAT_VERSION = "1"
_PASSAGES_AT_ONCE = 1024
_ALIKE = str.maketrans("cqxzvd", "kkksft", "aeiouyhw")
_REPEATS = re.compile(r"(.)\1+")
Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Track:
    """Only what a scan of the whole library needs is held in memory."""

    file: Path
    made_from: dict[str, str]
    word_count: int
    passage_count: int

    @classmethod
    def load(cls, file: Path) -> "Track | None":
        with suppress(OSError, SafetensorError), safe_open(file, "np") as arrays:
            sizes = (arrays.get_slice(name).get_shape()[0] for name in ("keys", "passages"))
            return cls(file, arrays.metadata() or {}, *sizes)
        return None

    @classmethod
    def write(cls, file: Path, pieces: Sequence[Said], are_words: bool, made_from: dict[str, str]) -> "Track":
        arrays = _arrays(pieces, are_words)
        with replacing(file) as scratch:
            save_file(arrays, scratch, made_from)
        return cls(file, made_from, len(arrays["keys"]), len(arrays["passages"]))

    def arrays(self, *names: str) -> list[Array]:
        with safe_open(self.file, "np") as arrays:
            return [arrays.get_tensor(name) for name in names]

    def vectors(self, passages: Sequence[int]) -> Array:
        with safe_open(self.file, "np") as arrays:
            if len(passages) > self.passage_count // 16:
                return arrays.get_tensor("vectors")[passages]
            vectors = arrays.get_slice("vectors")
            return np.concatenate([vectors[at : at + 1] for at in passages])


class Text(NamedTuple):
    """A track's pieces."""

    spans: Array  # (pieces, 2)
    letters: Array  # all their texts, as UTF-8
    first_letters: Array  # (pieces + 1,)
    first_words: Array  # (pieces + 1,), counting plain words
    lines: Array  # (lines + 1,), the first piece of each
    passages: Array  # (passages, 2), from a first piece up to a last

    def between(self, first: int, last: int) -> str:
        return self.letters[self.first_letters[first] : self.first_letters[last]].tobytes().decode().strip()


@lru_cache(maxsize=256)
def text_of(track: Track) -> Text:
    return Text(*track.arrays(*Text._fields))


class Match(NamedTuple):
    track: Track
    first: int
    last: int
    """The piece after its last."""
    strength: float
    """The likeness of a quote, or the nearness of a meaning."""


def word_keys(words: Sequence[str]) -> NDArray[np.uint16]:
    """`(words, 2)`: a hash of each plain word's spelling, and one of its rough sound, which mishearings often keep."""
    return np.array([_keys(word) for word in words], np.uint16).reshape(-1, 2)


@lru_cache(maxsize=2**16)
def _keys(word: str) -> tuple[int, int]:
    sound = _REPEATS.sub(r"\1", word.replace("ph", "f").translate(_ALIKE))[:3]
    return zlib.crc32(word.encode()) & 0xFFFF, zlib.crc32(sound.encode()) & 0xFFFF


def embedded(texts: Sequence[str]) -> NDArray[np.float16]:
    encoder = encoders.text_encoder(encoders.DEFAULT_WORDS_ENCODER)
    parts = (encoder.encode(texts[at : at + _PASSAGES_AT_ONCE]) for at in range(0, len(texts), _PASSAGES_AT_ONCE))
    return np.stack([each.sentence for part in parts for each in part]).astype(np.float16)


def signs(vectors: Array) -> NDArray[np.uint64]:
    """A bit for each dimension, packed. The more that two vectors' bits differ, the wider the angle between them."""
    return np.packbits(np.pad(vectors > 0, [(0, 0), (0, -vectors.shape[1] % 64)]), axis=1).view(np.uint64)


def _arrays(pieces: Sequence[Said], are_words: bool) -> dict[str, Array]:
    if not are_words:
        pieces = [piece._replace(text=" " + " ".join(piece.text.split())) for piece in pieces]
    texts, words = [piece.text.encode(errors="replace") for piece in pieces], [plain_words(p.text) for p in pieces]
    lines = [*(line_starts(pieces) if are_words else range(len(pieces))), len(pieces)]
    text = Text(
        np.array([piece[:2] for piece in pieces], float),
        np.frombuffer(b"".join(texts), np.uint8),
        np.cumsum([0, *map(len, texts)], dtype=np.int32),
        np.cumsum([0, *map(len, words)], dtype=np.int32),
        np.array(lines, np.int32),
        np.array(list(_passages(pieces, lines)), np.int32),
    )
    vectors = embedded([text.between(*passage) for passage in text.passages])
    keys = word_keys([word for own in words for word in own])
    return text._asdict() | {"keys": keys, "vectors": vectors, "signs": signs(vectors)}


def _passages(pieces: Sequence[Said], lines: Sequence[int]) -> Iterator[tuple[int, int]]:
    yield from pairwise(lines)
    for first, middle, last in zip(lines, lines[1:], lines[2:], strict=False):
        if runs_on(pieces[middle - 1], pieces[middle]):
            yield first, last
