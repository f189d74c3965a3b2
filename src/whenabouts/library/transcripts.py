"""The words that the library keeps for a video. They lie beside its rows, under the same digest of content."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.moments import Said
from whenabouts.core.storage import check_format_version, write_text
from whenabouts.library.catalogue import Entry, Library

FORMAT_VERSION = 1
Kind = Literal["speech", "subtitles"]
"""Speech has one track, of words. The subtitles inside the file have a track of cues for each language."""


class Stored(NamedTuple):
    tracks: list[list[Said]]
    model: str | None = None


class DamagedTranscript(WhenaboutsError):
    """It can be made again."""


def transcript_name(entry: Entry, kind: Kind) -> str:
    return f"{entry.content}.{kind}.json"


def transcript_file(library: Library, entry: Entry, kind: Kind) -> Path:
    """It is empty where the video was looked through and has no such words."""
    return library.words_folder / transcript_name(entry, kind)


def write_transcript(file: Path, tracks: Sequence[Sequence[Said]], model: str | None = None) -> None:
    document = {"format": FORMAT_VERSION, "model": model, "tracks": tracks}
    write_text(file, json.dumps(document, separators=(",", ":")) if any(tracks) else "")


def read_transcript(file: Path) -> Stored:
    if not (content := file.read_bytes()):
        return Stored([])
    try:
        document = json.loads(content)
        check_format_version(document["format"], FORMAT_VERSION, str(file))
        return Stored([[Said(*said) for said in track] for track in document["tracks"]], document["model"])
    except (ValueError, KeyError, TypeError) as error:
        raise DamagedTranscript(f"{file} is damaged; index its video again") from error
