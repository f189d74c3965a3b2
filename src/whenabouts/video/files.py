"""Which files are videos."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.storage import StrPath

VIDEO_SUFFIXES = frozenset(
    ".264 .265 .3g2 .3gp .asf .avi .divx .dv .f4v .flv .h264 .h265 .hevc .ivf .m2t .m2ts .m2v .m4v .mkv .mov .mp4 "  # noqa: SIM905
    ".mpeg .mpg .mts .mxf .ogv .qt .rm .rmvb .ts .vob .webm .wmv .wtv .y4m".split()
)


class UnreadableVideo(WhenaboutsError):
    """One file is at fault, so work on others can go on."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path}: {reason}")
        self.path = path
        self.reason = reason


def file_stamp(path: Path) -> str:
    """Changes whenever the file may have. The change time catches a copy that kept the size and date."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def video_files(paths: Iterable[StrPath]) -> list[Path]:
    """The files named, and the videos anywhere under the folders named: each once, as real absolute paths."""
    found: dict[Path, None] = {}
    for path in map(Path, paths):
        if not path.exists():
            raise WhenaboutsError(f"{path}: no such file or folder")
        found.update((file.resolve(), None) for file in (videos_under(path) if path.is_dir() else [path]))
    return list(found)


def videos_under(top: Path) -> Iterator[Path]:
    """The videos in a folder and all its subfolders, in order of name, as paths that begin with `top`."""

    def report(error: OSError) -> None:
        log.warning("%s: %s; left out", error.filename, error.strerror)

    entered = set()
    for folder, folders, names in os.walk(top, onerror=report, followlinks=True):
        real = Path(folder).resolve()
        if real in entered:
            folders.clear()
            continue
        entered.add(real)
        # Hidden names are bins, half-written files, and the "._" companions that macOS leaves on other systems' drives.
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
        yield from (file for file in files if file.suffix.lower() in VIDEO_SUFFIXES and file.is_file())
