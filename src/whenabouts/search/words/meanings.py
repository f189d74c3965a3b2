"""Finding what is said in other words: passages are shortlisted by their signs, and ranked by their cosines."""

from collections.abc import Iterator, Sequence
from itertools import groupby, product

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel

from whenabouts.core.spans import Floats, iou
from whenabouts.search.words.tracks import Match, Track, embedded, signs, text_of
from whenabouts.text.words import plain_words

_SHORTLISTED = 1024
# A rewording keeps some of the letters. Unrelated text in the same script has this likeness by chance.
_LETTERS_WEIGHT, _CHANCE_LIKENESS = 0.3, 0.35
# Only the best few passages are worth the encoder's time for finer edges.
_REFINED, _LEAST_REFINED, _MOST_BEHIND_THE_BEST = 3, 0.3, 0.15
_FEWEST_PIECES, _MOST_PIECES = 3, 40
_REACH = 2  # pieces beyond its passage at which a run may begin or end
_STEPS = (-2, 0), (2, 0), (0, -2), (0, 2), *product((-1, 1), (-1, 1))
# By strength alone, a run would shrink to the one or two words that the query shares with it.
_LENGTH_WEIGHT, _LINE_EDGE_WEIGHT, _TEMPERATURE = 0.1, 0.03, 0.05


class Meanings:
    def __init__(self, tracks: Sequence[Track]) -> None:
        self._tracks = tracks
        self._firsts = np.cumsum([0, *(track.passage_count for track in tracks)])
        self._signs = np.hstack([track.arrays("signs")[0].T.copy() for track in tracks])

    def matches(self, query: str, count: int, exact: bool) -> list[Match]:
        """The `count` nearest passages, after finer runs of words in the best of them, which so win ties."""
        sought = _Sought(query)
        places = np.arange(self._firsts[-1]) if exact else self._shortlist(sought.vector, max(count, _SHORTLISTED))
        owners = np.searchsorted(self._firsts, places, "right") - 1
        own = list(zip(owners.tolist(), (places - self._firsts[owners]).tolist(), strict=True))
        vectors = (self._tracks[at].vectors([p for _, p in its]) for at, its in groupby(own, lambda each: each[0]))
        cosines = np.concatenate([each @ sought.vector for each in vectors])
        found = []
        for rank in np.argsort(-cosines, kind="stable")[:count]:
            track = self._tracks[own[rank][0]]
            first, last = text_of(track).passages[own[rank][1]].tolist()
            found.append(sought.match(track, first, last, float(cosines[rank])))
        found.sort(key=lambda match: -match.strength)
        return sought.refined(list(_worth_refining(found))) + found

    def _shortlist(self, sought: Floats, count: int) -> NDArray[np.intp]:
        distances = np.zeros(self._firsts[-1], np.uint16)
        for column, bits in zip(self._signs, signs(sought[None])[0], strict=True):
            distances += np.bitwise_count(column ^ bits)
        return np.sort(np.argpartition(distances, min(count, len(distances)) - 1)[:count])


def _worth_refining(ranked: Sequence[Match]) -> Iterator[Match]:
    """The best few that do not overlap, where each word has a time of its own."""
    taken: list[Match] = []
    for match in ranked:
        if len(taken) == _REFINED or match.strength < max(_LEAST_REFINED, ranked[0].strength - _MOST_BEHIND_THE_BEST):
            return
        if not any(match.track is each.track and match.first < each.last and each.first < match.last for each in taken):
            taken.append(match)
            if len((text := text_of(match.track)).lines) < len(text.first_words):
                yield match


class _Sought:
    def __init__(self, query: str) -> None:
        words = plain_words(query)
        self.vector, self._letters = embedded([query])[0].astype(np.float32), "".join(words)
        self._length = min(max(len(words), _FEWEST_PIECES), _MOST_PIECES)

    def match(self, track: Track, first: int, last: int, cosine: float) -> Match:
        likeness = Indel.normalized_similarity(self._letters, "".join(plain_words(text_of(track).between(first, last))))
        return Match(track, first, last, cosine + _LETTERS_WEIGHT * max(0.0, likeness - _CHANCE_LIKENESS))

    def refined(self, passages: Sequence[Match]) -> list[Match]:
        """A run as long as the query slides over each passage, and then the best one's edges move."""
        tried = [[passage] for passage in passages]
        self._try(tried, [self._slid(passage) for passage in passages])
        best = [own[self._fits(own).argmax()] for own in tried]
        self._try(tried, [[(match.first + a, match.last + b) for a, b in _STEPS] for match in best])
        return list(map(self._consensus, tried))

    def _slid(self, passage: Match) -> list[tuple[int, int]]:
        lowest, highest = sorted((passage.first, passage.last - self._length))
        return [(first, first + self._length) for first in range(lowest - _REACH, highest + _REACH + 1, 2)]

    def _try(self, tried: Sequence[list[Match]], runs: Sequence[list[tuple[int, int]]]) -> None:
        """Add to each passage's matches those of its runs that are new. All are encoded together."""
        new = []
        for own, its in zip(tried, runs, strict=True):
            text = text_of(own[0].track)
            within = {(max(0, first), min(len(text.spans), last)) for first, last in its}
            fresh = sorted(within - {(match.first, match.last) for match in own})
            new += [(own, a, b, text.between(a, b)) for a, b in fresh if b - a >= _FEWEST_PIECES]
        cosines = (embedded([words for *_, words in new]) @ self.vector).tolist() if new else []
        for (own, first, last, _), cosine in zip(new, cosines, strict=True):
            own.append(self.match(own[0].track, first, last, cosine))

    def _fits(self, matches: Sequence[Match]) -> Floats:
        runs = np.array([(match.first, match.last) for match in matches])
        stretch = np.abs(np.log((runs[:, 1] - runs[:, 0]) / self._length))
        edges = np.isin(runs, text_of(matches[0].track).lines).sum(axis=1)
        return np.array([match.strength for match in matches]) - _LENGTH_WEIGHT * stretch + _LINE_EDGE_WEIGHT * edges

    def _consensus(self, matches: Sequence[Match]) -> Match:
        """The run that overlaps the good ones most, with the strength of the strongest."""
        spans, fits = text_of(matches[0].track).spans, self._fits(matches)
        own = np.array([(spans[match.first, 0], spans[match.last - 1, 1]) for match in matches])
        chosen = matches[(iou(own[:, None], own[None]) @ np.exp((fits - fits.max()) / _TEMPERATURE)).argmax()]
        return chosen._replace(strength=max(match.strength for match in matches))
