from .cutting import cut_clip as cut_clip
from .cutting import plays_in_browsers as plays_in_browsers
from .cutting import preview as preview
from .files import VIDEO_SUFFIXES as VIDEO_SUFFIXES
from .files import UnreadableVideo as UnreadableVideo
from .files import video_files as video_files
from .thumbnails import thumbnail as thumbnail
