"""Video files as a player shows them: frames by time, thumbnails and clips."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from whenabouts.video.files import VIDEO_SUFFIXES, UnreadableVideo, video_files

if TYPE_CHECKING:
    from whenabouts.video.clips import cut_clip, plays_in_browsers, preview
    from whenabouts.video.stills import thumbnail

__all__ = ["VIDEO_SUFFIXES", "UnreadableVideo", "cut_clip", "plays_in_browsers", "preview", "thumbnail", "video_files"]

# These load FFmpeg, which a search of videos that are already encoded never needs.
_HOMES = {"cut_clip": "clips", "plays_in_browsers": "clips", "preview": "clips", "thumbnail": "stills"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
