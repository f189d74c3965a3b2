"""Which files are videos."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.storage import StrPath

VIDEO_SUFFIXES = frozenset(
    ".264 .265 .360 .3g2 .3gp .3gpp .amv .asf .avc .avi .dav .dif .divx .dv .f4v .flv .h264 .h265 .hevc .ifv .insv "  # noqa: SIM905
    ".ivf .m1v .m2p .m2t .m2ts .m2v .m4v .mjpeg .mjpg .mkv .mod .mov .mp4 .mpe .mpeg .mpg .mqv .mts .mxf .nut .ogm "
    ".ogv .osv .qt .rm .rmvb .tod .tp .trp .ts .vob .vro .webm .wmv .wtv .y4m".split()
)
SOUND_SUFFIXES = frozenset(
    ".aac .ac3 .aif .aifc .aiff .amr .caf .flac .m4a .m4b .mka .mp2 .mp3 .oga .ogg .opus .w64 .wav .weba .wma".split()  # noqa: SIM905
)
MEDIA_SUFFIXES = VIDEO_SUFFIXES | SOUND_SUFFIXES
SUBTITLE_SUFFIXES = ".srt", ".vtt"  # searched along with their videos
_BINS_AND_PREVIEWS = re.compile(
    r"RECYCLER|RECYCLED|(?i:\$recycle\.bin|system volume information"  # Windows
    r"|[#@]recycle|#snapshot|@eadir|@recently-snapshot|@transcode|trashbox"  # Synology, QNAP and Buffalo
    r"|network trash folder|__macosx|lost\+found)"
)


class UnreadableVideo(WhenaboutsError):
    """One file is at fault, so work on others can go on.

    Args:
        path: The file.
        reason: What is wrong with it.
    """

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path}: {reason}")
        self.path = path
        self.reason = reason


def is_walked(top: Path, path: Path) -> bool:
    """Whether `path` lies under `top`, and is neither hidden nor in a bin."""
    names = path.relative_to(top).parts if path.is_relative_to(top) else (".",)
    return not any(name.startswith(".") or _BINS_AND_PREVIEWS.fullmatch(name) for name in names)


def file_stamp(path: Path) -> str:
    """Changes whenever the file may have. The change time catches a copy that kept the size and date."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def video_files(paths: Iterable[StrPath], *, with_sound: bool = False) -> list[Path]:
    """List videos. One line of the log counts what else the folders hold, in case a camera's files are among it.

    Args:
        paths: Files, which are taken whatever they are called, and folders to walk.
        with_sound: Take the folders' files of sound too.

    Returns:
        Each video once, as a real absolute path.

    Raises:
        WhenaboutsError: A path does not exist.
    """
    found: dict[Path, None] = {}
    passed_over: Counter[str] = Counter()
    for path in map(Path, paths):
        if not path.exists():
            raise WhenaboutsError(f"{path}: no such file or folder")
        files = videos_under(path, passed_over, with_sound) if path.is_dir() else [path]
        found.update((file.resolve(), None) for file in files)
    if passed_over:
        counts = ", ".join(f"{count:,} {kind}" for kind, count in passed_over.most_common())
        log.warning("passed over %s; a file or folder that you name is read whatever it is called", counts)
    return list(found)


def videos_under(top: Path, passed_over: Counter[str] | None = None, with_sound: bool = False) -> Iterator[Path]:
    """The videos in a folder and all its subfolders, in order of name, as paths that begin with `top`.

    `passed_over` counts the other files by suffix, and the recycle bins and folders of previews by name.
    """
    passed_over = Counter() if passed_over is None else passed_over
    wanted = MEDIA_SUFFIXES if with_sound else VIDEO_SUFFIXES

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
        bins = set(filter(_BINS_AND_PREVIEWS.fullmatch, folders))
        passed_over.update(f"{name}/" for name in sorted(bins))
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in bins)
        for file in (Path(folder, name) for name in sorted(names) if not name.startswith(".")):
            if (suffix := file.suffix.lower()) in wanted and file.is_file():
                yield file
            elif suffix not in SUBTITLE_SUFFIXES:
                passed_over[suffix or "without a suffix"] += 1
