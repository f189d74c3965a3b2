"""`whenabouts.find`: one search, from paths to moments, clips and pictures."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from whenabouts.core.console import log
from whenabouts.core.device_choice import on_device
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.moments import Found, Moment
from whenabouts.core.outputs import Outputs
from whenabouts.core.rows import row_edges
from whenabouts.core.spans import ScoredSpan, clock_text
from whenabouts.core.storage import StrPath, check_drawing_name
from whenabouts.exports.clips import save_clips
from whenabouts.exports.tables import video_from_here
from whenabouts.library.catalogue import Library
from whenabouts.search.files import encode_changed, encoded
from whenabouts.search.period import When, period
from whenabouts.search.request import check_request
from whenabouts.search.stills import PICTURE_SUFFIXES, Picture
from whenabouts.video.files import MEDIA_SUFFIXES

if TYPE_CHECKING:
    from whenabouts.inference.model import Model
    from whenabouts.search.searcher import Searcher


@on_device
def find(
    sentence: StrPath | Picture,
    *paths: StrPath | Iterable[StrPath],
    model: Model | StrPath | None = None,
    top: int = 10,
    min_score: float | None = None,
    since: When | None = None,
    until: When | None = None,
    clips: StrPath | None = None,
    padding: float = 0.0,
    timeline: StrPath | None = None,
    explain: StrPath | None = None,
    subtitles: bool = True,
    speech: bool = True,
    encoding: str | None = None,
    library: StrPath | Library | None = None,
    encoder: StrPath | None = None,
    overwrite: bool = False,
    device: str | None = None,
) -> list[Moment]:
    """Find when a sentence happens. For many searches, keep a `whenabouts.Searcher`.

    Args:
        sentence: What to look for, or a picture file.
        paths: Videos, files of sound or folders, encoded on first use. Without any, the whole library is searched.
        model: A trained model or its folder. Without one, no training is needed.
        top: The most moments to return, from 1 to 1,000.
        min_score: The score that a moment needs, from 0 to 1. By default 0.5, or less in a large search where no
            moment is sure.
        since: Search only what was recorded from then on: a date, a time, or words such as `"yesterday 18:00"`.
        until: Search only what was recorded up to then. A day counts whole.
        clips: A folder for an MP4 of each moment.
        padding: Seconds to add at each end of a clip.
        timeline: A .png, .svg or .pdf file for a drawing of the moments along their videos.
        explain: Such a file for a drawing of how the best moment was scored.
        subtitles: Search the subtitles beside the videos and inside them too.
        speech: Search what is said too. Those of `paths` that have no subtitles are transcribed on first use.
        encoding: That of subtitle files that are not UTF-8 and have no byte-order mark.
        library: The library's folder; by default `WHENABOUTS_LIBRARY`, else one in the platform's cache.
        encoder: A CLIP or SigLIP model, by hub name or folder; by default the one that the videos were indexed with.
        overwrite: Replace a `timeline` or `explain` that is not this verb's own earlier drawing.
        device: Where networks run: `cpu`, `cuda`, `cuda:N` or `mps`; by default the best there is.

    Returns:
        The moments, best first; none where there is no confident match.

    Raises:
        WhenaboutsError: An argument is out of range, there is no video to search, the model does not fit the videos, or
            an output cannot be written.
    """
    query = _query(sentence)
    check_request(query, top, min_score)
    period(since, until)  # refused before anything is encoded
    _check_outputs(query, clips, padding, timeline, explain)
    drawings = Outputs("find", [timeline, explain], overwrite, inputs=[sentence] if isinstance(query, Picture) else [])
    from whenabouts.search.searcher import Searcher

    searcher = Searcher(library, model, encoder, subtitles, speech=speech, encoding=encoding)
    entries = encoded(paths, searcher, encoder) if paths else encode_changed(searcher.library)
    videos = [entry.id for entry in entries] if paths else None
    search = partial(searcher.search, query, videos=videos, min_score=min_score, since=since, until=until)
    if isinstance(query, str):
        from whenabouts.search.words.hearing import hear

        @cache  # once is enough
        def show_meanwhile() -> None:
            for seen in search(top=min(top, 3)).moments:
                log.info("found so far: %s in %s, scoring %.2f", clock_text(seen.start), seen.video, seen.score)

        is_needed = not any(entry.recipe.width for entry in entries)
        hear(searcher.words, entries, wait=False, is_needed=is_needed, on_speech=show_meanwhile)
    found = search(top=top)
    _report(found, min_score is None)
    if found.moments and clips is not None:
        save_clips(found.moments, Path(clips), padding)
    if found.moments and timeline is not None:
        from whenabouts.exports.timeline import Curve, draw_timeline

        def curve_of(video: str) -> Curve:
            relevance, entry = searcher.relevance(query, video), searcher.library.entry(video)
            assert entry is not None
            edges = row_edges(entry.recipe.seconds_per_row, entry.rows, entry.duration)
            return Curve(edges[: len(relevance) + 1], relevance)

        with drawings.writing():
            draw_timeline(str(query), curve_of, found.moments, Path(timeline))
    if explain is not None:
        with drawings.writing():
            _explain(searcher, str(query), [*found.moments, *found.doubtful], Path(explain))
    return found.moments


def _query(given: StrPath | Picture) -> str | Picture:
    if isinstance(given, Picture):
        return given
    text = os.fspath(given)
    suffix = Path(text).suffix.lower()
    # A sentence may end in a file's name, but a lone name that is missing is a mistake and no sentence.
    is_file = len(text.split()) == 1 or os.path.isfile(text)  # noqa: PTH113 (a sentence can be too long for a name)
    if suffix in MEDIA_SUFFIXES and os.path.isfile(text):  # noqa: PTH113
        raise WhenaboutsError(f'{text} is a video; the sentence comes first, as in: find "a dog barks" {text}')
    if not isinstance(given, str) or (is_file and suffix in PICTURE_SUFFIXES):
        return Picture.read(text)
    return text


def _check_outputs(
    query: str | Picture,
    clips: StrPath | None,
    padding: float,
    timeline: StrPath | None,
    explain: StrPath | None,
) -> None:
    if not (math.isfinite(padding) and padding >= 0):
        raise WhenaboutsError(f"{setting('padding')} is {padding}; it must be a number of seconds, 0 or more")
    if clips is not None and Path(clips).exists() and not Path(clips).is_dir():
        raise WhenaboutsError(f"{clips} is a file; {setting('clips')} takes a folder")
    if explain is not None and isinstance(query, Picture):
        raise WhenaboutsError(f"{setting('explain')} needs a sentence, not a picture")
    for drawing in (Path(each) for each in (timeline, explain) if each is not None):
        check_drawing_name(drawing)


def _report(found: Found, is_default: bool) -> None:
    for path in dict.fromkeys(moment.path for moment in found.moments):
        if path and not path.exists():
            log.warning("%s is missing; if it has moved, index its new folder", path)
    if not found.moments:
        log.warning("no confident match%s", "".join(_nearest(best, found.min_score) for best in found.doubtful[:1]))
    if is_default and found.moments and found.moments[0].score < 0.5:
        log.info("none of these is sure; each score is the chance that the moment is right")


def _explain(searcher: Searcher, sentence: str, moments: Sequence[Moment], out: Path) -> None:
    from whenabouts.exports.explanation import explain

    best = next((moment for moment in moments if moment.matched == "picture"), None)
    if best is None:
        log.warning("%s is not drawn: only words matched", out)
        return
    if searcher.pictures_of(best.video_id).is_taught(sentence):
        log.warning("%s is not drawn: examples answer this query, and %s shows their curve", out, setting("timeline"))
        return
    stream = searcher.pictures_of(best.video_id).for_words(sentence)
    windows = stream.shortlist.windows_of(best.video_id)
    window = min(windows, key=lambda window: abs(window.start + window.end - best.start - best.end))
    explain(stream.model, stream.features, sentence, window, ScoredSpan(best.start, best.end, best.score), out)


def _nearest(best: Moment, needed: float) -> str:
    place = f"the nearest, at {clock_text(best.start)} in {video_from_here(best)}, scores {best.score:.2f}"
    reason = f": {best.note}" if best.note else f" of the {needed:.2f} needed"
    return f": {place}{reason} ({setting('min_score', 0)} lists it)"
