"""Finding what is said in other words: passages are shortlisted by their signs, and ranked by their cosines."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from whenabouts.core.spans import Floats
from whenabouts.search.words.tracks import Match, Track, embedded, signs, text_of

_SHORTLISTED = 1024
# Only the best few are worth the encoder's time for finer edges.
_REFINED, _LEAST_REFINED_COSINE = 3, 0.25
_FEWEST_PIECES, _MOST_PIECES = 3, 40
_LENGTH_WEIGHT = 0.2
_STEPS = (-2, 0), (2, 0), (0, -2), (0, 2), (-1, -1), (-1, 1), (1, -1), (1, 1)
_REACH = 2  # pieces beyond its passage at which a match may begin or end


class Meanings:
    def __init__(self, tracks: Sequence[Track]) -> None:
        self._tracks = tracks
        self._firsts = np.cumsum([0, *(track.passage_count for track in tracks)])
        self._signs = np.hstack([track.arrays("signs")[0].T.copy() for track in tracks])

    def matches(self, query: str, word_count: int, count: int, exact: bool) -> list[Match]:
        """The `count` nearest passages, and the runs of words in the best of them that are nearer still."""
        sought = embedded([query])[0].astype(np.float32)
        places = np.arange(self._firsts[-1]) if exact else self._shortlist(sought, max(count, _SHORTLISTED))
        owners = np.searchsorted(self._firsts, places, "right") - 1
        own = list(zip(owners.tolist(), (places - self._firsts[owners]).tolist(), strict=True))
        by_track = groupby(own, lambda each: each[0])
        cosines = np.concatenate([self._tracks[at].vectors([p for _, p in its]) @ sought for at, its in by_track])
        found = []
        for rank in np.argsort(-cosines, kind="stable")[:count]:
            track = self._tracks[own[rank][0]]
            first, last = text_of(track).passages[own[rank][1]].tolist()
            found.append(Match(track, first, last, float(cosines[rank])))
        return _refined(list(_worth_refining(found)), sought, word_count) + found  # first, so that they win ties

    def _shortlist(self, sought: Floats, count: int) -> NDArray[np.intp]:
        distances = np.zeros(self._firsts[-1], np.uint16)
        for column, bits in zip(self._signs, signs(sought[None])[0], strict=True):
            distances += np.bitwise_count(column ^ bits)
        return np.sort(np.argpartition(distances, min(count, len(distances)) - 1)[:count])


def _worth_refining(ranked: Sequence[Match]) -> Iterator[Match]:
    """The best few that do not overlap, where each word has a time of its own."""
    taken: list[Match] = []
    for match in ranked:
        if len(taken) == _REFINED or match.strength < _LEAST_REFINED_COSINE:
            return
        if not any(match.track is each.track and match.first < each.last and each.first < match.last for each in taken):
            taken.append(match)
            if len((text := text_of(match.track)).lines) < len(text.first_words):
                yield match


def _refined(passages: Sequence[Match], sought: Floats, word_count: int) -> list[Match]:
    """A run as long as the query slides over each passage, and then the best one's edges move."""
    length = min(max(word_count, _FEWEST_PIECES), _MOST_PIECES)

    def fit(match: Match) -> float:
        # By cosine alone a run shrinks to the one or two words that the query shares with it.
        return match.strength - _LENGTH_WEIGHT * abs(math.log((match.last - match.first) / length))

    def improved(matches: Sequence[Match], runs: Callable[[Match], Iterable[tuple[int, int]]]) -> list[Match]:
        return [max(own, key=fit) for own in _with_runs(matches, runs, sought)]

    def slid(match: Match) -> Iterator[tuple[int, int]]:
        lowest, highest = sorted((match.first, match.last - length))
        return ((first, first + length) for first in range(lowest - _REACH, highest + _REACH + 1, 2))

    best = improved(improved(passages, slid), lambda match: ((match.first + a, match.last + b) for a, b in _STEPS))
    return [own._replace(strength=max(own.strength, old.strength)) for own, old in zip(best, passages, strict=True)]


def _with_runs(
    matches: Sequence[Match], runs: Callable[[Match], Iterable[tuple[int, int]]], sought: Floats
) -> list[list[Match]]:
    """Each match, followed by its runs of pieces with their cosines. All are encoded together."""
    tried = [
        (at, first, last)
        for at, match in enumerate(matches)
        for first, last in sorted({(max(0, a), min(len(text_of(match.track).spans), b)) for a, b in runs(match)})
        if last - first >= _FEWEST_PIECES
    ]
    found = [[match] for match in matches]
    if tried:
        cosines = embedded([text_of(matches[at].track).between(first, last) for at, first, last in tried]) @ sought
        for (at, first, last), cosine in zip(tried, cosines.tolist(), strict=True):
            found[at].append(Match(matches[at].track, first, last, cosine))
    return found
