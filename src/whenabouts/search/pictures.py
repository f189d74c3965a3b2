"""The stream of pictures: the library's rows of one recipe, and the model that reads them."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np

from whenabouts.core.console import progress
from whenabouts.core.moments import Moment
from whenabouts.core.rows import row_edges
from whenabouts.core.spans import Floats, ScoredSpan
from whenabouts.data.windows import Window
from whenabouts.inference.locating import Request, locate
from whenabouts.inference.model import Model
from whenabouts.inference.query import Query, understand
from whenabouts.library.catalogue import LibraryFeatures
from whenabouts.search.shortlist import Shortlist
from whenabouts.search.stills import Picture, alike_runs, likeness_score
from whenabouts.search.stream import Scope

_VIDEOS_AT_ONCE = 256
_ROWS_AT_ONCE = 4096


class PictureStream:
    """Describes the library at one revision. Not safe between threads."""

    def __init__(self, features: LibraryFeatures, model: Model) -> None:
        self.features, self.model = features, model
        self.shortlist = Shortlist(features, model)

    def prepare(self, scope: Scope) -> None:
        self.shortlist.prepare()

    def locate(self, query: str | Picture, scope: Scope, top: int, exact: bool) -> list[Moment]:
        sought = query.row(self.model.recipe) if isinstance(query, Picture) else _understood(self.model, query)
        windows = self.shortlist.choose(sought, scope, None if exact else top)
        by_video = {video: list(own) for video, own in groupby(windows, lambda window: window.video)}
        if isinstance(sought, Query):
            found = self._by_sentence(sought, list(by_video.values()), top)
        else:
            found = [self._by_picture(sought, video, top) for video in by_video]
        return [
            Moment(entry.name, *span, video_id=entry.id, path=entry.path)
            for entry, spans in zip(map(scope.entries.__getitem__, by_video), found, strict=True)
            for span in spans
        ]

    def relevance(self, query: str | Picture, video: str) -> Floats:
        if isinstance(query, Picture):
            return likeness_score(self._cosines(query.row(self.model.recipe), video))
        request = Request(_understood(self.model, query), self.shortlist.windows_of(video))
        return locate(self.model, self.features, [request], top=1)[0].relevance

    def row_edges(self, video: str) -> Floats:
        entry = self.features.entries[video]
        return row_edges(entry.recipe.seconds_per_row, entry.rows, entry.duration)

    def _by_sentence(self, query: Query, videos: Sequence[Sequence[Window]], top: int) -> list[list[ScoredSpan]]:
        found = []
        with progress("Searching", len(videos)) as advance:
            for first in range(0, len(videos), _VIDEOS_AT_ONCE):
                requests = [Request(query, windows) for windows in videos[first : first + _VIDEOS_AT_ONCE]]
                found += [located.moments for located in locate(self.model, self.features, requests, top)]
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


@lru_cache(maxsize=8)  # a search is followed by requests for its videos' relevance
def _understood(model: Model, sentence: str) -> Query:
    return understand(model, [sentence])[0]
