"""Finding a quote despite mishearings: its words vote for where it begins, and the letters there are compared."""

from collections.abc import Sequence
from itertools import accumulate, product

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel

from whenabouts.search.words.tracks import Match, Track, text_of, word_keys
from whenabouts.text.words import plain_words

_VOTERS, _HEAVIEST_VOTE = 8, 15  # with two keys for each word, the sum fits a byte
_LEAST_LIKENESS = 0.75  # words that are less alike are no mishearing, and are judged by their meaning
_MOST_SLACK = 6  # words by which a match may begin or end away from where the votes put it


class Quotes:
    def __init__(self, tracks: Sequence[Track]) -> None:
        self._tracks = tracks
        self._firsts = np.cumsum([0, *(track.word_count for track in tracks)])
        self._keys = np.empty((2, self._firsts[-1]), np.uint16)
        for track, first in zip(tracks, self._firsts, strict=False):
            self._keys[:, first : first + track.word_count] = track.arrays("keys")[0].T
        counts = np.array([np.bincount(keys, minlength=2**16) for keys in self._keys])
        rarity = np.log2(1 + self._firsts[-1] / counts.clip(min=1)).clip(1, _HEAVIEST_VOTE)
        self._weights = np.where(counts, rarity, 0).astype(np.uint8)

    def matches(self, words: Sequence[str], count: int) -> list[Match]:
        """The likeliest `count` places for these plain words. Several may be one."""
        found = []
        for middle in self._most_voted(word_keys(words), count).tolist():
            at = int(np.searchsorted(self._firsts, middle, "right")) - 1
            found.append(_aligned(self._tracks[at], middle - int(self._firsts[at]) - len(words) // 2, words))
        return [match for match in found if match.strength >= _LEAST_LIKENESS]

    def _most_voted(self, keys: NDArray[np.uint16], count: int) -> NDArray[np.intp]:
        """Places for the quote's middle word."""
        total, weights = self._keys.shape[1], self._weights[[0, 1], keys]
        votes = np.zeros(total + len(keys), np.uint8)
        for at, kind in product(np.argsort(-weights.sum(axis=1, dtype=int), kind="stable")[:_VOTERS], (0, 1)):
            hits = (self._keys[kind] == keys[at, kind]).view(np.uint8)
            votes[len(keys) - at :][:total] += np.multiply(hits, weights[at, kind], out=hits)
        least = max(1, int(votes.max(initial=0)))
        while least > 1 and np.count_nonzero(votes >= least) < count:
            least = least * 4 // 5
        places = np.flatnonzero(votes >= least)
        best = places[np.argsort(~votes[places], kind="stable")[:count]]
        return (best - len(keys) + len(keys) // 2).clip(0, total - 1)


def _aligned(track: Track, start: int, sought: Sequence[str]) -> Match:
    """The run of words from about `start` whose letters are most like those sought, however they are spaced."""
    text, slack = text_of(track), min(_MOST_SLACK, 2 + len(sought) // 3)
    reach = np.clip([start - slack, start + len(sought) + slack - 1], 0, track.word_count - 1)
    first, last = np.searchsorted(text.first_words, reach, "right") - 1
    own = [(piece, word) for piece in range(first, last + 1) for word in plain_words(text.between(piece, piece + 1))]
    letters, wanted = "".join(word for _, word in own), "".join(sought)
    edges, start = [0, *accumulate(len(word) for _, word in own)], start - int(text.first_words[first])
    begins, ends = (
        {min(max(middle + step, least), len(own) - 1 + least) for step in range(-slack, slack + 1)}
        for middle, least in ((start, 0), (start + len(sought), 1))
    )
    likeness, begin, end = max(
        (Indel.normalized_similarity(wanted, letters[edges[begin] : edges[end]]), begin, end)
        for begin, end in product(begins, ends)
        if begin < end
    )
    return Match(track, own[begin][0], own[end - 1][0] + 1, likeness)
