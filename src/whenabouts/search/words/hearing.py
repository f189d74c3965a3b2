"""Giving the library the words of its videos: their subtitles where they have any, or else their speech."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from whenabouts import encoders
from whenabouts.core.console import log, progress
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.moments import Said
from whenabouts.core.storage import StrPath, replacing
from whenabouts.labels.formats.subtitles import spoken_cues
from whenabouts.library.catalogue import Entry, Library
from whenabouts.library.locks import claim
from whenabouts.library.recipe import SOUND_ONLY
from whenabouts.library.transcribing import speech_job, transcribe
from whenabouts.library.transcripts import DamagedTranscript, read_transcript, transcript_file, write_transcript
from whenabouts.search.stream import Scope
from whenabouts.search.words.stream import WordStream
from whenabouts.video.files import UnreadableVideo
from whenabouts.video.subtitle_tracks import subtitle_tracks


def hear(
    words: WordStream,
    entries: Sequence[Entry],
    model: StrPath | None = None,
    *,
    wait: bool = True,
    is_needed: bool = False,
    on_speech: Callable[[], None] | None = None,
) -> None:
    """Store the words that `words` would search and the library lacks.

    Args:
        words: Says which kinds are wanted.
        entries: The videos.
        model: The Whisper to use. If one is named, what another transcribed is done again.
        wait: Whether to wait for a video that another process is transcribing.
        is_needed: Whether a failure is an error. By default it is a warning, since the pictures can still be searched.
        on_speech: Called before each batch of speech is transcribed.
    """
    library, name = words.library, encoders.canonical_name(model or encoders.DEFAULT_SPEECH_MODEL)
    scope = Scope({entry.id: entry for entry in entries if entry.path})
    try:
        for entry in scope.entries.values():
            _take_over(library, entry)
            if words.subtitles and not transcript_file(library, entry, "subtitles").exists():
                _read_subtitle_tracks(library, entry)
        sources = words.sources(scope)
        subtitled = {source.entry.id for source in sources if source.kind != "speech"}
        spoken = {source.entry.id for source in sources if source.kind == "speech" and not model}
        is_done = partial(_is_transcribed, library, name if model else None)
        lacking = [
            entry for id, entry in scope.entries.items() if words.speech and id not in subtitled and id not in spoken
        ]
        if lacking := [entry for entry in lacking if not is_done(entry)]:
            _transcribe_all(library, lacking, name, is_done, wait, on_speech)
            words.prepare(scope)
    except (WhenaboutsError, OSError) as error:
        if is_needed or model:
            raise
        log.warning("speech is not searched yet (%s leaves it out): %s", setting("speech", False), error)


def _take_over(library: Library, entry: Entry) -> None:
    """A file that is indexed in a second way has the same words."""
    if transcript_file(library, entry, "speech").exists():
        return
    for other in library.entries_from(entry.origin):
        if other.id != entry.id and other.state() == "current":
            if (theirs := transcript_file(library, other, "speech")).exists():
                with replacing(transcript_file(library, entry, "speech")) as scratch:
                    shutil.copyfile(theirs, scratch)
            if other.recipe == SOUND_ONLY:  # it was listed only for its transcript
                library.update(remove=[other])


def _read_subtitle_tracks(library: Library, entry: Entry) -> None:
    with suppress(UnreadableVideo):  # it has gone since it was indexed, which transcribing reports
        tracks = [[Said(*span, text) for span, text in spoken_cues(cues)] for cues in subtitle_tracks(entry.origin)]
        write_transcript(transcript_file(library, entry, "subtitles"), list(filter(None, tracks)))


def _is_transcribed(library: Library, model: str | None, entry: Entry) -> bool:
    try:
        stored = read_transcript(transcript_file(library, entry, "speech"))
    except (FileNotFoundError, DamagedTranscript):
        return False
    return not stored.tracks or model in (None, stored.model)


def _transcribe_all(
    library: Library,
    entries: Sequence[Entry],
    model: str,
    is_done: Callable[[Entry], bool],
    wait: bool,
    on_speech: Callable[[], None] | None,
) -> None:
    """Processes share the work as they do that of pictures: each takes what is free, then waits for the rest."""
    counted = dict.fromkeys(entries, 0.0)
    what = entries[0].origin.name if len(entries) == 1 else f"{len(entries)} files"
    with progress(f"Listening to {what}", sum(entry.duration for entry in entries)) as advance:

        def count(entry: Entry, seconds: float) -> None:
            advance(min(seconds, entry.duration) - counted[entry])
            counted[entry] = min(seconds, entry.duration)

        def before_speech(entry: Entry, seconds: float) -> None:
            if on_speech:
                on_speech()
            count(entry, seconds)

        def attempt(entry: Entry, wait: bool) -> bool:
            with claim(library, speech_job(entry), wait) as is_mine:
                if is_mine and not is_done(entry):
                    try:
                        transcribe(library, entry, model, partial(before_speech, entry))
                    except UnreadableVideo as failure:
                        log.warning("not transcribed: %s", failure)
                    count(entry, entry.duration)
                return is_mine

        for entry in [entry for entry in entries if not attempt(entry, wait=False)]:
            if wait:
                attempt(entry, wait=True)
            else:
                log.warning("%s is still being transcribed, so its speech is not searched yet", entry.origin)
