"""A library kept ready for many searches."""

import math
import threading
from collections.abc import Collection
from pathlib import Path

from whenabouts import encoders
from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.moments import Found, Moment
from whenabouts.core.spans import Floats
from whenabouts.core.storage import StrPath
from whenabouts.inference.model import Model
from whenabouts.labels.problems import counted
from whenabouts.library.catalogue import Library
from whenabouts.library.recipe import Recipe
from whenabouts.search.occurrences import distinct
from whenabouts.search.pictures import Picture
from whenabouts.search.request import check_request
from whenabouts.search.shelf import Shelf
from whenabouts.search.subtitles import Subtitles

_SMALL_SEARCH_SECONDS, _CAUTION, _LONGEST_ODDS = 60, 0.4, 4.0

_Plan = list[tuple[Shelf, Collection[str] | None]]  # each shelf with its videos to search; None stands for all


def default_min_score(seconds: float) -> float:
    """From 0.5 for a minute of video to 0.8 for half an hour or more, in which a look-alike is likelier to turn up."""
    odds = min(math.pow(max(1.0, seconds / _SMALL_SEARCH_SECONDS), _CAUTION), _LONGEST_ODDS)
    return odds / (1 + odds)


class Searcher:
    """Safe to share between threads, which take turns. It notices when the library changes."""

    def __init__(
        self,
        library: StrPath | Library | None = None,
        model: Model | StrPath | None = None,
        encoder: StrPath | None = None,
        subtitles: bool = True,
    ) -> None:
        self.library = Library(library)
        self.model = model if model is None or isinstance(model, Model) else Model.load(model)
        self._encoder = None if encoder is None else encoders.canonical_name(encoder)
        self._subtitles = Subtitles(self.library) if subtitles else None
        self._turn = threading.Lock()
        self._revision: str | None = None
        self._shelves: list[Shelf] = []
        self._refusals: list[tuple[int, WhenaboutsError]] = []
        self._whole_library: _Plan = []

    def prepare(self, videos: Collection[str]) -> None:
        """Store what a search of these videos needs beside their rows, so that one in any later process is quick."""
        with self._turn:
            for shelf, chosen in self._plan(videos):
                if shelf.model.shared_space:
                    shelf.prepare()
                if self._subtitles:
                    list(self._subtitles.tracks(shelf.by_folder(chosen)))

    def warm(self) -> None:
        """Load and prepare all that a search needs, so that the first is as quick as the rest."""
        with self._turn:
            shelves = self._current_shelves()
        if shelves:
            self.search("something happens")

    def search(
        self,
        query: str | Picture,
        *,
        videos: Collection[str] | None = None,
        top: int = 10,
        min_score: float | None = None,
        exact: bool = False,
    ) -> Found:
        """Search the videos with these library ids, or all. `exact` runs the model everywhere, with no shortlist."""
        check_request(query, top, min_score)
        moments: list[Moment] = []
        count, seconds = 0, 0.0
        with self._turn:
            for shelf, chosen in self._plan(videos):
                moments += shelf.moments(query, chosen, top, exact)
                if self._subtitles and isinstance(query, str):
                    said = self._subtitles.moments(query, shelf.by_folder(chosen), top)
                    moments += [each for each in said if shelf.is_current(shelf.features.entries[each.video_id])]
                ids = shelf.features.entries if chosen is None else chosen
                count, seconds = count + len(ids), seconds + sum(map(shelf.features.duration, ids))
        ranked = distinct(sorted(moments, key=lambda moment: -moment.score), top)
        least = default_min_score(seconds) if min_score is None else min_score
        confident = sum(moment.score >= least for moment in ranked)
        return Found(ranked[:confident], ranked[confident:], least, count, seconds)

    def relevance(self, query: str | Picture, video_id: str) -> Floats:
        """How well each of a video's rows fits the query, in 0..1."""
        shelf = self.shelf_of(video_id)
        with self._turn:
            return shelf.relevance(query, video_id)

    def shelf_of(self, video_id: str) -> Shelf:
        """The features and the model by which a video is searched."""
        with self._turn:
            return self._plan([video_id])[0][0]

    def _plan(self, videos: Collection[str] | None) -> _Plan:
        shelves = self._current_shelves()
        if not shelves:
            if self._refusals:
                raise self._refusals[0][1]
            raise WhenaboutsError(
                f"nothing is indexed in {self.library.path}; name a video or a folder, or run `whenabouts index PATH`"
            )
        if videos is not None:
            plan = [(shelf, dict.fromkeys(id for id in videos if id in shelf.features.entries)) for shelf in shelves]
            if not any(chosen for _, chosen in plan):
                raise WhenaboutsError("none of those videos is in the library, in a form that can be searched")
            return [(shelf, chosen) for shelf, chosen in plan if chosen]
        while self._refusals:
            count, refusal = self._refusals.pop()
            log.warning("%s left out: %s", counted(count, "video"), refusal)
        return self._whole_library

    def _current_shelves(self) -> list[Shelf]:
        if (revision := self.library.revision()) == self._revision:
            return self._shelves
        self._shelves, self._refusals, self._whole_library = [], [], []
        seen: set[tuple[Path, str]] = set()  # a file encoded in two ways is searched once
        for recipe in self.library.recipes():
            features = self.library.features(recipe)
            try:
                (model := self._model_for(recipe)).check_rows(features, list(features.entries))
                self._shelves.append(Shelf(features, model))
            except WhenaboutsError as refusal:
                self._refusals.append((len(features.entries), refusal))
                continue
            unseen = {id: (e.origin, e.key) for id, e in features.entries.items() if (e.origin, e.key) not in seen}
            seen.update(unseen.values())
            if unseen:
                self._whole_library.append(
                    (self._shelves[-1], None if len(unseen) == len(features.entries) else unseen)
                )
        self._revision = revision
        return self._shelves

    def _model_for(self, recipe: Recipe) -> Model:
        if recipe.encoder is None and self.model is None:
            raise WhenaboutsError(
                "the imported features name no encoder that reads sentences too, so they need a trained model: "
                f"give {setting('model')}, or "
                f"if they do share a space with one, index them again with {setting('encoder')}"
            )
        if self._encoder not in (None, recipe.encoder):
            made_by = recipe.encoder or "an unnamed encoder"
            raise WhenaboutsError(f"{self.library.path} holds videos encoded by {made_by}, not by {self._encoder}")
        if self.model is None:
            return Model.training_free(recipe)
        return self.model
