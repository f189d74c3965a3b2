"""Small videos in which something happens at a known time: the top left quarter turns red, and a tone sounds."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np

GREY, RED = (110, 110, 110), (220, 30, 30)
SAMPLE_RATE = 48_000
_QUIET_AND_QUICK = {
    "libx264": {"preset": "veryfast", "x264-params": "b-adapt=0:scenecut=0"},
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none:pools=none"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8"},
    "libsvtav1": {"preset": "12", "svtav1-params": "lp=1"},
}


def picture(is_event, size=(96, 64)):
    width, height = size
    pixels = np.full((height, width, 3), GREY, np.uint8)
    if is_event:
        pixels[: height // 2, : width // 2] = RED
    return pixels


def red_quarters(pixels):
    """Which quarters of a picture are red, reading from the top left: `[0]` during the event, else `[]`."""
    height, width = pixels.shape[:2]
    middles = [pixels[y * height // 4, x * width // 4].astype(int) for y in (1, 3) for x in (1, 3)]
    return [quarter for quarter, (red, green, _) in enumerate(middles) if red - green > 60]


def write_video(
    path,
    seconds=6,
    event=(2, 4),
    *,
    rate=10,
    size=(96, 64),
    times=None,
    first_time=0,
    draw=None,
    codec="libx264",
    sound=None,
    sound_seconds=None,
    format=None,
    container_options=None,
    prepare=None,
):
    """`times` are the frames' own, `draw(time)` gives other stored pixels, `sound` names a codec, and
    `prepare(container, stream)` sets anything else."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draw = draw or (lambda time: picture(event[0] <= time < event[1], size))
    time_base = Fraction(1, rate if times is None else 1000)
    times = [i / rate for i in range(round(seconds * rate))] if times is None else times
    with av.open(str(path), "w", format=format, container_options=container_options) as container:
        stream = container.add_stream(codec, rate, dict(_QUIET_AND_QUICK.get(codec, {})))
        stream.codec_context.height, stream.codec_context.width = draw(0).shape[:2]
        stream.codec_context.time_base, stream.codec_context.gop_size = time_base, 15
        stream.codec_context.thread_count = 1
        track = container.add_stream(sound, SAMPLE_RATE, layout="mono") if sound else None
        if prepare:
            prepare(container, stream)
        packets = _tone(track, sound_seconds or seconds, event, first_time) if sound else []
        for time in times:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(draw(time)), "rgb24")
            frame.pts, frame.time_base = round((first_time + time) / time_base), time_base
            packets += stream.encode(frame)
        container.mux(packets + stream.encode(None))
    return path


def _tone(track, seconds, event, first_time):
    times = np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    wave = 0.5 * np.sin(2 * np.pi * 440 * times) * ((event[0] <= times) & (times < event[1]))
    frame = av.AudioFrame.from_ndarray(wave[None].astype(np.float32), "fltp", "mono")
    frame.sample_rate, frame.time_base = SAMPLE_RATE, Fraction(1, SAMPLE_RATE)
    frame.pts = round(first_time * SAMPLE_RATE)
    return track.encode(frame) + track.encode(None)


def cut_off(path, share):
    """Keep only the first `share` of a file's bytes."""
    content = path.read_bytes()
    path.write_bytes(content[: int(len(content) * share)])
    return path
