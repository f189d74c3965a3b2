"""`whenabouts.detect`: every occurrence of each class."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from whenabouts.core.device_choice import on_device
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.moments import Moment
from whenabouts.core.storage import StrPath, listed
from whenabouts.library.catalogue import Library
from whenabouts.search.dating import dated, narrowed
from whenabouts.search.files import encode_changed, encoded
from whenabouts.search.period import When, period
from whenabouts.search.request import check_request

if TYPE_CHECKING:
    from whenabouts.inference.model import Model

MOST_QUERIES = 1000


@on_device
def detect(
    *paths: StrPath | Iterable[StrPath],
    model: Model | StrPath | None = None,
    queries: str | Sequence[str] = (),
    min_score: float | None = None,
    features: StrPath | Sequence[StrPath] = (),
    videos: Collection[str] | None = None,
    since: When | None = None,
    until: When | None = None,
    library: StrPath | Library | None = None,
    encoder: str | None = None,
    device: str | None = None,
) -> list[Moment]:
    """List every occurrence of each class, or of each sentence.

    Args:
        paths: Videos or folders, encoded on first use. Without these or `features`, the whole library is read.
        model: A trained model or its folder.
        queries: What to look for; by default the model's own classes.
        min_score: The score that an occurrence needs, from 0 to 1; by default 0.5.
        features: Feature files to read in place of videos.
        videos: The library ids of the videos to read, in place of `paths`.
        since: Read only what was recorded from then on: a date, a time, or words such as `"yesterday 18:00"`.
        until: Read only what was recorded up to then. A day counts whole.
        library: The library's folder; by default `WHENABOUTS_LIBRARY`, else one in the platform's cache.
        encoder: A CLIP or SigLIP model, by hub name or folder; for `features`, the one that made them.
        device: Where networks run: `cpu`, `cuda`, `cuda:N` or `mps`; by default the best there is.

    Returns:
        The occurrences, each with its `query`, by video, then query, then time.

    Raises:
        WhenaboutsError: There is nothing to look for or to look in, or the model does not fit the videos.
    """
    asked, during = list(dict.fromkeys([queries] if isinstance(queries, str) else queries)), period(since, until)
    check_request(min_score=min_score)
    for query in asked:
        check_request(query)
    if len(asked) > MOST_QUERIES:
        raise WhenaboutsError(f"there are {len(asked):,} queries; the limit is {MOST_QUERIES:,}")
    if features and (paths or videos is not None or during):
        raise WhenaboutsError(f"{setting('features')} goes with no path, {setting('since')} or {setting('until')}")
    from whenabouts.inference.detecting import occurrences
    from whenabouts.inference.model import loaded
    from whenabouts.inference.taught import THRESHOLD
    from whenabouts.search.searcher import Searcher

    model = loaded(model)
    least = THRESHOLD if min_score is None else min_score
    if not (asked := asked or list(model.classes if model else ())):
        cause = "the model has no classes of its own" if model else f"there is no {setting('model')}"
        raise WhenaboutsError(f"{cause}, so say what to look for, with {setting('queries')}")
    if features:
        return _in_features(listed(features), encoder, model, asked, least)
    searcher = Searcher(library, model, encoder, subtitles=False, speech=False)
    if paths:
        videos = [entry.id for entry in encoded(paths, searcher, encoder)]
    else:
        encode_changed(searcher.library)
    scope, streams = searcher.pictures_in(videos)
    scope, moments = narrowed(scope, searcher.library, during), []
    for stream in streams:
        own = filter(scope.is_current, scope.entries.keys() & stream.features.entries.keys())
        durations = {video: scope.entries[video].duration for video in own}
        for video, query, span in occurrences(stream.model, stream.features, durations, asked, least):
            if scope.reaches(video, span.start, span.end):
                entry = scope.entries[video]
                moments.append(Moment(entry.name, *span, video_id=video, path=entry.path, query=query))
    return dated(sorted(moments, key=lambda moment: moment.video), scope, searcher.library)


def _in_features(
    paths: Sequence[StrPath], encoder: str | None, model: Model | None, queries: Sequence[str], least: float
) -> list[Moment]:
    from whenabouts.inference.detecting import occurrences
    from whenabouts.inference.model import Model
    from whenabouts.library.feature_files import open_features

    features = open_features(paths, encoder)
    if features.recipe.seconds_per_row is None:
        raise WhenaboutsError(f"{features} has no seconds_per_row, so nothing says when its rows are; add that")
    durations = {video: features.duration(video) or 0.0 for video in features.videos}
    found = occurrences(model or Model.training_free(features.recipe), features, durations, queries, least)
    return [Moment(video, *span, query=query) for video, query, span in found]
