"""Videos shaped like a camera's: real footage, enlarged, with grain, at a camera's bit rate."""

from itertools import islice
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from whenabouts.core.storage import replacing

RATE, SECONDS, REPEATS = 30, 5, 4  # encoding 4K is slow, so a few seconds are played over again
_ENCODERS = {
    # The quickest presets, with the entropy coder and the filter that cameras use put back.
    "H.264": ("libx264", "x264-params", "cabac=1:deblock=0,0:8x8dct=1:bframes=2"),
    "HEVC": ("libx265", "x265-params", "log-level=none:open-gop=0"),
}


class Camera(NamedTuple):
    height: int
    codec: str
    megabits: int
    keyframe_seconds: int = 1

    def __str__(self) -> str:
        return f"{self.height}p {self.codec}, {self.megabits} Mbit/s, keyframes {self.keyframe_seconds} s apart"

    def video(self, footage: Path, folder: Path) -> Path:
        path = folder / f"{'-'.join(map(str, self))}.mp4"
        if not path.exists():
            with replacing(path) as scratch:
                self._write(footage, scratch)
        return path

    def _write(self, footage: Path, path: Path) -> None:
        name, key, parameters = _ENCODERS[self.codec]
        width, height, interval = round(self.height * 8 / 9) * 2, self.height, RATE * self.keyframe_seconds
        options = {"preset": "ultrafast", key: f"{parameters}:scenecut=0:keyint={interval}:min-keyint={interval}"}
        random = np.random.default_rng(0)
        grain = random.integers(0, 7, (2 * height, width), np.uint8)
        with av.open(footage) as source, av.open(path, "w") as out:
            stream = out.add_stream(name, RATE, options, width=width, height=height, bit_rate=self.megabits * 10**6)
            packets = []
            for number, frame in enumerate(islice(source.decode(video=0), RATE * SECONDS)):
                planes = frame.reformat(width, height, "yuv420p", interpolation="BICUBIC").to_ndarray()
                planes[:height] = planes[:height].clip(max=248) + grain[random.integers(height) :][:height]
                enlarged = av.VideoFrame.from_ndarray(planes, "yuv420p")
                enlarged.pts = number
                packets += stream.encode(enlarged)
            packets += stream.encode(None)
            for repeat in range(REPEATS):
                for packet in packets:
                    copy, shift = av.Packet(bytes(packet)), repeat * RATE * SECONDS
                    copy.pts, copy.dts, copy.duration = packet.pts + shift, packet.dts + shift, 1
                    copy.stream, copy.time_base, copy.is_keyframe = stream, packet.time_base, packet.is_keyframe
                    out.mux(copy)


CAMERAS = (
    Camera(480, "H.264", 2),
    Camera(1080, "H.264", 16),
    Camera(1080, "HEVC", 10),
    Camera(2160, "H.264", 60),
    Camera(2160, "HEVC", 45),
    Camera(1080, "H.264", 16, keyframe_seconds=5),
    Camera(2160, "HEVC", 45, keyframe_seconds=5),
)
