"""Writing the kind of MP4 that plays everywhere: H.264 and AAC, starting at zero on a keyframe."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from whenabouts.core.storage import replacing
from whenabouts.video.picture import Pixels

SAMPLE_RATE = 48_000
Samples = NDArray[np.float32]
"""Stereo sound, `(2, samples)`."""

_TIME_BASE = Fraction(1, 90_000)
_BT709 = _LIMITED_RANGE = 1


@contextmanager
def write_mp4(
    path: Path, size: tuple[int, int], rate: float, *, with_sound: bool = False, preset: str = "veryfast"
) -> Iterator["Writer"]:
    """`size` must be even both ways. The file appears only once it is complete."""
    with (
        replacing(path) as scratch,
        av.open(f"file:{scratch}", "w", format="mp4", container_options={"movflags": "+faststart"}) as container,
    ):
        writer = Writer(container, size, rate, with_sound, preset)
        yield writer
        writer.finish()


class Writer:
    def __init__(
        self, container: OutputContainer, size: tuple[int, int], rate: float, with_sound: bool, preset: str
    ) -> None:
        self._container = container
        # Without B-frames the first frame needs no edit list to be shown at zero, and some players ignore those.
        options = {"preset": preset, "crf": "20", "bf": "0"}
        self._picture = container.add_stream("libx264", Fraction(rate).limit_denominator(1001), options)
        codec = self._picture.codec_context
        codec.width, codec.height, codec.pix_fmt, codec.time_base = *size, "yuv420p", _TIME_BASE
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        codec.color_range = _LIMITED_RANGE
        self._sound = container.add_stream("aac", SAMPLE_RATE, layout="stereo") if with_sound else None
        self._converter = VideoReformatter()
        self._ends: dict[int | None, int] = {}
        self._ticks = self._samples = 0

    def show(self, pixels: Pixels, until: float) -> None:
        """Put a picture on screen from the end of the last one until the given time."""
        end = round(until / _TIME_BASE)
        if end <= self._ticks:
            return
        rgb = av.VideoFrame.from_ndarray(pixels, "rgb24")
        frame = self._converter.reformat(rgb, format="yuv420p", dst_colorspace=_BT709, dst_color_range=_LIMITED_RANGE)
        frame.pts, frame.time_base = self._ticks, _TIME_BASE
        self._ends[self._ticks] = self._ticks = end
        self._encode_picture(frame)

    def play(self, samples: Samples) -> None:
        """Add sound after the last."""
        if self._sound is not None:
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", "stereo")
            frame.sample_rate, frame.pts, frame.time_base = SAMPLE_RATE, self._samples, Fraction(1, SAMPLE_RATE)
            self._samples += frame.samples
            self._container.mux(self._sound.encode(frame))

    def finish(self) -> None:
        self._encode_picture(None)
        if self._sound is not None:
            self._container.mux(self._sound.encode(None))

    def _encode_picture(self, frame: av.VideoFrame | None) -> None:
        for packet in self._picture.encode(frame):
            packet.duration = self._ends.pop(packet.pts) - (packet.pts or 0)
            self._container.mux(packet)
