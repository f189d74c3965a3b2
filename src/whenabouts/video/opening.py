"""Opening a video file safely, and saying plainly why one cannot be used."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from whenabouts.video.files import UnreadableVideo

MAX_HOURS = 48
MAX_PIXELS = 8192 * 8192
_USUAL_BYTES_PER_SECOND = 250_000

# A photograph is a stream of one JPEG, so these are let in only where the file's name says that it moves.
_JPEG_STREAMS, _JPEG_STREAM_SUFFIXES = ("mjpeg", "jpeg_pipe", "mpjpeg"), (".mjpeg", ".mjpg")
RAW_FORMATS = ("h264", "hevc", "m4v", "mpegvideo", *_JPEG_STREAMS)
_CONTAINERS = "asf,avi,dhav,dv,flv,gif,ifv,ivf,matroska,mov,mpeg,mpegts,mxf,nut,ogg,rm,wtv,yuv4mpegpipe"
_SOUND_FORMATS = "aac,ac3,aiff,amr,caf,flac,mp3,w64,wav"
# FFmpeg goes by content, not by suffix. Only formats that hold their own pictures are let in, so a playlist is refused
# before anything that it names is opened.
_FORMATS = _CONTAINERS, _SOUND_FORMATS, *RAW_FORMATS
# PyAV 18 fails on tags that are not UTF-8 unless told otherwise; 19 accepts them, and has dropped the argument.
_TAG_HANDLING: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}


@contextmanager
def open_video(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    """Yield a file's container and its main picture stream."""
    with open_container(path) as container:
        stream = _picture_stream(path, container)
        _check_frame_size(path, stream.codec_context.width, stream.codec_context.height)
        check_length(path, (container.duration or 0) / av.time_base)
        stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}  # The size can change midway.
        try:
            yield container, stream
        except av.FFmpegError as error:
            raise UnreadableVideo(path, f"FFmpeg cannot handle it ({error.strerror})") from error


def rough_duration(path: Path) -> float:
    """Seconds, good enough to estimate the time that a file will take; never zero."""
    try:
        with open_video(path) as (container, _):
            stated = (container.duration or 0) / av.time_base
            return max(1.0, stated or path.stat().st_size / _USUAL_BYTES_PER_SECOND)
    except UnreadableVideo:
        return 1.0


def _check_frame_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        limit = f"{MAX_PIXELS / 1e6:.0f} megapixels"
        raise UnreadableVideo(path, f"its frames are {width}x{height}, over the limit of {limit}; scale it down")


def check_length(path: Path, seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise UnreadableVideo(path, f"it runs {seconds / 3600:.1f} hours, over the limit of {MAX_HOURS}; split it")


def open_container(path: Path) -> InputContainer:
    try:
        if not path.stat().st_size:
            raise UnreadableVideo(path, "the file is empty")
        options = {"max_pixels": str(MAX_PIXELS)}
        formats = [
            name for name in _FORMATS if name not in _JPEG_STREAMS or path.suffix.lower() in _JPEG_STREAM_SUFFIXES
        ]
        limits = {"format_whitelist": ",".join(formats), "protocol_whitelist": "file"}
        return av.open(f"file:{path}", "r", options=options, container_options=limits, **_TAG_HANDLING)
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise UnreadableVideo(path, str(error.strerror)) from error
    except av.FFmpegError as error:
        reason = "not a video, or too damaged to open (playlists and links are not followed)"
        raise UnreadableVideo(path, reason) from error


def caveats(container: InputContainer, stream: av.VideoStream) -> Iterator[str]:
    """What someone who searches this file could not otherwise know, each with its cure."""
    for other in (track.index for track in picture_tracks(container) if track.index != stream.index):
        cure = f"ffmpeg -i VIDEO -map 0:{other} -c copy NEW.mkv"
        yield f"has a second picture track, which is not searched; to search it, copy it to a file of its own: {cure}"
    if container.format.name in _JPEG_STREAMS:
        cure = "ffmpeg -framerate RATE -i VIDEO -c copy NEW.mkv"
        yield f"states no frame rate, so it is timed at 25 a second; to give it another: {cure}"


def picture_tracks(container: InputContainer) -> list[av.VideoStream]:
    """Those that move: a dash camera or a 360° camera can write one for each lens."""
    return [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]


def _picture_stream(path: Path, container: InputContainer) -> av.VideoStream:
    moving = picture_tracks(container)
    decodable = [stream for stream in moving if stream.codec_context is not None]
    if decodable:
        return max(decodable, key=lambda stream: bool(stream.disposition & Disposition.default))
    if moving:
        raise UnreadableVideo(path, "its picture is in a codec that FFmpeg cannot decode; convert it to H.264")
    if container.streams.video:
        raise UnreadableVideo(path, "it holds cover art but no moving picture")
    raise UnreadableVideo(path, "it holds audio only" if container.streams.audio else "it holds no picture")
