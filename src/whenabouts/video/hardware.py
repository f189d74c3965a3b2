"""Decoding on a graphics card or a media engine, where one proves that it gives the processor's own picture."""

from collections.abc import Iterator
from typing import cast

import av
import numpy as np
from av.codec.hwaccel import HWAccel, hwdevices_available

from whenabouts.core.console import log
from whenabouts.video.picture import Display
from whenabouts.video.reader import HardwareFailed, Reader, read_video

_KINDS = "cuda", "videotoolbox", "d3d11va", "vaapi"
_CHECKED_SIDE, _MOST_DIFFERENCE = 256, 2  # levels of 255, on average: the two lay out their colour planes differently


def use_hardware(reader: Reader, card: int | None = None) -> None:
    """Give a reader that has yet to start the first decoder which passes. `card` is a CUDA device's number."""
    for decoder in _decoders(reader, card):
        with read_video(reader.path) as plain, read_video(reader.path) as trial:
            expected = _first_frame(plain)
            trial.decode_with(decoder, expected)
            try:
                found = _first_frame(trial)
            except HardwareFailed as error:
                log.debug("%s: not decoded in hardware: %s", reader.path, error)
                continue
            display = Display(plain.stream, expected)
            size = display.size(expected, _CHECKED_SIDE)
            difference = np.abs(display.pixels(found, *size).astype(int) - display.pixels(expected, *size)).mean()
        if (found.width, found.height) == (expected.width, expected.height) and difference <= _MOST_DIFFERENCE:
            decoder.flush_buffers()
            reader.decode_with(decoder, expected)
            return


def _first_frame(reader: Reader) -> av.VideoFrame:
    return next(reader.frames(reader.packets())).frame


def _decoders(reader: Reader, card: int | None) -> Iterator[av.VideoCodecContext]:
    stored = reader.stream.codec_context
    for kind in filter(hwdevices_available().__contains__, _KINDS):
        try:
            device = HWAccel(kind, card if kind == "cuda" else None, allow_software_fallback=False)
            decoder = cast(av.VideoCodecContext, av.CodecContext.create(stored.name, "r", hwaccel=device))
        except (av.FFmpegError, RuntimeError):  # FFmpeg was built for it, but it is not here or lacks this codec
            continue
        decoder.extradata, decoder.options = stored.extradata, dict(stored.options)
        yield decoder
