"""Giving files their entries in the library: videos by their pictures, and files of sound without any."""

from collections.abc import Callable, Sequence
from pathlib import Path

from whenabouts.core.console import log
from whenabouts.core.storage import StrPath
from whenabouts.library.catalogue import Library
from whenabouts.library.indexing import Indexed, index_videos
from whenabouts.library.sound_entries import sound_entry
from whenabouts.video.files import UnreadableVideo


def index_files(
    files: Sequence[Path],
    library: Library,
    encoder: StrPath | None,
    seconds_per_row: float | None,
    on_progress: Callable[[float], None] | None = None,
) -> Indexed:
    """As `index_videos`, which `train` and the like use since they need pictures."""
    from whenabouts.video.listening import is_sound_only

    def has_pictures(file: Path) -> bool:
        return any(entry.recipe.width and entry.state() == "current" for entry in library.entries_from(file))

    sounds = dict.fromkeys(file for file in files if not has_pictures(file) and is_sound_only(file))
    result = index_videos(
        [file for file in files if file not in sounds], library, encoder, seconds_per_row, on_progress
    )
    for file in sounds:
        try:
            entry, is_new = sound_entry(library, file)
        except UnreadableVideo as failure:
            log.warning("skipped %s", failure)
            result.failures.append(failure)
        else:
            result.entries.append(entry)
            result.added += [entry] * is_new
    order = {file: place for place, file in enumerate(files)}
    result.entries.sort(key=lambda entry: order[entry.origin])
    return result
