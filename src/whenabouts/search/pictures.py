"""The stream of pictures: the library's rows of one recipe, and the model that reads them."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import groupby

import numpy as np

from whenabouts.core.console import progress
from whenabouts.core.moments import Moment
from whenabouts.core.rows import row_edges
from whenabouts.core.spans import Floats, ScoredSpan
from whenabouts.data.windows import Window
from whenabouts.inference.composing import locate_sentences
from whenabouts.inference.joining import Located
from whenabouts.inference.locating import Request
from whenabouts.inference.model import Model
from whenabouts.inference.query import Query, understand
from whenabouts.inference.routing import readers_of
from whenabouts.inference.search_size import given_the_search
from whenabouts.library.catalogue import Entry, LibraryFeatures
from whenabouts.search.shortlist import Shortlist
from whenabouts.search.stills import Picture, alike_runs, likeness_score
from whenabouts.search.stream import Scope
from whenabouts.text.spacy_model import has_parser

_VIDEOS_AT_ONCE = 256
_ROWS_AT_ONCE = 4096
_CONFIRMED_SHARE = 0.6  # of the score of its things alone, under which a moment says that only those are seen


class PictureStream:
    """Describes the library at one revision. Not safe between threads."""

    def __init__(self, features: LibraryFeatures, model: Model) -> None:
        self.features, self.model = features, model
        self.shortlist = Shortlist(features, model)

    def for_words(self, sentence: str) -> "PictureStream":
        """The stream that answers a sentence where no class does."""
        return self if _reader(self.model, sentence) is self.model else self._untrained

    def is_taught(self, query: str | Picture) -> bool:
        return (
            isinstance(query, str) and self.model.taught is not None and self.model.taught.number_of(query) is not None
        )

    @cached_property
    def _untrained(self) -> "PictureStream":
        return PictureStream(self.features, Model.training_free(self.model.recipe))

    def prepare(self, scope: Scope) -> None:
        self.shortlist.prepare()
        if self.model.settings is None:
            has_parser()

    def locate(self, query: str | Picture, scope: Scope, top: int, exact: bool) -> list[Moment]:
        if not isinstance(query, str):
            return self._by_shortlist(query, scope, top, exact)
        moments, unfamiliar = [], scope.entries.keys() & self.features.entries.keys()
        for video in filter(scope.is_current, sorted(unfamiliar)) if self.is_taught(query) else ():
            if found := self._by_examples(query, video, top):
                moments += [_moment(scope.entries[video], *span) for span in found.moments]
                unfamiliar.remove(video)
        if unfamiliar and (self.model.shared_space or not self.is_taught(query)):
            by_words = self.for_words(query)._by_shortlist(query, scope, top, exact)
            moments += [moment for moment in by_words if moment.video_id in unfamiliar]
        return moments

    def _by_examples(self, sentence: str, video: str, top: int) -> Located | None:
        if not self.model.taught or (number := self.model.taught.number_of(sentence)) is None:
            return None
        found = self.model.taught.locate(self.features, video, self.features.duration(video), [number], top)
        return found[0] if found else None

    def _by_shortlist(self, query: str | Picture, scope: Scope, top: int, exact: bool) -> list[Moment]:
        sought = query.row(self.model.recipe) if isinstance(query, Picture) else _understood(self.model, query)
        windows, unread = self.shortlist.choose(sought, scope, None if exact else top)
        by_video = {video: list(own) for video, own in groupby(windows, lambda window: window.video)}
        entries = [scope.entries[video] for video in by_video]
        if not isinstance(sought, Query):
            return [_moment(entry, *span) for entry in entries for span in self._by_picture(sought, entry.id, top)]
        found = self._by_sentence(sought, list(by_video.values()), top)
        return [
            _moment(
                entry, start, end, score, _unconfirmed(sought) if seen >= max(0.5, score / _CONFIRMED_SHARE) else None
            )
            for entry, located in zip(entries, given_the_search(found, unread) if found else (), strict=True)
            for start, end, score, seen in located.table.tolist()
        ]

    def relevance(self, query: str | Picture, video: str) -> Floats:
        if isinstance(query, Picture):
            return likeness_score(self._cosines(query.row(self.model.recipe), video))
        if found := self._by_examples(query, video, top=1):
            return found.relevance
        stream = self.for_words(query)
        request = Request(_understood(stream.model, query), stream.shortlist.windows_of(video))
        return locate_sentences(stream.model, self.features, [request], top=1)[0].relevance

    def row_edges(self, video: str) -> Floats:
        entry = self.features.entries[video]
        return row_edges(entry.recipe.seconds_per_row, entry.rows, entry.duration)

    def _by_sentence(self, query: Query, videos: Sequence[Sequence[Window]], top: int) -> list[Located]:
        found = []
        with progress("Searching", len(videos)) as advance:
            for first in range(0, len(videos), _VIDEOS_AT_ONCE):
                requests = [Request(query, windows) for windows in videos[first : first + _VIDEOS_AT_ONCE]]
                found += locate_sentences(self.model, self.features, requests, top)
                advance(len(requests))
        return found

    def _by_picture(self, row: Floats, video: str, top: int) -> list[ScoredSpan]:
        cosines, edges = self._cosines(row, video), self.row_edges(video).tolist()
        return [
            ScoredSpan(edges[first], edges[last], float(likeness_score(cosines[first:last]).max()))
            for first, last in alike_runs(cosines, top)
            if edges[first] < edges[last]
        ]

    def _cosines(self, row: Floats, video: str) -> Floats:
        firsts = range(0, self.features.row_count(video), _ROWS_AT_ONCE)
        parts = (self.features.rows(video, first, first + _ROWS_AT_ONCE).astype(np.float32) for first in firsts)
        return np.concatenate([rows @ row / np.linalg.norm(rows, axis=1).clip(min=1e-12) for rows in parts])


def _moment(entry: Entry, start: float, end: float, score: float, note: str | None = None) -> Moment:
    return Moment(entry.name, start, end, score, video_id=entry.id, path=entry.path, note=note)


def _unconfirmed(query: Query) -> str:
    clause = query.clause
    if query.steps:
        return "its parts may be seen, but not in that order"
    return f"“{clause.things or clause.subject}” is seen, but “{clause.action.strip()}” is not confirmed"


@lru_cache(maxsize=8)
def _reader(model: Model, sentence: str) -> Model:
    return readers_of(model, [sentence])[0]


@lru_cache(maxsize=8)  # a search is followed by requests for its videos' relevance
def _understood(model: Model, sentence: str) -> Query:
    return understand(model, [sentence])[0]
