"""Entries without pictures, for files that are searched by their words alone."""

import math
from pathlib import Path

from whenabouts.library.catalogue import Entry, Library, new_id
from whenabouts.library.digests import video_digest
from whenabouts.library.locks import editing
from whenabouts.library.recipe import SOUND_ONLY
from whenabouts.video.files import UnreadableVideo, file_stamp

_NO_WEIGHTS = "00000000"  # where a video's digest has the mark of its encoder's weights


def sound_entry(library: Library, path: Path) -> tuple[Entry, bool]:
    """The file's entry, and whether it is new to the library."""
    from whenabouts.video.listening import sound_seconds

    for entry in library.entries_from(path):
        if entry.recipe == SOUND_ONLY and entry.state() == "current" and library.is_intact(entry):
            return entry, False
    try:
        stamp, seconds = file_stamp(path), sound_seconds(path)
        content = video_digest(path, SOUND_ONLY.encoder, SOUND_ONLY.seconds_per_row) + _NO_WEIGHTS
    except OSError as error:
        raise UnreadableVideo(path, str(error.strerror)) from error
    with editing(library):
        twins = library.entries_with(content)
        id = next((twin.id for twin in twins if twin.state() == "missing"), new_id())  # it has moved
        entry = Entry(id, path, "", stamp, content, SOUND_ONLY, math.ceil(seconds), seconds)
        library.vectors_folder.mkdir(exist_ok=True)
        library.vectors_file(content).touch()  # its rows have no width
        library.update([entry])
    return entry, not twins
