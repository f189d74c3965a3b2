"""Video files as a player shows them: frames by time, thumbnails and clips."""

from typing import TYPE_CHECKING

from whenabouts.core.lazy import on_first_use
from whenabouts.video.files import VIDEO_SUFFIXES, UnreadableVideo, video_files

if TYPE_CHECKING:
    from whenabouts.video.cutting import cut_clip, plays_in_browsers, preview
    from whenabouts.video.thumbnails import thumbnail

__all__ = ["VIDEO_SUFFIXES", "UnreadableVideo", "cut_clip", "plays_in_browsers", "preview", "thumbnail", "video_files"]

# These load FFmpeg, which a search of videos that are already encoded never needs.
_HOMES = {"cut_clip": "cutting", "plays_in_browsers": "cutting", "preview": "cutting", "thumbnail": "thumbnails"}
__getattr__ = on_first_use(__name__, _HOMES)
