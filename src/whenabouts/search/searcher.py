"""The path of a query: each stream understands, shortlists and locates; their moments are merged and thresholded."""

import heapq
import math
import threading
from collections.abc import Collection
from itertools import filterfalse
from pathlib import Path

from whenabouts import encoders
from whenabouts.core.console import log
from whenabouts.core.device_choice import using
from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.moments import Found, Moment
from whenabouts.core.spans import Floats
from whenabouts.core.storage import StrPath
from whenabouts.inference.model import Model, loaded
from whenabouts.inference.search_size import default_min_score
from whenabouts.inference.taught import THRESHOLD
from whenabouts.labels.problems import counted
from whenabouts.library.catalogue import Entry, Library
from whenabouts.library.recipe import SOUND_ONLY, Recipe
from whenabouts.search.dating import dated, narrowed
from whenabouts.search.merging import merged
from whenabouts.search.period import When, period
from whenabouts.search.pictures import PictureStream
from whenabouts.search.request import check_request
from whenabouts.search.stills import Picture
from whenabouts.search.stream import Scope, Stream
from whenabouts.search.words.stream import WordStream

LEAST_FOR_WORDS = 0.25


class Searcher:
    """A library kept loaded for many searches. Threads may share it, and it notices when the library changes.

    Args:
        library: The library's folder; by default `WHENABOUTS_LIBRARY`, else one in the platform's cache.
        model: A trained model or its folder. Without one, no training is needed.
        encoder: Search only the videos that this encoder made.
        subtitles: Search the subtitles beside the videos and inside them too.
        speech: Search the speech that has been transcribed too.
        encoding: That of subtitle files that are not UTF-8 and have no byte-order mark.
        device: Where networks run: `cpu`, `cuda`, `cuda:N` or `mps`; by default the best there is.

    Raises:
        WhenaboutsError: The model cannot be loaded.
    """

    def __init__(
        self,
        library: StrPath | Library | None = None,
        model: Model | StrPath | None = None,
        encoder: StrPath | None = None,
        subtitles: bool = True,
        device: str | None = None,
        *,
        speech: bool = True,
        encoding: str | None = None,
    ) -> None:
        self.library = Library(library)
        self._device = device
        with using(device):
            self.model = loaded(model)
        self._encoder = None if encoder is None else encoders.canonical_name(encoder)
        self.words = WordStream(self.library, subtitles, speech, encoding)
        self._sounds: dict[str, Entry] = {}
        self._turn = threading.RLock()
        self._revision: str | None = None
        self._pictures: list[PictureStream] = []
        self._refusals: list[tuple[int, WhenaboutsError]] = []
        self._whole_library = Scope({})

    def search(
        self,
        query: str | Picture,
        *,
        videos: Collection[str] | None = None,
        top: int = 10,
        min_score: float | None = None,
        exact: bool = False,
        since: When | None = None,
        until: When | None = None,
    ) -> Found:
        """Find when a sentence happens.

        Args:
            query: The sentence, or a picture to look for.
            videos: The library ids of the videos to search; by default all.
            top: The most moments to return, from 1 to 1,000.
            min_score: The score that a moment needs, from 0 to 1. By default 0.5, or less in a large search where
                no moment is sure.
            exact: Run the model everywhere, with no shortlist.
            since: Search only what was recorded from then on: a date, a time, or words such as `"yesterday 18:00"`.
            until: Search only what was recorded up to then. A day counts whole.

        Returns:
            The moments that reach `min_score`, and the doubtful ones after them.

        Raises:
            WhenaboutsError: An argument is out of range, or the library holds nothing that can be searched.
        """
        check_request(query, top, min_score)
        with self._turn, using(self._device):
            scope = narrowed(self._scope(videos), self.library, period(since, until))
            found = [moment for stream in self._streams(scope) for moment in scope.locate(stream, query, top, exact)]
        ranked = dated(
            heapq.nlargest(top, merged(found, scope.entries), key=lambda moment: moment.score), scope, self.library
        )
        usual = default_min_score(scope.windows, ranked[0].score if ranked else 0)
        usual = THRESHOLD if any(stream.is_taught(query) for stream in self._pictures) else usual
        least = usual if min_score is None else min_score

        def is_listed(moment: Moment) -> bool:
            # Words are seldom faintly right, and what is known to be unconfirmed is no contender.
            floor = math.inf if moment.note else LEAST_FOR_WORDS if moment.matched == "words" else 0
            return moment.score >= (max(least, floor) if min_score is None else least)

        moments, doubtful = list(filter(is_listed, ranked)), list(filterfalse(is_listed, ranked))
        return Found(moments, doubtful, least, *scope.searched(), scope.undated)

    def relevance(self, query: str | Picture, video_id: str) -> Floats:
        """Say how well each row of a video fits a query.

        Args:
            query: The sentence, or a picture.
            video_id: The video's library id, as a `Moment` gives it.

        Returns:
            A value in 0..1 for each row.

        Raises:
            WhenaboutsError: The video is not in the library.
        """
        with self._turn, using(self._device):
            if (entry := self._scope([video_id]).entries[video_id]).recipe == SOUND_ONLY:
                return self.words.relevance(query, entry)
            return self.pictures_of(video_id).relevance(query, video_id)

    def prepare(self, videos: Collection[str]) -> None:
        """Store what a search of the videos with these ids needs, so that one in any later process is quick."""
        with self._turn, using(self._device):
            scope = self._scope(videos)
            for stream in self._streams(scope):
                stream.prepare(scope)

    def warm(self) -> None:
        """Load all that a search needs, so that the first is as quick as the rest."""
        if self.library.recipes() or self.library.entries(SOUND_ONLY):
            self.search(self.model.classes[0] if self.model and not self.model.networks else "something happens")

    def pictures_of(self, video_id: str) -> PictureStream:
        """The rows and the model by which the video with this id is searched."""
        with self._turn, using(self._device):
            self._scope([video_id])
            return next(stream for stream in self._pictures if video_id in stream.features.entries)

    def pictures_in(self, videos: Collection[str] | None) -> tuple[Scope, list[PictureStream]]:
        """The videos with these ids, or else all, and the streams that hold them."""
        with self._turn, using(self._device):
            scope = self._scope(videos)
            return scope, [each for each in self._streams(scope) if isinstance(each, PictureStream)]

    def _streams(self, scope: Scope) -> list[Stream]:
        used = (each for each in self._pictures if not each.features.entries.keys().isdisjoint(scope.entries))
        return [*used, self.words]

    def _scope(self, videos: Collection[str] | None) -> Scope:
        self._refresh()
        if not self._pictures and not self._sounds:
            if self._refusals:
                raise self._refusals[0][1]
            raise WhenaboutsError(
                f"nothing is indexed in {self.library.path}; name a video or a folder, or run `whenabouts index PATH`"
            )
        if videos is not None:
            held = [self._sounds, *(stream.features.entries for stream in self._pictures)]
            if not (entries := {id: each[id] for each in held for id in videos if id in each}):
                raise WhenaboutsError("none of those videos is in the library, in a form that can be searched")
            return Scope(entries)
        while self._refusals:
            count, refusal = self._refusals.pop()
            log.warning("%s left out: %s", counted(count, "video"), refusal)
        return self._whole_library

    def _refresh(self) -> None:
        if (revision := self.library.revision()) == self._revision:
            return
        self._pictures, self._refusals = [], []
        once: dict[tuple[Path, str], Entry] = {}  # a file encoded in two ways is searched once
        for features in map(self.library.features, self.library.recipes()):
            try:
                (model := self._model_for(features.recipe)).check_rows(features, list(features.entries))
                self._pictures.append(PictureStream(features, model))
            except WhenaboutsError as refusal:
                self._refusals.append((len(features.entries), refusal))
            else:
                once = {(entry.origin, entry.key): entry for entry in features.entries.values()} | once
        self._sounds = {entry.id: entry for entry in self.library.entries(SOUND_ONLY)}
        once = {(entry.origin, entry.key): entry for entry in self._sounds.values()} | once
        self._whole_library = Scope({entry.id: entry for entry in once.values()}, is_whole_library=True)
        self._revision = revision

    def _model_for(self, recipe: Recipe) -> Model:
        if recipe.encoder and self._encoder not in (None, recipe.encoder):
            raise WhenaboutsError(f"{self.library.path} holds videos encoded by {recipe.encoder}, not {self._encoder}")
        if self.model is None:
            return Model.training_free(recipe)
        return self.model
