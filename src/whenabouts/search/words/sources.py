"""Where a video's words come from: subtitle files beside it, and what the library keeps of it."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

from whenabouts.core.moments import Said
from whenabouts.exports.tables import VTT_HEADER
from whenabouts.labels.formats.subtitles import read_cues
from whenabouts.library.catalogue import Entry, Library
from whenabouts.library.transcripts import Kind, read_transcript, transcript_name
from whenabouts.search.stream import Scope
from whenabouts.video.files import file_stamp
from whenabouts.video.subtitle_files import subtitles_in


class Source(NamedTuple):
    entry: Entry
    kind: Kind | Literal["file"]
    file: Path
    stamp: str

    def tracks(self, encoding: str | None) -> list[list[Said]]:
        if self.kind != "file":
            return read_transcript(self.file).tracks
        if not self.file.is_file() or _is_own_output(self.file):
            return []
        return [sorted(Said(*span, text) for span, text in read_cues(self.file, encoding))]


class Sources:
    """Notices files that appear, change or go, and lists a folder again only when it has changed."""

    def __init__(self, library: Library, subtitles: bool, speech: bool) -> None:
        self._folder, self._subtitles = library.words_folder, subtitles
        wanted: dict[Kind, bool] = {"subtitles": subtitles, "speech": speech}
        self._kinds = [kind for kind, is_wanted in wanted.items() if is_wanted]
        self._listings: dict[Path, tuple[str, dict[str, list[Path]]]] = {}
        self._kept: tuple[Scope | None, str, list[Source]] = None, "", []

    def of(self, scope: Scope) -> list[Source]:
        """For each video: files beside it, then subtitles inside it, then its speech."""
        if self._kept[:2] != (scope, stamp := _stamp(self._folder)) or not scope.is_whole_library:
            self._kept = scope, stamp, list(self._in_library(scope))
        return list(chain(self._beside(scope) if self._subtitles else (), self._kept[2]))

    def _in_library(self, scope: Scope) -> Iterator[Source]:
        for entry in scope.entries.values():
            for kind in self._kinds if entry.path else ():
                try:
                    status = os.stat(file := f"{self._folder}/{transcript_name(entry, kind)}")  # noqa: PTH116 (thousands)
                except OSError:
                    continue
                if status.st_size:
                    yield Source(entry, kind, Path(file), f"{status.st_size} {status.st_mtime_ns}")

    def _beside(self, scope: Scope) -> Iterator[Source]:
        for folder, entries in _by_folder(scope).items():
            if self._listings.get(folder, (None,))[0] != (stamp := _stamp(folder)):
                self._listings[folder] = stamp, subtitles_in(folder)
            for name, files in self._listings[folder][1].items():
                if name in entries:
                    yield from (Source(entries[name], "file", file, _stamp(file)) for file in files)


@lru_cache(maxsize=2)
def _by_folder(scope: Scope) -> dict[Path, dict[str, Entry]]:
    folders: dict[Path, dict[str, Entry]] = defaultdict(dict)
    for entry in scope.entries.values():
        if entry.path:
            folders[entry.path.parent][entry.path.name] = entry
    return folders


def _stamp(path: Path) -> str:
    try:
        return file_stamp(path)
    except OSError:
        return "missing"


def _is_own_output(file: Path) -> bool:
    """Results saved as WebVTT, or the empty file that a shell has just opened to receive them."""
    with file.open("rb") as opened:
        return opened.read(len(VTT_HEADER)) in (b"", VTT_HEADER.encode())
