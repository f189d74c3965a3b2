"""The videos that a project works on, and the folders that more may be added from."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from whenabouts.core.console import is_utf8, printable
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.storage import StrPath
from whenabouts.library.catalogue import Entry, Library
from whenabouts.library.digests import MARK_LENGTH, digest
from whenabouts.projects.database import NotFound
from whenabouts.video.files import MEDIA_SUFFIXES, is_walked

_SAME_DURATION_WITHIN = 0.05


class NotAllowed(WhenaboutsError):
    """A folder lies outside those that may be added from."""


def fingerprint(entry: Entry) -> str:
    """What a file held when it was indexed: its size, how it was encoded, and a digest that depends on that."""
    size, recipe = entry.stamp.partition(" ")[0], digest(entry.recipe.encoder, entry.recipe.seconds_per_row)[:8]
    return f"{size} {recipe} {entry.content[:-MARK_LENGTH]}" if entry.path else ""


@dataclass(frozen=True)
class Videos:
    """The library's entries at one moment."""

    revision: str
    by_id: dict[str, Entry]

    @cached_property
    def by_name(self) -> dict[str, Entry]:
        """A file that is encoded in two ways is listed once."""
        return {entry.name: entry for entry in self.by_id.values()}

    @cached_property
    def _by_fingerprint(self) -> dict[str, Entry]:
        return {fingerprint(entry): entry for entry in self.by_id.values() if entry.path}

    @cached_property
    def _namesakes(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for name, entry in self.by_name.items():
            found[entry.key or entry.origin.name].append(name)
        return dict(found)

    def named(self, text: str) -> list[Entry]:
        """Those whose paths hold this text, in order of path."""
        return [entry for name, entry in self.by_name.items() if text.strip().casefold() in name.casefold()]

    def short_name(self, name: str) -> str:
        """A file's name, with as many of its folders as tell it from the others of that name."""
        parts = name.split(os.sep)  # noqa: PTH206, since an imported video's id is no path
        others, kept = [other for other in self._namesakes.get(parts[-1], ()) if other != name], 1
        while kept < len(parts) and (others := [it for it in others if it.endswith(os.sep.join(["", *parts[-kept:]]))]):  # noqa: PTH118
            kept += 1
        return printable("/".join(parts[-kept:]))

    def find(self, name: str, id: str, held: str = "") -> Entry | None:
        """A video that was stored earlier, though it may have moved and the library may have been rebuilt."""
        if entry := self.by_id.get(id) or self.by_name.get(name):
            return entry
        return None if Path(name).exists() else self._by_fingerprint.get(held)

    def has_changed(self, name: str, id: str, held: str, duration: float) -> bool:
        """Whether a video is no longer the one with this fingerprint and duration, so that its times may be off."""
        size, recipe, content = held.split(" ") if held else ("", "", "")
        if (entry := self.find(name, id, held)) is None:
            with suppress(OSError):
                return size not in ("", str(Path(name).stat().st_size))
            return False
        if entry.state() == "changed":
            return True
        if held and entry.path:
            size_now, recipe_now, content_now = fingerprint(entry).split(" ")
            return content != content_now if recipe == recipe_now else size != size_now
        return abs(entry.duration - duration) > _SAME_DURATION_WITHIN


@dataclass(frozen=True)
class Folder:
    path: str
    """Empty for the list of the folders that may be added from."""
    parent: str | None
    folders: list[str]
    videos: int
    """How many lie directly in it."""


class Footage:
    def __init__(self, library: Library, roots: Iterable[StrPath] = ()) -> None:
        self.library = library
        self.roots = list(dict.fromkeys(Path(root).expanduser().resolve() for root in (*roots, Path.home())))
        for root in roots:
            if not Path(root).expanduser().exists():
                raise WhenaboutsError(f"{root}: no such file or folder")
        self._videos = Videos("", {})

    def videos(self) -> Videos:
        if (revision := self.library.revision()) != self._videos.revision:
            self._videos = Videos(revision, {entry.id: entry for entry in self.library.entries()})
        return self._videos

    def entry(self, video_id: str) -> Entry:
        if (entry := self.library.entry(video_id)) is None:
            raise NotFound("that video is not in the library; search again")
        return entry

    def is_allowed(self, real_path: Path) -> bool:
        return any(real_path.is_relative_to(root) for root in self.roots)

    def allowed_folder(self, path: StrPath) -> Path:
        """Links are followed first, and what is outside is refused whether or not it exists."""
        try:
            folder = Path(path).expanduser().resolve()
        except (OSError, ValueError, RuntimeError) as error:
            raise WhenaboutsError(f"{path} is no folder's path") from error
        if not self.is_allowed(folder):
            raise NotAllowed(
                f"{path} is not under {' or '.join(map(str, self.roots))}; "
                f"to add it, start the server with that folder as {setting('footage')}"
            )
        if not os.path.isdir(folder):  # noqa: PTH112, since Path.is_dir raises for a name that is too long
            raise NotFound(f"{path}: no such folder")
        return folder

    def browse(self, path: str = "") -> Folder:
        """Only the names of folders are given away, and a count of the videos."""
        if not path:
            return Folder("", None, [str(root) for root in self.roots if root.is_dir()], 0)
        folder = self.allowed_folder(path)
        try:
            inside = sorted(each for each in folder.iterdir() if is_walked(folder, each) and is_utf8(each.name))
            folders = [str(each) for each in inside if each.is_dir() and self.is_allowed(each.resolve())]
        except OSError as error:
            raise WhenaboutsError(f"cannot open {path}: {error.strerror}") from error
        videos = sum(each.suffix.lower() in MEDIA_SUFFIXES for each in inside)
        has_parent = folder.parent != folder and self.is_allowed(folder.parent)
        return Folder(str(folder), str(folder.parent) if has_parent else "", folders, videos)
