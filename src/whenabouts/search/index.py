"""`whenabouts.index`: bring the library up to date, and make it ready to search."""

from collections.abc import Callable, Iterable
from functools import partial

from whenabouts.core.console import log
from whenabouts.core.device_choice import on_device
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.storage import StrPath, listed
from whenabouts.library.catalogue import Library
from whenabouts.library.indexing import Indexed
from whenabouts.search.files import index_files
from whenabouts.video import video_files


@on_device
def index(
    paths: StrPath | Iterable[StrPath] = (),
    *,
    features: StrPath | Iterable[StrPath] = (),
    library: StrPath | Library | None = None,
    encoder: StrPath | None = None,
    seconds_per_row: float | None = None,
    speech: bool = True,
    speech_model: StrPath | None = None,
    subtitles: bool = True,
    encoding: str | None = None,
    on_progress: Callable[[float], None] | None = None,
    device: str | None = None,
) -> Indexed:
    """Encode the videos that the library lacks, so that searching them is quick. An interrupted run carries on.

    The pictures of all the videos come first, and can be searched while their speech is transcribed.

    Args:
        paths: Videos, files of sound, and folders to walk. A bad file is logged, listed in the result and passed over.
        features: Feature files to import instead, joined along their width.
        library: The library's folder; by default `WHENABOUTS_LIBRARY`, else one in the platform's cache.
        encoder: A CLIP or SigLIP model, by hub name or folder; for `features`, the one that made them.
        seconds_per_row: The time that a row stands for; 1 for videos by default.
        speech: Transcribe what is said in the files that have no subtitles.
        speech_model: A Whisper model, by hub name or folder. What another one transcribed is done again.
        subtitles: Use subtitles, beside a video or inside it, in place of transcribing.
        encoding: That of subtitle files that are not UTF-8 and have no byte-order mark.
        on_progress: Called with the share of the pictures' encoding that is done.
        device: Where networks run: `cpu`, `cuda`, `cuda:N` or `mps`; by default the best there is.

    Returns:
        The videos' entries, those that are new, and the failures.

    Raises:
        WhenaboutsError: A path is missing, the features or a model are unusable, or the library cannot be written.
    """
    if seconds_per_row is not None and not 0.01 <= seconds_per_row <= 3600:
        raise WhenaboutsError(f"{setting('seconds_per_row')} is {seconds_per_row}; give a number from 0.01 to 3600")
    paths, features = listed(paths), listed(features)
    if paths and features:
        raise WhenaboutsError(f"index videos and {setting('features')} in separate runs")
    if speech_model and not speech:
        raise WhenaboutsError(f"{setting('speech_model')} has no use with {setting('speech', False)}")
    library = Library(library)
    if features:
        from whenabouts.library.importing import import_features

        result = Indexed(*import_features(library, features, str(encoder or ""), seconds_per_row))
    else:
        result = index_files(video_files(paths, with_sound=True), library, encoder, seconds_per_row, on_progress)
    if encoded := [entry.id for entry in result.added if entry.recipe.encoder]:
        from whenabouts.search.searcher import Searcher

        try:  # Here these few seconds go unnoticed; in the first search they would not.
            Searcher(library, subtitles=False, speech=False).prepare(encoded)
        except WhenaboutsError as error:
            log.warning("indexed, but not yet ready to search: %s", error)
    if paths:
        from whenabouts.search.words.hearing import hear
        from whenabouts.search.words.stream import WordStream

        on_speech = partial(on_progress, 1.0) if on_progress else None  # so that it can still call the work off
        hear(WordStream(library, subtitles, speech, encoding), result.entries, speech_model, on_speech=on_speech)
    return result
