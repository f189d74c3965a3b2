"""Clips, and previews for the browser."""

import math
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

import av
import numpy as np

from whenabouts.core.outputs import Outputs
from whenabouts.core.spans import Span, clock_text
from whenabouts.core.storage import StrPath
from whenabouts.video.files import UnreadableVideo
from whenabouts.video.listening import is_sound_only
from whenabouts.video.picture import Display, Pixels
from whenabouts.video.reader import TICK, Reader, Shown, read_video
from whenabouts.video.sound import Sound, sound_stream
from whenabouts.video.sound_files import write_sound_clip
from whenabouts.video.writing import write_mp4

_LONGEST_HOLD = 0.25
"""A frame held for longer is written again, since players and editors stumble over long gaps."""
_PREVIEW_SIDE = 854
_BROWSER_CODECS = {
    ("mov", ".mp4"): {"h264", "aac", "mp3"},
    ("mov", ".m4v"): {"h264", "aac", "mp3"},
    ("matroska", ".webm"): {"vp8", "vp9", "opus", "vorbis"},
}


def cut_clip(
    path: StrPath,
    start: float,
    end: float,
    out: StrPath,
    padding: float = 0.0,
    *,
    overwrite: bool = False,
    on_progress: Callable[[float], None] | None = None,
) -> Span:
    """Write a span as an MP4 with sound. It is encoded afresh, so it opens on the very frame of its start.

    Args:
        path: The video.
        start: The span's start, in seconds.
        end: Its end.
        out: The MP4 file to write.
        padding: Seconds to add at each end.
        overwrite: Replace an `out` that is not this function's own earlier clip.
        on_progress: Called with the share of the clip that is written.

    Returns:
        The part of the span that the video really had.

    Raises:
        WhenaboutsError: The video cannot be read or has none of the span, or `out` cannot be written.
    """
    with Outputs("cut_clip", [out], overwrite, inputs=[path]).writing():
        return _convert(Path(path), Span(max(0.0, start - padding), end + padding), Path(out), on_progress=on_progress)


def preview(path: StrPath, start: float, end: float, out: StrPath, *, overwrite: bool = False) -> Span:
    """Write a span as a small MP4, quickly, for a video that browsers cannot play.

    Args:
        path: The video.
        start: The span's start, in seconds.
        end: Its end.
        out: The MP4 file to write.
        overwrite: Replace an `out` that is not this function's own earlier clip.

    Returns:
        The part of the span that the video really had.

    Raises:
        WhenaboutsError: The video cannot be read or has none of the span, or `out` cannot be written.
    """
    with Outputs("preview", [out], overwrite, inputs=[path]).writing():
        return _convert(Path(path), Span(start, end), Path(out), _PREVIEW_SIDE, preset="superfast")


def plays_in_browsers(path: StrPath) -> bool:
    """Say whether a video needs no `preview`.

    Args:
        path: The video.

    Returns:
        Whether browsers play the file as it is, with the same times as here.

    Raises:
        UnreadableVideo: The file is missing, or is no video that can be decoded.
    """
    if is_sound_only(Path(path)):
        return False  # its previews have a waveform to look at
    with read_video(Path(path)) as reader:
        allowed = _BROWSER_CODECS.get((reader.format, reader.path.suffix.lower()), set())
        streams = filter(None, [reader.stream, sound_stream(reader)])
        return (
            all(stream.codec_context.codec.canonical_name in allowed for stream in streams)
            and reader.stream.codec_context.pix_fmt in ("yuv420p", "yuvj420p")
            # Browsers disagree about a late first frame, and cannot seek without a duration.
            and abs(reader.zero) < 0.1
            and reader.promised_duration is not None
        )


def _convert(
    path: Path,
    span: Span,
    out: Path,
    max_side: int | None = None,
    preset: str = "veryfast",
    on_progress: Callable[[float], None] | None = None,
) -> Span:
    if is_sound_only(path):
        return write_sound_clip(path, span, out)
    with read_video(path) as reader, read_video(path) as sound_reader:
        frames = reader.frames_from(span.start)
        first = next(frames)
        if min(span.end, reader.end) <= span.start + TICK:
            asked = f"{clock_text(span.start)} to {clock_text(span.end)}"
            raise UnreadableVideo(path, f"it has no picture from {asked}")
        display = Display(reader.stream, first.frame)
        width, height = (side + side % 2 for side in display.size(first.frame, max_side))
        has_sound = sound_stream(reader) is not None
        sound = Sound(sound_reader, span.start)
        with write_mp4(out, (width, height), 1 / reader.frame_seconds, with_sound=has_sound, preset=preset) as writer:
            for frame, shown in _on_screen(reader, chain([first], frames), span.end):
                pixels = _fitted(display, frame, width, height)
                repeats = math.ceil(shown.length / _LONGEST_HOLD)
                for until in np.linspace(*shown, repeats + 1)[1:] - span.start:
                    writer.show(pixels, until)
                    if (samples := sound.until(until)).size:
                        writer.play(samples)
                if on_progress:
                    on_progress((shown.end - span.start) / (min(span.end, reader.end) - span.start))
        return Span(span.start, min(span.end, reader.end))


def _on_screen(reader: Reader, frames: Iterator[Shown], end: float) -> Iterator[tuple[av.VideoFrame, Span]]:
    """Each frame before `end`, with the span for which it is shown."""
    held = next(frames)
    for shown in frames:
        if shown.seconds >= end - TICK:
            break
        if shown.seconds > held.seconds:
            yield held.frame, Span(held.seconds, shown.seconds)
            held = shown
    yield held.frame, Span(held.seconds, min(end, reader.end))


def _fitted(display: Display, frame: av.VideoFrame, width: int, height: int) -> Pixels:
    """A frame at the clip's size, between black bars if the video changes shape midway."""
    own_width, own_height = display.size(frame)
    scale = min(width / own_width, height / own_height)
    side, top = (int(spare / 2) for spare in (width - own_width * scale, height - own_height * scale))
    if side <= 1 and top <= 1:
        return display.pixels(frame, width, height)
    inner = display.pixels(frame, max(1, width - 2 * side), max(1, height - 2 * top))
    return np.pad(inner, [(top, top), (side, side), (0, 0)])
