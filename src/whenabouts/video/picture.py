"""A stored frame as a player shows it: turned upright, with square pixels and ordinary colours."""

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray
from PIL import Image

from whenabouts.video.hdr import HLG, PQ, tone_map

Pixels = NDArray[np.uint8]

_MOST_STRETCH = 4
"""Past any real lens or format. A damaged header could otherwise ask for an enormous picture."""


class Display:
    """Shows the frames of one stream, given its first."""

    def __init__(self, stream: av.VideoStream, first: av.VideoFrame) -> None:
        self._pixel_aspect = min(max(float(stream.sample_aspect_ratio or 1), 1 / _MOST_STRETCH), _MOST_STRETCH)
        self._scaler, self._shrinker = VideoReformatter(), VideoReformatter()
        # The display matrix sends (x, y) to (a x + c y, b x + d y).
        matrix = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix is not None else (1, 0, 0, 0, 1)
        self._transposed = abs(b) > abs(a)
        across, down = (c, b) if self._transposed else (a, d)
        self._across, self._down = -1 if across < 0 else 1, -1 if down < 0 else 1

    def size(self, frame: av.VideoFrame, max_side: int | None = None) -> tuple[int, int]:
        """Width and height on screen, shrunk where needed so that neither exceeds `max_side`."""
        width, height = frame.width * self._pixel_aspect, frame.height
        shrink = min(1, max_side / max(width, height)) if max_side else 1
        size = max(1, round(width * shrink)), max(1, round(height * shrink))
        return (size[1], size[0]) if self._transposed else size

    def shrunk(self, frame: av.VideoFrame, least_side: int) -> av.VideoFrame:
        """Smaller by a whole factor, and still in its stored colours, which are then far quicker to convert."""
        factor = min(frame.width, frame.height) // least_side
        if factor < 2 or frame.format.has_palette:
            return frame
        width, height = (2 * round(side / factor / 2) for side in (frame.width, frame.height))
        return self._shrinker.reformat(frame, width, height, interpolation="AREA", threads=1)

    def pixels(self, frame: av.VideoFrame, width: int, height: int) -> Pixels:
        """RGB, `(height, width, 3)`."""
        stored = (height, width) if self._transposed else (width, height)
        pixels = self._scaler.reformat(frame, *stored, "rgb24", threads=1).to_ndarray()
        if frame.color_trc in (PQ, HLG):
            pixels = np.asarray(Image.fromarray(pixels).filter(tone_map(frame.color_trc)))
        turned = pixels.transpose(1, 0, 2) if self._transposed else pixels
        return np.ascontiguousarray(turned[:: self._down, :: self._across], np.uint8)
