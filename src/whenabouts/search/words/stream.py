"""The stream of words, whether subtitles or speech gave them."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from whenabouts import encoders
from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.moments import Moment, Said
from whenabouts.core.spans import Floats, suppress
from whenabouts.library.catalogue import Entry, Library
from whenabouts.library.digests import digest
from whenabouts.search.stills import Picture
from whenabouts.search.stream import Scope
from whenabouts.search.words.meanings import Meanings
from whenabouts.search.words.quotes import Quotes
from whenabouts.search.words.sources import Source, Sources
from whenabouts.search.words.tracks import FORMAT_VERSION, Match, Track, embedded, text_of
from whenabouts.settings.fitted_words import WordConstants
from whenabouts.text.words import plain_words

_MATCHES_PER_MOMENT, _FEWEST_MATCHES = 4, 48  # one saying is in several passages
_FEWEST_WORDS = 3  # a shorter match is given with its whole line
# Spoken words come with some of the silence around them, as subtitles do, so that a clip cuts none of them off.
_LEAD_IN, _LONGEST_LEAD_OUT, _LEAD_OUT_SHARE = 0.15, 1.0, 0.4


class Corpus:
    """The tracks of one search, gathered so that one pass scans them all."""

    def __init__(self, owners: dict[Track, list[Source]]) -> None:
        self.owners = owners
        self.word_count = max(1, sum(track.word_count for track in owners))
        self.quotes, self.meanings = Quotes(list(owners)), Meanings(list(owners))


class WordStream:
    """Keeps what it has read, and notices words that appear, change or go. Not safe between threads."""

    def __init__(
        self, library: Library, subtitles: bool = True, speech: bool = True, encoding: str | None = None
    ) -> None:
        self.library, self.subtitles, self.speech, self.encoding = library, subtitles, speech, encoding
        self.constants = WordConstants()
        self._sources = Sources(library, subtitles, speech)
        self._tracks: dict[tuple[str, Path], tuple[str, Track | None]] = {}
        self._corpora: dict[bool, tuple[list[Source], Corpus | None]] = {}

    def prepare(self, scope: Scope) -> None:
        self.sources(scope)

    def sources(self, scope: Scope) -> list[Source]:
        """Those that hold words."""
        return [source for source in self._sources.of(scope) if self._track(source)]

    def locate(self, query: str | Picture, scope: Scope, top: int, exact: bool) -> list[Moment]:
        if isinstance(query, Picture) or not (corpus := self.corpus(scope)):
            return []
        by_video: dict[Entry, list[Moment]] = defaultdict(list)
        for match, score in self._scored(query, corpus, max(_FEWEST_MATCHES, _MATCHES_PER_MOMENT * top), exact):
            for source in corpus.owners[match.track]:
                if (moment := moment_of(match, source, score)).start < moment.end:
                    by_video[source.entry].append(moment)
        return [
            own[index]
            for entry, own in by_video.items()
            if scope.is_current(entry.id)
            for index in suppress(np.array([(m.start, m.end) for m in own]), np.array([m.score for m in own]), top)
        ]

    def relevance(self, query: str | Picture, entry: Entry) -> Floats:
        """For each second of a file without pictures, how near in meaning what is said then is."""
        values = np.zeros(entry.rows)
        if isinstance(query, str) and (corpus := self.corpus(Scope({entry.id: entry}))):
            sought = embedded([query])[0].astype(np.float32)
            for track in corpus.owners:
                text = text_of(track)
                for (first, last), cosine in zip(text.passages, track.arrays("vectors")[0] @ sought, strict=True):
                    during = values[int(text.spans[first, 0]) : int(text.spans[last - 1, 1]) + 1]
                    during.clip(min=self.constants.meaning_chance(cosine, corpus.word_count), out=during)
        return values

    def lines(self, entry: Entry) -> list[Said]:
        """The transcript, from the first of a video's sources of words."""
        lines: list[Said] = []
        for track in filter(None, map(self._track, self.sources(Scope({entry.id: entry}))[:1])):
            text = text_of(track)
            for first, last in pairwise(text.lines.tolist()):
                line = Said(float(text.spans[first, 0]), float(text.spans[last - 1, 1]), text.between(first, last))
                if lines and line.start < lines[-1].start:
                    break  # the next language's subtitles begin
                lines.append(line)
        return lines

    def corpus(self, scope: Scope) -> Corpus | None:
        """That of the whole library is kept while other searches come and go."""
        sources = self._sources.of(scope)
        if self._corpora.get(scope.is_whole_library, (None,))[0] != sources:
            owners = defaultdict(list)  # copies of a file share a track
            for source in sources:
                if track := self._track(source):
                    owners[track].append(source)
            self._corpora[scope.is_whole_library] = sources, Corpus(owners) if owners else None
        return self._corpora[scope.is_whole_library][1]

    def _scored(self, query: str, corpus: Corpus, count: int, exact: bool) -> Iterator[tuple[Match, float]]:
        words = plain_words(query)
        for match in corpus.quotes.matches(words, count) if words else ():
            yield match, self.constants.quote_chance(match.strength, sum(map(len, words)), corpus.word_count)
        for match in corpus.meanings.matches(query, count, exact):
            yield match, self.constants.meaning_chance(match.strength, corpus.word_count)

    def _track(self, source: Source) -> Track | None:
        key = source.entry.content, source.file
        stamp, track = self._tracks.get(key, (None, None))
        if stamp != source.stamp or (track and not track.file.exists()):
            try:
                track = self._load_or_make(source)
            except (WhenaboutsError, OSError) as error:
                log.warning("%s left out: %s", "speech" if source.kind == "speech" else "subtitles", error)
                track = None
            self._tracks[key] = source.stamp, track
        return track

    def _load_or_make(self, source: Source) -> Track | None:
        name = f"{source.entry.content}.{digest(source.file) if source.kind == 'file' else source.kind}.safetensors"
        made_from = {"format": FORMAT_VERSION, "encoder": encoders.DEFAULT_WORDS_ENCODER, "stamp": source.stamp}
        if source.kind == "file" and self.encoding:
            made_from["encoding"] = self.encoding  # once given, it is remembered
        track = Track.load(self.library.words_folder / name)
        if track and made_from.items() <= track.made_from.items():
            return track
        if not (pieces := list(chain.from_iterable(source.tracks(self.encoding)))):
            return None
        is_writable = os.access(self.library.path, os.W_OK)
        folder = self.library.words_folder if is_writable else Path(self._scratch.name)
        return Track.write(folder / name, pieces, source.kind == "speech", made_from)

    @cached_property
    def _scratch(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(prefix="whenabouts-")


def moment_of(match: Match, source: Source, score: float) -> Moment:
    text, first, last, entry = text_of(match.track), match.first, match.last, source.entry
    if text.first_words[last] - text.first_words[first] < _FEWEST_WORDS:
        first = int(text.lines[np.searchsorted(text.lines, first, "right") - 1])
        last = int(text.lines[np.searchsorted(text.lines, last)])
    start, end = float(text.spans[first, 0]), float(text.spans[first:last, 1].max())
    if source.kind == "speech":
        before = float(text.spans[first - 1, 1]) if first else 0.0
        after = float(text.spans[last, 0]) if last < len(text.spans) else np.inf
        lead_out = min(_LONGEST_LEAD_OUT, _LEAD_OUT_SHARE * (end - start))
        start, end = max(before, start - _LEAD_IN), min(after, end + lead_out)
    words = text.between(first, last)
    return Moment(entry.name, start, min(end, entry.duration), score, "words", words, entry.id, entry.path)
